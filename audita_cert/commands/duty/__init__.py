"""The commands for writing duties."""
