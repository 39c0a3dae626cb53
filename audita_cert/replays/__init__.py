"""Tests causes against a world: plans the runs, makes and seals them, and makes them again from a certificate."""
