"""A recorder behind a URL, as an agent or an auditor reaches it."""
