"""Signs facts as the custodian's word, in the name of each party, and appends them in batches."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress

from audita_cert.common.values import is_text, salted
from audita_cert.mapping.facts import Fact, Key, Missed, Said, Tally
from audita_cert.mapping.plan import Plan
from audita_cert.mapping.references import References
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.protocol import Log, Refused, Submission
from audita_cert.record.signing.voice import Noted, Voice
from audita_cert.record.write.recorder import Recorder
from audita_check.duties.events import NEVER
from audita_check.duties.timing import Interval
from audita_check.errors import quoted
from audita_check.record.entries import HOLE
from audita_check.record.governance import Revision

BATCH = 200


class SourceTime:
    """The clock of a record that holds only what a custodian heard: the time that the custodian has got to.

    By the wall's clock a backlog would put an enrolment or a report later than it was.
    """

    def __init__(self, time: int) -> None:
        self.time = time

    def __call__(self) -> int:
        return self.time

    def reach(self, time: int) -> None:
        self.time = max(self.time, time)


class Scribe:
    """`principals` gives the roles of each name that a fact may bear. A name is enrolled when it is first needed."""

    def __init__(
        self,
        log: Log,
        key: PrivateKey,
        revision: Revision,
        plan: Plan,
        principals: Mapping[str, Sequence[str]],
        references: References,
        tally: Tally,
        clock: SourceTime,
    ) -> None:
        self.log, self.key, self.revision, self.plan, self.principals = log, key, revision, plan, principals
        self.references, self.tally, self.clock = references, tally, clock
        self.voices: dict[str, Voice] = {}
        self.pending: list[tuple[Submission, Said | None]] = []
        self.unheard: Callable[[str], Collection[str]] = lambda _: ()
        """The kinds in which a principal's whole word is a hole."""
        self.organisations: Mapping[str, str] = {}
        """Those that the mapping does not give."""
        self._missed_before: dict[str | None, dict[str, int]] = {}
        """What a principal that is yet to appear may have missed, and until when. None stands for each of them."""
        self._others: dict[str, bool] = {}
        """For each name that the custodian does not speak for, whether it is enrolled."""

    def begin(self, names: Collection[str], time: int) -> None:
        """Everyone is enrolled before anyone accepts, so that each knows whom its duties are owed to."""
        self.flush()
        self.clock.reach(time)
        with self.log.batch() if isinstance(self.log, Recorder) else nullcontext():
            self._enrol(names, time)

    def _enrol(self, names: Collection[str], time: int) -> None:
        for name in names:
            if self.log.standing(name).enrolment is None:
                roles = self.principals[name]
                organisation = self.organisations.get(name) or self.plan.mapping.organisation_of(name, roles)
                Operator(self.log, self.key, clock=self.clock).enroll(name, roles, None, organisation=organisation)
        for name in names:
            voice = Voice(self.log, name, self.key, self.revision)
            for missed in (self._missed_before.get(None, {}), self._missed_before.pop(name, {})):
                for chain, until in missed.items():
                    voice.miss([chain], until)
            voice.miss(self.unheard(name), NEVER)
            # Nothing shows that the others know of one that has merely appeared.
            self.log.append(voice.accept(time, {**self.plan.principals, name: self.principals[name]}))
            self.voices[name] = voice

    def _voice(self, name: str, time: int) -> Voice | None:
        if name not in self.voices and name not in self._others:
            with suppress(Refused):  # It has a key of its own, and speaks for itself.
                if name in self.principals:
                    self.begin([name], time)
            if name not in self.voices:
                self._others[name] = is_text(name) and self.log.standing(name).enrolment is not None
        return self.voices.get(name)

    def write(self, fact: Fact) -> None:
        if isinstance(fact, Missed):
            self.miss(fact)
        else:
            self._say(fact)
        if len(self.pending) >= BATCH:
            self.flush()

    def _say(self, said: Said) -> None:
        when = said.when
        if (voice := self._voice(said.author, when.earliest or when.latest)) is None:
            self._refused(said, f"{quoted(said.author)} has a key of its own")
            return
        to = [name for name in said.to if self._voice(name, when.earliest or when.latest) or self._others[name]]
        for stranger in set(said.to) - set(to):
            # To lose the whole message would show its author as silent to the other recipients too.
            self.tally.note("unresolved", f"{said.origin} is addressed to {quoted(stranger)}, who is not enrolled")
        for message in self._referred(said, said.acknowledges):
            self.add(voice.receipt(message, when), when)
        self.tally.counts["recorded"] += 1
        if not said.kind:
            return
        cites = self._referred(said, said.cites)
        noted, signed = voice.message(
            said.kind,
            salted(said.fields),
            when,
            to=to,
            cites=cites,
            name=said.name,
            pins=said.pins,
            inferred=bool(cites),
        )
        self.add(signed[:-1], when)
        self.pending.append((signed[-1].insist(), said))
        if said.key:
            self.references.remember(said.key, noted)
        if said.kind in self.plan.reports:  # The time of its entry ends the period that is judged.
            self.flush()

    def _referred(self, said: Said, keys: Sequence[Key]) -> list[Noted]:
        messages = []
        for key in keys:
            if message := self.references.heard(key):
                messages.append(message)
            else:
                warning = (
                    f"{said.origin} refers to {quoted(key.text)}, and the source does not show which message that is"
                )
                self.tally.note("unresolved", warning, key.text)
                messages += self.references.unheard(key)
        return messages

    def add(self, submissions: Iterable[Submission], when: Interval) -> None:
        """It happened, so the recorder is to take it even if the registry has just been revised."""
        self.clock.reach(when.latest)
        self.pending += ((each.insist(), None) for each in submissions)

    # Holes

    def miss(self, missed: Missed, *, in_transit: bool = True) -> None:
        """With `in_transit`, a message that was missed counts as arriving for as long as its delivery may take."""
        earliest, latest = missed.when
        ends = dict.fromkeys(missed.chains, latest)
        for kind in self.plan.registry.kinds if HOLE in ends else missed.chains:
            if in_transit and latest < NEVER and (delay := self.plan.delivery(kind)):
                ends[kind] = latest + delay
        for pattern in missed.keys:
            self.references.forget(pattern)
        if not ends:
            return
        for name in [None, *self.voices] if missed.names is None else missed.names:
            if voice := self.voices.get(name or ""):
                self.add([voice.start_hole(earliest)], Interval(earliest, earliest))
                for chain, until in ends.items():
                    voice.miss([chain], until)
            elif name is None or name in self.principals or self.plan.mapping.role_for(name):
                known = self._missed_before.setdefault(name, {})
                known |= {chain: max(until, known.get(chain, 0)) for chain, until in ends.items()}

    def resume(self, time: int) -> None:
        """End the hole in every kind that `miss` left open for everybody."""
        self._missed_before[None][HOLE] = time
        for voice in self.voices.values():
            voice.resume(HOLE, time)
        self.miss(Missed(None, [HOLE], Interval(time, time)))

    def vouch(self, time: int) -> None:
        """Record that nothing else is left out up to this time. All after it is a hole."""
        when = Interval(time, time)
        self.add([voice.heartbeat(when) for voice in self.voices.values()], when)
        self.flush()

    # The log

    def flush(self) -> None:
        """Store what is signed. A statement that is refused is a hole in its author's word, by its missing number."""
        while self.pending:
            batch, self.pending = self.pending[:BATCH], self.pending[BATCH:]
            try:
                self.log.append(*(submission for submission, _ in batch))
            except Refused:
                for submission, said in batch:
                    try:
                        self.log.append(submission)
                    except Refused as refusal:
                        if said:
                            self.tally.counts["recorded"] -= 1
                            self._refused(said, refusal.message)

    def _refused(self, said: Said, cause: str) -> None:
        self.tally.note("lost", f"NOT RECORDED: {said.origin}: {cause}", (said.author, cause))
        self.miss(Missed(said.to, [said.kind] * bool(said.kind), said.when))
