"""Copies and repairs of a record: replicas, archives, shredding and merging."""
