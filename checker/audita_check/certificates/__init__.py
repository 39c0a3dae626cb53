"""Each kind of certificate, from its bytes to a checked result (rules C, G and Q). Start at `check`."""
