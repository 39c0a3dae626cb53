"""Turning "there is an h with no later r" into a form that the checker evaluates in time linear in the log.

As written, it asks about every r for every h. It holds exactly when it holds for the latest h, so two running maxima,
or one `last`, answer it. Where every field is known the two forms agree. Where one is unknown, the rewritten form may
be unknown though the written form is not (D8): it never gives the opposite answer.
"""

from audita_check.wire import Json

from . import core

HISTORY = ("received", "sent")


def linear(expr: Json) -> Json:
    expr = core.mapped(expr, linear)
    if core.operator(expr) == "exists" and _unbounded(expr[1]):
        parts = core.operands("and", expr[1]["where"])
        for index, part in enumerate(parts):
            if core.operator(part) == "not" and core.operator(part[1]) == "exists" and _unbounded(part[1][1]):
                outer = {**expr[1], "where": core.joined("and", *parts[:index], *parts[index + 1 :])}
                if (rewritten := _unanswered(outer, part[1][1])) is not None:
                    return rewritten
    return expr


def _unbounded(binder: Json) -> bool:
    return binder["from"] in HISTORY and "within" not in binder


def _unanswered(outer: Json, inner: Json) -> Json:
    """Another form of `exists OUTER and not exists INNER`, or None unless one ordering is all that links the two."""
    h, r = outer["var"], inner["var"]
    parts = core.operands("and", _through_equalities(inner["where"], outer))
    links = [part for part in parts if core.mentions(part, h)]
    rest = {**inner, "where": core.joined("and", *(part for part in parts if part not in links))}
    if (not links and inner.get("after") == h) or (links == [["before", h, r]] and "after" not in inner):
        return ["last", outer, ["not", ["exists", {**rest, "after": h}]], False]
    if len(links) != 1 or core.operator(links[0]) not in ("<", "<=") or inner.get("after") == h:
        return None
    op, mine, theirs = links[0]
    if core.mentions(theirs, h):
        mine, theirs = core.negative(theirs), core.negative(mine)
    if core.mentions(mine, r) or core.mentions(theirs, h):
        return None
    zero = core.number(0)
    answered = ["and", ["exists", rest], [op, ["max", outer, mine, zero], ["max", rest, theirs, zero]]]
    return ["and", ["exists", outer], ["not", answered]]


def _through_equalities(expr: Json, outer: Json) -> Json:
    """Where the outer binder demands `h.cell == m.cell`, write `m.cell` for `h.cell`."""
    for part in core.operands("and", outer["where"]):
        if core.operator(part) == "==":
            for mine, other in (part[1:], part[:0:-1]):
                if expr == mine and core.mentions(mine, outer["var"]) and not core.mentions(other, outer["var"]):
                    return other
    return core.mapped(expr, lambda child: _through_equalities(child, outer))
