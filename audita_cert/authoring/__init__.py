"""What the authors of a registry do with records: run scenarios, try drafts on old logs, and read revisions."""
