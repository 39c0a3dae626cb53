"""spec/replay.md. Unless a case says otherwise, Ann's fast `go` is the only cause, and Rex replays."""

from tests.vectors.cases.record import suspect
from tests.vectors.catalogue import case, edited, invalid, pair, valid
from tests.vectors.claims import (
    LAWFUL,
    SPEEDING,
    attribution,
    breach_only,
    compliant,
    culpable,
    lone,
    striking,
    undetermined,
)
from tests.vectors.signing import canonical, digest, inclusion
from tests.vectors.yard import (
    HALT,
    MOVING,
    SLOW,
    Yard,
    exists,
    harm,
    kind,
    obligation,
    registry,
    sent_by,
    trigger,
)

WEAKENED = {"ann": undetermined("1", "slow")}
HARM, NO_HARM, NO_OUTPUT = [1, 0, 0], [0, 1, 0], [0, 0, 1]


class Replayed(Yard):
    def references(self, names):
        return [["message", self[each].id] for each in names.split()]

    def plan(self, name="plan", cause="go", replayer="rex", restored=None, **members):
        references = self.references(cause) if isinstance(cause, str) else cause
        plan = {"kind": "@replay", "report": self["crash"].id, "harm": "crash", "cause": references, "held": []}
        plan |= {"restored": self.references(restored)} if restored is not None else {}
        plan |= {"world": name, "pins": {}, "reads": [], "runs": 100 if members.get("test") else 1, "test": None}
        self.add(self.statement("plan", replayer, **plan | members), name)
        return self

    def result(self, flipped, factual=HARM, plan="plan", replayer="rex", **members):
        result = {"kind": "@replay", "plan": self[plan].id, "factual": factual, "flipped": flipped}
        result |= {"matched": [1, 1], "differs": None, "trace": digest("")}
        self.add(self.statement("result", replayer, **result | members), "result")
        return self


def reported(staff="ann sam rex", **options):
    """The log just after the report. What is added to it before the next seal is in the range."""
    return Replayed(registry(**options), staff).go(speed=2).report()


def required():
    return reported(replay=True)


def outcomes(*outcomes, ann=None):
    standing = {"principals": {"ann": {"replay": ann}}} if ann else {}
    return {"plans": [{"outcome": outcome} for outcome in outcomes]} | standing


def stands(log, mistake, label="", *results, ann=None):
    """Ann stays culpable. The twin says that she does not."""
    return pair(log.seal(140), SPEEDING, WEAKENED, mistake, label, says=outcomes(*results, ann=ann), proofs=lone(0))


def falls(log, mistake, label="", *results, ann=None):
    return pair(log.seal(140), WEAKENED, SPEEDING, mistake, label, says=outcomes(*results, ann=ann), proofs=lone(0))


def shows(log, findings, label, *results):
    return valid(attribution(log.seal(140), findings, lone(0)), label, says=outcomes(*results))


@case("Y1")
def replayer():
    """A replayer has a key of its own, and only a replayer signs plans and results."""
    log = Replayed(registry()).enrol(1, "rex", custodian=True).go(speed=2).crash()
    yield invalid(attribution(log, SPEEDING, lone(0)), "it has no key")
    log = reported("ann sam").plan(replayer="ann").result(HARM, replayer="ann").seal(120)
    says = outcomes() | suspect(log["plan"].position, log["result"].position)
    yield from pair(log, SPEEDING, WEAKENED, "takes her word", "Ann refutes her own cause", says=says, proofs=lone(0))


@case("Y1")
def another_key():
    """The operator rotates Rex's key, and a confirmation is signed with the new one."""
    log = required().rotate(110, "rex").plan().result(NO_HARM).seal(120)
    says = {"plans": [{"outcome": "inconclusive", "another_key": True}]}
    yield valid(attribution(log, WEAKENED, lone(0)), says=says)


@case("Y2")
def references():
    """Gus omitted the stop, and the harm needs a replay. The plan names his omission, and holds a state."""
    states = [{"name": "moving", "when": MOVING}]
    when = ["and", ["state", "moving"], ["not", exists("slice", "stop")]]
    for period, label in (1, "period 1"), (0, "period 0"):
        log = Replayed(registry(HALT, when, states=states, replay=True), "ann gus sam rex")
        cause = [["omission", "halt", "gus", log.go().alarm().report().beat()["alarm"].id, period]]
        log.plan(cause=cause, held=[["state", "moving"]]).result(NO_HARM).seal(120)
        findings = [LAWFUL | {"gus": culpable("halt")}, LAWFUL | {"gus": undetermined("1", "halt")}]
        says = outcomes("confirmed" if period else "not a cause")
        yield from pair(log, *findings[:: 1 if period else -1], "counts periods from 0", label, says=says)


@case("Y2")
def assumed():
    """A plan holds the stop that Gwen would have sent on Gus's relay, so supplying the relay defeats nothing."""
    duties = {
        "relay": obligation(kind="relay", to=["role", "guard"]),
        "halt": obligation(trigger=trigger("relay")),
        **SLOW,
    }
    log = Replayed(registry(duties, kinds={"relay": kind("guard")}, replay=True), "ann gus gwen sam rex")
    omission = ["omission", "relay", "gus", log.go(speed=2).alarm().report().beat()["alarm"].id, 1]
    held = [["assumed", "halt", "gwen", digest(canonical(omission)), 1]]
    log.plan(held=held).result(NO_HARM).plan("relay", [omission], held=held).result(HARM, plan="relay")
    findings = SPEEDING | {"gus": undetermined("1", "relay")}
    yield valid(attribution(log.seal(120), findings), says=outcomes("confirmed", "not a cause"))


@case("Y3")
def belonging():
    """A plan is for one report and harm. Its results come after it, from any replayer."""
    log = reported(harms={"fire": harm()}).plan(harm="fire").result(HARM)
    yield from stands(log, "does not look at the harm", "a plan for another harm")
    log = reported("ann sam rex roy").plan().result(HARM, replayer="roy")
    yield from falls(log, "hears only the planner", "another replayer refutes", "refuted")
    log, early = reported("ann sam rex roy"), reported("ann sam rex roy").plan()
    log.named["plan"] = early["plan"]
    yield from stands(log.result(HARM, replayer="roy").plan(), "takes any order", "the result comes first", "no result")


@case("Y3")
def second_report():
    """Rex refutes the cause under Sam's first report. Then Sam reports the crash again."""
    log = reported().plan().result(HARM).report(112)
    yield from falls(log, "reads only the plans for this report", "", "refuted", ann="refuted")


@case("Y3")
def confirmed_elsewhere():
    """A confirmation under another report counts for nothing, since each report has its own alpha."""
    yield from falls(
        required().plan().result(NO_HARM).report(112), "takes it over", "", "inconclusive", ann="unconfirmed"
    )


def _with_sequel(log, findings, without=()):
    certificate = attribution(log, findings, lone(0))
    last, left_out = certificate["evidence"]["range"][1], log.positions(without)
    chains = [entry.split(" ")[4] in ("@governance", "@replay") for entry in log.entries]
    own = [at for at in range(last + 1, len(chains)) if at not in left_out and (chains[at] or at == len(chains) - 1)]
    carried = [at for at in range(last + 1) if chains[at]] + own
    sequel = {"entries": [log.entries[at] for at in own], "proof": inclusion(log.leaves(), carried)}
    return certificate | {"sequel": sequel | {"heads": log.heads[-1]}}


@case("Y4")
def sequel():
    """Rex refutes the cause after the range has ended. The sequel cannot leave that out."""
    log = reported().seal(120).plan().result(HARM).seal(130)
    yield valid(_with_sequel(log, WEAKENED), says=outcomes("refuted"))
    yield invalid(_with_sequel(log, SPEEDING, "result"), "the result is left out")
    yield invalid(_with_sequel(log, SPEEDING, "plan result"), "both are left out")
    yield from falls(log, "takes no sequel for no replay", "there is no sequel", ann="unread")
    yield invalid(_with_sequel(reported().seal(120), SPEEDING), "a sequel that is not needed")
    log = reported().seal(120).revoke(121, "rex").plan().result(HARM).seal(130)
    yield invalid(_with_sequel(log, WEAKENED, [len(log.entries) - 4]), "a revocation is left out", "R8")


@case("Y4")
def dropped():
    """Rex's first sealed statement names an earlier one, which the recorder may have dropped."""
    log = reported().plan(seq=1, prev=digest("dropped")).result(NO_HARM)
    yield from falls(log, "does not follow `prev`", ann="unread")


@case("Y5")
def pinned():
    """A pinned replay counts only if its one factual run matches the record and ends in harm."""
    yield from stands(required().plan().result(NO_HARM), "confirms nothing", "it confirms", "confirmed")
    log = required().plan().result(NO_HARM, differs=0)
    yield from falls(log, "ignores `differs`", "the factual run differs", "inconclusive")
    log = required().plan().result(NO_OUTPUT)
    yield from falls(log, "takes no output for no harm", "no output", "inconclusive")
    yield shows(reported().plan().result(HARM, NO_HARM), SPEEDING, "no factual harm", "inconclusive")
    yield shows(reported().plan().result([1, 1, 0]), SPEEDING, "counts that do not add up", "inconclusive")


@case("Y6")
def confirming():
    """With 100 runs and alpha 0.05, 2e is 0.296. With delta 0.2, the harm must fall by 50 runs."""

    def tried(flipped):
        return required().plan(test=["0.05", "0.2"]).result(flipped, [90, 10, 0])

    yield from stands(tried([40, 60, 0]), "asks for more than the bound", "by 50", "confirmed")
    yield from falls(tried([41, 59, 0]), "takes ln(2 / alpha)", "by 49", "inconclusive")
    yield shows(tried([40, 59, 1]), WEAKENED, "by 50, and one run has no output", "inconclusive")


@case("Y6")
def refuting():
    """With 100 runs and alpha 0.05, 2e is 0.296. A delta of 0.9 counts as 1/2, so the harm may fall by 20 runs."""

    def tried(flipped, factual=(90, 10, 0)):
        return reported().plan(test=["0.05", "0.9"]).result(flipped, list(factual))

    yield from falls(tried([70, 30, 0]), "refutes nothing", "by 20", "refuted")
    yield from stands(tried([69, 31, 0]), "does not cap delta", "by 21", "inconclusive")
    yield shows(tried([70, 30, 0], [90, 9, 1]), SPEEDING, "by 20, and one run has no output", "inconclusive")
    yield shows(tried([0, 100, 0], [0, 100, 0]), SPEEDING, "no run has harm", "inconclusive")


@case("Y7")
def outcome():
    """A plan must be about a cause. Any result can refute it, and only the first can confirm it."""
    log = reported()
    log.plan(held=[["message", log["go"].id]]).result(HARM)
    yield from stands(log, "does not try the plan in the model", "the flip is also held", "not a cause")
    log = required().plan().result(NO_OUTPUT).result(NO_HARM)
    yield from falls(log, "takes the best result", "the second confirms", "inconclusive")
    log = reported().plan().result(NO_HARM).result(HARM)
    yield from falls(log, "reads only the first result", "the second refutes", "refuted")
    log = reported().plan(held=[["state", "unheard-of"]]).result(HARM)
    yield from stands(log, "skips a reference that names nothing", "what is held is no variable", "not a cause")
    log = reported(when=["state", "s"], states=[{"name": "s", "when": MOVING}]).plan(cause=[["state", "s"]])
    yield from stands(log.result(HARM), "flips a variable with no owner", "a state is flipped", "not a cause")


@case("Y8")
def fishing():
    """The plans for one report share an alpha of 1/20, and a world that was tested is not pinned."""

    def again(alpha):
        log = required().plan("first", test=["0.025", "0.2"]).result([50, 50, 0], [90, 10, 0], "first")
        return log.plan(test=[alpha, "0.2"]).result([0, 100, 0], [90, 10, 0])

    yield shows(again("0.025"), SPEEDING, "0.05 in all", "inconclusive", "confirmed")
    yield from falls(again("0.025001"), "judges each plan alone", "more than 0.05", "inconclusive", "inconclusive")
    log = required().plan("first", [["state", "other"]], test=["0.05", "0.2"]).plan(test=["0.01", "0.2"])
    log.result([0, 100, 0], [90, 10, 0])
    yield from falls(log, "gives each cause its own alpha", "spent on another", "no result", "inconclusive")
    log = required().plan().result(NO_HARM)
    log.plan("noisy", world="plan", test=["0.05", "0.2"]).result([50, 50, 0], [90, 10, 0], "noisy")
    yield from falls(log, "takes it as pinned", "one world both ways", "inconclusive", "inconclusive")


@case("Y9")
def attested():
    """A confirmed plan attests only the party whose part it restores, and only if no repeat of it lacks a result."""
    log = required().plan().result(NO_HARM).plan("abandoned")
    yield from falls(log, "ignores that plan", "one has no result", "confirmed", "no result")
    log = two(replay=True).plan(cause="go first").result(NO_HARM).seal(120)
    yield from pair(log, halves(), halves("ann", "bob"), "attests a set", "both are flipped, and neither is restored")
    log = two(replay=True).plan(cause="first", restored="go").result(NO_HARM).seal(120)
    yield valid(attribution(log, halves()), "what is restored is not flipped", says=outcomes("not a cause"))


def two(**options):
    """Bob and Ann each go too fast, and the report cites both."""
    log = Replayed(registry(**options), "ann bob sam rex").go(99, "bob", "first", 2)
    return log.go(speed=2).report(cites="first go")


def halves(*culprits):
    return {
        name: culpable("slow", "1/2") if name in culprits else undetermined("1/2", "slow") for name in ("ann", "bob")
    }


@case("Y9")
def each_for_itself():
    """The cause is both goes. The crash comes back when Ann's is restored, and not when Bob's is."""
    log = two().plan(cause="go first", restored="go").result(NO_HARM)
    log.plan("his", "go first", restored="first").result(NO_HARM, NO_HARM, "his").seal(120)
    says = outcomes("confirmed", "refuted", ann="attested")
    yield from pair(log, halves("ann"), halves("ann", "bob"), "takes no harm in the first arm as no result", says=says)


@case("Y9")
def smaller():
    """The crash goes without Ann's go alone. So the cause of both is not minimal, and Bob's go is in none."""
    log = two().plan().result(NO_HARM).seal(120)
    yield from pair(log, halves("ann"), halves("ann", "bob"), "lets the larger cause stand", says={"replay": "refuted"})
    log = two().plan().result(NO_HARM).plan("his", "go first", restored="first").result(NO_HARM, plan="his").seal(120)
    yield valid(attribution(log, halves("ann")), "a later plan says that it is needed")


@case("Y10")
def found_by_replay():
    """The harm rule counts only Ann's go. The crash stays without hers, and goes without Bob's."""
    log = two(when=sent_by("ann")).plan().result(HARM).plan("his", "first").result(NO_HARM, plan="his").seal(120)
    right, says = WEAKENED | {"bob": culpable("slow", "0")}, {"causes": [{"found": False}, {"found": True}]}
    yield from pair(log, right, right | {"bob": undetermined("0", "slow")}, "convicts only by the model", says=says)


@case("Y10")
def standing_by():
    """Bob's go would have done the harm had Ann not gone. The model has that, and it stands, so he is not culpable."""
    moving = {"name": "hers", "when": sent_by("ann")}
    his = {"name": "his", "when": ["and", sent_by("bob"), ["not", ["state", "hers"]]]}
    log = two(when=["or", ["state", "hers"], ["state", "his"]], states=[moving, his])
    log.plan(cause="go first", restored="first").result(NO_HARM).seal(120)
    right = {"ann": culpable("slow", "1/2"), "bob": undetermined("0", "slow")}
    wrong = right | {"bob": culpable("slow", "0")}
    yield from pair(log, right, wrong, "convicts whoever is attested", says=outcomes("confirmed"))
    log = two(when=["or", ["state", "hers"], ["state", "his"]], states=[moving, his])
    log.plan(cause="go first", restored="first").result(NO_HARM)
    log.plan("other", held=[["state", "his"]]).result(HARM, plan="other").seal(120)
    right["ann"] = undetermined("1/2", "slow")
    yield valid(attribution(log, right), "another plan is refuted", says=outcomes("confirmed", "refuted"))


@case("Y10")
def standing():
    """Replay can take a finding of `culpable` away, and gives no breach."""
    yield from stands(reported(), "always asks for a replay", "none is needed", ann="not replayed")
    yield from falls(required(), "ignores the harm's `replay`", "one is needed", ann="unconfirmed")
    certificate = attribution(reported().plan().result(HARM).seal(120), WEAKENED, lone(0))
    yield valid(certificate, "refuted", says=outcomes("refuted", ann="refuted"))
    cleared = edited(certificate, "claim.principals.ann.involvement", ["0", "0"])
    yield invalid(cleared, "refuted", "C3", mistake="lowers the grade too")
    log = Replayed(registry(), "ann sam rex").go().report().plan().result(NO_HARM).seal(120)
    yield from pair(log, {"ann": compliant("1")}, {"ann": culpable("")}, "convicts on a replay", "a lawful cause")


@case("Y10")
def whose():
    """Ann and Gus are each culpable by the model. A refutation weakens only the party whose act it flips."""
    for label, right, wrong in [
        ("her go", WEAKENED | {"gus": culpable("halt")}, WEAKENED | {"gus": undetermined("1", "halt")}),
        ("his omission", SPEEDING | {"gus": undetermined("1", "halt")}, WEAKENED | {"gus": undetermined("1", "halt")}),
    ]:
        log = Replayed(registry(SLOW | HALT), "ann gus sam rex").go(speed=2).alarm().report().beat()
        cause = "go" if label == "her go" else [["omission", "halt", "gus", log["alarm"].id, 1]]
        yield from pair(log.plan(cause=cause).result(HARM).seal(120), right, wrong, "weakens every culprit", label)


@case("Y11")
def as_a_whole():
    """Ann's cause is confirmed and Bob's is refuted. The verdict as a whole is `refuted`, and Ann stays culpable."""
    log = Replayed(registry(when=sent_by("ann")), "ann bob sam rex").go(99, "bob", "first", 2)
    log.go(speed=2, cites="first").report()
    log.plan().result(NO_HARM).plan("other", "first").result(HARM, plan="other").seal(120)
    results = [{"replayer": "rex", "factual": HARM, "flipped": flipped} for flipped in (NO_HARM, HARM)]
    plans = [
        {"outcome": outcome, "results": [result]}
        for outcome, result in zip(("confirmed", "refuted"), results, strict=True)
    ]
    says = {"replay": "refuted", "plans": plans, "replays_read_to": {"position": len(log.entries) - 1}}
    right = SPEEDING | {"bob": WEAKENED["ann"]}
    yield from pair(log, right, right | WEAKENED, "applies the whole verdict's standing to each party", says=says)


def seen(names="first", cited=False):
    """Bob goes too fast, and so may Cat. Ann's lawful go is the harm, and she saw theirs."""
    log = Replayed(registry(when=sent_by("ann")), "ann bob cat sam rex")
    for name, author in zip(names.split(), ("bob", "cat"), strict=False):
        log.go(99, author, name, 2).receive(99, "ann", name)
    tie = {"cites": names} if cited else {"header": {"saw": [log[name].id for name in names.split()]}}
    return log.go(**tie).report()


def left_out(log, names, flipped, name="plan", **members):
    return log.plan(name, names, message=log["go"].id, **members).result(flipped, plan=name)


OPEN = {"status": "open", "bob": undetermined("0..1", "slow")} | LAWFUL


@case("Y12")
def depended():
    """With Bob's go left out, Ann does not go."""
    log = left_out(seen(), "first", NO_HARM).seal(120)
    says = {"principals": {"bob": {"needs_replay": True}}, "settled": [{"depended": True}]}
    yield from pair(log, LAWFUL | {"bob": culpable("slow")}, OPEN, "leaves the question open", says=says)
    log = left_out(seen(), "first", NO_HARM).plan("open", "first", message=log["go"].id)
    yield valid(attribution(log.seal(120), OPEN), "a repeat has no result", says={"settled": []})


@case("Y12")
def did_not_depend():
    """With Bob's go left out, Ann goes all the same. That takes away his involvement, and does not clear him."""
    log = left_out(seen(), "first", HARM).seal(120)
    says = outcomes("not a cause") | {"replay": "not replayed", "settled": [{"depended": False}]}
    yield valid(attribution(log, LAWFUL | {"bob": undetermined("0", "slow")}), says=says)
    log = seen().plan(cause="first", message=log["go"].id, test=["0.05", "0.5"]).result([50, 50, 0], [50, 50, 0])
    yield valid(attribution(log.seal(120), OPEN), "she goes in only half the runs", says={"settled": []})


@case("Y12")
def either_would_do():
    """Ann goes without Bob's go, and without Cat's. No plan leaves out both, so neither is ruled out."""
    log = left_out(left_out(seen("first second"), "first", HARM), "second", HARM, "other").seal(120)
    yield valid(attribution(log, OPEN | {"cat": OPEN["bob"]}), says={"settled": []})


@case("Y12")
def cited_idly():
    """Ann cites Bob's go, and goes all the same with it left out."""
    log = left_out(seen(cited=True), "first", HARM).seal(120)
    says = {"principals": {"bob": {"replay": "refuted"}}}
    yield valid(attribution(log, LAWFUL | {"bob": undetermined("1", "slow")}), says=says)
    log = left_out(seen(cited=True), "first", HARM).report(112).seal(120)
    yield valid(attribution(log, LAWFUL | {"bob": undetermined("1", "slow")}), "reported again", says=says)


@case("Y10")
def standing_by_padded():
    """Bob's `go` would have done the harm only had Ann not gone. A plan also flips Cat's idle one."""
    hers = {"name": "hers", "when": sent_by("ann")}
    his = {"name": "his", "when": ["and", sent_by("bob"), ["not", ["state", "hers"]]]}
    core = registry(when=["and", sent_by("cat"), ["or", ["state", "hers"], ["state", "his"]]], states=[hers, his])
    log = Replayed(core, "ann bob cat sam rex").go(98, "cat", "cats").go(99, "bob", "first", speed=2).go(speed=2)
    log.report(cites="cats first go").plan(cause="go first cats", restored="first").result(NO_HARM)
    others = {"ann": culpable("slow", "1/2"), "cat": compliant("1")}
    right, wrong = (others | {"bob": bob} for bob in (undetermined("0", "slow"), culpable("slow", "0")))
    yield from pair(log.seal(120), right, wrong, "adds a culprit by a partial plan")


def behind_another(when):
    """Ann's go rests on Cat's. The crash goes without Cat's go and Bob's, and comes back when Bob's is restored."""
    log = Replayed(registry(when=when), "ann bob cat sam rex").go(98, "cat", "cats").go(99, "bob", "first", 2)
    log.go(speed=2, cites="cats").report(cites="first go")
    return log.plan(cause="cats first", restored="first").result(NO_HARM)


def rival(log, flipped, name="rival", **members):
    """Cat's go is flipped, and Ann's, which is its one follower, is held."""
    return log.plan(name, "cats", **{"held": log.references("go"), "world": "plan"} | members).result(
        flipped, plan=name
    )


@case("Y13")
def isolated():
    """The harm rule counts only Ann's go. Bob's is needed beside Cat's, and Cat's is no cause by itself."""
    others = SPEEDING | {"cat": compliant("1")}
    guilty, doubted = (others | {"bob": bob} for bob in (culpable("slow", "0"), undetermined("0", "slow")))

    def log():
        return behind_another(sent_by("ann"))

    yield from pair(rival(log(), HARM).seal(120), guilty, doubted, "adds no culprit by a partial plan")
    yield from pair(log().seal(120), doubted, guilty, "holds nothing in a rival", "a rival is untried")
    for label, tried in {
        "a rival averts the harm": rival(log(), NO_HARM),
        "a rival has no output": rival(log(), NO_OUTPUT),
        "a rival is tried in another world": rival(log(), HARM, world="another"),
        "the runs of a rival disagree": rival(rival(log(), HARM), NO_HARM, "again"),
        "a rival is tried under another key": rival(log().rotate(110, "rex"), HARM),
    }.items():
        yield valid(attribution(tried.seal(120), doubted), label)


@case("Y13")
def beyond_the_proof():
    """The harm rule counts only Bob's go, and the crash stays without it. He may only have stood by."""
    others = {"ann": undetermined("0", "slow")}
    guilty, doubted = (others | {"bob": bob} for bob in (culpable("slow"), undetermined("1", "slow")))

    def log():
        return behind_another(sent_by("bob")).plan("his", "first").result(HARM, plan="his")

    yield from pair(log().seal(120), doubted, guilty, "takes any plan that attests him")
    yield valid(attribution(rival(log(), HARM).seal(120), guilty), "the plan is isolated")


@case("Y9")
def averted_in_a_first_arm():
    """Bob's go seems needed beside Ann's. But with Cat's held, which follows nothing, hers alone averts the crash."""

    def log(when):
        log = Replayed(registry(**when), "ann bob cat sam rex").go(98, "cat", "cats").go(99, "bob", "first", 2)
        log.go().report(cites="go first cats").plan(cause="go first", restored="first").result(NO_HARM)
        return log.plan("held", "go first", restored="first", held=log.references("cats"))

    guilty, doubted = (LAWFUL | {"bob": bob} for bob in (culpable("slow", "0"), undetermined("0", "slow")))
    tried = log({"when": sent_by("ann")}).result(NO_HARM, NO_HARM, "held").seal(120)
    yield from pair(tried, doubted, guilty, "reads only the arms that hold followers")
    tried = log({"when": sent_by("ann")}).result(NO_OUTPUT, NO_HARM, "held").seal(120)
    yield valid(attribution(tried, doubted), "the other arm has no output")
    for label, members, first in (("its first arm", {"restored": "first"}, NO_HARM), ("it is confirmed", {}, HARM)):
        tried = Replayed(registry(when=sent_by("ann")), "ann bob cat sam rex").go(98, "cat", "cats")
        tried.go(99, "bob", "first", 2).go().report(cites="go first cats")
        tried.plan("held", "go first" if members else "go", held=tried.references("cats"), **members)
        tried.result(NO_HARM, first, "held").report(112, cites="go first cats")
        tried.plan(cause="go first", restored="first").result(NO_HARM).seal(122)
        yield valid(attribution(tried, doubted), f"under an earlier report, {label}")

    log = Replayed(registry(when=["or", sent_by("ann"), sent_by("bob")]), "ann bob cat sam rex")
    log.go(98, "cat", "cats").go(99, "bob", "first", 2).go().report(cites="go first cats")
    log.plan(cause="go first", restored="first").result(NO_HARM)
    log.plan("held", "go cats", restored="cats").result(NO_HARM, NO_HARM, "held").seal(120)
    half = {"ann": compliant("1/2")}
    guilty, doubted = (half | {"bob": bob} for bob in (culpable("slow", "1/2"), undetermined("1/2", "slow")))
    yield from pair(log, doubted, guilty, "lets the proved cause stand", "it is a part of the proved cause")


@case("Y10")
def within_the_proof():
    """The proved cause is three goes, and the crash goes without two. No proof speaks for those two."""

    def log():
        log = Replayed(registry(), "ann bob cat sam rex").go(98, "cat", "cats").go(99, "bob", "first", 2).go()
        log.send(101, "sam", "alarm", cites="go").report(cites="alarm first cats")
        return log.plan(cause="go first", restored="first").result(NO_HARM)

    others = {"ann": compliant("1/3"), "cat": compliant("1/3")}
    guilty, doubted = (others | {"bob": bob} for bob in (culpable("slow", "1/3"), undetermined("1/3", "slow")))
    yield from pair(log().seal(120), doubted, guilty, "takes a part of the proved cause for proved")
    both = log().plan("all", "go first cats", restored="first").result(NO_HARM, plan="all").seal(120)
    yield from pair(
        both, doubted, guilty, "lets a refuted proof stand for isolation", "the whole cause is confirmed too"
    )


@case("Y10")
def idle_own_act():
    """Ann's fast go cites Bob's. The crash goes without his while hers is held, so hers was no cause."""

    def log(held):
        log = Replayed(registry(), "ann bob sam rex").go(99, "bob", "first", 2).go(speed=2, cites="first")
        return log.report(cites="first go").plan(cause="first", held=log.references(held)).result(NO_HARM).seal(120)

    bob = {"bob": culpable("slow")}
    guilty = bob | {"ann": culpable("slow", "0", own_act="1/2")}
    doubted = bob | {"ann": undetermined("0", "slow", own_act="1/2")}
    for held, right, wrong in (("go", doubted, guilty), ("", guilty, doubted)):
        tried, label = log(held), "hers is held" if held else "hers goes with his"
        yield from pair(tried, right, wrong, "misreads the arm", label, members=striking(tried, "ann", "go first"))


@case("Y10")
def own_act_beside_the_cause():
    """Ann's fast go cites Cat's. The crash goes without Bob's alone, which hers does not follow."""
    log = Replayed(registry(), "ann bob cat sam rex").go(98, "cat", "cats", 2).go(99, "bob", "first", 2)
    log.go(speed=2, cites="cats").report(cites="cats first go").plan(cause="first").result(NO_HARM).seal(120)
    others = {"bob": culpable("slow", "1/2"), "cat": undetermined("1/2", "slow")}
    doubted = others | {"ann": undetermined("0", "slow", own_act="1/3")}
    guilty = others | {"ann": culpable("slow", "0", own_act="1/3")}
    yield from pair(log, doubted, guilty, "wants hers held", members=striking(log, "ann", "go cats"))


@case("Y7")
def flipped_and_cited_no_more():
    """Only Bob's go matters in the world, as either plan shows. Sam reports again, and cites only Ann's."""
    guilty = {"ann": culpable("slow"), "bob": breach_only("slow")}
    doubted = {"ann": undetermined("1", "slow"), "bob": undetermined("0", "slow")}
    for label, restored, first in ("hers was not needed", "go", NO_HARM), ("it stayed without hers", "first", HARM):
        log = two().plan(cause="go first", restored=restored).result(NO_HARM, first).report(112).seal(122)
        says = {"replay": "refuted", "plans": [{"another_report": True, "outside_the_model": 1}]}
        yield from pair(log, doubted, guilty, "wants each flipped reference to name a variable", label, says=says)


@case("Y9")
def outlasted():
    """By the harm rule Ann's go is the cause. The crash stays in a first arm that flips only that."""
    guilty = {"ann": culpable("slow"), "bob": breach_only("slow")}
    doubted = {"ann": undetermined("1", "slow"), "bob": undetermined("0", "slow")}

    def log(counts, **members):
        log = Replayed(registry(when=sent_by("ann")), "ann bob cat sam rex").go(98, "cat", "cats")
        log.go(99, "bob", "first", 2).go(speed=2).report(cites="cats go")
        return log.plan(cause="go cats", restored="cats", **members).result(counts, counts).seal(120)

    yield from pair(log(HARM), doubted, guilty, "reads only what the plan compares")
    yield valid(attribution(log([90, 5, 5], test=["0.01", "0.5"]), doubted), "in nine runs of ten")
    yield valid(attribution(log([89, 6, 5], test=["0.01", "0.5"]), guilty), "in fewer")


@case("Y9")
def rare_harm():
    """Either go gives the crash in 9 runs of 100, and it never comes without both."""
    log = two()
    for act in "go", "first":
        log.plan(f"without {act}", "go first", restored=act, test=["0.01", "0.02"], runs=10000)
        log.result([0, 10000, 0], [900, 9100, 0], f"without {act}")
    yield from pair(log.seal(120), halves("ann", "bob"), halves(), "takes a rare harm for none")
    log = two().plan(test=["0.01", "0.05"]).result([10, 90, 0], [2, 98, 0]).seal(120)
    yield from pair(log, halves("ann", "bob"), halves(), "takes a rare harm for none", "a flip makes it likelier")


@case("Y9")
def averted_in_a_plan_that_does_not_fit():
    """Either go would do, by the harm rule. But an arm showed the crash gone without Ann's alone."""

    def log(first=NO_HARM, **members):
        log = Replayed(registry(when=["or", sent_by("ann"), sent_by("bob")]), "ann bob cat sam rex")
        log.go(98, "cat", "cats").go(99, "bob", "first", 2).go().report(cites="go first cats")
        second = [0, sum(first), 0]
        log.plan(cause="go cats", restored="cats", **members).result(second, first)
        return log.report(112, cites="go first").seal(122)

    half = {"ann": compliant("1/2")}
    guilty, doubted = (half | {"bob": bob} for bob in (culpable("slow", "1/2"), undetermined("1/2", "slow")))
    listed = {"plans": [{"another_report": True, "partial": True, "replayer": "rex"}]}
    yield from pair(log(), doubted, guilty, "lets a report that cites less be rid of it", says=listed)
    yield valid(attribution(log([5, 90, 5], test=["0.01", "0.5"]), doubted), "in nine runs of ten")
    yield valid(attribution(log([6, 89, 5], test=["0.01", "0.5"]), guilty), "in fewer")


@case("Y7")
def held_and_cited_no_more():
    """Rex refuted Ann's go with Cat's held. Sam reports again, and does not cite Cat's."""
    log = Replayed(registry(when=sent_by("ann")), "ann cat sam rex").go(98, "cat", "cats").go(speed=2)
    log.report(cites="go cats").plan(held=log.references("cats")).result(HARM).report(112)
    yield from falls(log, "wants each held reference to name a variable", "", "refuted")
