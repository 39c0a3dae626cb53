"""How valid certificates bear on each other (rules K). Nothing here decides a verdict."""
