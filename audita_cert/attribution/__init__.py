"""Makes the certificates of an incident: gathers its evidence, has the solver grade it, and checks the result."""
