"""Generated histories of one holder, with intervals, doubtful messages and holes, as the evaluator is given them."""

from dataclasses import dataclass
from fractions import Fraction
from operator import attrgetter

from audita_check.duties.evaluate import Now
from audita_check.duties.events import FIRST, LAST, LONG_AGO, NEVER, Event, Moment, Places
from audita_check.encoding import SECOND
from audita_check.record.governance import Times
from audita_check.record.statements import Message, unseen_message
from audita_check.registry.declarations import read_registry
from audita_check.registry.expressions import NOW
from tests.dsl.generate import BASE, TEXTS, Conditions, forbidding

FIELDS = read_registry(BASE).kinds["p"].fields
VALUES = {"k": TEXTS, "n": [*map(Fraction, (-1, 0, 1, 3))], "f": [True, False], "ks": [(), ("a",), ("b", "ab")]}


@dataclass
class History:
    all: list[Event]
    holder: str = "me"

    def __post_init__(self):
        self._events = {(source, kind): [] for source in ("sent", "received") for kind in "pq"}
        for event in sorted(self.all, key=attrgetter("latest")):
            self._events["sent" if event.sent else "received", event.message.kind].append(event)
        self._messages = {event.message.id: event.message for event in self.all}

    def events(self, source, kind):
        return self._events[source, kind]

    def reach(self, kind, time):
        """The history is all there."""

    def judging(self, event):
        """The environment in which a prohibition reads one of the holder's messages, or a hole that may hide one."""
        cited = None if event.many else [self._messages[id] for id in event.message.cites]
        return {"m": event, NOW: Now(event, cited)}


def random_fields(chance):
    return {name: chance.choice(values) for name, values in VALUES.items()}


def random_history(chance, length, doubt):
    """About a share `doubt` of the messages is in doubt in each way. Times are whole seconds, so that they collide.

    It is a keyed party's, whose statements are in a known order, or a custodian's, which has only times.
    """
    keyed, time, events = chance.random() < 0.6, 10, []
    surely_seen = []
    for number in range(length):
        time += chance.choice([0, 0, 1, 1, 2])
        sent = number == length - 1 or chance.random() < 0.4
        kind = "p" if number == length - 1 else chance.choice("pq")
        places = Places(4 * number, 4 * number) if keyed else Places(FIRST, LAST)
        early, late = ((time + way * (chance.random() < doubt) * chance.choice([1, 1, 2])) * SECOND for way in (-1, 1))
        if number < length - 1 and chance.random() < doubt / 2:
            hidden = unseen_message("", "hidden", kind, "me" if sent else None, None)
            events.append(_event(hidden, early, late, places, sent, sure=False, many=True))
            continue
        sure = chance.random() >= doubt
        if not sent and chance.random() < doubt:
            shape = chance.choice(["acknowledged late", "only cited", "unacknowledged"])
            places = Places(FIRST, LAST if shape == "unacknowledged" else places.last)
            early = LONG_AGO if shape == "only cited" else early - SECOND
            late, sure = (NEVER, False) if shape == "unacknowledged" else (late, sure)
        fields = {FIELDS[name]: value for name, value in random_fields(chance).items() if chance.random() >= doubt / 8}
        citable = [each.message.id for each in surely_seen[-4:] if sent or each.sent]
        cites = tuple(chance.sample(citable, min(len(citable), chance.choice([0, 1, 2]))))
        signed = (time - (0 if sent else chance.choice([0, 1, 3]))) * SECOND
        author, to = ("me", "you") if sent else ("you", "me")
        message = Message(f"#{number}", "", number, Times(signed, signed), author, kind, (to,), cites, fields, None)
        if sent and not keyed:
            message.earliest, message.times = early, Times(late, late)
        events.append(_event(message, early, late, places, sent, sure=sure))
        surely_seen += [events[-1]] * sure
    if chance.random() < doubt:
        sent = chance.random() < 0.5
        hidden = unseen_message("", "hidden", chance.choice("pq"), "me" if sent else None, None)
        places = Places(4 * length if keyed else FIRST, LAST)
        events.append(_event(hidden, time * SECOND, NEVER, places, sent, sure=False, many=True))
    return History(events)


def _event(message, earliest, latest, places, sent, **doubts):
    return Event(message, Moment(earliest, places.first), Moment(latest, places.last), places, sent, **doubts)


def random_search(chance):
    """A core expression about the message `m` that searches the history: a condition, or a number."""
    make, scope = Conditions(chance), {"m": "held"}
    while True:
        expression = chance.choice([make.truth, make.truth, make.number])(scope, chance.choice([1, 2, 2, 3]))
        if "'received'" in str(expression) or "'sent'" in str(expression):
            return expression


def node_of(expression):
    """A number is read as the value of a field in `instead`."""
    number = expression[0] in ("count", "sum", "max", "+", "-") or (
        expression[0] == "last" and not isinstance(expression[3], bool)
    )
    core = forbidding(True if number else expression)
    core["duties"]["rule"]["instead"] = {"n": expression} if number else None
    [duty] = read_registry(core).duties
    return duty.instead[FIELDS["n"]] if number else duty.when
