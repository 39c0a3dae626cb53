"""What commands share.

`parser`, `options` and `output` hold the conventions, which tests/engine/commands/test_conventions.py enforces.
"""
