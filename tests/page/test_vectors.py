"""The page gives every vector its answer, draws the command's report, and judges signatures as `cryptography` does."""

import hashlib
import json
import random

import pytest

from audita_cert import PrivateKey
from audita_cert.report.page import make_report
from audita_check import read_trust
from audita_check.encoding import b64
from audita_check.record.notes import verifies
from tests.vectors.running import mismatch
from tests.vectors.test_vectors import VECTORS, read

pytestmark = pytest.mark.system

REDRAWN = 8
"""One report in so many is also drawn outside the browser."""
ORDER, PRIME = 2**252 + 27742317777372353535851937790883648493, 2**255 - 19
# The page's own `change` takes each list of files, as when a reader drops them.
GIVE = """async (lists) => {
  const answers = [];
  for (const list of lists) {
    change(list.map((data, at) => new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], `file-${at}`)));
    const { shown, error } = await new Promise((done) => {
      const hear = ({ data }) => data.progress || (worker.removeEventListener("message", hear), done(data));
      worker.addEventListener("message", hear);
    });
    if (error) throw new Error(error);
    const report = new TextEncoder().encode(shown.reports[0] ?? "");
    const digest = btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.digest("SHA-256", report))));
    answers.push([JSON.stringify(shown.verdicts), digest, document.querySelector(".outcome").className]);
  }
  return answers;
}"""
VERIFY = """async (cases) => {
  const bridge = await ready;
  const source = "lambda *parts: sys.modules['audita_check.record.notes'].verifies(*map(bytes.fromhex, parts))";
  const verifies = bridge.__builtins__.get("eval")(source, bridge.__dict__);
  return cases.map((parts) => verifies(...parts));
}"""


@pytest.mark.parametrize("letter", sorted({vector["tests"][0] for vector in VECTORS}))
def test_every_vector(desk, letter):
    vectors = [vector for vector in VECTORS if vector["tests"][0] == letter]
    files = [(read(vector["certificate"]), read(vector["trust"])) for vector in vectors]
    answers = desk.tab.evaluate(GIVE, [[b64(data) for data in pair if data is not None] for pair in files])
    for at, (vector, (certificate, trust), (verdicts, report, look)) in enumerate(
        zip(vectors, files, answers, strict=True)
    ):
        [verdict], name = json.loads(verdicts), vector["certificate"]
        assert mismatch(vector, verdict) == "", name
        assert look.split()[1] == {"valid": "sound", "invalid": "refused", "cannot-run": "waiting"}[vector["expect"]]
        if vector["expect"] == "valid" and at % REDRAWN == 0:
            html, expected = make_report(certificate, trust and read_trust(trust))
            assert (verdict, report) == (
                json.loads(json.dumps(expected)),
                b64(hashlib.sha256(html.encode()).digest()),
            ), name


def signatures():
    """Sound ones, each with a bit changed, and those on which implementations of Ed25519 disagree."""
    draw = random.Random(0)
    for _ in range(40):
        key, data = PrivateKey(seed := draw.randbytes(32)), draw.randbytes(draw.randrange(200))
        signature = key.sign(data)
        yield key.public, signature, data
        whole = (int.from_bytes(key.public + signature) ^ 1 << draw.randrange(768)).to_bytes(96)
        yield whole[:32], whole[32:], data
        yield key.public, signature[:32] + number(int.from_bytes(signature[32:], "little") + ORDER), data
        secret = int.from_bytes(hashlib.sha512(seed).digest()[:32], "little") & (2**254 - 8) | 2**254
        # R is the identity, the same in two other spellings, and the point of order 2.
        for r in map(number, (1, PRIME + 1, 2**255 + 1, PRIME - 1)):
            k = int.from_bytes(hashlib.sha512(r + key.public + data).digest(), "little")
            yield key.public, r + number(k * secret % ORDER), data
        # This key is the sound one plus the point of order 2, so a signature holds just if k is even.
        mixed = number(PRIME - int.from_bytes(key.public, "little") % 2**255 + (1 - (key.public[31] >> 7) << 255))
        k = int.from_bytes(hashlib.sha512(number(1) + mixed + data).digest(), "little")
        yield mixed, number(1) + number(k * secret % ORDER), data


def number(value):
    return value.to_bytes(32, "little")


def test_signatures_are_judged_as_the_library_judges_them(desk):
    desk.give(nothing=b"")
    cases = list(signatures())
    expected = [verifies(*case) for case in cases]
    assert set(expected[3::8]) == {True} and set(expected[7::8]) == {True, False} and set(expected[4::8]) == {False}
    assert desk.tab.workers[-1].evaluate(VERIFY, [[part.hex() for part in case] for case in cases]) == expected
