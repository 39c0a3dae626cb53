"""Replay of language-model pipelines. Importing this package loads no model library."""
