"""Which duties a party kept, from its true history."""

from dataclasses import dataclass, replace

from tests.world.truth.history import Message
from tests.world.truth.meaning import Item, View, milliseconds


@dataclass(frozen=True)
class Breach:
    holder: str
    name: str
    duty: dict
    at: int
    """When the forbidden message was sent, or the missing one was due."""
    message: Message | None = None
    """The forbidden message."""
    trigger: Message | None = None
    missing: Message | None = None
    """The message that was not sent, addressed to those who did not get it."""

    @property
    def identity(self):
        return self.holder, self.name, repr(self.message or self.trigger)

    def guards(self, harm):
        return self.duty["guards"] is None or harm in self.duty["guards"]

    def __str__(self):
        if self.message:
            return f"{self.holder} broke {self.name} by {self.message}"
        return f"{self.holder} broke {self.name}: no {self.duty['kind']} by {self.at / 1000:.3f}"


def duties(registry, role, type):
    return {name: duty for name, duty in registry["duties"].items() if duty["role"] == role and duty["type"] == type}


def view(history, registry, now, cited=()):
    past = tuple(event for event in history.events if event.at < now)
    return View(registry, history.holder, now, history.skew, past, cited)


def forbidding(history, registry, message, now):
    """The prohibitions that the party would break by sending this message now."""
    held = duties(registry, history.role, "prohibition")
    seen = view(history, registry, now, message.cites)
    return {
        name: duty
        for name, duty in held.items()
        if duty["kind"] == message.kind and seen.value(duty["when"], {duty["var"]: Item(message, now)})
    }


@dataclass(frozen=True)
class Obligation:
    name: str
    duty: dict
    registry: dict
    since: int
    waited: int
    trigger: Message | None
    fields: dict
    to: tuple

    @property
    def within(self):
        return milliseconds(self.duty["within"])

    def names(self, message, at):
        names = {self.duty["var"]: Item(message, at)}
        if self.duty["trigger"]:
            names[self.duty["trigger"]["var"]] = Item(self.trigger, self.since)
        return names

    def fits(self, message):
        """Whether this is the message that was asked for, whenever and to whomever it was sent."""
        reader, names = View(self.registry), self.names(message, message.at)
        return (
            message.kind == self.duty["kind"]
            and all(reader.value(["field", self.duty["var"], f], names) == v for f, v in self.fields.items())
            and reader.value(self.duty["where"], names)
        )

    def required(self, history, at, to):
        cites = (self.trigger,) if self.duty["trigger"] else ()
        kind = self.duty["kind"]
        return Message(f"unsent {kind}", history.holder, kind, self.fields, to, at, at + history.skew, cites, cites)

    def excused(self, history, at):
        message = self.required(history, at, self.to)
        return view(history, self.registry, at + 1, message.cites).value(self.duty["unless"], self.names(message, at))


def arising(history, event):
    """The obligations that one event puts on a party."""
    for name, duty in duties(event.registry, history.role, "obligation").items():
        trigger = duty["trigger"]
        if not trigger or trigger["kind"] != event.message.kind or (trigger["from"] == "sent") != event.sent:
            continue
        seen, names = view(history, event.registry, event.at), {trigger["var"]: Item(event.message, event.at)}
        if seen.value(trigger["where"], names):
            fields = {field: seen.value(each, names) for field, each in duty["fields"].items()}
            match duty["to"]:
                case "role", role:
                    to = [who for who, its in event.colleagues.items() if its == role and who != history.holder]
                case "principal", who:
                    to = [seen.value(who, names)]
                case None:
                    to = []
            yield Obligation(name, duty, event.registry, event.at, event.waited, event.message, fields, tuple(to))


def recurring(history, end):
    """Each stretch of a duty to send something regularly. The world's have no fields and no recipients."""
    for term, following in zip(history.terms, [*history.terms[1:], None], strict=False):
        for name, duty in duties(term.registry, history.role, "obligation").items():
            if duty["trigger"]:
                continue
            first = Obligation(name, duty, term.registry, term.at, term.waited, None, {}, ())
            sent = [each for each in history.events if each.sent and each.at > term.at and first.fits(each.message)]
            later = [replace(first, since=each.at, waited=each.waited, trigger=each.message) for each in sent]
            yield from (
                each for each in (first, *later) if each.since + each.within < (following.at if following else end)
            )


def omission(history, owed, end, patient, slack):
    """If `patient`, time spent waiting for the recorder does not count. A response may be `slack` late."""

    def in_time(at, waited):
        return at - owed.since - (waited - owed.waited if patient else 0) <= owed.within + slack

    deadline = owed.since + owed.within
    if in_time(end, history.waited) or owed.excused(history, owed.since) or owed.excused(history, deadline):
        return None
    sent = [each for each in history.events if each.sent and each.at > owed.since and in_time(each.at, each.waited)]
    responses = [each.message for each in sent if owed.fits(each.message)]
    left_out = tuple(who for who in owed.to if not any(who in response.to for response in responses))
    if responses and not left_out:
        return None
    missing = owed.required(history, deadline, left_out)
    return Breach(history.holder, owed.name, owed.duty, deadline, trigger=owed.trigger, missing=missing)


def breaches(history, end, *, patient=False, tries_count=True, slack=0):
    """Every breach up to `end`. Unless `tries_count`, a message that was not passed on was not sent."""
    judged = [event for event in history.events if event.sent]
    if not tries_count:
        history = replace(history, events=[each for each in history.events if each.message.passed_on or not each.sent])
    found = [
        Breach(history.holder, name, duty, event.at, event.message)
        for event in judged
        for name, duty in forbidding(history, event.registry, event.message, event.at).items()
    ]
    owed = [each for event in history.events for each in arising(history, event)] + list(recurring(history, end))
    return found + [breach for each in owed if (breach := omission(history, each, end, patient, slack))]


def kept_its_duties(history, end):
    """A party whose call failed did what it could, whether or not one counts the message.

    One that chose to keep a message back has signed that it sent it, and owes what follows from that.
    """
    ways = (True,) if any(each.message.kept_back for each in history.events) else (True, False)
    return any(not breaches(history, end, patient=True, tries_count=way) for way in ways)


def in_common(first, *others):
    shared = [{each.identity for each in found} for found in others]
    return [each for each in first if all(each.identity in identities for identities in shared)]


def plain_breaches(history, end):
    """Those that neither waiting for the recorder nor a failed call explains."""
    ways = (breaches(history, end, patient=True, tries_count=way) for way in (True, False))
    return in_common(breaches(history, end), *ways)


def breaches_by_more_than(margin, history, end):
    """Those that stand if one event, or all that reached the party, had come `margin` sooner or later."""
    found = in_common(breaches(history, end, slack=margin), breaches(history, end, tries_count=False))
    moves = [[event] for event in history.events] + [[event for event in history.events if not event.sent]]
    for moved in moves:
        for shift in (margin, -margin):
            if found:
                events = [replace(each, at=each.at + shift) if each in moved else each for each in history.events]
                found = in_common(found, breaches(replace(history, events=sorted(events, key=lambda e: e.at)), end))
    return found
