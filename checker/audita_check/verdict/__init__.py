"""From proved grades and sealed replays to each principal's finding (rules V and Y)."""
