"""Examines a whole log: what is certified, suspect or missing."""
