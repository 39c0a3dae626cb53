"""Runs a core registry with the checker's evaluator, and explains the result to its author."""
