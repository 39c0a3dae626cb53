"""Keeps a record's bytes, and believes none of them."""
