"""The recorder and the witness as processes of their own."""
