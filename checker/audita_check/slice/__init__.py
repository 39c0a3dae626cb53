"""The causal model of an incident, built from its evidence (rules S)."""
