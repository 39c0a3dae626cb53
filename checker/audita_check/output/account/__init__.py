"""A breach in the values that decided it. This runs once the verdict is fixed, and nothing in it can change one."""
