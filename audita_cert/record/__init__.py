"""The evidence record: signing (`clients`), admission (`admission`, `recorder`), storage (`store`) and reading."""
