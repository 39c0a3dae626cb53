"""spec/trust.md."""

from tests.vectors.cases.equivocation import forked
from tests.vectors.cases.record import strayed
from tests.vectors.catalogue import TrustFile, cannot_run, case, edited, invalid, valid
from tests.vectors.claims import OPERATOR, PLAIN, RECORDER, SPEEDING, attribution, lone
from tests.vectors.signing import (
    COSIGNER,
    ORDER,
    ORIGIN,
    PRIME,
    b64,
    cosignature,
    line,
    private,
    public,
    sign_with_torsion,
    signature,
    trust_file,
    verifier,
)
from tests.vectors.yard import Yard, registry, speeding

LOG = speeding()
HEAD = LOG.head()
BASE = attribution(LOG, SPEEDING, lone(0))
WITNESSES = [f"witness {verifier(name, public(name), COSIGNER)}" for name in ("w1", "w2", "w3")]
WITNESSED = TrustFile("witnessed", trust_file(RECORDER, OPERATOR, *WITNESSES, "quorum 2"))
RENEWED = TrustFile(
    "renewed",
    trust_file(
        RECORDER,
        OPERATOR,
        f"recorder {verifier(ORIGIN, public('new recorder'))}",
        f"operator {verifier(ORIGIN, public('new operator'))}",
        f"recorder {verifier('test.invalid/other', public('other recorder'))}",
        f"operator {verifier('test.invalid/other', public('other operator'))}",
    ),
)
ORDER_EIGHT = bytes.fromhex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")


def noted(*lines, head=HEAD):
    return edited(BASE, "evidence.checkpoint", f"{head}\n{''.join(lines)}")


@case("T1")
def weak_key():
    """No key is of small order, or has a second spelling. The operator enrols one."""
    for label, key in {
        "the identity": (1).to_bytes(32, "little"),
        "order 8": ORDER_EIGHT,
        "y above the prime": (PRIME + 3).to_bytes(32, "little"),
    }.items():
        log = Yard(registry())
        log.govern(1, "enrol", principal="eve", roles=[], key=b64(key))
        yield invalid(attribution(log.go(speed=2).crash(), SPEEDING, lone(0)), label)
    log = Yard(registry())
    log.govern(1, "enrol", principal="eve", roles=[], key=b64((2).to_bytes(32, "little")))
    yield valid(attribution(log.go(speed=2).crash(), SPEEDING, lone(0)), "no point of the curve")
    weak = trust_file(RECORDER, OPERATOR, f"recorder {verifier(ORIGIN, ORDER_EIGHT)}")
    yield cannot_run(BASE, "it is in the trust file", TrustFile("weak-key", weak))


@case("T1")
def strict_signature():
    """A signature that only a lax Ed25519 verifier accepts leaves its entry suspect."""

    def plus_order(data):
        signed = private("ann").sign(data)
        return signed[:32] + (int.from_bytes(signed[32:], "little") + ORDER).to_bytes(32, "little")

    yield from strayed("S above the order", signed=plus_order)
    yield from strayed("R off by a point of order 2", signed=lambda data: sign_with_torsion("ann", data))


@case("T2")
def key_id():
    """A key's id covers its name, type and bytes."""
    wrong = signature(HEAD, name="test.invalid/other").replace("test.invalid/other", ORIGIN)
    yield invalid(noted(wrong), "the signature has the id for another name", "T5", mistake="matches by name alone")
    name, id, key = RECORDER.split("+", 2)
    for label, (file, text) in {
        "a wrong id in the trust file": ("wrong-id", f"{name}+{id[::-1]}+{key}"),
        "an unknown type in the trust file": ("unknown-type", f"recorder {verifier(ORIGIN, public('recorder'), 2)}"),
    }.items():
        yield cannot_run(BASE, label, TrustFile(file, trust_file(text, OPERATOR)))


@case("T3")
def note():
    """A note has up to 100 signature lines. Those of unknown keys are skipped, and all others must verify."""
    good, stranger = signature(HEAD), line("x", bytes(6))
    yield valid(noted(*[stranger] * 99, good), "99 lines of unknown keys")
    for label, lines in {
        "101 lines": [*[stranger] * 100, good],
        "a wrong signature beside a right one": [good, signature("another text\n")],
        "a hyphen for the dash": [good, stranger.replace("\u2014", "-")],
        "no final line feed": [good[:-1]],
        "a carriage return": [good, stranger.replace("\n", "\r\n")],
    }.items():
        yield invalid(noted(*lines), label)
    tabbed = f"{HEAD[:-1]}\t\n"
    yield invalid(noted(signature(tabbed), head=tabbed), "a tab in the text")


@case("T3")
def cosigner():
    """A cosigner signs a header with its time, and the text."""
    lines = signature(HEAD), cosignature(HEAD, "w1")
    for label, second in {
        "it signs the text alone": cosignature(HEAD, "w2", signed=HEAD),
        "it signs another time": cosignature(HEAD, "w2", signed=f"cosignature/v1\ntime 1\n{HEAD}"),
        "the time is 2^63": cosignature(HEAD, "w2", 2**63),
    }.items():
        yield invalid(noted(*lines, second), label, trust=WITNESSED)


@case("T4")
def trust():
    """A trust file has a format line, and lines of keys. A fault in it says nothing about the certificate."""
    spaced = "# A comment.\n\n" + PLAIN.replace("recorder ", "recorder \t ")
    yield valid(BASE, "comments, tabs and CRLF", trust=TrustFile("crlf", spaced.replace("\n", "\r\n")))
    log = speeding(operator="new operator")
    certificate = edited(attribution(log, SPEEDING, lone(0)), "evidence.checkpoint", log.checkpoint(key="new recorder"))
    yield valid(certificate, "the second key of each sort", trust=RENEWED)
    retired = TrustFile("retired", RENEWED.text.replace(RECORDER, f"# {RECORDER}"))
    yield invalid(BASE, "the recorder's key is in a comment", "T5", trust=retired)
    hiding = trust_file(f"recorder {verifier(ORIGIN, public('new recorder'))}", OPERATOR, f"# Old:\u2028{RECORDER}")
    yield invalid(BASE, "it follows U+2028 in a comment", "T5", trust=TrustFile("line-separator", hiding))
    for label, text in {
        "a later format": trust_file(RECORDER, OPERATOR, format="audita-trust/2"),
        "no operator": trust_file(RECORDER),
        "one key twice": trust_file(RECORDER, RECORDER.replace("recorder", "operator", 1)),
        "no quorum": trust_file(RECORDER, OPERATOR, *WITNESSES),
        "a signer as witness": trust_file(RECORDER, OPERATOR, f"witness {verifier('w1', public('w1'))}", "quorum 0"),
        "two quorums": trust_file(RECORDER, OPERATOR, "quorum 0", "quorum 0"),
        "a quorum above the witnesses": trust_file(RECORDER, OPERATOR, *WITNESSES, "quorum 4"),
        "an unknown line": trust_file(RECORDER, OPERATOR, "auditor anyone"),
    }.items():
        yield cannot_run(BASE, label, TrustFile(label.replace(" ", "-"), text))


@case("T5")
def checkpoint():
    """A checkpoint has three lines, and a recorder key of its origin signs it."""
    longer = f"{HEAD}an extension\n"
    yield invalid(noted(signature(longer), head=longer), "a fourth line")
    yield invalid(noted(signature(HEAD, "operator")), "the operator signs it")
    other = signature(HEAD, "other recorder", "test.invalid/other")
    yield invalid(noted(other), "the trusted recorder of another log signs it", trust=RENEWED)


@case("T5")
def quorum():
    """Two of the three trusted witnesses must cosign."""
    signed, first = signature(HEAD), cosignature(HEAD, "w1")
    yield valid(noted(first, signed, cosignature(HEAD, "w3")), trust=WITNESSED)
    yield invalid(noted(signed, first, cosignature(HEAD, "w1", 1772445801)), "one cosigns twice", trust=WITNESSED)
    yield invalid(noted(signed, first, cosignature(HEAD, "w4")), "the second is a stranger", trust=WITNESSED)
    both = TrustFile("two-keys", f"{WITNESSED.text}witness {verifier('w1', public('w4'), COSIGNER)}\n")
    yield invalid(noted(signed, first, cosignature(HEAD, "w1", key="w4")), "one has two keys", trust=both)
    yield invalid(noted(first, cosignature(HEAD, "w2")), "the recorder has not signed", trust=WITNESSED)


@case("T6")
def inclusion():
    """The proof gives, from left to right, each largest subtree that holds no carried entry."""
    log = Yard(registry())
    for time in range(1, 9):
        log.seal(time)
    certificate = attribution(log.go(speed=2).crash(), SPEEDING, lone(0), without=range(6, 13))
    yield valid(certificate)
    for label, change in {
        "the hashes are reversed": lambda hashes: hashes[::-1],
        "a hash is left over": lambda hashes: [*hashes, hashes[-1]],
        "a hash is lacking": lambda hashes: hashes[:-1],
    }.items():
        yield invalid(edited(certificate, "evidence.proof", change), label)
    later = edited(BASE, "evidence.entries.-1", lambda entry: entry.replace("000 ", "001 ", 1))
    yield invalid(later, "an entry's time is changed")
    yield invalid(edited(BASE, "evidence.checkpoint", LOG.checkpoint(len(LOG.entries) - 1)), "an entry is past the end")


@case("T7")
def consistency():
    """A consistency proof is that of RFC 6962. It is shown here in the equivocation of a recorder."""
    for small, large in (1, 2), (3, 7), (4, 7), (6, 8), (5, 13):
        yield valid(forked(small, large), f"sizes {small} and {large}", says={"sizes": [small, large]})
    certificate = forked(3, 7)
    for label, change in {
        "the hashes are reversed": lambda hashes: hashes[::-1],
        "a hash is left over": lambda hashes: [*hashes, hashes[-1]],
        "a hash is lacking": lambda hashes: hashes[:-1],
    }.items():
        yield invalid(edited(certificate, "proof", change), label)
    yield invalid(edited(certificate, "prefix", b64(bytes(32))), "a made-up prefix")
