"""Causal models, and the proofs of their grades (rules M and P)."""
