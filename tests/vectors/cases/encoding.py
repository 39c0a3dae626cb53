"""spec/encoding.md."""

import json
from functools import reduce

from tests.vectors.cases.models import HALVES, model, of_a, variable
from tests.vectors.cases.record import COUNTED, IGNORED, strayed
from tests.vectors.catalogue import case, edited, invalid, pair, serialise, valid
from tests.vectors.claims import SPEEDING, attribution, lone
from tests.vectors.signing import canonical
from tests.vectors.yard import SPEED, Yard, num, prohibition, registry, speeding

TEXT = serialise(HALVES)


def limited(limit):
    return speeding(registry({"slow": prohibition(["<", limit, SPEED])}))


@case("E1")
def json_in_utf8():
    """A file is JSON in UTF-8. White space, escapes and a byte order mark do not change it."""
    windows = json.dumps(HALVES, indent=1).replace("\n", "\r\n").replace('"a"', '"\\u0061"')
    yield valid(windows.encode("utf-8-sig"), "a byte order mark, CRLF and escapes")
    accented = serialise(of_a(model("a", "a", variable("\u00e9\U0001f916"))))
    yield valid(accented.replace("\U0001f916".encode(), rb"\ud83e\udd16"), "a whole surrogate pair")
    for label, data in {
        "half a surrogate pair": accented.replace("\U0001f916".encode(), rb"\ud83e"),
        "Latin-1": accented.replace("\u00e9".encode(), b"\xe9"),
        "UTF-16": TEXT.decode().encode("utf-16-le"),
        "a trailing comma": TEXT.replace(b'["close"]', b'["close",]'),
        "a second value": TEXT + b"{}",
        "cut short": TEXT[:-2],
    }.items():
        yield invalid(data, label)


@case("E2")
def key_twice():
    """No object has the same key twice."""
    yield invalid(TEXT.replace(b'"grades":{', b'"grades":{"a":"1",'), "the last is right")
    yield invalid(TEXT.replace(b'"tight":true', rb'"tight":true,"\u0074ight":true'), "one is escaped")


@case("E3")
def integer():
    """Every JSON number is an integer within 2^53 - 1, in its one spelling."""

    def needing(need):
        return of_a(model(["and", "a", ["not", ["atleast", need]]], "a"))

    yield valid(needing(2**53 - 1), "the greatest")
    yield invalid(needing(2**53), "one more")
    yield invalid(TEXT.replace(b'"version":1', b'"version":1.0'), "a fraction")
    yield invalid(TEXT.replace(b'"version":1', b'"version":1e0'), "an exponent")
    yield invalid(TEXT.replace(b'"version":1', b'"version":NaN'), "NaN")
    yield invalid(TEXT.replace(b'"flip":[0', b'"flip":[-0'), "minus zero")


@case("E4")
def base64():
    """A hash of the inclusion proof is in padded base64, with its unused bits zero."""
    certificate = attribution(speeding().seal(130), SPEEDING, lone(0))
    for label, change in {
        "no padding": lambda hash: hash[:-1],
        "an unused bit is set": lambda hash: hash[:-2] + chr(ord(hash[-2]) + 1) + "=",
        "a line feed": lambda hash: hash + "\n",
    }.items():
        yield invalid(edited(certificate, "evidence.proof.0", change), label)


@case("E4")
def key_order():
    """Canonical keys are in order of UTF-16 code units, so U+1F916 comes before U+FF61."""
    log = Yard(registry()).go()
    log.go(101, name="fast", speed=2, header={"pins": {"\uff61": "", "\U0001f916": "\x7f\n\x1f"}}).crash()
    yield from pair(log, COUNTED, IGNORED, "sorts keys by code point, and finds the statement suspect", "UTF-16")

    def by_code_point(statement):
        return canonical(statement).replace('"\U0001f916":"","\uff61":""', '"\uff61":"","\U0001f916":""')

    yield from strayed("code points", {"pins": {"\uff61": "", "\U0001f916": ""}}, text=by_code_point)


@case("E5")
def spelling():
    """A number in a string has one spelling. The number here is the limit in a duty."""
    yield valid(attribution(limited(num("4/3")), SPEEDING, lone(0)), "a fraction")
    yield valid(attribution(limited(num(f"-{'9' * 40}.{'9' * 40}")), SPEEDING, lone(0)), "40 digits on each side")
    for label, number in {
        "a trailing zero": "1.0",
        "a leading zero": "01",
        "minus zero": "-0",
        "41 places": f"0.{'1' * 41}",
        "a fraction that a decimal equals": "1/2",
        "not in lowest terms": "2/6",
        "a digit of another script": "\u0661",
    }.items():
        yield invalid(attribution(limited(num(number)), SPEEDING, lone(0)), label)


@case("E5")
def natural():
    """The time of an entry is a natural, with no leading zero."""
    log = Yard(registry()).go(speed=2).report()
    yield invalid(attribution(log.seal(120, time=f"0{log.now}"), SPEEDING, lone(0)))


@case("E6")
def nesting():
    """JSON nests at most 100 levels deep. The certificate and its model are two of them."""

    def nested(levels):
        return of_a(model(reduce(lambda inner, _: ["or", inner], range(levels - 2), "a"), "a"))

    yield valid(nested(100), "100 levels")
    yield invalid(nested(101), "101 levels")


@case("D8")
def large_number():
    """A computed number of more than 4,096 bits is unknown. The duty compares a power of 10^-39 with the speed."""

    def power(exponent):
        product = reduce(lambda inner, _: ["*", inner, num(f"0.{1:039}")], range(exponent), num(1))
        return attribution(limited(product), SPEEDING, lone(0))

    yield valid(power(31), "4017 bits")
    yield invalid(power(32), "4146 bits", by="C3")
