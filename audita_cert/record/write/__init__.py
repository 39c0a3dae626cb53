"""Appends to a record: admits statements, orders them and seals them."""
