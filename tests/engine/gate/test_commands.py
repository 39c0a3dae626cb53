"""`audita conformance --json`, with a yes and with a no."""

import json

from audita_cert.gate import act
from tests.engine.gate.office import cost
from tests.support import call


def test_the_result_names_each_escape_and_the_earlier_certificate_stays(office, tmp_path):
    command = "audita", "conformance", office.path, "--out", (out := tmp_path / "cert.json"), "--json"
    act(office.ann, office.gate, "purchase", cost(10))
    office.seal()
    ran = call(*command)
    assert (ran.returncode, json.loads(ran.stdout)["actions"]) == (0, 1)
    certificate = out.read_bytes()

    office.bob.send("purchase", cost(10), name="sneak")
    office.seal()
    ran = call(*command)
    result = json.loads(ran.stdout)
    assert (ran.returncode, result["certified"], out.read_bytes()) == (1, False, certificate)
    assert [(each["finding"], each["name"], each["author"]) for each in result["faults"]] == [
        ("escape", "sneak", "bob")
    ]
