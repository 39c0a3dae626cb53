"""What a vector is, and how the cases declare them."""

import copy
import json
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from tests.vectors.claims import PLAIN, attribution, claim

CASES = []
GONE = object()


class TrustFile(NamedTuple):
    name: str
    text: str


USUAL = TrustFile("plain", PLAIN)


@dataclass(frozen=True)
class Vector:
    label: str
    data: bytes
    trust: TrustFile | None
    expected: dict
    """The members of its entry in the manifest, from `expect` on."""
    twin: bool = False
    """Whether it differs from the vector before it only in its claim."""
    rule: str = ""
    name: str = ""
    about: str = ""


def case(rule):
    """Declare a function that yields vectors for a rule. Its name and docstring become theirs."""

    def declare(function):
        CASES.append((rule, function))
        return function

    return declare


def vectors_of(rule, function):
    for vector in function():
        words = "-".join(re.findall(r"[a-z0-9]+", f"{function.__name__} {vector.label}".lower()))
        about = " ".join(function.__doc__.split()) + (f" Here: {vector.label}." if vector.label else "")
        expected = vector.expected
        if expected["expect"] == "invalid":
            expected = expected | {"rejected_by": expected["rejected_by"] or rule}
        yield replace(vector, rule=rule, name=f"{rule}/{words}.{expected['expect']}", about=about, expected=expected)


def serialise(certificate):
    """Compact, with a line for each entry."""
    if isinstance(certificate, bytes):
        return certificate
    text = json.dumps(certificate, ensure_ascii=False, separators=(",", ":"))
    return (re.sub(r'(?<=[\[,])(?="audita-entry/)', "\n", text) + "\n").encode()


def edited(document, path, value):
    """A copy with one value replaced, added or `GONE`. A function is applied to the old value."""
    document = copy.deepcopy(document)
    *steps, last = (int(step) if re.fullmatch(r"-?\d+", step) else step for step in path.split("."))
    place = document
    for step in steps:
        place = place[str(step) if isinstance(place, dict) else step]
    last = str(last) if isinstance(place, dict) else last
    if value is GONE:
        del place[last]
    else:
        place[last] = value(place[last]) if callable(value) else value
    return document


def _vector(label, certificate, trust, expected):
    data = serialise(certificate)
    needs_none = b'"evidence"' not in data and b'"checkpoint' not in data
    return Vector(label, data, None if needs_none else trust, expected)


def valid(certificate, label="", *, trust=USUAL, says=None):
    """`says` is what the verdict must give beside the claim."""
    document = json.loads(serialise(certificate))
    verdict = {"kind": document["kind"], **document.get("claim", {})}
    return _vector(label, certificate, trust, {"expect": "valid", "verdict": _merged(verdict, says or {})})


def _merged(one, other):
    both = {key: _merged(one[key], other[key]) for key in one if isinstance(other.get(key), dict)}
    return one | other | both


def invalid(certificate, label="", by=None, *, trust=USUAL, mistake=None):
    """It is rejected by the rule that it tests, unless `by` names another."""
    expected = {"expect": "invalid", "rejected_by": by} | ({"mistake": mistake} if mistake else {})
    return _vector(label, certificate, trust, expected)


def cannot_run(certificate, label, trust):
    return _vector(label, certificate, trust, {"expect": "cannot-run"})


def pair(log, right, wrong, mistake, label="", *, says=None, **options):
    """An attribution, and its twin with the claim of a checker that makes the mistake."""
    certificate, mistaken = attribution(log, right, **options), claim(log, wrong)
    if mistaken == certificate["claim"]:
        raise ValueError(f"a checker that {mistake} would pass this vector")
    vector = valid(certificate, label, says=says)
    yield replace(vector, expected=vector.expected | {"mistake": mistake})
    yield replace(invalid(certificate | {"claim": mistaken}, label, "C3", mistake=mistake), twin=True)
