"""What a mapping makes of one payload."""

import re

import pytest

from audita_cert import InputError
from audita_cert.mapping.facts import Heard, Said, Tally
from audita_cert.mapping.plan import Plan
from audita_cert.mapping.reading import read_mapping
from audita_cert.mapping.times import Style, read_time, read_zone
from audita_cert.mapping.translator import Translator
from audita_cert.mapping.values import decode_payload
from audita_check.duties.timing import Interval
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry

SOURCE = """
registry site
roles robot
message speed by robot { it: m/s }
message flag by robot { it: bool }
message names by robot { it: list of text }
message moment by robot { it: time }
message stopped by robot
message alive by robot
duty stop { when robot receives s: speed must send stopped within 1 s }
duty ping { robot must send alive every 1 s }
"""
REGISTRY = read_registry(compile_registry(SOURCE, "site.duty"))
EDGES = '{"e": [{"v": 1, "on": true, "n": "a"}, {"v": 2.5, "on": false, "n": "b"}], "f": [{"v": 1}, {}], "g": []}'


@pytest.fixture
def hear(tmp_path):
    """The facts from some payloads, under routes that are given by their keys."""

    def run(routes, *payloads):
        text = 'format = "audita-tap/1"\nprincipals = { amr = "robot" }\n'
        (path := tmp_path / "m.toml").write_text(
            text + "".join(f'[[route]]\ntopic="t"\nauthor="amr"\n{r}\n' for r in routes)
        )
        mapping = read_mapping(path)
        translator = Translator(Plan(mapping, REGISTRY), Tally(lambda _: None), 0)
        heard = (
            Heard(mapping.sources[0], "t", decode_payload(each), Interval(at, at))
            for at, each in enumerate(payloads, 1)
        )
        return [fact for each in heard for fact in translator.hear(each)]

    return run


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("speed", '"{max /e/*/v}"', "2.5"),
        ("speed", '"{min /e/*/v}"', "1"),
        ("speed", '"{sum /e/*/v}"', "3.5"),
        ("speed", '"{count /e}"', "2"),
        ("speed", '"{last /e/*/v}"', "2.5"),
        ("speed", '"{max /f/*/v}"', None),
        ("speed", '"{max /g/*/v}"', None),
        ("speed", '{ from = "{max /f/*/v}", default = 9 }', "9"),
        ("speed", '"{/none|/e/1/v}"', "2.5"),
        ("speed", '{ from = "{/e/1/v}", unit = "mm/s" }', "0.0025"),
        ("speed", '{ from = "{/e/0/v}", unit = "km/h" }', "0.2" + "7" * 28 + "8"),
        ("speed", '{ from = "{/none}", unit = "mm/s", default = 500 }', "0.5"),
        *(
            ("speed", given, value)
            for given, value in [("-0.0", "0"), ("100", "100"), ("10.50", "10.5"), ("1e2", "100")]
        ),
        ("speed", "true", None),
        ("flag", '"{any /e/*/on}"', True),
        ("flag", '"{all /e/*/on}"', False),
        ("flag", '{ from = "{/e/0/n}", values = { A = false, B = true } }', False),
        ("names", '"{/e/*/n}"', ["a", "b"]),
        ("moment", '"{/e/0/v}"', None),
    ],
)
def test_a_field(hear, kind, field, value):
    assert hear([f'kind = "{kind}"\nfields.it = {field}'], EDGES)[0].fields == {"it": value}


@pytest.mark.parametrize(
    ("when", "outcome"),
    [
        ('"{any /e/*/n}" = "b"', "stopped"),
        ('"{/e/*/n}" = "c"', "alive"),
        ('"{all /e/*/v}" = { above = 1 }', "alive"),
        ('"{all /e/*/v}" = { at_least = 1, below = 3 }', "stopped"),
        ('"{max /e/*/v}" = 2.5', "stopped"),
        ('"{/e/0/n}" = { in = ["z", "a"] }', "stopped"),
        ('"{/e/0/v}" = "1"', "stopped"),
        ('"{/none}" = { is = true, default = false }', "alive"),
        ('"{/none}" = { present = false }', "stopped"),
        ('"{/none}" = true', "hole alive"),
        ('"{/e/0/n}" = "A"', "hole hole"),
        ('"{/e/0/n}" = false', "hole hole"),
        ('"{/e/0}" = 1', "hole hole"),
    ],
)
def test_a_condition_that_cannot_be_read_leaves_a_hole_and_takes_no_other_route(hear, when, outcome):
    facts = hear([f'kind = "stopped"\nwhen = {{ {when} }}', 'kind = "alive"'], EDGES)
    assert " ".join(fact.kind if isinstance(fact, Said) else "hole" for fact in facts) == outcome


def test_a_message_that_only_another_item_would_have_routed_is_a_hole(hear):
    stop = 'kind = "stopped"\nwhen = {{ "{{/e/0/n}}" = "{}" }}'
    assert [fact.chains for fact in hear([stop.format("b")], EDGES)] == [["stopped"]]
    assert hear([stop.format("c")], EDGES) == []


def test_a_change_back_is_a_change(hear):
    routes = ['kind = "stopped"\nwhen = { "{}" = 0 }\non_change = true', 'kind = "speed"\nfields.it = "{}"']
    assert [fact.kind for fact in hear(routes, *"001100")] == ["stopped", "speed", "speed", "stopped"]


def test_a_sample_is_taken_in_each_period_and_after_any_other_message(hear):
    routes = ['kind = "stopped"\nwhen = { "{}" = 0 }', 'kind = "flag"\nfields.it = true\nsample = "3 ns"']
    assert [fact.when.latest for fact in hear(routes, *"1111101") if fact.kind == "flag"] == [1, 4, 7]


def test_only_a_change_from_a_known_value_has_a_known_time(hear):
    route = 'kind = "speed"\nfields.it = "{}"\non_change = true'
    assert [tuple(fact.when) for fact in hear([route], *"112x23")] == [(0, 1), (3, 3), (3, 4), (3, 5), (6, 6)]


@pytest.mark.parametrize(
    ("route", "words"),
    [
        ('kind = "speed"\nfields.it = { from = "{}", unit = "kg" }', '"kg" cannot be converted to "m/s"'),
        ('kind = "stopped"\nsample = "1 s"', "could convict somebody"),
        ('kind = "stopped"\nrepeats_within = "1 s"', "needs `on_change`"),
        ('kind = "speed"\nfields.it = { from = "{}", unit = "kmh" }', 'no unit "kmh"'),
        ('kind = "speed"\nfields.it = { form = "{}" }', 'did you mean "from"'),
        ('kind = "speed"\nfields.it = { from = "{}", default = "fast" }', "is not a number"),
        ('kind = "stopped"\nwhen = { "{}" = { above = "1" } }', "give a number"),
        ('kind = "stopped"\nzone = "Berlin"', "Europe/Berlin"),
        ('kind = "stopped"\ntime_format = "DD.MM.YYYY"', "not a format of times"),
        ('kind = "stopped"\ncontinuous = true', "needs a `counter`"),
        ('kind = "stopped"\nsource = "bag"', 'no source "bag"'),
        ('kind = "alive"\non_change = true', "again and again"),
    ],
)
def test_a_faulty_route_gets_its_cause_and_a_remedy(hear, route, words):
    with pytest.raises(InputError) as caught:
        hear([route])
    assert re.search(f"route 1.*{words}", caught.value.describe(), re.S)


@pytest.mark.parametrize(
    ("value", "format", "tick"),
    [
        ("2026-03-02T10:00:00.25Z", "", 10**7),
        ("2026-03-02T11:00:00.250000Z+0100", "", 10**3),
        ("2026/3/2 11:00:00,25", "", 10**7),
        ("02.03.2026 11:00:00:250", "", 10**6),
        ("3/2/2026 11:00:00.250 AM", "%m/%d/%Y %I:%M:%S.%f %p", 10**6),
        ("20260302110000.25", "%Y%m%d%H%M%S.%f", 10**7),
        ("2-Mar-2026 11:00:00.25", "", 10**7),
        ("March 2, 2026 11:00:00.25 AM", "", 10**7),
        ("1772445600.25", "", 10**7),
        (1772445600250, "", 10**6),
        (1772445600250000000, "", 1),
        ({"sec": 1772445600, "nanosec": 250000000}, "", 1),
    ],
)
def test_one_moment_in_many_spellings(value, format, tick):
    assert read_time(value, Style(format, read_zone("Europe/Berlin"))) == (1772445600250000000, tick, 0)
