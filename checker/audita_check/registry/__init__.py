"""The core registry, as a log seals it: kinds, duties, harms and their expressions (rules D)."""
