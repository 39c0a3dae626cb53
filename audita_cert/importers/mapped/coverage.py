"""For which stretch the files vouch for each party and kind. All else is a hole.

bag        |----------------|               the robot's motions and stops
alarm log          |----------------|       the halts, and the report
                            ^^^^^^^^^       the robot may have stopped here, and no file would show it
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from audita_cert.common.values import format_time
from audita_cert.importers.events import MessageEvent, PrincipalEvent
from audita_cert.importers.mapped.entries import Warn
from audita_cert.importers.mapped.files import File
from audita_cert.importers.mapped.formats import Format
from audita_cert.mapping.facts import Missed
from audita_cert.mapping.plan import Plan
from audita_cert.mapping.routes import Route
from audita_cert.mapping.templates import View
from audita_cert.mapping.values import Unreadable
from audita_check.duties.timing import Interval
from audita_check.errors import InputError, quoted


def spans_of(files: Sequence[File]) -> tuple[dict[File, Interval], Interval]:
    """When each file was certainly being written, and the stretch from the first time of any to the last."""
    ends = {file: its for file in files if (its := file.ends())}
    spans = {}
    for file in files:
        starts, stops = ([] if time is None else [time] for time in (file.source.start, file.source.end))
        if file in ends:
            (first, last), doubt = ends[file], 2 * (file.tolerance or 0)
            alone = all(
                theirs[0].earliest > first.earliest + doubt for other, theirs in ends.items() if other is not file
            )
            # Its clock's error matters only beside another clock. Nothing is judged before the first file begins.
            starts.append(first.earliest + doubt * (not alone))
            stops.append(last.latest - doubt)
        if starts and stops:
            spans[file] = Interval(min(starts), max(stops))
    if not ends:
        raise InputError("there is no message to import", "give a file that holds some", str(files[0].path))
    start = min([*(first.earliest for first, _ in ends.values()), *(span.earliest for span in spans.values())])
    return spans, Interval(
        start, max([*(last.latest for _, last in ends.values()), *(s.latest for s in spans.values())])
    )


class Coverage:
    """`authors` gives those who wrote anything in each file."""

    def __init__(
        self,
        plan: Plan,
        principals: Mapping[str, Sequence[str]],
        files: Sequence[File],
        authors: Mapping[File, set[str]],
    ) -> None:
        self.plan, self.principals, self.authors = plan, principals, authors
        self.spans, self.whole = spans_of(files)
        messages = [(file, each) for file in files for each in file.events if isinstance(each, MessageEvent)]
        self._written = {(file, message.author, message.kind) for file, message in messages}
        self._addressed = {(name, message.kind) for _, message in messages for name in message.to}
        self._declared = {(f, each.name) for f in files for each in f.events if isinstance(each, PrincipalEvent)}

    def holes(self, warn: Warn, last_report: int) -> Iterator[Missed]:
        """It warns of those that may hide a response before the last report."""
        mapping, registry = self.plan.mapping, self.plan.registry
        lacking: dict[tuple[str, Interval], list[str]] = {}
        for kind, declared in registry.kinds.items():
            senders = [name for name, roles in self.principals.items() if set(roles) & set(declared.by)]
            sent = {name: self._gaps(self._files_with(kind, name)) for name in senders}
            expected = [name for name in senders if self._routes(name, kind) or sent[name] != [self.whole]]
            received = _joined(gap for name in expected for gap in sent[name]) if expected else [self.whole]
            for name, roles in self.principals.items():
                gaps = [*sent.get(name, ())]
                # Of a kind that no file gives, nothing says to whom it is sent.
                unheard = received == [self.whole] and not any(route.kind == kind for route in mapping.routes)
                if unheard or (name, kind) in self._addressed or mapping.reaches(kind, name, roles, registry):
                    gaps += received
                for route in self._receipts(name, kind):
                    gaps += self._gaps(file for file in self.spans if self._covers(file, route, name))
                yield from (Missed([name], [kind], gap) for gap in _joined(gaps))
                for gap in sent.get(name, ()) if kind in self.plan.responses else ():
                    if gap.earliest <= last_report:
                        lacking.setdefault((kind, gap), []).append(name)
        self._explain(lacking, warn)

    def _explain(self, lacking: Mapping[tuple[str, Interval], Sequence[str]], warn: Warn) -> None:
        doubt = max(2 * (file.tolerance or 0) for file in self.spans)
        for (kind, gap), names in lacking.items():
            who = quoted(names[0]) + f" and {len(names) - 1} more" * (len(names) > 1)
            if gap == self.whole:
                warn(f"no file could show a {quoted(kind)} from {who}, so nobody is blamed for the lack of one")
            elif gap.latest - gap.earliest > doubt:
                stretch = f"from {format_time(gap.earliest)} to {format_time(gap.latest)}"
                help = "if its file was being written then, say so with `start` and `end` under its [[source]]"
                warn(f"no file could show a {quoted(kind)} from {who} {stretch}; {help}")

    def _routes(self, name: str, kind: str) -> list[Route]:
        return [route for route in self.plan.mapping.routes if route.kind == kind and route.could_be_from(name)]

    def _receipts(self, name: str, kind: str) -> Iterator[Route]:
        routes = self.plan.mapping.routes
        for route in (route for route in routes if route.acknowledges and route.could_be_from(name)):
            if any(other.kind == kind and route.could_refer_to(other) for other in routes):
                yield route

    def _files_with(self, kind: str, name: str) -> Iterator[File]:
        routes = self._routes(name, kind)
        silent = not any(name in authors for authors in self.authors.values())
        for file in self.spans:
            if file.format is not Format.JSON:
                covers = any(self._covers(file, route, name) for route in routes)
            elif routes:  # A line that somebody added by hand says nothing of what the party's own log lacks.
                covers = (file, name, kind) in self._written
            else:
                covers = name in self.authors[file] or (silent and (file, name) in self._declared)
            if covers:
                yield file

    def _covers(self, file: File, route: Route, name: str) -> bool:
        """A bag holds only the topics that it lists, and a table for each robot only that robot's rows."""
        routes = self.plan.mapping.routes_for(file.source, table=file.format is Format.TABLE)
        if route not in routes or file.format is Format.JSON:
            return False
        if file.contents.topics is not None:
            return any(_could_give(route, topic, name) for topic in file.contents.topics)
        if file.format is not Format.TABLE or route.author == name or name in self.authors[file]:
            return True
        return not any(other.source is file.source and name in self.authors[other] for other in self.spans)

    def _gaps(self, files: Iterable[File]) -> list[Interval]:
        gaps, reached = [], self.whole.earliest
        for span in _joined(self.spans[file] for file in files):
            if span.earliest > reached:
                gaps.append(Interval(reached, span.earliest - 1))
            reached = span.latest + 1
        return gaps + [Interval(reached, self.whole.latest)] * (reached <= self.whole.latest)


def _could_give(route: Route, topic: str, name: str) -> bool:
    if (levels := route.levels(topic)) is None:
        return False
    with suppress(Unreadable):
        return View(levels, None).text(route.author) == name
    return True


def _joined(intervals: Iterable[Interval]) -> list[Interval]:
    joined: list[Interval] = []
    for each in sorted(each for each in intervals if each.earliest <= each.latest):
        if joined and each.earliest <= joined[-1].latest + 1:
            joined[-1] = Interval(joined[-1].earliest, max(joined[-1].latest, each.latest))
        else:
            joined.append(each)
    return joined
