"""Plays a plot out, among real agents and a real recorder."""

from collections import defaultdict
from dataclasses import replace

from audita_cert import Operator, PrivateKey, Recorder
from tests.world.party import Impostor, Party
from tests.world.plot import REPORTER
from tests.world.registries import compiled, with_another_harm_rule, with_stricter_duties
from tests.world.timeline import Timeline
from tests.world.truth.conduct import duties

MAIL = 15
"""How long a message takes from one party to another when all is well."""
WAIT = 10_600
"""How long after a report the auditor waits, unless it is hasty."""
REVISIONS = {"stricter duties": with_stricter_duties, "other harm rule": with_another_harm_rule}
CERTAIN = (
    *REVISIONS,
    "skew",
    "crash",
    "amnesia",
    "destroyed",
    "silence",
    "secret enrolment",
    "revocation",
    "early audit",
)
"""These take effect whatever else happens."""


class World:
    def __init__(self, plot, path):
        self.plot, self.path, self.timeline, self.key = plot, path, Timeline(), PrivateKey()
        self.messages = []
        """All that anyone sent or tried to, in order."""
        self.signed = {}
        """The `Sent` of each message whose call returned."""
        self.registries, self.revised = {}, []
        """Each revision's registry by its id, and with the time at which it came into force."""
        self.enrolled, self.impostors, self.revoked = {}, {}, set()
        self.occurred = set()
        """The kinds of fault and mishap that had some effect. A plot may ask for one that never has."""
        self._planned = defaultdict(list)
        for fault in plot.faults:
            self._planned[fault.kind, None].append(fault)
            self._planned[fault.kind, fault.who].append(fault)
        self.report, self.end = None, plot.report.at + 30_000
        self.parties = {name: Party(self, name, role) for name, role in plot.cast.items()}

    @property
    def now(self):
        return self.timeline.now

    @property
    def passed_on(self):
        return [each for each in self.messages if each.passed_on]

    def fault(self, kind, who=None):
        """The fault of this kind that is going on now. Ask only where it takes effect."""
        for each in self._faults(kind, who):
            if each.at <= self.now < each.at + each.span:
                self.occurred.add(kind)
                return each
        return None

    def fault_so_far(self, kind, who):
        return next((each for each in self._faults(kind, who) if each.at <= self.now), None)

    def fault_ever(self, kind, who=None):
        return next(iter(self._faults(kind, who)), None)

    def _faults(self, kind, who):
        return self._planned.get((kind, who), ())

    def is_down(self, who):
        return self.fault("crash", who) or self.fault("amnesia", who) or self.fault_so_far("destroyed", who)

    def play(self):
        key, clock = PrivateKey(), self.timeline.clock
        with Recorder.create(self.path, "site.example/world", self.key, key, clock=clock) as self.recorder:
            self.trust, self.operator = self.recorder.trust, Operator(self.recorder, key, clock=clock)
            with self.recorder.batch():
                self._set_the_stage()
                try:
                    self.timeline.run_until(lambda: self.end)
                    self.recorder.seal()
                    for party in self.parties.values():
                        party.history.waited = party.waited
                finally:
                    self.timeline.abandon()
        return self

    def _set_the_stage(self):
        plot, at = self.plot, self.timeline.at
        self._revise(compiled(plot.registry))
        for name in plot.cast:
            at(4000 if self.fault_ever("secret enrolment", name) else 3000, self._enrol, self.parties[name])
        for cue in plot.cues:
            for each in self._with_chatter(cue):
                at(each.at, self._cue, each)
        at(plot.report.at, self.parties[REPORTER].do, self.parties[REPORTER].report, plot.report)
        at(plot.report.at - 2500, self.recorder.seal)
        for fault in plot.faults:
            self._arrange(fault, self.parties.get(fault.who))
            for party in self.parties.values() if fault.kind == "outage" else [self.parties[fault.who]]:
                self._beats(party, fault.at - 1000, fault.at + fault.span, plot.report.at - 1000)

    def _arrange(self, fault, party):
        at = self.timeline.at
        if fault.kind in CERTAIN:
            at(fault.at, self.occurred.add, fault.kind)
        match fault.kind:
            case "crash" | "amnesia" | "destroyed":
                at(fault.at, lambda: party.kill(losing_its_journal=fault.kind == "amnesia"))
                at(fault.at + fault.span, party.start_again)
            case "restart":
                at(fault.at, party.do, party.restart)
            case "handover":
                at(fault.at, party.do, party.hand_over)
            case "silence":
                at(fault.at, party.fall_silent, fault.amount)
            case "outage":
                at(fault.at + fault.span, self.recorder.mark_outage)
            case "stricter duties" | "other harm rule":
                at(fault.at, self._offer_revision, fault)
            case "key swap":
                at(fault.at, self._swap_key, party)
            case "revocation":
                at(fault.at, self._revoke, party)
            case "false receipts":
                at(fault.at, party.do, party.sign_false_receipts)
            case "extra report":
                at(self.plot.report.at + 300, party.do, party.report_again, self.plot.report, fault.amount)

    def _beats(self, party, *times):
        """A party signs a heartbeat each second, and the next takes its place. So only those that can matter are
        played: the first after each of these times, which lie around a report or a fault."""
        phase = 137 * list(self.parties).index(party.name) + 50
        for time in times:
            self.timeline.at(time + (phase - time) % 1000, party.heartbeat)

    # The operator

    def _enrol(self, party):
        self.operator.enroll(party.name, party.history.role, party.key.public)
        self.enrolled[party.name] = party.history.role
        party.start()
        party.later(10, party.accept, self.revision)

    def _revise(self, registry):
        self.registry, self.revision = registry, self.operator.revise(registry)
        self.registries[self.revision] = registry
        self.revised.append((self.now, registry))

    def _offer_revision(self, fault):
        self._revise(REVISIONS[fault.kind](self.registry))
        for party in (*self.parties.values(), *self.impostors.values()):
            party.later(0 if party.name == fault.who else fault.amount, party.accept, self.revision)

    def _swap_key(self, party):
        impostor = self.impostors[party.name] = Impostor(self, party.name, party.history.role)
        self.operator.rotate(party.name, impostor.key.public)
        self.revoked.discard(party.name)
        impostor.take_over(party)

    def _revoke(self, party):
        if party.name not in self.revoked:
            self.revoked.add(party.name)
            self.operator.revoke(party.name)

    # The parties

    def _with_chatter(self, cue):
        yield cue
        chatter = self.fault_ever("chatter", cue.who)
        if chatter and cue is [each for each in self.plot.cues if each.who == cue.who][-1]:
            self.occurred.add("chatter")
            for n in range(1, chatter.amount + 1):
                other = {name: f"{value}{n}" for name, value in list(cue.fields.items())[:1]}
                yield replace(cue, at=cue.at + 700 * n, fields=cue.fields | other)

    def _cue(self, cue):
        if impostor := self.impostors.get(cue.who):
            impostor.later(0, impostor.act, cue)
        self.parties[cue.who].do(self.parties[cue.who].act, cue)

    def pass_on(self, message):
        message.passed_on = True
        for who in message.to:
            if not self.fault("lost mail", who):
                slow = self.fault("slow mail", who)
                self.timeline.at(self.now + MAIL + (slow.amount if slow else 0), self.parties[who].receive, message)

    def name_to_grab(self, cheat):
        """The name of the next response that another party will owe."""
        names = [
            f"{party.name}/{duty['kind']}-{party.counts[duty['kind']] + 1}"
            for party in self.parties.values()
            for duty in duties(self.registry, party.history.role, "obligation").values()
            if party is not cheat
        ]
        return names[-cheat.counts.total() % len(names)] if names else None

    def take_report(self, message, preferred=False):
        if message and message.passed_on and (preferred or self.report is None):
            self.occurred.update(["extra report"] * preferred)
            hasty = self.fault_ever("early audit")
            self.report, self.end = message, self.now + (hasty.amount if hasty else WAIT)
            for party in (*self.parties.values(), *self.impostors.values()):
                troubled = any(each.who == party.name for each in self.plot.faults)
                self._beats(party, self.now, *((self.now + 1000, self.now + 9000) if troubled else ()))
