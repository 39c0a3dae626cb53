"""The commands for operating a live log."""
