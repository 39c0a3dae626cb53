"""Plays a plot out, among real agents and a real recorder."""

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


class World:
    def __init__(self, plot, path):
        self.plot, self.path, self.timeline = plot, path, Timeline()
        self.messages = []
        """All that anyone sent or tried to, in order."""
        self.signed = {}
        """The `Sent` of each message whose call returned."""
        self.recorded = set()
        """The ids of the statements that the recorder kept."""
        self.enrolled, self.impostors, self.revisions, self.revoked = {}, {}, [], set()
        self.report, self.end = None, plot.report.at + 30_000
        self.parties = {name: Party(self, name, role) for name, role in plot.cast.items()}

    @property
    def now(self):
        return self.timeline.now

    def fault(self, kind, who=None):
        """The fault of this kind that is going on now."""
        return next((each for each in self._faults(kind, who) if each.at <= self.now < each.at + each.span), None)

    def fault_so_far(self, kind, who):
        return next((each for each in self._faults(kind, who) if each.at <= self.now), None)

    def fault_ever(self, kind, who=None):
        return next(iter(self._faults(kind, who)), None)

    def _faults(self, kind, who):
        return [each for each in self.plot.faults if each.kind == kind and who in (None, each.who)]

    def play(self):
        key, clock = PrivateKey(), self.timeline.clock
        with Recorder.create(self.path, "site.example/world", PrivateKey(), key, clock=clock) as self.recorder:
            self.trust, self.operator = self.recorder.trust, Operator(self.recorder, key, clock=clock)
            with self.recorder.batch():
                self._set_the_stage()
                try:
                    self.timeline.run_until(lambda: self.end)
                    self.recorder.seal()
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
        for fault in plot.faults:
            self._arrange(fault)
        at(plot.report.at - 2500, self.recorder.seal)

    def _arrange(self, fault):
        at, party = self.timeline.at, self.parties.get(fault.who)
        match fault.kind:
            case "crash":
                at(fault.at + fault.span, party.restart)
            case "outage":
                at(fault.at + fault.span, self.recorder.mark_outage)
            case "stricter duties" | "other harm rule":
                at(fault.at, self._offer_revision, fault)
            case "key swap":
                at(fault.at, self._swap_key, party)
            case "revocation":
                at(fault.at, self._revoke, party)
            case "extra report":
                at(self.plot.report.at + 300, party.do, party.report_again, self.plot.report, fault.amount)

    # The operator

    def _enrol(self, party):
        self.operator.enroll(party.name, party.history.role, party.key.public)
        self.enrolled[party.name] = party.history.role
        party.start()
        party.later(10, party.accept, self.revision, self.registry)

    def _revise(self, registry):
        self.registry, self.revision = registry, self.operator.revise(registry)
        self.revisions.append((self.now, registry))

    def _offer_revision(self, fault):
        self._revise(REVISIONS[fault.kind](self.registry))
        for party in (*self.parties.values(), *self.impostors.values()):
            party.later(0 if party.name == fault.who else fault.amount, party.accept, self.revision, self.registry)

    def _swap_key(self, party):
        impostor = self.impostors[party.name] = Impostor(self, party.name, party.history.role)
        self.operator.rotate(party.name, impostor.key.public)
        impostor.do(impostor.take_over, party)

    def _revoke(self, party):
        if party.name not in self.revoked:
            self.revoked.add(party.name)
            self.operator.revoke(party.name)

    # The parties

    def _with_chatter(self, cue):
        yield cue
        chatter = self.fault_ever("chatter", cue.who)
        if chatter and cue is [each for each in self.plot.cues if each.who == cue.who][-1]:
            for n in range(1, chatter.amount + 1):
                other = {name: f"{value}{n}" for name, value in list(cue.fields.items())[:1]}
                yield replace(cue, at=cue.at + 700 * n, fields=cue.fields | other)

    def _cue(self, cue):
        if (impostor := self.impostors.get(cue.who)) and impostor.history.terms:
            impostor.later(0, impostor.act, cue)
        self.parties[cue.who].do(self.parties[cue.who].act, cue)

    def pass_on(self, message):
        message.passed_on = True
        for who in message.to:
            if not self.fault("lost mail", who):
                slow = self.fault("slow mail", who)
                self.timeline.at(self.now + MAIL + (slow.amount if slow else 0), self._arrive, who, message)

    def _arrive(self, who, message):
        if not (party := self.parties[who]).down:
            party.do(party.receive, message)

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
        if preferred or self.report is None:
            hasty = self.fault_ever("early audit")
            self.report, self.end = message, self.now + (hasty.amount if hasty else WAIT)
