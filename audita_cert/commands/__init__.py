"""One module per group of `audita` commands. Each has `register`, and imports what is heavy only when it runs."""
