"""Reads a record, and cuts evidence from it."""
