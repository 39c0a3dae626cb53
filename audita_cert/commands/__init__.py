"""The commands of `audita`, in a folder for each group of its help.

A group's `flags.py` declares its commands: their summaries, help and arguments. It imports nothing heavy, so help and
completion are quick and need no optional library. Each command has a file of its name with `run(arguments)`, which is
imported only when that command is chosen. `run` reads the flags, calls the engine and prints.
"""
