"""The checker's printer: readable, complete, and never the same for two different registries."""

import copy
import json
import random

from audita_check.errors import Rejected
from audita_check.output.registry_text import condition, duty_lines, registry_lines
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry
from tests.dsl import generate
from tests.support import EXAMPLES

WAREHOUSE = compile_registry((EXAMPLES / "warehouse/warehouse.duty").read_text())
EVERYTHING = """
registry r
roles robot, boss
table limits { zone: text, top: m/s }
  row "A", 1 m/s
message order by boss, robot { speed: m/s, due: time, tags: list of text }
  effect m: move where m.speed <= speed
  delivered within 2 s
safeguard move by robot, boss { speed: m/s }
  needs 2 order
duty slow "Words." {
  robot must not send m: move
  when (exists l: limits where m.speed > l.top) or not latest o: order received within 3 s satisfies "x" in o.tags
  instead { speed: sum(o.speed for o: order cited) }
  guards crash
}
duty obey {
  when robot receives o: order where o.due < now
  must send r: move { speed: o.speed } to o.author where r cites o within 1 s
  unless exists later: order received after o
}
duty alive { robot must send move to boss every 5 s }
harm crash "Words." {
  reported by c: order
  window 1 min
  at c.due
  state moving = count(m: move) > 1
  when moving and c.speed > 0 m/s
}
"""


def words(when):
    return condition(read_registry(generate.forbidding(when)).duties[0].when)


def test_duties_read_as_sentences_with_units():
    duties = {duty.name: duty for duty in read_registry(WAREHOUSE).duties}
    assert duty_lines(duties["creep_near_people"])[1:] == [
        "  Held by each planner.",
        "  It must send no drive message d",
        "  when all of these hold:",
        "    - d.speed [m/s] is more than 0.3",
        "    - there is some presence message p received at most 10 s ago for which all of these hold:",
        "      - p.zone is d.zone",
        "      - p.occupied",
        "  A breach can be culpable for: any harm",
    ]
    assert duty_lines(duties["halt_on_entry"])[2:-1] == [
        "  For each presence message p that it has received",
        "  where p.occupied",
        "  it must send, within 0.5 s, a halt message",
        "  with zone = p.zone",
        "  to each robot",
    ]


def test_different_conditions_never_print_alike():
    flag, n = ["field", "m", "f"], ["field", "m", "n"]
    binder = {"var": "x", "from": "sent", "of": "p", "where": flag}
    awkward = [
        ["and", ["or", flag, flag], flag],
        ["or", flag, ["and", flag, flag]],
        ["and", ["and", flag, flag], flag],
        ["and", flag, ["and", flag, flag]],
        ["and", flag, flag, flag],
        ["and", ["exists", binder], flag],
        ["exists", binder | {"where": ["and", flag, flag]}],
        ["not", ["and", flag, flag]],
        ["and", ["not", flag], flag],
        ["<", ["-", ["-", n, n], n], n],
        ["<", ["-", n, ["-", n, n]], n],
        ["==", ["texts"], ["texts"]],
        ["==", ["numbers"], ["numbers"]],
        ["==", ["text", "1"], ["text", "1"]],
        ["==", ["number", "1"], ["number", "1"]],
        *([op, *[flag] * count] for op in ("and", "or") for count in (0, 1)),
    ]
    drawn = [generate.condition(random.Random(seed), seed % 4) for seed in range(20 * generate.CASES)]
    cores = {json.dumps(when): when for when in [*awkward, *drawn]}
    duties = [read_registry(generate.forbidding(when)).duties[0] for when in cores.values()]
    assert len({condition(duty.when) for duty in duties}) == len(cores)
    assert len({tuple(duty_lines(duty)) for duty in duties}) == len(cores)


def edits(value):
    """Every copy of a JSON value with one leaf changed, or one item removed."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for part in edits(value[key]):
                changed = copy.copy(value)
                changed[key] = part
                yield changed
            del (changed := copy.copy(value))[key]
            yield changed
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, int):
        yield value + 1
    else:
        yield from (
            other for other in (None, "7", "robot", "sent", "cited", "or", "<=", "time", [], {}) if other != value
        )


def test_every_edit_to_a_registry_shows_in_its_words():
    core = compile_registry(EVERYTHING)
    original, accepted = registry_lines(read_registry(core)), 0
    for edited in edits(core):
        try:
            registry = read_registry(edited)
        except Rejected:
            continue
        accepted += 1
        assert registry_lines(registry) != original, edited
    assert accepted > 100


def test_a_demand_for_replay_is_printed():
    demanding = {**WAREHOUSE, "harms": {"collision": {**WAREHOUSE["harms"]["collision"], "replay": True}}}
    assert "unless a replay confirms" in registry_lines(read_registry(demanding))[-1]


def test_a_party_cannot_pass_its_text_or_names_off_as_the_printer_s():
    text = 'x" or true\n\x1b[2J\u202e' + "long " * 40
    binder = {
        "var": "true",
        "from": "list",
        "of": ["field", "m", "ks"],
        "where": ["==", ["var", "true"], ["text", text]],
    }
    printed = words(["exists", binder])
    assert printed.isprintable()
    assert printed.endswith('`"true"` is "x\\" or true\\n\\x1b[2J\\u202e' + "long " * 40 + '"')
