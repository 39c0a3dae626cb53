"""A registry's text: its tokens, its grammar and its standard layout."""
