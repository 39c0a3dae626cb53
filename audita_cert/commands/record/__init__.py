"""The commands for looking after a record."""
