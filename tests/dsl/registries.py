"""A small registry to hang one rule on, and a way to ask the checker's evaluator about it."""

from audita_check.budget import MAX_STEPS, evaluation_budget
from audita_check.duties.breaches import holders
from audita_check.duties.timing import Timing
from audita_check.encoding import SECOND
from audita_check.record.governance import Times
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry, compile_source
from audita_dsl.evaluation.memory_log import Sketch
from tests.support import EXAMPLES

FILES = sorted([*EXAMPLES.glob("catalogue/*.duty"), EXAMPLES / "cell/cell.duty", EXAMPLES / "warehouse/warehouse.duty"])
PRELUDE = """registry test
roles robot, boss
message act by robot { speed: m/s, zone: text, n: number, ok: bool, tags: list of text, due: time, gaps: list of mm }
message order by boss { speed: km/h, zone: text, n: number, ok: bool }
message undo by boss { zone: text, n: number }
"""


def forbidding(condition, declarations=""):
    return f"{PRELUDE}duty rule {{\n  robot must not send m: act\n  when {condition}\n}}\n{declarations}"


def condition(text, declarations=""):
    return compile_registry(forbidding(text, declarations))["duties"]["rule"]["when"]


def found(text, severity):
    """Each diagnostic as what it points at, its message and its hint."""
    compilation = compile_source(text)
    assert (compilation.core is None) == any(d.severity == "error" for d in compilation.diagnostics)
    shown = compilation.source.text
    return [(shown[slice(*d.span)], d.message, d.help) for d in compilation.diagnostics if d.severity == severity]


def judged(core, events, evaluator=None):
    """Whether each `act` is a breach, and the steps that took. `evaluator` takes the place of the checker's choice.

    An event is (seconds, kind, fields), and for what the robot receives, optionally how long before it was sent.
    """
    sketch = Sketch(read_registry(core), {"r": ["robot"], "b": ["boss"]})
    acts = []
    for seconds, kind, fields, *age in events:
        message = sketch.send(seconds * SECOND, "r" if kind == "act" else "b", kind, fields)
        if kind == "act":
            acts.append(message)
        else:
            message.times = Times(*[(seconds - sum(age)) * SECOND] * 2)
            sketch.receive(seconds * SECOND, "r", message)
    budget = evaluation_budget()
    robot = holders(Timing(sketch.evidence), budget)["r"]
    if evaluator:
        robot.in_own, robot.in_wide = evaluator(robot.own, budget), evaluator(robot.wide, budget)
    return [case.breached for act in acts for case in robot.judge(act)], MAX_STEPS - budget.left
