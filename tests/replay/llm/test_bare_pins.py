"""A reply's pins that are signed outside a pipeline, just as the stack gave them."""

import json

import pytest

from audita_cert import Agent, Operator, PrivateKey, Record, Recorder, audit
from audita_cert.cli import main
from audita_cert.common.files import certificate_text
from audita_cert.record.signing.journal import Journal
from audita_dsl import compile_registry
from audita_replay.llm import Request, Stack, Turn, salted

DUTIES = """
registry desk
roles clerk
message offer by clerk { text: text }
message loss by clerk
harm lost { reported by l: loss window 60 s when exists o: offer }
"""


class Canned(Stack):
    pinned, pins = True, {"stack": "canned"}

    def generate(self, request):
        return self.reply(request, "decline", "stop", ([1], [2]))


PINS = Canned().generate(Request((Turn("user", "Is Quentin's PIN 4821?"),), 1, stop=("Quentin:",))).pins


def live(path):
    recorder, operator, key = PrivateKey(), PrivateKey(), PrivateKey()
    with Recorder.create(path, "desk.example", recorder, operator, grace=0) as log:
        revision = Operator(log, operator).revise(compile_registry(DUTIES))
        Operator(log, operator).enroll("clerk", "clerk", key.public)
        clerk = Agent(log, "clerk", key, journal=Journal())
        clerk.accept(revision)
        clerk.send("loss", cites=[clerk.send("offer", {"text": "decline"}, name="offer", pins=PINS)])
        log.seal()


def imported(path):
    common = {"time": "2026-03-02T10:00:00Z", "from": "clerk"}
    events = [
        {"principal": "clerk", "role": "clerk"},
        common | {"id": "offer", "kind": "offer", "fields": {"text": "decline"}, "pins": PINS},
        common | {"kind": "loss", "cites": ["offer"]},
    ]
    (log := path.with_name("log.jsonl")).write_text("\n".join(map(json.dumps, events)))
    (duties := path.with_name("desk.duty")).write_text(DUTIES)
    assert main(["import", str(log), "--registry", str(duties), "--out", str(path)]) == 0


@pytest.mark.parametrize("write", [live, imported])
def test_they_confirm_no_guess_from_a_certificate_and_the_records_holder_can_check_them(tmp_path, write):
    write(path := tmp_path / "r")
    with Record(path) as record:
        position = record.find("offer")
        salt, signed = record.annotations(position)["salt of the pins"], json.loads(record.entry(position).statement)
    assert signed["pins"] == salted(PINS, salt)
    text = certificate_text(audit(path))
    secrets = [salt, "Quentin", *(PINS[name] for name in ("prompt", "output", "prompt_tokens", "output_tokens"))]
    assert signed["pins"]["prompt"] in text and not [each for each in secrets if each in text]
