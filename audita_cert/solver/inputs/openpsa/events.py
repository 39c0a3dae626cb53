"""The events of a model, and which of them a name means.

A basic event needs no definition, so a name that is spelt a little differently could silently become a second event,
which did not fail. Each new name is therefore compared with the known ones.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from audita_cert.common.spelling import suggest
from audita_cert.solver.inputs.openpsa.document import Element
from audita_check.errors import InputError, quoted

GATE, BASIC, HOUSE, GROUP = "gate", "basic event", "house event", "common-cause group"
ANY = "event"
REFERENCES = {"event": ANY, "gate": GATE, "basic-event": BASIC, "house-event": HOUSE}
_DEFINITIONS = {"define-gate": GATE, "define-basic-event": BASIC, "define-house-event": HOUSE}
_CONTAINERS = ("define-fault-tree", "define-component")


@dataclass(frozen=True)
class Scope:
    """A place in the model: the fault tree and components around it, and the role that they pass on."""

    containers: tuple[str, ...] = ()
    private: bool = False

    def path(self, name: str) -> str:
        return ".".join([*self.containers, name])

    def with_role_of(self, element: Element) -> "Scope":
        role = element.attributes.get("role", "private" if self.private else "public")
        if role not in ("private", "public"):
            element.fail(f"the role is {quoted(role)}", "write private or public")
        return Scope(self.containers, role == "private")

    def outwards(self) -> list["Scope"]:
        return [Scope(self.containers[:depth]) for depth in range(len(self.containers), 0, -1)]


@dataclass(eq=False)
class Event:
    kind: str
    name: str
    scope: Scope
    element: Element
    """Its definition, or else where it is first named."""
    members: list["Event"] = field(default_factory=list)
    """Of a common-cause group."""

    @property
    def path(self) -> str:
        return self.scope.path(self.name)

    @property
    def is_public(self) -> bool:
        return not (self.scope.private and self.scope.containers)

    def fits(self, kind: str) -> bool:
        return kind in (ANY, self.kind)


@dataclass(frozen=True)
class Substitution:
    element: Element
    scope: Scope


def _plain(name: str) -> str:
    """A name without what the eye passes over: letter case, Unicode form, spaces and invisible characters."""
    if name.isascii():
        return "".join(name.lower().split())
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in letters if not c.isspace() and unicodedata.category(c) != "Cf")


def _endings(path: str) -> list[str]:
    """For `a.b.c`: itself, `b.c` and `c`."""
    parts = path.split(".")
    return [".".join(parts[start:]) for start in range(len(parts))]


def kind_named_by(reference: Element) -> str:
    kind = reference.attributes.get("type", "event") if reference.tag == "event" else reference.tag
    if kind not in REFERENCES:
        reference.fail(f"an event's type is {quoted(kind)}", "write gate, basic-event or house-event")
    return REFERENCES[kind]


class Events:
    def __init__(self, root: Element) -> None:
        self.all: list[Event] = []
        self.groups: list[Event] = []
        self.substitutions: list[Substitution] = []
        self._containers: dict[str, list[Element]] = {}
        self._by_path: dict[str, Event] = {}
        self._anywhere: dict[str, Event] = {}
        """By the names that hold in every scope: full paths, and the bare names of public events."""
        self._by_plain_name: dict[str, Event] = {}
        self._by_plain_ending: dict[str, list[Event]] = {}

        self._define_within(root, Scope())
        self._plain_containers = {_plain(name) for path in self._containers for name in path.split(".")}
        defined = set(self.all)
        for group in self.groups:
            group.members = [self._member(each, group.scope, defined) for each in group.element.within("members")]
        self._refuse_shared_privacy()
        holders: list[Event | Substitution] = [*self.of_kind(GATE), *self.substitutions]
        for holder in holders:
            self._declare_within(holder.element, holder.scope)
        self._namesakes = Counter(event.name for event in self.all)

    def of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.all if event.kind == kind]

    def label(self, event: Event) -> str:
        """What results call it: its name, or its full path if it is private and shares that name."""
        return event.name if event.is_public or self._namesakes[event.name] == 1 else event.path

    def resolve(self, reference: Element, scope: Scope) -> Event:
        name, kind = reference.get("name"), kind_named_by(reference)
        if event := self._find(name, kind, scope):
            return event
        self._refuse_lookalike(reference, self._lookalikes(name))
        reference.fail(f"no {kind} is named {quoted(name)}", "correct the name, define it, or add the file that does")

    def choose(self, name: str, kind: str) -> Event:
        """The event that a user means: by public name or full path, or by any end of a path that fits just one."""
        name = name.strip()
        if event := self._find(name, kind, Scope()):
            return event
        alike = self._by_plain_ending.get(_plain(name), [])
        found = [event for event in alike if event.kind == kind and name in _endings(event.path)]
        if not found and kind == BASIC:
            found = [group for group in self.groups if name in _endings(group.path)]
        if len(found) > 1:
            paths = ", ".join(quoted(event.path) for event in found[:5])
            raise InputError(f"{len(found)} {found[0].kind}s are named {quoted(name)}", f"give its path: {paths}")
        if not found:
            known = [event.path if "." in name else self.label(event) for event in self.of_kind(kind)]
            known += [group.name for group in self.groups if kind == BASIC]
            raise InputError(f"the tree has no {kind} named {quoted(name)}", suggest(name, known, f"{kind}s"))
        return found[0]

    def _find(self, name: str, kind: str, scope: Scope) -> Event | None:
        """The format's order: the innermost container, then the whole model. Last come the containers in between."""
        local = [self._by_path.get(each.path(name)) for each in scope.outwards()]
        for event in [*local[:1], self._anywhere.get(name), *local[1:]]:
            if event and event.fits(kind):
                return event
        return None

    def _define_within(self, parent: Element, scope: Scope) -> None:
        for element in parent.children:
            if element.tag in _DEFINITIONS:
                self._add(Event(_DEFINITIONS[element.tag], element.get("name"), scope.with_role_of(element), element))
            elif element.tag == "define-CCF-group":
                self.groups.append(Event(GROUP, element.get("name"), scope.with_role_of(element), element))
            elif element.tag == "define-substitution":
                self.substitutions.append(Substitution(element, scope))
            elif element.tag in _CONTAINERS:
                name = element.get("name")
                self._containers.setdefault(scope.path(name), []).append(element)
                self._define_within(element, Scope((*scope.containers, name), scope.private).with_role_of(element))
            else:
                self._define_within(element, scope)

    def _add(self, event: Event) -> Event:
        for name in [event.name, event.path] if event.is_public else [event.path]:
            if (other := self._anywhere.setdefault(name, event)) is not event:
                message = f"two events are named {quoted(name)}; the other is at {other.element.where}"
                event.element.fail(message, "rename one of them, or make it private to a container of its own")
        self.all.append(event)
        self._by_path[event.path] = event
        self._by_plain_name.setdefault(_plain(event.name), event)
        for ending in _endings(_plain(event.path)):
            self._by_plain_ending.setdefault(ending, []).append(event)
        return event

    def _member(self, member: Element, scope: Scope, defined: set[Event]) -> Event:
        """A group defines its members, in its own container and with its own role, unless they have a definition."""
        name = member.get("name")
        if member.tag not in ("basic-event", "event"):
            member.fail(f"<{member.tag}> is a member of a common-cause group", "list only <basic-event>s")
        if "." in name:
            return self._find(name, BASIC, scope) or self._declare(member)
        same = self._by_path.get(scope.path(name)) or (None if scope.private else self._anywhere.get(name))
        if same and same.kind == BASIC:
            return same
        self._refuse_lookalike(member, (e for e in self._lookalikes(name) if e in defined and e.name != name))
        return self._add(Event(BASIC, name, scope, member))

    def _refuse_shared_privacy(self) -> None:
        """Two containers of one name would see each other's private events."""
        for event in (event for event in self.all if not event.is_public):
            path = ".".join(event.scope.containers)
            if len(same := self._containers[path]) > 1:
                message = f"two containers are named {quoted(path)}, and {quoted(event.name)} is private to one"
                same[1].fail(message, "rename one of them")

    def _declare_within(self, parent: Element, scope: Scope) -> None:
        for element in parent.children:
            if element.tag not in REFERENCES:
                self._declare_within(element, scope)
            elif kind_named_by(element) == BASIC and not self._find(element.get("name"), BASIC, scope):
                self._declare(element)

    def _declare(self, reference: Element) -> Event:
        """A basic event that has no definition is public, and in no container."""
        name = reference.get("name")
        self._refuse_lookalike(reference, self._lookalikes(name))
        if "." in name and _plain(name).partition(".")[0] in self._plain_containers:
            reference.fail(f"the path {quoted(name)} leads to no basic event", "correct it, or define the event there")
        return self._add(Event(BASIC, name, Scope(), reference))

    def _lookalikes(self, name: str) -> list[Event]:
        """The events whose path ends like this name, or whose name is like the end of this path."""
        plain = _plain(name)
        shorter = [self._by_plain_name[ending] for ending in _endings(plain) if ending in self._by_plain_name]
        return self._by_plain_ending.get(plain, []) + shorter

    def _refuse_lookalike(self, reference: Element, lookalikes: Iterable[Event]) -> None:
        for other in lookalikes:
            name, kind = reference.get("name"), kind_named_by(reference)
            spelling, what = (other.name, other.kind) if other.is_public else (other.path, f"private {other.kind}")
            reference.fail(
                f"no {kind} is named {quoted(name)}, but the {what} {quoted(spelling)} is at {other.element.where}",
                f"refer to the {other.kind} {quoted(spelling)}, or give each of the two a definition",
            )
