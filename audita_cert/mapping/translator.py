"""From what a source heard to facts. Whatever cannot be read becomes a hole, so that its lack convicts nobody."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from audita_cert.common.spelling import suggest
from audita_cert.common.values import is_text
from audita_cert.mapping.changes import Changes, Subject, Value
from audita_cert.mapping.conditions import Fit, fit, met_by_another_item, met_in_another_type
from audita_cert.mapping.dating import Dating
from audita_cert.mapping.directory import Directory
from audita_cert.mapping.facts import Fact, Heard, Key, Missed, Said, Tally
from audita_cert.mapping.plan import Plan
from audita_cert.mapping.publishers import Counters, Lines
from audita_cert.mapping.routes import Route, Source
from audita_cert.mapping.templates import View, placeholders
from audita_cert.mapping.values import Row, Unreadable, as_number, folded
from audita_check.duties.timing import Interval
from audita_check.encoding import Json
from audita_check.errors import quoted
from audita_check.record.entries import DEAF

Candidates = list[tuple[Route, View]]


class Translator:
    """Give it everything in order of arrival. `began` is when the first source began."""

    def __init__(self, plan: Plan, tally: Tally, began: int) -> None:
        self.plan, self.mapping, self.registry, self.tally, self.began = plan, plan.mapping, plan.registry, tally, began
        self.lines, self.changes = Lines(), Changes(began)
        self.owed_before: set[str] = set()
        """The kinds that may have been sent before the start, in answer to something that was going on by then."""
        self._directory = Directory(plan, self.lines, began)
        self.principals = self._directory.principals
        self._counters, self._time = Counters(), Dating(tally, began).time
        self._named_last = "", 0
        self._introduced: set[tuple[Route, str, tuple[str, ...]]] = set()
        self._obliged: set[str] = set()
        self._used: set[Route] = set()
        self._decided: set[Route] = set()
        """The routes for which some message has had all that `when` reads."""
        self._routes = lru_cache(maxsize=100_000)(self._find_routes)

    def _find_routes(self, source: Source, topic: str) -> list[tuple[Route, dict[str, str]]]:
        routes = (route for route in self.mapping.routes if route.source is source)
        return [(route, levels) for route in routes if (levels := route.levels(topic)) is not None]

    def warn_of_unused_routes(self) -> None:
        """A misspelt topic looks like a party that never answered."""
        given = {route.kind for route in self._used}
        for route in self.mapping.routes:
            if route.kind in (self.plan.responses | self.plan.reports) - given:
                warning = f"no message met route {route.number}, so the record has no {quoted(route.kind)}"
                self.tally.note("unused", f"{warning}; if one was sent, correct the route's `topic` or `when`")

    def hear(self, heard: Heard) -> list[Fact]:
        candidates = [
            (route, View(levels, heard.payload))
            for route, levels in self._routes(heard.source, heard.topic)
            if heard.clock is None or heard.clock == (route.time or heard.source.time)
        ]
        candidates = [
            (route, view) for route, view in candidates if not route.first or self._is_first(heard, route, view)
        ]
        facts: list[Fact] = []
        if not self._is_duplicate(heard, candidates, facts):
            facts += self._route(heard, candidates)
        return facts

    def _is_first(self, heard: Heard, route: Route, view: View) -> bool:
        """It speaks of what came before the start. So all that has arrived, and nothing since has obliged anyone."""
        names = self._directory.named(view, [route.author, *route.to])
        if names is None or heard.when.earliest <= self.began + self.plan.longest_delivery:
            return False
        subject = route, heard.topic, tuple(names)
        is_first = subject not in self._introduced and self._obliged.isdisjoint(names)
        self._introduced.add(subject)
        return is_first

    def lose(self, source: Source, when: Interval, *, bare: bool) -> list[Missed]:
        """There was a message, of which nothing is known, unless that its payload was `bare` text and not JSON."""
        self.changes.doubt(source, when.latest)
        routes = (route for route in self.mapping.routes if route.source is source)
        lost = [route for route in routes if not (bare and route.reads_members)]
        return [missed for route in lost for missed in self._lost(route, View({}, None), when)]

    def _route(self, heard: Heard, candidates: Candidates) -> Iterator[Fact]:
        """A message takes the first route that it meets, and goes on to the later ones only with `also`."""
        met: list[tuple[Route, list[View]]] = []
        doubted: list[tuple[Fit, Route, View]] = []
        for route, view in candidates:
            how, views = (Fit.NOT_MET, []) if met and not met[-1][0].also else route.fit(view)
            if route.when and route not in self._decided and (views or all(map(view.has, route.when))):
                self._decided.add(route)
            if views:
                met.append((route, views))
            elif (route.on_change or route.sample) and not any(each is Fit.GARBLED for each, *_ in doubted):
                with suppress(Unreadable):
                    if how is Fit.NOT_MET or (how is Fit.ABSENT and route in self._decided):
                        self.changes.other(self._subject(heard, route, view), self._time(heard, route, view))
            if how in (Fit.ABSENT, Fit.GARBLED) and not route.ignore:
                doubted.append((how, route, view))
        garbled = [(route, view) for how, route, view in doubted if how is Fit.GARBLED and not _meant(route, view, met)]
        if garbled:
            yield from self._garbled(heard, garbled, met)
            met = [(route, views) for route, views in met if route.number <= garbled[0][0].number]
        elif not met:
            yield from self._unmapped(heard, candidates)
        for how, route, view in doubted:
            if how is Fit.ABSENT and not (met and self._may_be_left_out(heard, route, view)):
                yield from self._missed(heard, route, view, self._time(heard, route, view))
        for route, views in met:
            self._used.add(route)
            for view in views * (not route.ignore):
                yield from self._take(heard, route, view)

    def _unmapped(self, heard: Heard, candidates: Candidates) -> Iterator[Missed]:
        cause: object = heard.topic, bool(candidates)
        about = ""
        for route, view in candidates[:1] if isinstance(heard.payload, Row) else ():
            with suppress(Unreadable):  # Each sort of row that is left out gets its own warning.
                cause = about = "".join(f", with {quoted(view.text(each))}," for each in list(route.when)[:1])
        warning = f"{heard.origin}{about} meets no route, so it is not recorded"
        for route, view in candidates:
            if wider := met_by_another_item(view, route.when):  # A pause that is second in its list is still one.
                warning, cause = f"{warning}; route {route.number} would take it with {quoted(wider)}", route
                yield from self._missed(heard, route, view, self._time(heard, route, view))
        self.tally.note("unmapped", warning, cause)

    def _garbled(self, heard: Heard, garbled: Candidates, met: list[tuple[Route, list[View]]]) -> Iterator[Missed]:
        """It may belong to any of these routes, so it is recorded by none of them."""
        route = garbled[0][0]
        reads = ", ".join(map(quoted, filter(None, [route.each, *route.when])))
        warning = f"NOT RECORDED: {heard.origin}: route {route.number} cannot tell from {reads} whether it applies"
        self.tally.note("lost", f"{warning}: the value is of another type, or is spelled a little differently", route)
        for each, its in [*garbled, *((later, views[0]) for later, views in met if later.number > route.number)]:
            yield from self._missed(heard, each, its, self._time(heard, each, its))

    def _may_be_left_out(self, heard: Heard, route: Route, view: View) -> bool:
        """Whether a message that lacks what `when` reads plainly does not meet it.

        If no message has ever had that member, its name may be misspelt, or the publisher may not report such things.
        """
        if route in self._decided or route.each or route.kind not in self.plan.responses:
            return True
        lacking = [template for template in route.when if not view.has(template)]
        warning = f"{heard.origin} lacks {quoted(lacking[0]) if lacking else 'a value'}, as all so far have"
        help = f"nobody is blamed for sending no {quoted(route.kind)} meanwhile; if it is optional, give it a `default`"
        self.tally.note("undecided", f"{warning}, so {help}", route)
        return False

    # One message

    def _take(self, heard: Heard, route: Route, view: View) -> Iterator[Fact]:
        when = self._time(heard, route, view)
        if template := met_in_another_type(view, route.when):
            warning = f"{heard.origin} gives {quoted(template)} as text or a number, which is read as a truth"
            self.tally.note("retyped", warning, route)
        try:
            if route.sample and not self.changes.is_due(self._subject(heard, route, view), when):
                self.tally.counts["unchanged"] += 1
                return
            said = self._said(heard, route, view, when)
            subject = self._subject(heard, route, view) if route.on_change else None
        except Unreadable as error:
            warning = f"NOT RECORDED: {heard.origin}: {error.message}; {error.help}"
            self.tally.note("lost", warning, (route, error.message))
            yield from self._missed(heard, route, view, when)
            return
        if subject:
            value = Value(said.fields, (*said.to, None, *said.cites, None, *said.acknowledges, said.key))
            answers = not route.kind or route.kind in self.plan.responses or route.kind in self.plan.excusing
            since, after_gap = self.changes.step(subject, value, when, said.author if answers else None)
            if since is None:  # After a gap it may have changed twice, and the second change have been this.
                self.tally.counts["unchanged"] += 1
                yield from self._lost(route, view, when) if after_gap else ()
                return
            self._backdate(said, since, route)
        if heard.place:  # One line may give several messages.
            again = self._named_last[1] + 1 if self._named_last[0] == heard.place else 1
            self._named_last, said.name = (heard.place, again), heard.place + f" ({again})" * (again > 1)
        if route.offline:
            yield from self.lines.drop(said.author, when.latest)
        self.expect_responses([*said.to, *[said.author] * bool(said.acknowledges)], route.kind, when.latest)
        yield said

    def _backdate(self, said: Said, since: int, route: Route) -> None:
        """A mere response keeps its time: a robot that says that it stands still does so then."""
        if said.kind not in self.plan.dated or since >= said.when.earliest:
            return
        said.when = said.when._replace(earliest=since)
        owed = set() if since else {duty.kind for duty in self.plan.may_oblige(said)}
        self.owed_before |= owed
        if owed or (not since and said.kind in self.plan.reports):
            warning = (
                f"{said.origin} is the first of its sort, and may repeat a {quoted(said.kind)} from before the start"
            )
            help = f"if its publisher would have repeated that sooner, give route {route.number} `repeats_within`"
            self.tally.note("undated", f"{warning}, so its time is left open; {help}", route)

    def expect_responses(self, names: Sequence[str], kind: str, sent: int) -> None:
        self._obliged.update(names if kind in self.plan.triggers else ())
        for name in names:
            allowed = self.plan.time_to_respond(self.principals.get(name, ()))
            self.changes.expect(name, sent + self.plan.delivery(kind) + allowed)

    def _said(self, heard: Heard, route: Route, view: View, when: Interval) -> Said:
        senders = self.registry.kinds[route.kind].by if route.kind else ()
        author = self._directory.principal(view.text(route.author), heard, when, senders)
        if author not in self.principals:
            help = suggest(author, self.principals, "principals") + ', or a pattern such as "amr-*" takes in many'
            raise Unreadable(f"{quoted(author)} is not under [principals]", help)
        if senders and set(senders).isdisjoint(self.principals[author]):
            raise Unreadable(f"{quoted(author)} has no role that may send {quoted(route.kind)}", "correct its role")
        said = Said(author, when, heard.origin, _keys(view, [route.acknowledges] if route.acknowledges else []))
        if route.kind:
            said.kind, said.fields = route.kind, self._fields(heard, route, view)
            to = (self._directory.recipients(each, heard, view, when, author) for each in route.to)
            said.to = [name for names in to for name in names]
            said.cites, said.key = _keys(view, route.cites), next(iter(_keys(view, [route.key])), None)
            pins = {"mqtt.topic": heard.topic, "mqtt.mapping": self.mapping.digest} if not heard.place else {}
            for name, template in route.pins.items():
                with suppress(Unreadable):
                    pins[name] = view.text(template)
            said.pins = {name: text for name, text in pins.items() if is_text(text)}
        return said

    def _fields(self, heard: Heard, route: Route, view: View) -> dict[str, Json]:
        fields: dict[str, Json] = {}
        for name, filler in self.plan.fillers[route].items():
            try:
                fields[name] = filler.fill(view)
            except Unreadable as error:
                fields[name] = None
                warning = f"{heard.origin}: the field {quoted(name)} of a {quoted(route.kind)} is recorded as unknown"
                self.tally.note("unknown_fields", f"{warning}: {error.message}; {error.help}", (route, name))
        return fields

    def _subject(self, heard: Heard, route: Route, view: View) -> Subject:
        about = view.text(route.on_change) if isinstance(route.on_change, str) else ""
        return Subject(route, heard.topic, folded(view.text(route.author)), folded(about))

    # What is missed

    def _is_duplicate(self, heard: Heard, candidates: Candidates, facts: list[Fact]) -> bool:
        """Follow the publisher's counter, and add to `facts` what it shows to be lost."""
        route, view = next(((route, view) for route, view in candidates if route.counter), (None, None))
        if route is None or view is None:
            return False
        try:
            author, number = view.text(route.author), as_number(view.value(route.counter))
            if not -(2**64) < number < 2**64:
                raise Unreadable("the counter is beyond all range", "correct the source")
        except Unreadable as error:
            self.tally.note("uncounted", f"{heard.origin} gives no counter: {error.message}", route)
            return False
        when = self._time(heard, route, view)
        step = self._counters.step((heard.source, heard.topic, author), int(number), heard.payload, when)
        if step.gap:
            warning = f"{heard.origin} is number {number}, after {step.after}, so what lies between is left open"
            self.tally.note("skips", warning, heard.topic or author)
            for each, its in candidates:  # Only the topic is known of the lost ones.
                facts += self._missed(heard, each, View(its.levels, None), step.gap)
        self.tally.counts["duplicates"] += step.is_repeat
        if any(each.continuous for each, _ in candidates):
            senders = self.registry.kind(route.kind).by
            author = self._directory.principal(author, heard, when, senders)
            facts += self.lines.hear(author, route.line, when)
            facts += [Missed([author], [DEAF], step.gap)] if step.gap else []  # A link that loses one way loses both.
        return step.is_repeat

    def _missed(self, heard: Heard, route: Route, view: View, when: Interval) -> Iterator[Missed]:
        if route.on_change:
            self.changes.doubt(heard.source, when.latest, heard.topic)
        return self._lost(route, view, when)

    def _lost(self, route: Route, view: View, when: Interval) -> Iterator[Missed]:
        """A hole for whoever may have sent or received such a message."""
        if route.ignore:
            return
        own = [route.kind] if route.kind else []
        referred = [other.kind for other in self.mapping.routes if other.kind and route.could_refer_to(other)]
        yield Missed(
            self._directory.named(view, [route.author]),
            own + referred,
            when,
            [view.pattern(route.key)] * bool(route.key),
        )
        if route.to and own:
            yield Missed(self._directory.named(view, route.to), own, when)


def _keys(view: View, templates: Sequence[str]) -> list[Key]:
    """A message that names nothing, or leaves the name empty, refers to nothing."""
    keys: list[Key] = []
    for template in filter(None, templates):
        with suppress(Unreadable):
            if all(view.find(each) != "" for each in placeholders(template)):
                keys += map(Key, map(str, view.texts(template)))
    return keys


def _meant(route: Route, view: View, met: list[tuple[Route, list[View]]]) -> bool:
    """Whether a value that fails one route by its type is just what another asks for, as with 0 and "fault"."""
    odd = {template for template, wanted in route.when.items() if fit(view, template, wanted) is Fit.GARBLED}
    bare = view.payload is not None and not isinstance(view.payload, dict | list)
    return any(
        other is not route and (odd & other.when.keys() or (bare and not other.reads_members)) for other, _ in met
    )
