"""A route's `when`: whether a message meets it, does not, or cannot be read well enough to say."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from enum import IntEnum
from typing import Any

from audita_cert.mapping.templates import Items, View, lone
from audita_cert.mapping.values import Absent, Cell, Unreadable, as_number, as_text, as_truth, folded

_STOPS = ".!:;, "


class Fit(IntEnum):
    """Of several conditions, the least decides."""

    NOT_MET = 0
    ABSENT = 1
    GARBLED = 2
    """The value is of another type, or differs only in case or a full stop, so it may have been meant to fit."""
    MET = 3


def _equal(given: Any, wanted: Any) -> bool:
    """Raises `Unreadable` if they differ in a way that may be a slip. "false" for false is plain, and "n/a" is not."""
    if given == wanted:
        return True
    if isinstance(wanted, bool) or isinstance(given, bool):
        return as_truth(given) == as_truth(wanted)
    if isinstance(wanted, int | Decimal) or isinstance(given, int | Decimal):
        return as_number(given) == as_number(wanted)
    if isinstance(wanted, str) and isinstance(given, str):
        if isinstance(given, Cell) and folded(given) == folded(wanted):
            return True
        if folded(given).rstrip(_STOPS) != folded(wanted).rstrip(_STOPS):
            return False
    elif type(given) is type(wanted):
        return False
    raise Unreadable("the value is not of the type, or in the letter case, that is asked for", "correct the mapping")


def _texts(test: Callable[[str, str], bool]) -> Callable[[Any, str], bool]:
    def compare(given: Any, wanted: str) -> bool:
        return test(folded(given), folded(wanted)) if isinstance(given, Cell) else test(as_text(given), wanted)

    return compare


TESTS: dict[str, tuple[type | tuple[type, ...], Callable[[Any, Any], bool]]] = {
    "is": (object, _equal),
    "not": (object, lambda given, wanted: not _equal(given, wanted)),
    "in": (list, lambda given, wanted: given in wanted or any(_equal(given, each) for each in wanted)),
    "above": ((int, Decimal), lambda given, wanted: as_number(given) > wanted),
    "below": ((int, Decimal), lambda given, wanted: as_number(given) < wanted),
    "at_least": ((int, Decimal), lambda given, wanted: as_number(given) >= wanted),
    "at_most": ((int, Decimal), lambda given, wanted: as_number(given) <= wanted),
    "starts": (str, _texts(str.startswith)),
    "contains": (str, _texts(operator.contains)),
}
"""For each test, the type of what it is given in the mapping, and what it does."""
OPTIONS = (*TESTS, "default", "present")


def is_test(wanted: Any) -> bool:
    """Any other table is a value, which an object in the payload must equal."""
    return isinstance(wanted, dict) and not wanted.keys().isdisjoint(OPTIONS)


def fit(view: View, template: str, wanted: Any) -> Fit:
    tests: Mapping[str, Any] = wanted if is_test(wanted) else {"is": wanted}
    pointer = lone(template)
    over_items = pointer is not None and pointer.function in (None, "any", "all")
    try:
        given = view.find(pointer) if pointer and over_items else view.value(template, tests.get("default"))
    except Absent:
        if not isinstance(view.payload, dict | list):  # Nothing can be read of it, so nothing is plainly left out.
            return Fit.GARBLED
        given = None
    except Unreadable:
        return Fit.GARBLED
    if pointer and over_items and given is not None and (pointer.function or isinstance(given, Items)):
        if not isinstance(given, list):
            return Fit.GARBLED
        fits = [_one(item, tests) for item in given]
        return every(fits) if pointer.function == "all" else max(fits, default=Fit.NOT_MET)
    return _one(given, tests)


def met_in_another_type(view: View, when: Mapping[str, Any]) -> str | None:
    """The condition, of those that are met, whose value came as text or as a number where a truth was asked for."""
    truths = (template for template, wanted in when.items() if isinstance(wanted, bool) and "*" not in template)
    with suppress(Unreadable):
        return next((template for template in truths if type(view.value(template)) in (str, int)), None)
    return None


def met_by_another_item(view: View, when: Mapping[str, Any]) -> str | None:
    """A condition that reads one item of an array, as {/actions/0/type} does, in the form that another item meets."""
    for template, wanted in when.items():
        wider = re.sub(r"/[0-9]+(?=[/}])", "/*", template)
        if wider != template and fit(view, template, wanted) is Fit.NOT_MET and fit(view, wider, wanted) is Fit.MET:
            return wider
    return None


def every(fits: Iterable[Fit]) -> Fit:
    return min(fits, default=Fit.MET)


def _one(given: Any, tests: Mapping[str, Any]) -> Fit:
    if "present" in tests and tests["present"] != (given is not None):
        return Fit.NOT_MET
    if (given := tests.get("default") if given is None else given) is None:
        return Fit.MET if "present" in tests else Fit.ABSENT
    try:
        met = all(TESTS[name][1](given, wanted) for name, wanted in tests.items() if name in TESTS)
    except Unreadable:
        return Fit.GARBLED
    return Fit.MET if met else Fit.NOT_MET
