import hashlib
import json

import pytest

from audita_cert import InputError, Record, audit
from audita_cert.importers.events import MessageEvent, PrincipalEvent, read_events
from audita_cert.importers.provenance import Salts
from audita_cert.importers.writer import import_events
from audita_cert.record.verify.run import verify_record
from audita_check import check
from audita_check.encoding import SECOND
from audita_check.record.excerpt import open_evidence
from audita_check.record.trust import read_trust
from audita_dsl import compile_registry
from tests.engine.record.forger import EVENT_FILES, START, warehouse
from tests.support import EXAMPLES, run, validate

REGISTRY = EXAMPLES / "warehouse" / "warehouse.duty"
ACCIDENT = (EXAMPLES / "warehouse" / "accident.jsonl").read_text(encoding="utf-8")
LINES = ACCIDENT.splitlines()


def evidence_of(path):
    with Record(path) as record:
        trust = read_trust(path.with_name(f"{path.name}.trust").read_bytes())
        return open_evidence(record.excerpt(0, record.size - 1), trust)


def meaning(evidence):
    names = {id: message.name for id, message in evidence.messages.items()}
    return [
        (m.name, m.times, m.author, m.kind, m.to, [names[id] for id in m.cites], m.fields)
        for m in evidence.messages.values()
    ], [(receipt.holder, receipt.message.name, receipt.stamp.times) for receipt in evidence.receipts]


@pytest.fixture
def load(audita, tmp_path):
    """Imports text or bytes, and returns the exit status, stderr and the record's path."""

    def run_import(content, name="events"):
        (source := tmp_path / f"{name}.jsonl").write_bytes(content if type(content) is bytes else content.encode())
        status, _, err = audita("import", source, "--registry", REGISTRY, "--out", out := tmp_path / f"{name}.record")
        return status, err, out

    return run_import


@pytest.mark.parametrize("source", EVENT_FILES, ids=lambda path: path.stem)
def test_each_example_imports_as_it_is_written(source, audita, tmp_path):
    out = tmp_path / "out"
    assert audita("import", source, "--registry", source.with_name(f"{source.parent.name}.duty"), "--out", out)[0] == 0
    evidence = evidence_of(out)
    events = [json.loads(line) for line in source.read_text(encoding="utf-8").splitlines()]
    written = [(e["id"], e["from"], e["kind"], tuple(e.get("to", ())), e.get("cites", [])) for e in events if "id" in e]
    assert [(m[0], *m[2:6]) for m in meaning(evidence)[0]] == written
    assert (evidence.suspects, evidence.unrecorded, verify_record(out).intact) == ([], {}, True)
    governance = evidence.governance
    assert governance.imported.items() >= {("source", source.name), ("1.file", source.name)}
    assert Salts(tmp_path / "out").tie(governance.imported, hashlib.sha256(source.read_bytes()).hexdigest())
    assert not Salts(tmp_path / "out").tie(governance.imported, hashlib.sha256(b"another file").hexdigest())
    assert (governance.custodial, governance.grace) == (True, 0)


def test_an_inferred_receipt_spans_from_the_sending_to_the_citing(load):
    evidence = evidence_of(load(ACCIDENT)[2])
    spans = {
        (holder, evidence.messages[said.acknowledges].name): [(t - START) // 10**6 for t in (said.earliest, said.clock)]
        for holder, statements in evidence.said.items()
        for said in statements
        if said.acknowledges
    }
    assert spans == {
        ("planner-a", "order"): [0, 1000],
        ("amr-7", "drive-a"): [1000, 1200],
        ("supervisor", "person"): [2020, 2020],
        ("scanner", "motion"): [1200, 2300],
    }


YARD = """
registry yard
roles control, robot, scanner
message halt by control {}
message motion by robot {}
message contact by scanner {}
safeguard stopped by robot {}
duty obey_halt { when robot receives h: halt must send stopped within 200 ms }
harm collision { reported by c: contact window 60 s when exists m: motion where not exists s: stopped }
"""


def at(seconds, **event):
    return event | {"time": f"2026-03-02T10:00:{seconds:06.3f}Z"}


def yard(tmp_path, *events):
    """The robot's finding. It moves at 1 s, is sent a halt at 2 s, and hits someone at 5 s."""
    lines = [{"principal": role, "role": role} for role in ("control", "robot", "scanner")]
    lines += [at(1, id="motion", kind="motion", **{"from": "robot"}), *events]
    lines.append(at(5, kind="contact", cites=["motion"], **{"from": "scanner"}))
    lines.append(at(9, kind="motion", **{"from": "robot"}))
    for line in lines:
        validate(line, "event")
    text, out = "\n".join(map(json.dumps, lines)), tmp_path / "yard.record"
    made = import_events(read_events(text, "yard"), compile_registry(YARD, "yard"), out, source="yard", sha256="0")
    return check(json.dumps(audit(out)).encode(), made.trust)["principals"]["robot"]


HALT = at(2, id="halt", kind="halt", to=["robot"], **{"from": "control"})
HEARD = at(2.01, receipt="halt", by="robot")


@pytest.mark.parametrize(
    ("tolerance", "breaches"), [([], ["obey_halt"]), (["50 ms"], ["obey_halt"]), (["0.1 s"], []), (["0s", "1 s"], [])]
)
def test_a_late_response_is_a_breach_only_if_it_is_late_whatever_the_clocks_errors(tmp_path, tolerance, breaches):
    declared = [{"tolerance": each} for each in tolerance]
    found = yard(tmp_path, *declared, HALT, HEARD, at(2.4, kind="stopped", **{"from": "robot"}))
    assert found["breaches"] == breaches
    assert found["finding"] != "compliant"


@pytest.mark.parametrize("declared", [[], [{"tolerance": "0.3 s"}]])
def test_a_file_is_whole_so_a_response_that_it_lacks_was_omitted(tmp_path, declared):
    assert yard(tmp_path, *declared, HALT, HEARD)["finding"] == "culpable"


@pytest.mark.parametrize("order", [1, -1])
def test_within_the_tolerance_a_receipt_may_seem_to_come_before_its_message(tmp_path, order):
    events = [at(1.5, receipt="halt", by="robot"), HALT][::order]
    with pytest.raises(InputError, match=r"not sent before it|runs backwards"):
        yard(tmp_path, {"tolerance": "0.2 s"}, *events)
    assert yard(tmp_path, {"tolerance": "0.3 s"}, *events)["finding"] == "culpable"


def test_everyone_is_known_to_everyone_wherever_it_is_declared(load):
    evidence = evidence_of(load("\n".join([*LINES, '{"principal": "amr-8", "role": "robot"}']))[2])
    assert evidence.said["supervisor"][0].holders == {"robot": ["amr-7", "amr-8"]}


SAME = {
    "bom and crlf": b"\xef\xbb\xbf" + ACCIDENT.replace("\n", "\r\n").encode(),
    "utf-16": ACCIDENT.encode("utf-16"),
    "blank lines and comments": "# an incident\n\n" + ACCIDENT.replace("\n", "\n \t\n") + "# end",
    "two files joined": "\n".join([*LINES[:6], "\ufeff" + LINES[0], *LINES[6:]]),
    "pretty-printed": "\n".join(json.dumps(json.loads(line), indent=2) for line in LINES),
    "an array in a code fence": "```json\n// events\n[" + ",\n".join(LINES) + "]\n```",
    "offsets": ACCIDENT.replace("T10:00:01.000Z", " 11:00:01+01:00").replace("T10:00:01.200Z", "T04:30:01.2-0530"),
    "numbers": ACCIDENT.replace('"speed": 1.0', '"speed": 10e-1').replace('"limit": 1.0', '"limit": 1'),
    "principals last": "\n".join(LINES[6:] + LINES[:6]),
    "repeated receipt": ACCIDENT + '{"receipt": "order", "time": "2026-03-02T10:00:03Z", "by": "planner-a"}',
    "one recipient as text": ACCIDENT.replace('["amr-7"]', '"amr-7"').replace('["motion"]', '["motion"], "to": null'),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_files_as_people_save_them(load, content):
    status, err, out = load(content)
    assert (status, err) == (0, "")
    assert meaning(evidence_of(out)) == meaning(evidence_of(load(ACCIDENT, "plain")[2]))


def test_text_and_numbers_are_kept_exactly(load):
    content = ACCIDENT.replace("amr-7", "机器人 é").replace('"A"', '"a\u2028😀"')
    with Record(load(content.replace('"limit": 1.0', '"limit": 0.30000000000000000001'))[2]) as record:
        assert record.fields(record.find("order")) == {"limit": "0.30000000000000000001", "zone": "a\u2028😀"}
        assert '"to":["机器人 é"]' in record.entry(record.find("drive-a")).statement


BAD = [
    (8, '"drive-a",', '"drive-a"', "not valid JSON", "one JSON object on each line"),
    (8, '["order"]}', '["order"]', "left open", "one JSON object"),
    (8, LINES[7], "[1]", "this is a number", "curly brackets"),
    (8, '"kind": "drive"', '"kind": "drvie"', 'no kind "drvie"', 'did you mean "drive"'),
    (8, '"speed"', '"sped"', 'no field "sped"', 'did you mean "speed"'),
    (8, ', "speed": 1.0', "", 'field "speed" of "drive" is missing', "a number"),
    (8, "1.0}", '"1 m/s"}', "must be a number", "in m/s"),
    (8, "1.0}", "null}", "is null", "give it a value"),
    (8, "1.0}", "NaN}", "NaN is not a number", "finite"),
    (8, "1.0}", "1e999999999}", "at most 40 digits", "round it"),
    (8, "1.0}", "1e9999999999999999999999}", "beyond all range", "JSON"),
    (8, '"A"', "7", "must be text", "in quotes"),
    (8, '"A"', '"\\ud800"', "half of a surrogate", "in quotes"),
    (8, '"A"', "[" * 100_000, "nests too deeply", "JSON"),
    (8, '"from": "planner-a"', '"from": "Planner-A"', '"Planner-A" is not declared', 'did you mean "planner-a"'),
    (8, '["amr-7"]', '["amr7"]', '"amr7" is not declared', 'did you mean "amr-7"'),
    (8, '"from": "planner-a"', '"from": "amr-7"', 'only "planner" may send "drive"', "role"),
    (8, '"from": "planner-a", ', "", 'lacks "from"', "a message needs"),
    (8, '"cites"', '"cite"', 'no key "cite"', 'did you mean "cites"'),
    (8, '["order"]', '["ordr"]', "no message has that id", 'did you mean "order"'),
    (8, '["order"]', '["motion"]', "events.jsonl:9", "earlier message"),
    (8, '["order"]', '["drive-a"]', "not sent before it", "earlier message"),
    (8, LINES[7], '{"tolerance": 300}', "not a length of time", '"0.3 s"'),
    (8, LINES[7], '{"tolerance": "-1 s"}', "not a length of time", "ms, s, min, h"),
    (8, LINES[7], '{"tolerence": "1 s"}', 'no key "tolerence"', 'did you mean "tolerance"'),
    (8, '"id": "drive-a"', '"id": "order"', "already used at", "its own id"),
    (8, '"id": "drive-a"', '"id": "a\\u001b[2J"', '"a\\x1b[2J" cannot be', "control character"),
    (8, '"kind": "drive"', '"kind": "drive", "kind": "halt"', '"kind" appears twice', "keep the one"),
    (8, "10:00:01.000Z", "09:59:59Z", "time runs backwards", "order of time"),
    (8, "01.000Z", "01.000", "no time zone", "add Z"),
    (8, "03-02T", "02-30T", "not a date and time", "write it like"),
    (8, "01.000Z", "01.0000000001Z", "finer than a nanosecond", "nine decimals"),
    (8, "2026-", "9999-", "between 1970 and 2250", "year"),
    (8, '"2026-03-02T10:00:01.000Z"', "1772445601", "holds a number", "write it like"),
    (11, '"person"', '"persn"', "acknowledges", 'did you mean "person"'),
    (11, '"receipt"', '"reciept"', 'no key "reciept"', 'did you mean "receipt"'),
    (11, '"supervisor"', '"nobody"', '"nobody" is not declared', "the principals are"),
    (2, '"planner"', '"planer"', 'no role "planer"', 'did you mean "planner"'),
    (2, ', "role": "planner"', "", 'lacks "role"', "registry's roles"),
    (2, '"planner-a"', '"dispatch"', "declared twice", "declare it once"),
]


@pytest.mark.parametrize(("line", "old", "new", "cause", "remedy"), BAD, ids=[case[3] for case in BAD])
def test_bad_input_gets_one_clear_error_and_no_output(load, tmp_path, line, old, new, cause, remedy):
    assert old in LINES[line - 1]
    status, err, _ = load("\n".join([*LINES[: line - 1], LINES[line - 1].replace(old, new), *LINES[line:]]))
    error, help = err.splitlines()
    assert (status, error.startswith(f"error: {tmp_path / 'events.jsonl'}:{line}: ")) == (2, True), error
    assert cause in error and remedy in help
    assert [path.name for path in tmp_path.iterdir()] == ["events.jsonl"]


@pytest.mark.parametrize("name", ["events.record", "events.record.trust"])
def test_nothing_is_overwritten(load, tmp_path, name):
    (tmp_path / name).write_text("precious")
    status, err, _ = load(ACCIDENT)
    assert (status, "already exists" in err, (tmp_path / name).read_text()) == (2, True, "precious")
    assert {path.name for path in tmp_path.iterdir()} == {"events.jsonl", name}


def test_unusable_files_and_options(load, tmp_path):
    for content, cause in (("", "no message"), ("\n".join(LINES[:6]), "no message"), (b"\xe9", "not UTF-8")):
        assert cause in load(content)[1]
    source, out = EXAMPLES / "warehouse" / "accident.jsonl", tmp_path / "out"
    for arguments, cause in (
        (["--out", out], "needs a registry"),
        (["--out", out, "--registry", REGISTRY, "--complaint", "x"], "is for traces"),
        (["--out", out / "deeper", "--registry", REGISTRY], "cannot write"),
    ):
        result = run("audita", "import", source, *arguments)
        assert (result.returncode, result.stdout, cause in result.stderr) == (2, "", True)


def test_events_from_another_reader(tmp_path):
    events = [
        MessageEvent("span 1", "a", START, "p", "drive", {"zone": "A", "speed": None}, pins={"model": "m"}),
        MessageEvent("span 2", None, START, "p", "drive", {"zone": "A", "speed": 1}, cites=["a"], inferred=True),
        PrincipalEvent("span 1", "p", ["planner"]),
    ]
    span = {"start": START - SECOND, "end": START + SECOND}
    result = import_events(events, warehouse(), out := tmp_path / "out", source="t.json", sha256="0", **span)
    evidence = evidence_of(out)
    first, second = evidence.messages.values()
    assert ([field.name for field in first.fields], first.inferred, second.inferred) == (["zone"], False, True)
    assert (evidence.times[0], evidence.times[result.entries - 1], result.messages) == (*span.values(), 2)
