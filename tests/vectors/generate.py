"""The files of spec/vectors/, as bytes by path."""

import json
from importlib import import_module

from tests.vectors.catalogue import CASES, vectors_of

FORMAT = "audita-vectors/1"
PAGES = {
    "E": "encoding",
    "T": "trust",
    "R": "record",
    "D": "registry",
    "B": "duties",
    "S": "slices",
    "M": "models",
    "P": "proofs",
    "V": "verdicts",
    "Y": "replay",
    "C": "certificates",
    "G": "conformance",
    "Q": "equivocation",
}
KEPT = ("README.md", ".gitattributes")
"""The files of the folder that are not generated."""
NO_VECTOR = {
    "P2": "The rule leaves the count of work to the checker, and the limit is minutes of work and about 2 GB.",
    "K": "These rules compare certificates that are each valid. None rejects a file, or changes a verdict.",
    "Z": "These rules are about the zip file around a certificate, and change no verdict.",
}


def vectors():
    """In the order of the rules. To keep the folder small, only a rule's first twin is stored."""
    for page in (*PAGES.values(), "word", "scope"):
        import_module(f"{__package__}.cases.{page}")
    twinned = set()
    for rule, function in sorted(CASES, key=lambda case: (list(PAGES).index(case[0][0]), int(case[0][1:]))):
        for vector in vectors_of(rule, function):
            if not (vector.twin and rule in twinned):
                yield vector
            if vector.twin:
                twinned.add(rule)


def files():
    made, listed = {}, []
    for vector in vectors():
        path, trust = f"{vector.name}.json", vector.trust and f"trust/{vector.trust.name}.trust"
        if path in made or (trust and made.setdefault(trust, vector.trust.text.encode()) != vector.trust.text.encode()):
            raise ValueError(f"{vector.name} has the name of another vector, or its trust file has")
        made[path] = vector.data
        listed.append({"certificate": path, "trust": trust, "tests": vector.rule, "about": vector.about})
        listed[-1] |= vector.expected
    lines = ",\n".join(map(json.dumps, listed))
    head = f'"format": "{FORMAT}",\n"no_vector": {json.dumps(NO_VECTOR)}'
    return made | {"manifest.json": f'{{{head},\n"vectors": [\n{lines}\n]}}\n'.encode()}
