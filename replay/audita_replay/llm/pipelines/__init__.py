"""Pipelines of model calls: declared once, recorded live, and run again as a world."""
