import subprocess
import sys
import unicodedata
from fractions import Fraction

import pytest

from audita_dsl import compile_registry, compile_source
from audita_dsl.compilation import START, Received
from audita_dsl.syntax.parser import keywords
from tests.dsl.registries import FILES, PRELUDE, condition, forbidding
from tests.support import EXAMPLES

SPEED = ["field", "m", "speed"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_examples_compile_with_no_warning(path):
    assert compile_source(path.read_text()).diagnostics == ()


def test_the_warehouse_compiles_to_what_it_says():
    core = compile_registry((EXAMPLES / "warehouse/warehouse.duty").read_text())
    assert core["kinds"]["motion"]["needs"] == {"drive": 1}
    assert core["kinds"]["stopped"]["safeguard"] is True
    assert core["kinds"]["drive"]["effect"]["where"][2] == ["<=", SPEED, ["field", "drive", "speed"]]
    assert core["duties"]["halt_on_entry"] == {
        "type": "obligation",
        "text": "A supervisor told of a person in a zone halts that zone.",
        "role": "supervisor",
        "guards": None,
        "trigger": {"var": "p", "from": "received", "kind": "presence", "where": ["field", "p", "occupied"]},
        "var": "halt",
        "kind": "halt",
        "fields": {"zone": ["field", "p", "zone"]},
        "where": True,
        "to": ["role", "robot"],
        "within": "0.5",
        "unless": False,
    }


def test_the_catalogue_has_sixteen_duties():
    catalogue = [compile_registry(path.read_text()) for path in FILES if path.parent.name == "catalogue"]
    assert sum(len(core["duties"]) for core in catalogue) == 16


@pytest.mark.parametrize(
    ("written", "sealed"),
    [
        ("250 mm/s", "0.25"),
        ("1 km/h", "5/18"),
        ("1 mph", "0.44704"),
        ("1 kn", "463/900"),
        ("0", "0"),
        ("1_000 um/ms", "1"),
        ("2e-3 km/s", "2"),
        ("3 ft / 2 s", "0.4572"),
        ("50 % * 3 m/s", "1.5"),
        ("1 m/s + 1 cm/s", "1.01"),
        ("-2 m * 3 Hz", "-6"),
        ("1 kW / 500 N", "2"),
        ("1 kWh / 1 kN / 1 h", "1"),
        ("1 L/min / 1 cm^2", "1/6"),
        ("1 psi / 1 kPa * 1 m*s^-1", "8896443230521/1290320000000"),
        ("1 KiB / 1 kbit * 1 m/s", "8.192"),
        ("60 rpm / 1 deg * 1 m", "360"),
        ("1 m/s * 1 dollar / 5 cent", "20"),
    ],
)
def test_a_constant_is_converted_exactly_to_the_unit_of_the_field(written, sealed):
    units = "unit dollar\nunit cent = 0.01 dollar"
    assert condition(f"m.speed <= {written}", units) == ["<=", SPEED, ["number", sealed]]
    assert condition(f"{written} < m.speed", units) == ["<", ["number", sealed], SPEED]


def test_a_field_is_converted_by_a_product():
    where = condition("exists o: order cited where m.speed > o.speed")[1]["where"]
    assert where == ["<", ["*", ["field", "o", "speed"], ["number", "5/18"]], SPEED]


def test_lists_keep_their_units():
    assert condition("1 cm in m.gaps") == ["in", ["number", "10"], ["field", "m", "gaps"]]
    assert condition("m.speed in [0, 1 cm/s]") == ["in", SPEED, ["numbers", ["number", "0"], ["number", "0.01"]]]
    assert condition("exists g in m.gaps where g < 1 inch")[1]["where"] == ["<", ["var", "g"], ["number", "25.4"]]
    assert condition("m.tags == []") == ["==", ["field", "m", "tags"], ["texts"]]


def test_a_let_does_not_capture_the_variables_of_its_user():
    let = "let undone(x: order) = exists o: undo received after x where o.n == x.n"
    inner = condition("exists o: order received within 1 s where undone(o)", let)[1]["where"][1]
    assert (inner["var"], inner["after"]) == ("o2", "o")
    assert inner["where"] == ["==", ["field", "o2", "n"], ["field", "o", "n"]]


def test_unless_writes_out_a_prohibition_on_the_required_message():
    obey = "duty obey { when robot receives m: order must send act { zone: m.zone } within 1 s unless rule or m.ok }"
    text = forbidding('m.zone == "X" and exists act: undo received where act.time < m.seen', obey)
    unless = compile_registry(text)["duties"]["obey"]["unless"]
    binder = {"var": "act2", "from": "received", "of": "undo", "where": ["<", ["time", "act2"], ["now"]]}
    forbidden = ["and", ["==", ["field", "act", "zone"], ["text", "X"]], ["exists", binder]]
    assert unless == ["or", forbidden, ["field", "m", "ok"]]


def test_clauses_of_kinds_duties_and_harms():
    core = compile_registry(
        PRELUDE
        + """
        safeguard stop by robot, boss needs 2 order ignores undo delivered within 20 ms
        table caps { zone: text, cap: m/s, tags: list of text, open: bool } row "A", 36 km/h, ["x"], true
        duty tell { when robot sends a: act must send s: stop to a.zone where s cites a within 1 min guards crash }
        duty beat { robot must send stop to boss every 1 h }
        duty never { robot must not send a: act instead { speed: 1 cm/s } }
        harm crash {
          reported by r: act window 1 day at r.due - 5 ms
          state ordered = count(o: order cited by r) >= 2
          when ordered
        }"""
    )
    stop, duties, crash = core["kinds"]["stop"], core["duties"], core["harms"]["crash"]
    assert (stop["by"], stop["needs"], stop["delivered"]) == (["robot", "boss"], {"order": 2, "undo": 0}, "0.02")
    assert core["tables"]["caps"]["rows"] == [{"zone": "A", "cap": "10", "tags": ["x"], "open": True}]
    assert (duties["tell"]["trigger"]["from"], duties["tell"]["guards"]) == ("sent", ["crash"])
    assert (duties["tell"]["to"], duties["tell"]["where"]) == (
        ["principal", ["field", "a", "zone"]],
        ["cites", "s", "a"],
    )
    assert (duties["beat"]["trigger"], duties["beat"]["within"]) == (None, "3600")
    assert (duties["never"]["when"], duties["never"]["instead"]) == (True, {"speed": ["number", "0.01"]})
    assert (crash["window"], crash["at"]) == ("86400", ["-", ["field", "r", "due"], ["number", "0.005"]])
    assert crash["states"][0]["when"][2][1] == {
        "var": "o",
        "from": "slice",
        "of": "order",
        "where": ["cites", "r", "o"],
    }
    assert crash["when"] == ["state", "ordered"]


def test_no_keyword_is_taken_from_fields_or_kinds():
    words = [*keywords(), "order", "limit", "start", "text", "time", "author", "sum"]
    text = "registry r\nroles a\n" + "".join(
        f"message {word} by a {{\n{word}: number\n}}\n"
        f"duty d_{word} {{ a must not send m: {word} when exists x: {word} sent where x.{word} < m.{word}\n"
        f"instead {{ {word}: 1 }} }}\n"
        for word in dict.fromkeys(words)
    )
    duties = compile_registry(text)["duties"]
    for word in words:
        assert duties[f"d_{word}"]["when"][1]["where"] == ["<", ["field", "x", word], ["field", "m", word]]


def test_an_effect_reads_fields_named_like_keywords():
    text = 'message k by boss { count: number, no: bool, to: text } effect a: act where a.n < count and no and to != ""'
    where = compile_registry(PRELUDE + text)["kinds"]["k"]["effect"]["where"]
    assert where[1:3] == [["<", ["field", "a", "n"], ["field", "k", "count"]], ["field", "k", "no"]]


def test_a_declared_field_hides_the_header_but_not_its_function():
    text = PRELUDE + "message k by boss { to: text }\nduty d { boss must not send m: k when m.to in recipients(m) }"
    assert compile_registry(text)["duties"]["d"]["when"] == ["in", ["field", "m", "to"], ["to", "m"]]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace("\n", "  \n\n").rstrip(),
        lambda text: text.replace("0.3 m/s", "0.3\xa0m/s").replace("500 ms", "500\u202fms"),
    ],
)
def test_how_a_file_was_saved_makes_no_difference(save):
    text = (EXAMPLES / "warehouse/warehouse.duty").read_text()
    assert compile_registry(save(text)) == compile_registry(text)


def test_names_and_text_in_any_script():
    text = 'registry 倉庫 roles रोबोट message größe by रोबोट { höhe: \xb5m, `a.b`: bool } duty d "日本 \\u{e9}\\"" {{}}'
    text = text.replace("{{}}", "{ रोबोट must not send é: größe when é.höhe > 1 mm and é.`a.b` }")
    core = compile_registry(text)
    assert core["duties"]["d"]["when"][1] == ["<", ["number", "1000"], ["field", "é", "höhe"]]
    assert (core["name"], core["duties"]["d"]["text"]) == ("倉庫", '日本 é"')
    assert compile_registry(unicodedata.normalize("NFD", text)) == core


def test_a_scenario_is_plain_data_in_the_units_of_the_registry():
    scenario = """scenario s "words" {
      principal "r-1": robot  principal b: boss
      at 0 s: b sends o: order { speed: 1 m/s, zone: "A", n: 1/4, ok: true } to "r-1"
      at 1500 ms: "r-1" delivers act { speed: 0, zone: "", n: 0, ok: false, tags: [], due: 1 min, gaps: [1 cm] } to b
        citing o
      end at 1 min
      expect "r-1" breaches rule
      expect b breaches nothing
    }"""
    compilation = compile_source(forbidding("true", scenario)).require()
    (compiled,) = compilation.scenarios
    order, receipt, act, delivery = compiled.events
    assert order.fields == {"speed": "3.6", "zone": "A", "n": "0.25", "ok": True}
    assert receipt == Received(Fraction(3, 2), "o", "r-1", act.span)
    assert (act.cites, act.fields["due"], act.fields["gaps"]) == (("o",), str(START + 60), ["10"])
    assert (delivery.id, delivery.by, compiled.end) == (act.id, "b", 60)
    assert [(e.principal, e.duties) for e in compiled.expectations] == [("r-1", ("rule",)), ("b", ())]
    assert compilation.core == compile_registry(forbidding("true"))


def test_each_part_of_a_condition_knows_where_it_was_written():
    compilation = compile_source(forbidding("m.ok and not exists o: order cited where o.n > 2"))
    _, first, second = compilation.core["duties"]["rule"]["when"]
    spans = [compilation.places[id(part)] for part in (first, second[1][1]["where"])]
    written = [compilation.source.text[slice(*span)] for span in (*spans, compilation.spans["duty", "rule"])]
    assert written == ["m.ok", "o.n > 2", "rule"]


def test_importing_the_package_does_not_load_the_parser():
    subprocess.run([sys.executable, "-c", "import sys, audita_dsl; sys.exit('lark' in sys.modules)"], check=True)
