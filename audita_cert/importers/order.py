"""The order in which the events of a source are written, and how far their times can be trusted."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from audita_cert.common.values import format_time, parse_time
from audita_cert.importers.events import Event, MessageEvent, ReceiptEvent, ToleranceEvent
from audita_check.errors import InputError

END_OF_TIME = parse_time("2250-01-01T00:00:00Z")

Timed = MessageEvent | ReceiptEvent


def tolerance_of(events: Sequence[Event]) -> int:
    """Files that are joined may each bring their own. The greatest holds for all."""
    return max((event.nanoseconds for event in events if isinstance(event, ToleranceEvent)), default=0)


def in_order(events: Sequence[Event], tolerance: int) -> list[Timed]:
    """By time, and each after the messages that it refers to, as far as two clocks may differ."""
    timed = [event for event in events if isinstance(event, Timed)]
    reached = 0
    for event in timed:
        if not 0 <= event.time < END_OF_TIME:
            raise InputError("the time is not between 1970 and 2250", "check the year", event.place)
        if event.time < reached - 2 * tolerance:
            message = f"time runs backwards: {format_time(event.time)} comes after {format_time(reached)}"
            help = 'put the events in order of time, and check their time zones; if clocks differ, add a "tolerance"'
            raise InputError(message, help, event.place)
        reached = max(reached, event.time)
    return _after_their_references(sorted(timed, key=attrgetter("time")), 2 * tolerance)


def _after_their_references(events: list[Timed], slack: int) -> list[Timed]:
    """An event that is put off takes the time of the message that it waited for, since it cannot have come sooner.

    One whose reference cannot be met stays where it is, and the writer says what is wrong with it.
    """
    coming = {event.id: event for event in reversed(events) if isinstance(event, MessageEvent) and event.id}
    waiting: dict[str, list[Timed]] = defaultdict(list)
    ordered: list[Timed] = []
    for current in events:
        ready = [current]
        while ready:
            event = ready.pop()
            references = [*event.cites, *event.saw] if isinstance(event, MessageEvent) else [event.message]
            awaited = next((id for id in references if id in coming and coming[id].time <= event.time + slack), None)
            if awaited is not None:
                waiting[awaited].append(event)
                continue
            ordered.append(event if event.time == current.time else replace(event, time=current.time))
            if isinstance(event, MessageEvent) and event.id:
                coming.pop(event.id, None)
                ready += reversed(waiting.pop(event.id, []))
    for stuck in waiting.values():
        message = (
            "this refers to a message that is not sent before it, and cannot be: the citations go round in a circle"
        )
        raise InputError(message, "an event can refer only to an earlier message: check the ids", stuck[0].place)
    return ordered
