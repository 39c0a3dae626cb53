"""Running the facility through the real recorder, with a key for each party."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from audita_cert.common.drafts import staged
from audita_cert.common.files import StrPath
from audita_cert.common.spelling import suggest
from audita_cert.common.values import parse_time
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.protocol import Sent
from audita_cert.record.write.recorder import Recorder
from audita_cert.replays.run import COMPANIONS
from audita_check.encoding import SECOND, Json
from audita_check.errors import InputError, quoted
from audita_replay.facility.families import FAMILIES, HARMS, Draw, draw
from audita_replay.facility.layout import TICK
from audita_replay.facility.plant import Step, execute
from audita_replay.facility.world import NAME

START = parse_time("2026-03-02T10:00:00Z")
GRACE = SECOND


class Simulated(NamedTuple):
    draw: Draw
    sent: list[Step]
    """Every message, with the report last."""


def facility_duties() -> str:
    return files("audita_replay.facility").joinpath("facility.duty").read_text(encoding="utf-8")


@cache
def _stock_registry() -> Json:
    from audita_dsl import compile_registry

    return compile_registry(facility_duties(), "facility.duty")


def simulate(
    family: str, out: StrPath, *, seed: int = 0, harm: str | None = None, registry: Json | None = None
) -> Simulated:
    """Write a sealed record of one incident, its trust file, and the two keys that a replay needs: all, or none.

    `registry` is a core registry to take the place of the facility's own. It must declare the same kinds.
    """
    if family not in FAMILIES:
        raise InputError(f"there is no family {quoted(family)}", suggest(family, FAMILIES, "families"))
    if harm not in (None, *HARMS):
        raise InputError(f"the facility has no harm {quoted(str(harm))}", suggest(str(harm), HARMS, "harms"))
    drawn = draw(family, seed, harm)
    sent = execute(drawn.layout, drawn.script).sent
    recorder, operator, replayer = PrivateKey(), PrivateKey(), PrivateKey()
    with staged(Path(out), replace=False, beside=COMPANIONS[1:]) as draft:
        draft.unlink()
        drafts = [Path(f"{draft}{suffix}") for suffix in COMPANIONS]
        now = [START - SECOND]
        origin = f"facility.example/{family}/{seed}"
        with Recorder.create(drafts[0], origin, recorder, operator, clock=lambda: now[0], grace=GRACE) as log:
            with log.batch():
                agents = _enrol(log, Operator(log, operator, clock=log.clock), drawn, registry, replayer)
                _record(agents, drawn, sent, lambda tick: now.__setitem__(0, START + tick * TICK))
                now[0] += GRACE
                log.seal()  # Each agent signs a heartbeat for it, as it did for the report.
            log.write_trust(drafts[1])
        recorder.save(drafts[2])
        replayer.save(drafts[3])
    return Simulated(drawn, sent)


def _enrol(
    log: Recorder, operator: Operator, drawn: Draw, registry: Json | None, replayer: PrivateKey
) -> dict[str, Agent]:
    revision = operator.revise(registry or _stock_registry())
    operator.enroll("replayer", "@replayer", replayer.public)
    keys = {name: PrivateKey() for name in sorted(drawn.roles)}
    for name, key in keys.items():
        operator.enroll(name, drawn.roles[name], key.public)
    # Only now does each accept, so that it signs that it knows of all those whom it may have to tell.
    agents = {name: Agent(log, name, key, clock=log.clock, journal=Journal()) for name, key in keys.items()}
    for agent in agents.values():
        agent.accept(revision)
    return agents


def _record(agents: dict[str, Agent], drawn: Draw, steps: list[Step], advance: Callable[[int], None]) -> None:
    """Each recipient acknowledges a message on the tick after it was sent, before it acts."""
    advance(0)
    agents["site"].send("layout", name="layout", pins={"checkpoint": drawn.layout.text()})
    sent: dict[str, Sent] = {}
    by_tick: dict[int, list[Step]] = defaultdict(list)
    for step in steps:
        by_tick[step.tick].append(step)
    for tick in range(steps[-1].tick + 1):
        advance(tick)
        for step in by_tick[tick - 1]:
            for name in step.to:
                agents[name].acknowledge(sent[step.name])
        for step in by_tick[tick]:
            cites, pins = [sent[name] for name in step.cites], {"world": NAME} if step is steps[-1] else None
            sent[step.name] = agents[step.author].send(
                step.kind, step.fields, to=step.to, cites=cites, name=step.name, pins=pins
            )
