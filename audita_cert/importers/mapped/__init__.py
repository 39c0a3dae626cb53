"""Tables, bags and saved MQTT traffic, read through a mapping and merged into one record (docs/mapping.md).

formats.py tells what a file is, and tables.py, bags.py and traffic.py read it. clock.py puts its entries in order.
merge.py has the mapping translate them, and signs the result, with coverage.py, keys.py and spelling.py for what only
the whole of the files can show. draft.py writes a first mapping.
"""
