"""The checker and the report in one HTML file, for a reader who has only a browser."""
