"""The commands of `audita`. Each module that `cli.py` lists has `register`, and imports what is heavy only as it runs.

`parsing`, `options` and `output` hold the conventions, which tests/engine/commands/test_conventions.py enforces.
"""
