"""The commands for auditing an incident."""
