"""The offline checker: all that a reader of a certificate must trust. Rule numbers refer to `spec/`."""
