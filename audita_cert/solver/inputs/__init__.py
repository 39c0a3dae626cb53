"""Reads the causal models that users bring: model files and fault trees."""
