"""A checked result as JSON, as text, or for other tools. Nothing here decides a verdict."""
