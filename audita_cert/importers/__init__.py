"""Turns logs that were written without Audita into records, signed by a custodian."""
