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
RUN = """async ([source, given]) => {
  const bridge = await ready;
  return bridge.__builtins__.get("eval")(source, bridge.__dict__)(given);
}"""
# These run in the page's Python. Drawing a report takes longer than checking, so `CHECK` stops before it.
CHECK = """lambda given: json.dumps([
    item.reading and item.reading.verdict
    for files in json.loads(given)
    for item in sys.modules["audita_cert.report.desk"].checked(
        [File("file", __import__("base64").b64decode(data)) for data in files]
    )[0]
])"""
# The vectors share most of their signatures, so the page's arithmetic is done once for each.
REMEMBER = "lambda _: globals().update(commitment=__import__('functools').cache(commitment))"
VERIFY = """lambda given: json.dumps([
    sys.modules["audita_check.record.notes"].verifies(*map(bytes.fromhex, parts)) for parts in json.loads(given)
])"""


def files_of(vector):
    return [b64(read(vector[key])) for key in ("certificate", "trust") if vector[key]]


def test_every_vector(desk):
    desk.give(nothing=b"")
    desk.tab.workers[-1].evaluate(RUN, [REMEMBER, None])
    answers = desk.tab.workers[-1].evaluate(RUN, [CHECK, json.dumps([*map(files_of, VECTORS)])])
    for vector, verdict in zip(VECTORS, json.loads(answers), strict=True):
        assert mismatch(vector, verdict) == "", vector["certificate"]


def test_each_sort_of_vector_is_shown_as_it_should_be_and_with_the_commands_report(desk):
    sorts = {(each["tests"][0], each["expect"], each.get("verdict", {}).get("kind")): each for each in VECTORS}
    answers = desk.tab.evaluate(GIVE, [*map(files_of, sorts.values())])
    for vector, (verdicts, report, look) in zip(sorts.values(), answers, strict=True):
        assert look.split()[1] == {"valid": "sound", "invalid": "refused", "cannot-run": "waiting"}[vector["expect"]]
        if vector["expect"] == "valid":
            trust = vector["trust"] and read_trust(read(vector["trust"]))
            html, expected = make_report(read(vector["certificate"]), trust)
            assert json.loads(verdicts) == json.loads(json.dumps([expected])), vector["certificate"]
            assert report == b64(hashlib.sha256(html.encode()).digest()), vector["certificate"]


def signatures():
    """Sound ones, each with a bit changed, and those on which implementations of Ed25519 disagree."""
    draw = random.Random(0)
    for _ in range(12):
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
    given = json.dumps([[part.hex() for part in case] for case in cases])
    assert json.loads(desk.tab.workers[-1].evaluate(RUN, [VERIFY, given])) == expected
