"""Tool calls and their results as messages with typed fields (docs/tool-calls.md)."""
