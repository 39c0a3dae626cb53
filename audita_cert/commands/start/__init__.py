"""The commands for a first look, and for reading a certificate."""
