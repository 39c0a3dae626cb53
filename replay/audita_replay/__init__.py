"""Replay: re-execute the world to confirm or refute a cause."""
