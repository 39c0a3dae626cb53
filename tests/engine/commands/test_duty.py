"""`audita duty check`, `test`, `try`, `show` and `diff`, as an author uses them."""

import json
from pathlib import Path

import pytest

from audita_cert import Agent, Operator, PrivateKey, Recorder
from audita_dsl import compile_registry
from tests.support import EXAMPLES

WAREHOUSE = EXAMPLES / "warehouse/warehouse.duty"
RULES = WAREHOUSE.read_text().partition("\nscenario ")[0]
CAST = "principal desk: supervisor\nprincipal amr, spare: robot\nprincipal scanner: sensor\nprincipal route: planner\n"
ENTERS = 'at 1 s: scanner delivers p: presence { zone: "A", occupied: true } to desk\n'


def write(text, name="draft.duty"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def edited(old, new):
    assert old in RULES
    return write(RULES.replace(old, new))


def scenario(steps):
    return write(f"{RULES}\nscenario trial {{\n{CAST}{steps}\n}}\n")


@pytest.fixture
def record(audita):
    assert audita("import", WAREHOUSE.with_name("redundancy.jsonl"), "--registry", WAREHOUSE, "--out", "r").status == 0
    return "r"


def test_check_reports_every_error_and_every_file(audita):
    text = RULES.replace("> o.limit", "> o.limt").replace("within 200 ms", "within 200 m")
    ran = audita("duty", "check", write(text), WAREHOUSE)
    assert ran.status == 1
    assert "did you mean `limit`?" in ran.out
    assert "draft.duty: 2 errors, 0 warnings, not analysed" in ran.out
    assert "warehouse.duty: 0 errors, 0 warnings, 0 unknown" in ran.out
    assert "Bounds: 12 messages of each kind for examples, 3 for conflicts" in ran.out


@pytest.mark.parametrize("command", ["check", "test", "show"])
@pytest.mark.parametrize("content", [None, b"", b"\xff\x00\x80", b"registry x\nduty {", b"SQLite format 3\0junk"])
def test_a_broken_file_never_exits_0(audita, command, content):
    if content is not None:
        Path("broken.duty").write_bytes(content)
    ran = audita("duty", command, "broken.duty")
    assert ran.status in (1, 2)
    assert "broken.duty" in ran.out + ran.err


def test_the_tables_that_a_gate_reads_are_not_called_unused(audita):
    tables = 'table gate_actions { kind: text }\nrow "drive"\ntable other { kind: text }\nrow "drive"\n'
    ran = audita("duty", "check", write(f"registry r\n{tables}"))
    assert "`other` is never read" in ran.out
    assert "`gate_actions`" not in ran.out


def test_only_strict_fails_on_an_unknown(audita):
    draft = edited("when d.speed > creep", "when d.speed > creep and count(x: halt received) >= 13")
    assert audita("duty", "check", draft).status == 0
    assert audita("duty", "check", "--strict", "--bound", 13, draft).status == 0
    ran = audita("duty", "check", "--strict", "--json", draft)
    [problem] = json.loads(ran.out)["files"][0]["problems"]
    assert (ran.status, problem["severity"], problem["rules"]) == (1, "unknown", ["creep_near_people"])


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (
            ENTERS + 'at 1.6 s: desk sends halt { zone: "B" } to amr\nend at 9 s\nexpect desk keeps halt_on_entry',
            ["but it was breached", "0.1 s late", 'its zone is "B", not "A"', 'not addressed to "spare"'],
        ),
        (ENTERS + "expect desk keeps halt_on_entry", ["but it was pending"]),
        (ENTERS + "end at 9 s\nexpect desk pending halt_on_entry", ["sent no halt message after 1 s"]),
        (ENTERS + "end at 9 s\nexpect desk breaches nothing", ["breached `halt_on_entry`, which is not expected"]),
        (ENTERS.replace("delivers", "sends") + "end at 9 s\nexpect desk keeps halt_on_entry", ["has no receipt"]),
        (ENTERS.replace("true", "false") + "expect desk breaches halt_on_entry", ["false: p.occupied"]),
        (
            ENTERS.replace("desk", "route")
            + 'at 12 s: route sends drive { zone: "A", speed: 1 m/s }\nexpect route breaches creep_near_people',
            ["but it was kept", "false: there is some presence message p received at most 10 s ago"],
        ),
        (
            'at 1 s: amr sends m: motion { zone: "A", speed: 1 m/s }\n'
            'at 2 s: scanner sends contact { zone: "A" } citing m\nexpect amr is compliant\nexpect amr involvement 1/2',
            ["expected to be compliant, and is culpable", "expected to be 1/2, and is 1", "breached `follow_command`"],
        ),
    ],
)
def test_a_failed_expectation_says_why(audita, steps, said):
    ran = audita("duty", "test", scenario(steps))
    assert ran.status == 1
    for words in said:
        assert words in ran.out


def test_duties_that_no_scenario_exercises_are_listed(audita):
    draft = scenario(ENTERS + "end at 9 s\nexpect desk breaches halt_on_entry")
    ran = audita("duty", "test", draft)
    assert ran.status == 0
    assert "not triggered in any scenario: creep_near_people, follow_command, keep_to_order, obey_halt, stay" in ran.out
    strict = audita("duty", "test", "--strict", "--json", draft)
    assert (strict.status, json.loads(strict.out)["files"][0]["not_kept"]) == (1, ["halt_on_entry"])
    assert "did you mean `trial`?" in audita("duty", "test", draft, "--scenario", "trail").err


def test_a_recurring_duty_counts_from_the_start_of_a_scenario(audita):
    text = "registry r\nroles bot\nmessage beat by bot\nduty alive { bot must send beat every 5 s }\n"
    text += "scenario silent { principal b: bot\nend at 6 s\nexpect b breaches alive }\n"
    text += "scenario steady { principal b: bot\nat 5 s: b sends beat\nend at 6 s\nexpect b keeps alive }\n"
    assert audita("duty", "test", "--strict", write(text)).status == 0


def counts(audita, draft, record):
    duties = json.loads(audita("duty", "try", draft, record, "--json").out)["duties"]
    return {name: {key: n for key, n in row.items() if n and key != "breaches"} for name, row in duties.items()}


def test_try_counts_each_outcome_and_changes_nothing(audita):
    registry = "registry r\nroles a, b\nmessage ask by a { n: number }\nmessage reply by b { n: number }\n"
    events = [{"principal": name, "role": name} for name in "ab"]
    for second, n in enumerate([1, 2, 3, 4, 5]):
        time = f"2026-01-01T00:00:{10 * second:02}Z"
        events.append({"id": f"ask{n}", "time": time, "from": "a", "kind": "ask", "fields": {"n": n}, "to": ["b"]})
        events.append({"receipt": f"ask{n}", "time": time, "by": "b"})
        events += [{"time": time, "from": "b", "kind": "reply", "fields": {"n": n}, "cites": "ask1"}] * (n == 1)
    write("\n".join(map(json.dumps, events)), "events")
    audita("import", "events", "--registry", write(registry), "--out", "r")
    assert audita("shred", "r", "ask4").status == 0
    before = Path("r").read_bytes()
    draft = write(
        registry + "duty answer { when b receives q: ask must send reply { n: q.n } within 1 s unless q.n == 3 }"
    )
    outcomes = dict.fromkeys(["kept", "breached", "excused", "open", "pending"], 1)
    doubts = {"fields not shown": 1}
    assert counts(audita, draft, "r") == {"answer": {"triggered": 5, **outcomes, "doubts": doubts}}
    assert '"b" owed a reply message for the ask message "ask2"' in audita("duty", "try", draft, "r").out
    assert "false: q.n is 3" in audita("duty", "try", draft, "r", "--why", "answer").out
    assert Path("r").read_bytes() == before


def test_try_judges_by_the_draft_and_explains_with_the_messages(audita, record):
    assert "breached" in counts(audita, WAREHOUSE, record)["creep_near_people"]
    assert "breached" not in counts(audita, edited("creep = 0.3", "creep = 30"), record)["creep_near_people"]
    why = audita("duty", "try", WAREHOUSE, record, "--why", "creep_near_people:1", "--trust", "r.trust").out
    assert "true: d.speed [m/s] is more than 0.3" in why
    assert "p is the presence message" in why
    for wrong, said in [
        ("creep", "no duty `creep`"),
        ("creep_near_people:9", "no breach or open occasion `9`"),
        ("obey_halt:", "no breach"),
    ]:
        ran = audita("duty", "try", WAREHOUSE, record, "--why", wrong)
        assert ran.status == 2
        assert said in ran.err


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("limit: m/s", "limit: km/h", "`order.limit` is number in km/h in the draft and number in m/s in the log"),
        ("zone: text", "zone: number", "`order.zone` is number in the draft and text in the log"),
        ("occupied", "ocupied", "reads `presence.ocupied`, a field that the log lacks"),
    ],
)
def test_a_draft_must_declare_fields_as_the_log_does(audita, record, old, new, said):
    ran = audita("duty", "try", edited(old, new), record)
    assert (ran.status, ran.out) == (2, "")
    assert said in ran.err


def test_try_warns_of_a_kind_that_the_log_lacks(audita, record):
    ran = audita("duty", "try", edited("presence", "presense"), record)
    assert ran.status == 0
    assert "the log has no kind `presense`" in ran.err
    assert "did you mean `presence`?" in ran.err


def test_a_record_shows_the_words_of_its_source(audita, record):
    sealed, source = (audita("duty", "show", path).out.split("\n", 1) for path in (record, WAREHOUSE))
    assert sealed[0].startswith("From revision 1 of 1")
    assert sealed[1] == source[1]
    assert audita("duty", "diff", record, WAREHOUSE).status == 0
    audita("import", WAREHOUSE.with_name("accident.jsonl"), "--registry", WAREHOUSE, "--out", "other")
    assert audita("duty", "show", record, "--trust", "other.trust").status == 2


def test_diff_follows_meaning_and_not_spelling(audita):
    assert audita("duty", "diff", WAREHOUSE, edited("creep = 0.3 m/s", "creep = 300 mm/s  # the same")).status == 0
    ran = audita("duty", "diff", WAREHOUSE, edited("creep = 0.3", "creep = 0.4"), "--json")
    changed = [(change["sort"], change["name"]) for change in json.loads(ran.out)["changes"]]
    assert (ran.status, changed) == (1, [("duty", "creep_near_people"), ("harm", "collision")])
    renamed = audita("duty", "diff", WAREHOUSE, edited("obey_halt", "stop")).out
    assert "removed duty obey_halt" in renamed
    assert "added duty stop" in renamed


def test_revisions_of_a_live_log(audita):
    key, own = PrivateKey(), PrivateKey()
    with Recorder.create("live", "example.com/site", PrivateKey(), key) as log:
        operator = Operator(log, key)
        operator.revise(compile_registry(WAREHOUSE.read_text()))
        operator.enroll("amr", ["robot"], own.public)
        revision = operator.revise(compile_registry(WAREHOUSE.read_text().replace("200 ms", "100 ms")))
        robot = Agent(log, "amr", own)
        robot.accept(revision)
        robot.send("motion", {"zone": "A", "speed": 1})
        log.seal()
    ran = audita("duty", "diff", "live")
    assert ran.status == 1
    assert "-   it must send, within 0.2 s, a stopped message\n+   it must send, within 0.1 s" in ran.out
    assert audita("duty", "diff", "live", WAREHOUSE, "--old-revision", 1).status == 0
    assert "within 0.2 s" in audita("duty", "show", "live", "--revision", 1).out
    assert "give a number from 1 to 2" in audita("duty", "show", "live", "--revision", 3).err
    assert "no earlier revision" in audita("duty", "diff", WAREHOUSE).err
    assert counts(audita, WAREHOUSE, "live")["follow_command"] == {"triggered": 1, "breached": 1}
