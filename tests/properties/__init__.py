"""Properties of a verdict that compare the product with itself, or with exhaustive search, and so copy no rule.

Each takes a `Trial` and a source of chance, tries one case, and returns tags that say what it was: none if it had none.
"""
