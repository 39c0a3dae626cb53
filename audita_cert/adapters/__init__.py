"""Adapters that record other systems. Each imports its library only when it is used."""
