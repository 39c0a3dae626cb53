"""One mapping for every source: the tap and the importers of tables, bags and saved traffic share it (docs/mapping.md).

reading.py turns a mapping file into the routes of routes.py. translator.py turns what a source heard into the facts of
facts.py, and scribe.py signs those as the custodian's word.
"""
