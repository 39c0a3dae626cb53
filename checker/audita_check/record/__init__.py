"""From signed bytes to the statements that they prove (rules T and R)."""
