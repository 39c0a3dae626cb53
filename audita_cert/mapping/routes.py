"""What a mapping says: who the principals are, how each source is read, and which messages are which kinds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Self

from audita_cert.mapping.conditions import Fit, every, fit
from audita_cert.mapping.fields import template_of
from audita_cert.mapping.templates import PLACEHOLDER, Placeholder, View, pattern_of, placeholders
from audita_cert.mapping.times import Style
from audita_check.registry.declarations import Registry


@dataclass(frozen=True, eq=False)
class Source:
    """One device's or one custodian's files. Times and lengths of time are in nanoseconds."""

    name: str = ""
    files: Sequence[str] = ()
    custodian: str = ""
    tolerance: int | None = None
    offset: int = 0
    """What is added to its clock to give the true time."""
    epoch: int = 0
    start: int | None = None
    end: int | None = None
    """True times between which it is whole, where that is known to reach beyond its first and its last message."""
    time: str = ""
    style: Style = field(default_factory=Style)
    topic: str = ""
    encoding: str = ""
    decimal: str | None = None
    unordered: bool = False


@dataclass(frozen=True, eq=False)
class Route:
    number: int
    source: Source
    style: Style
    topic: str = ""
    author: str = ""
    kind: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)
    to: Sequence[str] = ()
    key: str = ""
    cites: Sequence[str] = ()
    acknowledges: str = ""
    time: str = ""
    when: Mapping[str, Any] = field(default_factory=dict)
    pins: Mapping[str, str] = field(default_factory=dict)
    each: str = ""
    also: bool = False
    ignore: bool = False
    first: bool = False
    on_change: bool | str = False
    repeats_within: int | None = None
    sample: int = 0
    counter: str = ""
    continuous: bool = False
    offline: bool = False
    rows_only: bool = False
    """It has no topic, and others of its source have. Then those are for its bags and traffic, and this for tables."""

    @cached_property
    def filter(self) -> str:
        return "/".join("+" if PLACEHOLDER.fullmatch(level) else level for level in self.topic.split("/"))

    @property
    def line(self) -> tuple[Source, str]:
        """The same for the routes that share a topic."""
        return self.source, self.filter

    def levels(self, topic: str) -> dict[str, str] | None:
        """The named levels of a topic, or None if it is not this route's. A row's topic is empty."""
        if not self.topic:
            return None if topic and self.rows_only else {}
        given = topic.split("/")
        if not overlap(self.filter.split("/"), given, literal=True):
            return None
        pairs = zip(self.topic.split("/"), given, strict=False)
        return {wanted[1:-1]: level for wanted, level in pairs if PLACEHOLDER.fullmatch(wanted)}

    def fit(self, view: View) -> tuple[Fit, list[View]]:
        """With the views that meet it: one, or with `each` one for every item that does."""
        views = [view]
        if self.each:
            if (present := fit(view, self.each, {"present": True})) is not Fit.MET:
                return (Fit.ABSENT if present is Fit.NOT_MET else present), []
            if not isinstance(items := view.find(next(placeholders(self.each))), list) or None in items:
                return Fit.GARBLED, []
            views = [view._replace(item=item) for item in items]
        fits = [every(fit(each, *condition) for condition in self.when.items()) for each in views]
        met = [each for each, its in zip(views, fits, strict=True) if its is Fit.MET]
        return (Fit.GARBLED if Fit.GARBLED in fits else max(fits, default=Fit.NOT_MET)), met

    def placeholders(self) -> Iterator[Placeholder]:
        parts = [self.author, self.key, self.acknowledges, self.time, self.each, self.counter, self.on_change]
        parts += [*self.to, *self.cites, *self.when, *self.pins.values(), *map(template_of, self.fields.values())]
        return placeholders(parts)

    @cached_property
    def reads_members(self) -> bool:
        """Whether it expects JSON with members, and not a bare text or number."""
        return any(path.steps for each in self.placeholders() for path in each.paths)

    def could_have_key(self, key: str) -> bool:
        return bool(self.key) and bool(pattern_of(self.key).fullmatch(key))

    def could_be_from(self, name: str) -> bool:
        return bool(self.author) and bool(pattern_of(self.author).fullmatch(name))

    def could_be_for(self, name: str) -> bool:
        return any(pattern_of(each.replace("*", "{}")).fullmatch(name) for each in self.to)

    def could_refer_to(self, other: "Route") -> bool:
        """It cannot if their keys begin with different text."""
        starts = [template.partition("{")[0].casefold() for template in (*self.cites, self.acknowledges) if template]
        theirs = other.key.partition("{")[0].casefold()
        return bool(other.key) and any(start.startswith(theirs) or theirs.startswith(start) for start in starts)


@dataclass(frozen=True, eq=False)
class SourceMapping:
    principals: dict[str, list[str]]
    patterns: dict[str, list[str]]
    """Names with a `*`, for principals that appear as they are heard. Each gets one of the roles."""
    routes: list[Route]
    sources: list[Source]
    digest: str
    where: str
    organisations: dict[str, str] = field(default_factory=dict)
    """By name or by pattern."""

    @classmethod
    def empty(cls) -> Self:
        """For event files, which need none."""
        return cls({}, {}, [], [Source()], "", "")

    def role_for(self, name: str, senders: Sequence[str] = ()) -> str | None:
        """The first role of the patterns that take in this name, and that is one of `senders` if any are given."""
        roles = (role for pattern, its in self.patterns.items() if wildcard(pattern).fullmatch(name) for role in its)
        return next((role for role in roles if not senders or role in senders), None)

    def organisation_of(self, name: str, roles: Sequence[str]) -> str | None:
        taken_in = (
            each for each, its in self.patterns.items() if wildcard(each).fullmatch(name) and set(its) & set(roles)
        )
        return self.organisations.get(name if name in self.principals else next(taken_in, ""))

    def routes_for(self, source: Source, *, table: bool) -> list[Route]:
        routes = [route for route in self.routes if route.source is source]
        return [route for route in routes if route.rows_only == table] or routes

    def gives(self, route: Route, name: str, roles: Sequence[str], registry: Registry) -> bool:
        """Whether a route could make a message or a receipt of this principal's."""
        return route.could_be_from(name) and not (route.kind and set(registry.kinds[route.kind].by).isdisjoint(roles))

    def reaches(self, kind: str, name: str, roles: Sequence[str], registry: Registry) -> bool:
        """Whether a message of this kind could be addressed to the principal, or be cited or acknowledged by it."""
        own = [route for route in self.routes if self.gives(route, name, roles, registry)]
        of_kind = (route for route in self.routes if route.kind == kind)
        return any(route.could_be_for(name) or any(mine.could_refer_to(route) for mine in own) for route in of_kind)

    def unheard_kinds(self, registry: Registry, name: str, roles: Sequence[str]) -> list[str]:
        """The kinds that no route gives at all, or from this principal though it may send them."""
        unheard = []
        for kind, declared in registry.kinds.items():
            routes = [route for route in self.routes if route.kind == kind]
            may_send = not set(declared.by).isdisjoint(roles)
            if not routes or (may_send and not any(route.could_be_from(name) for route in routes)):
                unheard.append(kind)
        return unheard


@cache
def wildcard(pattern: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, pattern.split("*"))), re.S | re.I)


def overlap(one: list[str], other: list[str], *, literal: bool = False) -> bool:
    """Whether some topic meets both filters. With `literal`, the second is a topic."""
    for mine, theirs in zip(one, other, strict=False):
        if mine == "#" or (theirs == "#" and not literal):
            return True
        if mine not in (theirs, "+") and (literal or theirs != "+"):
            return False
    return len(one) == len(other) or one[len(other) :] == ["#"] or (other[len(one) :] == ["#"] and not literal)
