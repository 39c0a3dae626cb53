"""Audita: sealed records of what agents told each other, and certificates of who caused a harm."""
