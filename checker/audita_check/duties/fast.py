"""The evaluator of `evaluate.py`, made to read a long history in linear time. It gives the same values.

A binder's events are split by the equalities in its condition, and then into lanes. In a lane, a search by time finds
a *core* of events that are all equally in view. Only there do the shortcuts apply. Whatever lies at its edges is read
one by one, by the plain rules.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from heapq import merge
from itertools import accumulate, chain, islice, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from audita_check.budget import Budget
from audita_check.duties.evaluate import Env, Evaluator, History, Linked, Pick, Total, combine
from audita_check.duties.events import FIRST, LAST, LONG_AGO, NEVER, Event, Moment, is_earlier
from audita_check.duties.ranges import Range
from audita_check.duties.shortcuts import plan
from audita_check.duties.sliding import Sliding
from audita_check.duties.truth import every
from audita_check.registry.expressions import HISTORY, NOW, Binder, Node

_BEFORE_ALL = FIRST - 1


class View(NamedTuple):
    """Indexes in a lane. Nothing outside `first` to `end` is in view, and `start` to `stop` is the core."""

    first: int
    start: int
    stop: int
    end: int


class Lane:
    """Events that are all sure, or all unsure, in order of `latest`."""

    def __init__(self, events: list[Event], sure: bool) -> None:
        self.events, self.sure = events, sure
        self.latest = [event.latest for event in events]
        self.soonest = list(accumulate((event.earliest for event in reversed(events)), min))[::-1]
        """For each index, the earliest moment of any event from there on."""
        self.ordered = all(is_earlier(*pair) for pair in pairwise(events))
        self.first_to_cite = {id: n for n, event in reversed(list(enumerate(events))) for id in event.message.named}

    def may_be_certain(self, binder: Binder, env: Env) -> bool:
        """Only a citation can put an event certainly after a message that may arrive at any later time (B1)."""
        after: Event | None = env[binder.after] if binder.after else None
        endless = after is not None and after.latest.time >= NEVER and after.places.last >= LAST
        return self.sure and (after is None or not endless or after.message.id in self.first_to_cite)

    def overlapping(self, earliest: Moment, latest: Moment) -> range:
        """It holds each event that may lie between two moments."""
        return range(bisect_left(self.latest, earliest), bisect_right(self.soonest, latest))

    def view(self, binder: Binder, env: Env) -> View:
        now: Event = env[NOW].event
        may_follow = must_follow = Moment(LONG_AGO, _BEFORE_ALL)
        if (back := binder.reach) is not None:
            may_follow, must_follow = (Moment(each.time - back, _BEFORE_ALL) for each in (now.earliest, now.latest))
        if binder.after is not None:
            may_follow = max(may_follow, env[binder.after].earliest)
            must_follow = max(must_follow, env[binder.after].latest)
        span = self.overlapping(may_follow, now.latest)
        first, end = span.start, max(span.start, span.stop)
        start = min(max(first, bisect_right(self.soonest, must_follow)), end)
        return View(first, start, min(max(start, bisect_left(self.latest, now.earliest)), end), end)


class Unarrived(Lane):
    """Messages that may arrive at any later time, in order of `earliest`. Each stays in view, as a doubt, for ever."""

    def __init__(self, events: list[Event]) -> None:
        super().__init__(events, False)
        self.ids = {event.message.id for event in events}

    def is_alike(self, binder: Binder, env: Env) -> bool:
        """False if part of the core is out of view (B1): a reply to now, `after` itself, or what that cites."""
        after = env[binder.after].message if binder.after else None
        hidden = (after.id, *after.named) if after else ()
        reply = self.first_to_cite.get(env[NOW].event.message.id, len(self.events))
        return reply >= self.view(binder, env).stop and self.ids.isdisjoint(hidden)

    def view(self, binder: Binder, env: Env) -> View:
        now: Event = env[NOW].event
        return View(0, 0, bisect_left(self.soonest, now.earliest), bisect_right(self.soonest, now.latest))


class Lanes(NamedTuple):
    lanes: list[Lane]
    """The sure ones come first."""
    holes: list[Event]


def _lanes(events: Sequence[Event]) -> Lanes:
    single = [event for event in events if not event.many]
    unsure = [event for event in single if not event.sure]
    unarrived = sorted((event for event in unsure if event.latest.time >= NEVER), key=attrgetter("earliest"))
    timed = [event for event in single if event.sure and event.earliest.time > LONG_AGO]
    # One that is only cited may have come at any earlier time. Among the others, it would leave them no core.
    cited = [event for event in single if event.sure and event.earliest.time <= LONG_AGO]
    doubtful = [event for event in unsure if event.latest.time < NEVER]
    lanes = [Lane(each, sure) for each, sure in ((timed, True), (cited, True), (doubtful, False)) if each]
    return Lanes([*lanes, Unarrived(unarrived)] if unarrived else lanes, [event for event in events if event.many])


def _is_known(key: tuple[Any, ...]) -> bool:
    return not any(part is None or type(part) is Range for part in key)


class FastEvaluator(Evaluator):
    def __init__(
        self, history: History, budget: Budget, supposed: Event | None = None, *, links: Linked | None = None
    ) -> None:
        super().__init__(history, budget, supposed, links=links)
        self._indexes: dict[Hashable, dict[Hashable, list[Event]]] = {}
        self._matching: dict[Hashable, list[Event]] = {}
        self._lanes: dict[int, Lanes] = {}
        self._totals: dict[Hashable, tuple[int, Total]] = {}
        """For one question about a lane's core: how far it has been added up, and to what."""
        self._sliding: dict[Hashable, Sliding] = {}
        self._skips: dict[Hashable, tuple[Event, dict[int, int]]] = {}
        """For one search of a lane: from which event on, and from which indexes to which, it may jump."""

    def supposing(self, supposed: Event) -> "FastEvaluator":
        """No cache holds anything of a supposed message, so they can all be shared."""
        other = object.__new__(FastEvaluator)
        other.__dict__.update(self.__dict__, supposed=supposed)
        return other

    def matching(
        self, source: str, kind: str, tag: Hashable, key_of: Callable[[Event], tuple[Any, ...]], key: tuple[Any, ...]
    ) -> Sequence[Event]:
        """The events whose key may equal `key`. `tag` names `key_of`."""
        events = self.history.events(source, kind)
        if not key or not _is_known(key):
            return events
        if tag not in self._indexes:
            self.budget.spend(len(events))
            self._indexes[tag] = defaultdict(list)
            for event in events:
                self._indexes[tag][its if _is_known(its := key_of(event)) else None].append(event)
        index = self._indexes[tag]
        if not index[None]:
            return index[key]
        if (tag, key) not in self._matching:
            self._matching[tag, key] = list(merge(index[key], index[None], key=attrgetter("latest")))
            self.budget.spend(len(self._matching[tag, key]))
        return self._matching[tag, key]

    def lanes(self, events: Sequence[Event]) -> Lanes:
        """`events` is a list that the history or `matching` keeps."""
        if id(events) not in self._lanes:
            self._lanes[id(events)] = _lanes(events)
        return self._lanes[id(events)]

    def overlapping(self, events: Sequence[Event], earliest: Moment, latest: Moment) -> Iterator[Event]:
        """Those that may lie between two moments, and perhaps a few more. Sure ones come first."""
        lanes, holes = self.lanes(events)
        return chain((lane.events[index] for lane in lanes for index in lane.overlapping(earliest, latest)), holes)

    def candidates(self, binder: Binder, env: Env) -> Sequence[Event]:
        """A binder's events, without those that an equality in its condition rules out."""
        keys = plan(binder).keys
        return self.matching(
            binder.source,
            binder.of,
            binder,
            lambda event: tuple(self.value(mine, {binder.var: event}) for mine, _ in keys),
            tuple(self.value(other, env) for _, other in keys),
        )

    def _split(self, binder: Binder, env: Env) -> Lanes:
        """The lanes, and the events that must be read one by one."""
        lanes, holes = self.lanes(self.candidates(binder, env))
        if lanes and isinstance(lanes[-1], Unarrived) and not lanes[-1].is_alike(binder, env):
            lanes, holes = lanes[:-1], [*holes, *lanes[-1].events]
        if self.supposed and (binder.source, binder.of) == ("received", self.supposed.message.kind):
            return Lanes(lanes, [*holes, self.supposed])
        return Lanes(lanes, holes)

    def total(self, node: Node, env: Env) -> Total:
        binder: Binder = node.data
        if binder.source not in HISTORY:
            return super().total(node, env)
        ceiling = plan(binder).ceiling
        if node.op == "exists" and ceiling and self.value(ceiling, env) is False:
            return Total()
        lanes, strays = self._split(binder, env)
        # Only a supposed message is sure among these. So the first pick is all that they can give to an `exists`.
        enough = 1 if node.op == "exists" and self.supposed is None else None
        total = self.add(node, Total(), islice(self.picks(binder, strays, env), enough), env)
        for lane in lanes:
            if _is_settled(node, total, lane, env):
                break
            first, start, stop, end = lane.view(binder, env)
            total = combine(node.op, total, self._core_total(node, lane, start, stop, env))
            total = self._add_from(node, total, lane, chain(range(stop, end), reversed(range(first, start))), env)
        return total

    def _add_from(self, node: Node, total: Total, lane: Lane, indexes: Iterable[int], env: Env) -> Total:
        for index in indexes:
            if _is_settled(node, total, lane, env):
                break
            total = self.add(node, total, self.picks(node.data, [lane.events[index]], env), env)
        return total

    def _core_total(self, node: Node, lane: Lane, start: int, stop: int, env: Env) -> Total:
        """The same question, asked later, needs only the events that have come into the core since."""
        inputs = plan(node.data).inputs
        slides = node.data.within is not None and start > 0
        if inputs is not None and slides and node.op in ("count", "sum"):
            question = (node, id(lane), *(self.value(part, env) for part in inputs))
            if sliding := self._sliding.get(question):
                return sliding.total(start, stop, lambda index: self._add_from(node, Total(), lane, [index], env))
            self._sliding[question] = Sliding()  # Many a question is asked only once, so nothing is kept until again.
        if inputs is None or slides:
            return self._add_from(node, Total(), lane, self._worth_reading(node, lane, start, stop, env), env)
        key = (node, id(lane), start, *(self.value(part, env) for part in inputs))
        done, total = self._totals.get(key, (start, Total()))
        if done > stop:
            done, total = start, Total()
        total = self._add_from(node, total, lane, reversed(range(done, stop)), env)
        self._totals[key] = stop, total
        return total

    def all_picks(self, binder: Binder, env: Env) -> Iterator[Pick]:
        lanes, strays = self._split(binder, env)
        views = ((lane, lane.view(binder, env)) for lane in lanes)
        in_view = chain.from_iterable(lane.events[view.first : view.end] for lane, view in views)
        return self.picks(binder, chain(strays, in_view), env)

    def last_picks(self, node: Node, env: Env) -> Iterable[Pick]:
        binder: Binder = node.data
        if binder.source not in HISTORY:
            return super().last_picks(node, env)
        lanes, strays = self._split(binder, env)
        picks = list(self.picks(binder, strays, env))
        outrun = Moment(LONG_AGO, _BEFORE_ALL)
        for lane in lanes:
            if isinstance(lane, Unarrived):
                # It is the last lane. Nothing certainly follows these, so they can be read as they are needed.
                events = (lane.events[index] for index in self._latest_first(node, lane, env))
                return chain(self.not_outrun(picks), self.picks(binder, events, env))
            for index in self._latest_first(node, lane, env):
                if lane.latest[index] < outrun:
                    break
                for pick in self.picks(binder, [lane.events[index]], env):
                    picks.append(pick)
                    outrun = max(outrun, pick.item.earliest) if pick.sure else outrun
        return self.not_outrun(picks)

    def _latest_first(self, node: Node, lane: Lane, env: Env) -> Iterator[int]:
        first, start, stop, end = lane.view(node.data, env)
        core = self._worth_reading(node, lane, start, stop, env)
        return chain(reversed(range(stop, end)), core, reversed(range(first, start)))

    def _worth_reading(self, node: Node, lane: Lane, start: int, stop: int, env: Env) -> Iterable[int]:
        """A core from its last event to its first, perhaps without those that can no longer matter."""
        shortcuts, now = plan(node.data), env[NOW].event
        alike = node.op in ("exists", "max") or (node.op == "last" and (lane.ordered or not lane.sure))
        traits = shortcuts.traits if alike else None
        supposes = self.supposed is not None and self.supposed.message.kind in shortcuts.kinds
        if not supposes and (shortcuts.lapsing or traits is not None):
            key = (node, id(lane), *(self.value(part, env) for part in shortcuts.outer))
            since, skips = self._skips.get(key, (now, {}))
            if since is now or (is_earlier(since, now) and since.earliest <= now.earliest):
                self._skips[key] = now, skips
                return self._skipping(node.data, traits, lane, range(start, stop), skips, dict(env))
        return reversed(range(start, stop))

    def _skipping(
        self, binder: Binder, traits: list[Node] | None, lane: Lane, core: range, skips: dict[int, int], env: Env
    ) -> Iterator[int]:
        """`skips` links an index to the next one below it that is still of use."""
        above, met = core.stop, set()
        while (index := skips.get(above, above - 1)) >= core.start:
            self.budget.spend(1 + len(traits or ()))
            env[binder.var] = lane.events[index]
            likeness = index if traits is None else tuple(self.value(trait, env) for trait in traits)
            if likeness in met or every(self.value(part, env) for part in plan(binder).lapsing) is False:
                skips[above] = skips.get(index, index - 1)
            else:
                met.add(likeness)
                yield (above := index)


def _is_settled(node: Node, total: Total, lane: Lane, env: Env) -> bool:
    """Whether nothing in a lane can change an `exists` any more."""
    if node.op != "exists" or total.found is False:
        return False
    return total.found is True or not lane.may_be_certain(node.data, env)
