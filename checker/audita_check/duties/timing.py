"""When each statement may really have been made, on everybody's word (spec/duties.md, B3).

A party signs its own times, so they can convict it and cannot clear it. What bounds them from outside is the recorder,
and the receipts of others:

    10.00  the clock in the drive
    10.02  the robot's receipt for it is recorded      so it was made by then, within the latency: 10.00 stands
    40.00  the drive is recorded                       with no receipt it would be any time from 10.00 to 40.00
"""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from audita_check.duties.events import NEVER
from audita_check.record.evidence import Evidence
from audita_check.record.statements import Message, Said, unseen_message
from audita_check.record.word import Word


class Interval(NamedTuple):
    earliest: int
    latest: int


def as_signed(said: Said) -> Interval:
    return Interval(said.clock if said.earliest is None else said.earliest, said.clock)


class Timing:
    """Every party's word, and what the words say of each other's messages up to the time `until`."""

    def __init__(self, evidence: Evidence, until: int = NEVER) -> None:
        self.evidence = evidence
        self.words = {name: Word(principal, evidence) for name, principal in evidence.governance.principals.items()}
        self.addressed: dict[tuple[str, str], list[Message]] = defaultdict(list)
        """By recipient and kind."""
        self.claimed: dict[tuple[str, str], list[Message]] = defaultdict(list)
        """Unrecorded messages, by the author that a receipt names and their kind."""
        self._acknowledged: dict[str, int] = {}
        """By id, the earliest time that anybody's receipt gives for a message."""
        self.mentioned: dict[str, int] = {}
        """By id, when a receipt or a citation of a message was first recorded. It existed by then."""
        for word in self.words.values():
            for said in word.statements:
                if said.acknowledges and not said.void:
                    self._note_receipt(said.acknowledges, said)
        for message in evidence.messages.values():
            for name in message.to:
                if name != message.author:
                    self.addressed[name, message.kind].append(message)
            for id in message.named:
                self.mentioned[id] = min(self.mentioned.get(id, NEVER), message.times.recorded)
        self._note_claims(until)
        self.widened: dict[Said, Interval] = {}
        for word in self.words.values():
            self._widen(word)
        self._made = {said.id: interval for said, interval in self.widened.items() if not said.void}

    def made(self, message: Message) -> Interval:
        """When a certified message may have been made."""
        return self._made[message.id]

    def placed(self, message: Message) -> Interval:
        """S3. The same for the model. A receipt's clock may keep an author from being cleared, and shapes no model.

        Otherwise any bystander could put a stop from after the harm before it, and so undo a conviction.
        """
        made, signed = self.made(message), message.times.signed if message.earliest is None else message.earliest
        return made._replace(earliest=max(made.earliest, min(signed, made.latest)))

    def _note_receipt(self, id: str, receipt: Said) -> None:
        self._acknowledged[id] = min(self._acknowledged.get(id, NEVER), *receipt.stamp.times)
        self.mentioned[id] = min(self.mentioned.get(id, NEVER), receipt.stamp.times.recorded)

    def _note_claims(self, until: int) -> None:
        """B3. Every receipt counts. If only the first did, a false one could take a message off its author."""
        claims: dict[tuple[str, str, str], Message] = {}
        for said in (said for word in self.words.values() for said in word.statements):
            message = self.evidence.unrecorded.get(said.acknowledges or "")
            if message and said.sender and not said.void and self._acknowledged[message.id] <= until:
                if (message.author, message.kind) != (said.sender, said.chain):
                    message = unseen_message(message.id, message.name, said.chain, said.sender, message.revision)
                claims.setdefault((said.sender, said.chain, message.id), message)
        for (author, kind, _), message in claims.items():
            self.claimed[author, kind].append(message)

    def _widen(self, word: Word) -> None:
        if word.custodial:  # A custodian has nothing to gain, and gives its own intervals.
            self.widened.update((said, as_signed(said)) for said in word.statements)
            return
        bounds = self._outer_bounds(word.statements)
        intervals = [self._with_latency(said, bounds[said]) for said in word.statements]
        # A heartbeat is recorded late by design, and is no act. The acts keep their order at both bounds.
        acts = [index for index, said in enumerate(word.statements) if said.type != "heartbeat"]
        for one, next in pairwise(acts):
            if intervals[next].latest < intervals[one].latest:
                intervals[next] = intervals[next]._replace(latest=intervals[one].latest)
        for next, one in pairwise(reversed(acts)):
            if intervals[one].earliest > intervals[next].earliest:
                intervals[one] = intervals[one]._replace(earliest=intervals[next].earliest)
        self.widened.update(zip(word.statements, intervals, strict=True))

    def _outer_bounds(self, statements: list[Said]) -> dict[Said, Interval]:
        """From the last to the first: a statement holds the id of the one before, so that one existed by then too."""
        bounds: dict[Said, Interval] = {}
        later = None
        for said in reversed(statements):
            latest = min(said.stamp.times.recorded, self.mentioned.get(said.id, NEVER))
            if later is not None and later.follows(said):
                latest = min(latest, bounds[later].latest)
            bounds[said] = Interval(min(said.clock, latest, self._acknowledged.get(said.id, NEVER)), latest)
            later = said
        return bounds

    def _with_latency(self, said: Said, bounds: Interval) -> Interval:
        """Without this allowance no time would ever be exact, and nobody could be cleared of a tight deadline."""
        prompt = max(said.clock, bounds.latest) - bounds.earliest <= self.evidence.governance.latency
        return as_signed(said) if prompt else bounds
