"""Whether each principal kept its duties (rules B)."""
