"""Reads a fault tree in the Open-PSA Model Exchange Format as a causal model.

`document` reads the XML, `events` says which event a name means, `formulas` turns gates into equations,
`substitutions` refuses a tree whose gates do not tell the whole story, and `tree` adds the incident.
"""
