"""A mapping beside its registry: the mistakes that show then, and what the duties need of the source."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from audita_cert.common.spelling import suggest
from audita_cert.mapping.facts import Said
from audita_cert.mapping.fields import Filler
from audita_cert.mapping.reading import located
from audita_cert.mapping.routes import Route, SourceMapping
from audita_cert.mapping.templates import PLACEHOLDER
from audita_check.budget import evaluation_budget
from audita_check.duties.evaluate import Evaluator, Now
from audita_check.duties.events import untimed
from audita_check.encoding import SECOND
from audita_check.errors import InputError, quoted
from audita_check.record.governance import Revision
from audita_check.record.statements import unseen_message
from audita_check.registry.declarations import Obligation, Prohibition, Registry, read_value
from audita_check.registry.expressions import NOW, Node, binders, operands
from audita_check.slice.window import Pool


class Plan:
    """Finds now what would otherwise lose every message of a route. `others` are principals declared elsewhere."""

    def __init__(
        self, mapping: SourceMapping, registry: Registry, others: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.mapping, self.registry = mapping, registry
        self.principals: dict[str, Sequence[str]] = {**(others or {}), **mapping.principals}
        self.obligations = [duty for duty in registry.duties if isinstance(duty, Obligation)]
        self.responses = {duty.kind for duty in self.obligations}
        """The kinds whose absence can convict."""
        self.reports = {harm.kind for harm in registry.harms.values()}
        self.excusing = _excusing_kinds(registry)
        """The kinds of which an earlier message could make lawful what seems a breach, as a permit does."""
        self.dated = self.reports | _dated_kinds(registry)
        """The kinds that could convict somebody if they were dated too late."""
        self.triggers = {duty.trigger.kind for duty in self.obligations if duty.trigger}
        self.longest_delivery = max(map(self.delivery, registry.kinds), default=0)
        self.fillers: dict[Route, dict[str, Filler]] = {}
        for roles in (*mapping.principals.values(), *mapping.patterns.values()):
            for role in (role for role in roles if role not in registry.roles):
                help = suggest(role, registry.roles, "roles")
                raise InputError(f"the registry has no role {quoted(role)}", help, mapping.where)
        for route in mapping.routes:
            with located(f"{mapping.where}, route {route.number}"):
                self._check_names(route)
                self.fillers[route] = self._fillers(route) if route.kind else {}

    def _check_names(self, route: Route) -> None:
        for name in filter(None, (route.author, *route.to)):
            fixed = not PLACEHOLDER.search(name) and "*" not in name
            if fixed and name not in self.principals and not self.mapping.role_for(name):
                help = suggest(name, self.principals, "principals")
                raise InputError(f"{quoted(name)} is not under [principals]", help)
        if route.offline and not any(other.continuous for other in self.mapping.routes):
            raise InputError("`offline` needs a `continuous` route", "only that shows when the publisher is back")

    def _fillers(self, route: Route) -> dict[str, Filler]:
        if (kind := self.registry.kinds.get(route.kind)) is None:
            help = suggest(route.kind, self.registry.kinds, "kinds")
            raise InputError(f"the registry has no kind {quoted(route.kind)}", help)
        if set(kind.by).isdisjoint(self.principals.get(route.author, kind.by)):
            help = f"give it one of the roles {', '.join(map(quoted, kind.by))}"
            raise InputError(f"{quoted(route.author)} may not send {quoted(route.kind)}", help)
        for name in route.fields.keys() - kind.fields.keys():
            raise InputError(f"{quoted(route.kind)} has no field {quoted(name)}", suggest(name, kind.fields, "fields"))
        for name in sorted(kind.fields.keys() - route.fields.keys()):
            help = f'add it to `fields`, as in {name} = "{{/{name}}}", or {name} = {{ optional = true }} for unknown'
            raise InputError(f"nothing gives the field {quoted(name)} of {quoted(route.kind)}", help)
        for duty in self.obligations:
            if route.on_change and duty.trigger is None and duty.kind == route.kind:
                message = f"{quoted(duty.name)} demands {quoted(route.kind)} again and again, changed or not"
                raise InputError(message, "remove `on_change`, or the publisher would seem to have fallen silent")
        if route.sample and route.kind in self.responses | self.excusing | self.triggers | self.reports:
            message = f"a {quoted(route.kind)} that is left out could convict somebody, or be the report"
            raise InputError(message, "remove `sample`, and use `on_change` or `when` to record fewer")
        shift = route.source.offset + route.source.epoch
        return {
            name: Filler(route.kind, field, route.fields[name], route.style, shift)
            for name, field in kind.fields.items()
        }

    def delivery(self, kind: str) -> int:
        return int((self.registry.kind(kind).delivered or 0) * SECOND)

    def time_to_respond(self, roles: Sequence[str]) -> int:
        """The longest that any obligation of these roles allows."""
        return int(max((duty.within for duty in self.obligations if duty.role in roles), default=0) * SECOND)

    def may_oblige(self, said: Said) -> Iterator[Obligation]:
        """The duties that a message may set off, for all that its own fields show."""
        message = unseen_message("", "", said.kind, said.author, cast(Revision, None))
        for name, field in self.registry.kind(said.kind).fields.items():
            if said.fields[name] is not None:
                message.fields[field] = read_value(field.type, said.fields[name])
        event = untimed(message)
        for duty in self.obligations:
            if (trigger := duty.trigger) and trigger.kind == said.kind:
                env = {trigger.var: event, NOW: Now(event, None)}
                readers = (Evaluator(Pool(holder=name), evaluation_budget()) for name in (said.author, *said.to))
                if any(binders([trigger.where])) or any(it.value(trigger.where, env) is not False for it in readers):
                    yield duty


def _dated_kinds(registry: Registry) -> set[str]:
    kinds = {link.kind for kind in registry.kinds.values() for link in kind.links} | _excusing_kinds(registry)
    for duty in registry.duties:
        if isinstance(duty, Prohibition):
            kinds.update([duty.kind], _read([duty.when]))
        elif isinstance(duty, Obligation) and duty.trigger:
            kinds.update([duty.trigger.kind], _read([duty.trigger.where]))
    return kinds


def _excusing_kinds(registry: Registry) -> set[str]:
    kinds: set[str] = set()
    for duty in registry.duties:
        if isinstance(duty, Prohibition):
            kinds.update(_excusing(duty.when))
        elif isinstance(duty, Obligation):
            kinds.update(_excusing(duty.trigger.where) if duty.trigger else ())
            others = [duty.unless, duty.where, *duty.fields.values(), *[duty.to] * isinstance(duty.to, Node)]
            kinds.update(_read(node for node in others if isinstance(node, Node)))
    return kinds & registry.kinds.keys()


def _excusing(accusing: Node) -> Iterator[str]:
    """A kind that is read only under `and`, `or` and `exists` can only make a condition true."""
    if accusing.op in ("and", "or", "exists"):
        for operand in operands(accusing):
            yield from _excusing(operand)
    else:
        yield from _read([accusing])


def _read(nodes: Iterable[Node]) -> Iterator[str]:
    return (search.of for search in binders(nodes) if search.source in ("received", "sent", "cited"))
