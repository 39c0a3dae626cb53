"""What really happened, in two values. Nothing here imports the product, or knows what a log can and cannot show."""
