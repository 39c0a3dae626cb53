"""The evidence record. Each folder has one job, and docs/architecture.md says what it may import."""
