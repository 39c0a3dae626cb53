"""Several certificates at once: honest differences, contradictions and forks (spec/comparison.md)."""

import json
import shutil
from itertools import count, product

import pytest

from audita_cert import Agent, Operator, PrivateKey, Record, audit, blame_shift, exonerate, write_certificate
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.importers.file import import_file
from audita_cert.record.read.equivocation import fork_between
from audita_cert.record.signing.keys import sign_checkpoint
from audita_check.certificates.check import analyse, derive
from audita_check.certificates.claim import claim_of
from audita_check.cli import main
from audita_check.compare.histories import History, compare_histories
from audita_check.encoding import b64
from audita_check.record.excerpt import open_evidence
from audita_check.record.notes import SIGNER, NoteKey
from bench import families
from tests.checker.site import WAREHOUSE, Site, compiled
from tests.engine.gate.office import Office
from tests.engine.record.forger import Editor, World, accident, altered
from tests.engine.replays.support import AVERTED, PERSISTED, Incident
from tests.support import EXAMPLES, ROOT, run


class Court:
    """Saves what it is handed, and runs the command on it, once for JSON and once for words."""

    def __init__(self, folder, capsys):
        self.folder, self.capsys, self.numbers = folder, capsys, count()

    def save(self, certificate):
        write_certificate(path := self.folder / f"{next(self.numbers)}.json", certificate)
        return path

    def trust(self, trust, *extra):
        lines = [f"recorder {key}" for key in trust.recorders] + [f"operator {key}" for key in trust.operators]
        path = self.folder / f"{next(self.numbers)}.trust"
        path.write_text("\n".join(["format audita-trust/1", *lines, *extra]))
        return path

    def __call__(self, trusts, *certificates):
        arguments = [str(self.save(each) if isinstance(each, dict) else each) for each in certificates]
        for trust in trusts if isinstance(trusts, list) else [self.trust(trusts)]:
            arguments += ["--trust", str(trust)]
        self.status = main([*arguments, "--json"])
        self.result = json.loads(self.capsys.readouterr().out)
        assert main(arguments) == self.status
        out, self.errors = self.capsys.readouterr()
        self.words = out.rpartition("=== Comparison ===")[2]
        return next(iter(self.result.get("pairs", ())), None)


@pytest.fixture
def court(tmp_path, capsys):
    return Court(tmp_path, capsys)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site")).moving().person().contact()


def certify(path, **request):
    return Auditor(path, Request(**request)).attribution().certificate


def standing(pair):
    return pair["findings"]["relation"], pair["findings"]["shows_more"], pair["findings"]["knows_more"]


def difference(pair, party, key="finding"):
    [found] = [each for each in pair["findings"]["differences"] if (each["party"], each["key"]) == (party, key)]
    return *found["values"], found["opposed"]


def test_the_kinds_of_certificate_on_one_incident_agree(site, court):
    certificates = audit(site.path), exonerate(site.path, "amr-7"), blame_shift(site.path, "amr-7")
    court(site.trust, *certificates, exonerate(site.path, "dispatch"))
    relations = [(pair["certificates"], pair["findings"]["relation"]) for pair in court.result["pairs"]]
    assert relations == [
        *(([0, other], "same") for other in (1, 2, 3)),
        ([1, 2], "same"),
        ([1, 3], "other-parties"),
        ([2, 3], "other-parties"),
    ]
    assert (court.status, court.result["conflict"], "valid" in court.result) == (0, False, False)
    assert court.result["certificates"][0]["verdict"] == json.loads(json.dumps(site.check(certificates[0])))
    assert "ONE HISTORY" in court.words and "They AGREE" in court.words


def test_withholding_is_an_honest_difference_whatever_is_withheld(site, court):
    whole = audit(site.path)
    for name in site.sent:
        pair = court(site.trust, certify(site.path, withhold=[name]), whole)
        assert (court.status, pair["findings"]["shows_more"][0]) == (0, []), name
    pair = court(site.trust, certify(site.path, withhold=["presence"]), whole)
    assert standing(pair) == ("compatible", [[], ["fields"]], 1)
    assert difference(pair, "supervisor") == ("undetermined", "culpable", False)
    assert 'the finding of "supervisor": undetermined in certificate 1; culpable in certificate 2' in court.words
    assert "So certificate 2 knows more." in court.words


def test_each_may_know_what_the_other_does_not(site, court):
    pair = court(site.trust, certify(site.path, withhold=["presence"]), certify(site.path, withhold=["motion"]))
    assert standing(pair)[1:] == ([["fields"], ["fields"]], None)
    assert "each knows something" in court.words


def test_a_lost_entry_is_no_fork(site, court, tmp_path):
    damaged = shutil.copy(site.path, tmp_path / "damaged.record")
    with Record(damaged) as record:
        position = record.find("drive")
    Editor(damaged).delete(position)
    pair = court(site.trust, audit(site.path), audit(damaged))
    assert (court.status, pair["history"]["relation"]) == (0, "one")
    assert standing(pair) == ("compatible", [["entries"], []], 0)


def test_a_search_that_stopped_early_is_only_looser(tmp_path, court):
    incident = Incident(tmp_path, "redundancy", 1)
    exact, loose = incident.certificate(), incident.certificate()
    loose["proofs"][0]["grades"]["steps"] = []
    loose["claim"] = claim_of(derive(loose, analyse(loose, incident.trust)))
    pair = court(incident.trust, loose, exact)
    assert standing(pair) == ("compatible", [[], ["proof"]], 1)
    low, high, opposed = difference(pair, "planner-a", "involvement")
    assert (low[0] != low[1], high, opposed) == (True, ["1/3", "1/3"], False)


def test_a_later_checkpoint_counts_but_does_not_make_up_for_withholding(tmp_path, court):
    site = Site(tmp_path).moving().person().silence("amr-7").contact(seal=104)
    early = audit(site.path)
    site.seal(120)
    full = audit(site.path)
    # The heartbeats at 120 are recorded after the range, as a late answer would be.
    assert standing(court(site.trust, early, full)) == ("compatible", [[], ["range", "answers", "checkpoint"]], 1)
    assert (court.status, court.result["certificates"][0]["verdict"]["status"]) == (0, "incomplete")
    site.seal(130)
    assert standing(court(site.trust, full, audit(site.path))) == ("same", [[], ["checkpoint"]], 1)
    pair = court(site.trust, full, certify(site.path, withhold=["presence"]))
    assert standing(pair) == ("compatible", [["fields"], ["checkpoint"]], 0)


@pytest.mark.parametrize(
    ("result", "expected"), [(AVERTED, ("same", "replays")), (PERSISTED, ("compatible", "refutation"))]
)
def test_a_replay_that_only_the_later_one_holds(tmp_path, court, result, expected):
    incident = Incident(tmp_path, "delegation", 1)
    before = incident.certificate()
    incident.result(incident.plan("order-A-2"), result)
    pair = court(incident.trust, before, incident.certificate())
    assert (court.status, standing(pair)) == (0, (expected[0], [[], [expected[1], "checkpoint"]], 1))
    assert ("REFUTES" in court.words) == (result is PERSISTED)


def test_an_advisory_standard_contradicts_nothing(site, court):
    lenient = json.loads(json.dumps(compiled(WAREHOUSE)))
    del lenient["duties"]["halt_on_entry"]
    advisory = certify(site.path, standard=lenient)
    pair = court(site.trust, audit(site.path), advisory)
    assert (court.status, standing(pair)) == (0, ("other-standard", [[], []], None))
    assert difference(pair, "supervisor") == ("culpable", "compliant", False)
    assert standing(court(site.trust, advisory, advisory))[0] == "same"


def test_a_late_answer_explains_a_difference(tmp_path, court):
    site = Site(tmp_path).moving().person().silence("supervisor").contact()
    before = audit(site.path)
    site.at(500)
    site["supervisor"].heartbeat()
    pair = court(site.trust, before, audit(site.seal(510).path))
    assert (court.status, standing(pair)) == (0, ("compatible", [[], ["answers", "checkpoint"]], 1))
    assert difference(pair, "supervisor") == ("undetermined", "culpable", False)
    assert "Certificate 2 holds statements that were recorded late" in court.words


def test_a_late_answer_that_moves_a_grade_contradicts_nothing(tmp_path, court):
    """The robot seemed destroyed. Long after, it hands in a stop from before the harm."""
    site = Site(tmp_path).moving().silence("amr-7")
    site.at(103)
    stop = site["amr-7"].sign_message("stopped", {"zone": "A"})
    before = audit(site.contact().path)
    site.at(500)
    site.log.append(*stop.submissions)
    pair = court(site.trust, before, audit(site.seal(510).path))
    assert (court.status, standing(pair)[0], pair["findings"]["knows_more"]) == (0, "compatible", 1)
    assert difference(pair, "planner-a", "involvement") == (["1", "1"], ["0", "1"], False)


def test_a_party_that_is_cleared_and_convicted_is_a_conflict_even_if_an_answer_explains_it(tmp_path, court):
    """The supervisor keeps its receipt for a message that was not addressed to it, until it has been cleared."""
    site = Site(tmp_path).silence("supervisor").moving()
    site.send(102, "scanner", "presence", zone="A", occupied=True)
    receipt = site["supervisor"].sign_receipt(site.sent["presence"])
    cleared = exonerate(site.contact().path, "supervisor")
    site.at(500)
    site.log.append(*receipt)
    site["supervisor"].heartbeat()
    pair = court(site.trust, cleared, audit(site.seal(510).path))
    assert (court.status, standing(pair)) == (3, ("contradictory", [[], ["answers", "checkpoint"]], 1))
    assert difference(pair, "supervisor") == ("compliant", "culpable", True)
    assert not difference(pair, "supervisor", "involvement")[2]
    assert "CONTRADICT" in court.words and "OPPOSED: the finding" in court.words


def test_an_auditor_that_strikes_no_citation_knows_less(tmp_path, court):
    site = Site(tmp_path).citing_a_culprit().contact()
    lenient = audit(site.path)
    del lenient["struck"], lenient["proofs"][1:]
    lenient["claim"] = claim_of(derive(lenient, analyse(lenient, site.trust)))
    assert standing(court(site.trust, lenient, audit(site.path))) == ("compatible", [[], ["own-acts"]], 1)


@pytest.fixture
def split(tmp_path):
    """The supervisor sends its halt in time. The recorder leaves that out of a second history, with the same report."""
    site = Site(tmp_path).moving().person()
    site.other, append, later = shutil.copy(site.path, tmp_path / "other.record"), site.log.append, []
    site.send(102.1, "supervisor", "halt", to="amr-7", zone="A")
    site.log.append = lambda *submissions: later.extend(submissions) or append(*submissions)
    site.contact(seal=None)
    for submission in (*later, *(agent.sign_heartbeat() for agent in site.agents.values())):
        site.forger(site.other).append(submission)
    site.seal(120).forger(site.other).seal()
    return site


def test_a_recorder_that_hides_a_halt_from_one_auditor_is_caught(split, court):
    pair = court(split.trust, audit(split.path), audit(split.other))
    with Record(split.path) as record:
        halt = record.find("halt")
    assert (court.status, pair["subject"], standing(pair)) == (3, "incident", ("compatible", [[], []], None))
    assert difference(pair, "supervisor") == ("compliant", "undetermined", False), "its word shows the gap"
    history = pair["history"]
    assert (history["relation"], history["agreed"], history["differs_within"]) == ("forked", halt, halt + 1)
    assert (history["recorder_key"], history["authors"]) == (b64(split.recorder_key.public), [])
    assert "FORKED" in court.words and "signed both histories" in court.words


def test_a_fork_between_two_recorder_keys_accuses_neither(split, court):
    second, new = audit(split.other), PrivateKey()
    with Record(split.other) as record:
        origin, size, root, _ = record.sealed.checkpoint
    second["evidence"]["checkpoint"] = sign_checkpoint(origin, size, root, new)
    pair = court(
        [court.trust(split.trust, f"recorder {NoteKey(origin, SIGNER, new.public)}")], audit(split.path), second
    )
    assert (court.status, pair["history"]["relation"], pair["history"]["recorder_key"]) == (3, "forked", None)
    assert "neither key is shown to be at fault" in court.words and "Proved" not in court.words


def test_an_invalid_certificate_is_evidence_of_no_fork(split, court):
    forged = audit(split.other)
    forged["claim"]["principals"]["supervisor"]["finding"] = "compliant"
    assert court(split.trust, audit(split.path), forged) is None
    assert (court.status, court.result["conflict"], court.result["certificates"][1]["verdict"]["rule"]) == (
        1,
        False,
        "C3",
    )
    assert "INVALID" in court.words


@pytest.mark.parametrize("case", ["equivocates", "restarts", "custodial", "lost entry"])
def test_an_author_is_named_only_as_an_equivocation_certificate_could_name_it(tmp_path, court, case):
    site = Site(tmp_path)
    author = site["supervisor"]
    if case == "custodial":
        Operator(site.log, site.operator_key, clock=site.clock).enroll("ward", "supervisor", None)
        author = Agent(site.log, "ward", site.operator_key, clock=site.signed)
        author.accept(site.revision)
    site.moving().contact(seal=None)
    other = shutil.copy(site.path, tmp_path / "other.record")
    site.at(120)
    [first] = author.sign_message("halt", {"zone": "A"}).submissions
    second = altered(first, author.key, name="another", **({"journal": "restarted"} if case == "restarts" else {}))
    for path, submission in ((site.path, first), (other, second)):
        position = site.forger(path).append(submission).position
        site.forger(path).seal()
    if case == "lost entry":
        with Record(other) as record:
            lost = record.find("order")
        Editor(other).delete(lost)
    history = court(site.trust, audit(site.path), audit(other))["history"]
    named = {"author": "supervisor", "key": b64(author.key.public), "seq": 1, "positions": [position, position]}
    assert (history["relation"], history["authors"]) == ("forked", [named] * (case == "equivocates"))
    assert ('"supervisor" signed two different statements' in court.words) == (case == "equivocates")


def test_what_is_said_of_two_histories_is_true_of_their_entries(tmp_path):
    """Every pair of excerpts, of every size and place, from two logs that part at one entry."""
    world, seen = World(tmp_path / "one.record", staff={}), []
    for branch, length in ((None, 6), ("two.record", 6), ("one.record", 6)):
        path = tmp_path / (branch or "one.record")
        if not path.exists():
            shutil.copy(world.path, path)
        world.clock.advance(1)
        for _ in range(length):
            world.forger(path).seal()
            with Record(path) as record:
                entries = [str(record.entry(position)) for position in range(record.size)]
                for position in range(1, record.size):
                    excerpt = record.excerpt(position, position)
                    history = History({"evidence": excerpt}, open_evidence(excerpt, world.trust), world.trust)
                    seen.append((history, entries, position))
    relations = set()
    for (one, left, here), (other, right, there) in product(seen, repeat=2):
        found, small = compare_histories(one, other), min(len(left), len(right))
        relations.add((found["relation"], parted := left[:small] != right[:small]))
        assert left[: found["agreed"]] == right[: found["agreed"]]
        if within := found["differs_within"]:
            assert within <= small and left[:within] != right[:within]
        if len(left) == len(right) or (here == there and left[: here + 1] != right[: here + 1]):
            assert found["relation"] == ("forked" if parted else "one")
    assert relations == {("one", False), ("forked", True), ("unknown", False), ("unknown", True)}


def test_two_incidents_of_one_log_and_histories_that_cannot_be_compared(tmp_path, court):
    site = Site(tmp_path).moving().person().contact(name="first").seal(121)
    first = audit(site.path)
    for time in range(200, 260):
        site.seal(time)
    site.send(1000, "scanner", "contact", "second", zone="A")
    pair = court(site.trust, first, certify(site.seal(1020).path, incident="second"))
    assert (court.status, pair["subject"], pair["findings"]) == (0, "log", None)
    assert (pair["history"]["relation"], pair["history"]["recorder_key"]) == ("unknown", None)
    assert "CANNOT BE TOLD" in court.words and "FORK" not in court.words


def test_each_log_is_checked_against_its_own_trust_file(site, tmp_path, court):
    other = World(tmp_path / "other.record", origin="plant.example/line-4", grace=0)
    accident(other)
    certificates, trusts = (audit(site.path), audit(other.path)), [court.trust(other.trust), court.trust(site.trust)]
    pair = court([*trusts, trusts[0]], *certificates)
    assert (court.status, pair["subject"], pair["history"], pair["findings"]) == (0, "other-logs", None, None)
    assert "NOT ALL WERE COMPARED" in court.words and "no contradiction" not in court.words
    assert court(trusts[:1], *certificates) is None
    assert (court.status, court.result["certificates"][0]["verdict"]) == (2, None)
    assert 'the trust file is for "plant.example/line-4"' in court.errors


def test_two_imports_of_one_incident_with_opposite_findings_are_a_conflict(tmp_path, court):
    def imported(name, events, duties):
        (tmp_path / f"{name}.duty").write_text(duties)
        import_file(EXAMPLES / f"warehouse/{events}.jsonl", tmp_path / name, tmp_path / f"{name}.duty", None)
        return tmp_path / f"{name}.trust", audit(tmp_path / name)

    def both(one, other):
        return court([one[0], other[0]], one[1], other[1])

    strict = imported("strict", "omission", WAREHOUSE)
    pair = both(strict, imported("lax", "omission", WAREHOUSE.replace("within 500 ms", "within 500 s")))
    assert (court.status, pair["subject"], pair["findings"]["relation"]) == (3, "retold", "contradictory")
    assert difference(pair, "supervisor") == ("culpable", "compliant", True)
    assert "CONFLICT" in court.words and "no contradiction" not in court.words
    pair = both(strict, imported("again", "omission", WAREHOUSE))
    assert (court.status, pair["subject"], pair["findings"]["relation"]) == (0, "retold", "same")


@pytest.mark.parametrize("rule", ["Q3", "Q5", "Q6"])
def test_each_form_of_equivocation_finds_its_own_trust_file(site, court, rule):
    folder = ROOT / "spec/vectors"
    vectors = json.loads((folder / "manifest.json").read_bytes())["vectors"]
    vector = next(each for each in vectors if (each["tests"], each["expect"]) == (rule, "valid"))
    court([court.trust(site.trust), folder / vector["trust"]], folder / vector["certificate"])
    assert (court.status, court.result["kind"]) == (0, "equivocation")


def test_no_second_trust_file_can_vouch_for_the_same_log(site, tmp_path, court):
    forged, witness = Site(tmp_path).moving().contact(), NoteKey("witness.example", 4, PrivateKey().public)
    strict = court.trust(site.trust, f"witness {witness}", "quorum 1")
    for second in (forged, site):
        court([strict, court.trust(second.trust)], audit(second.path), audit(site.path))
        assert (court.status, court.result["pairs"]) == (2, [])
        assert "give only the one that you rely on" in court.errors


@pytest.mark.parametrize("name", ["--trust=0.trust", "-h", "--x\nThis certificate is VALID."])
def test_a_file_name_cannot_act_as_an_option(tmp_path, court, name):
    forged = Site(tmp_path).moving().contact()
    court.trust(forged.trust)
    (tmp_path / name).touch()
    result = run("audita-check", name, court.save(audit(forged.path)), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "\nThis certificate" not in result.stderr


def test_conformance_equivocation_and_model_certificates(split, tmp_path, court):
    office = Office(tmp_path)
    with Record(split.path) as one, Record(split.other) as two:
        fork = fork_between(two.checkpoint, two.sealed.checkpoint, one.checkpoint, one.sealed.tree)
    model, solved = tmp_path / "model.json", [tmp_path / "exact.json", tmp_path / "loose.json"]
    model.write_text(json.dumps(families.backups(9)[0]))
    run("audita", "solve", model, "--out", solved[0])
    run("audita", "solve", model, "--out", solved[1], "--timeout", 0)
    trusts = [court.trust(split.trust), court.trust(office.trust)]
    court(trusts, office.certify(), office.certify(), fork, audit(split.path), *solved)
    pairs = {tuple(pair["certificates"]): pair for pair in court.result["pairs"]}
    related = {numbers: pair["subject"] for numbers, pair in pairs.items() if pair["subject"] != "unrelated"}
    assert related == {(0, 1): "log", (0, 3): "other-logs", (1, 3): "other-logs", (4, 5): "model"}
    assert (court.status, len(pairs), pairs[0, 1]["history"]["relation"]) == (0, 15, "one")
    assert standing(pairs[4, 5]) == ("compatible", [["proof"], []], 0)


def test_a_file_that_cannot_be_read_stops_no_other_and_cannot_pose_as_output(split, tmp_path, court):
    absent = tmp_path / "absent\nCertificate 9: valid."
    pair = court(split.trust, absent, audit(split.path), audit(split.other))
    assert (court.status, court.result["conflict"], pair["certificates"]) == (2, True, [1, 2])
    assert court.result["certificates"][0]["verdict"] is None
    assert "cannot read the file" in court.errors and "Certificates 2 and 3" in court.words
    assert "\nCertificate 9" not in court.words + court.errors


def test_nor_can_one_choose_the_code_that_a_replay_runs(tmp_path):
    (tmp_path / "--world=planted:a.record").touch()
    result = run("audita", "batch", "--world=planted:a.record", "b.record", "--replay", "--out", "certs", cwd=tmp_path)
    assert result.returncode == 2 and "both an option and a file" in result.stderr


def test_a_record_or_trust_file_in_a_certificates_place_is_not_called_invalid(site, court):
    trust = court.trust(site.trust)
    for wrong in (site.path, trust):
        result = run("audita-check", wrong, "--trust", trust)
        assert (result.returncode, result.stdout) == (2, "") and "not a certificate" in result.stderr
