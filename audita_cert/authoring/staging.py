"""A scenario as a real record, in which each principal signs for itself, on a clock that follows the script."""

from fractions import Fraction
from pathlib import Path

from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.protocol import Sent as Signed
from audita_cert.record.write.recorder import Recorder
from audita_check.encoding import SECOND
from audita_check.registry.declarations import Registry, read_value
from audita_dsl.compilation import START, Scenario, Sent

GRACE = SECOND


def time_at(seconds: Fraction) -> int:
    """A time of a scenario, in nanoseconds since 1970."""
    return int((START + seconds) * SECOND)


def stage(scenario: Scenario, registry: Registry, path: Path) -> None:
    """Record the scenario. Everyone then stays idle, and says so, for as long as an audit waits."""
    now, operator_key = time_at(Fraction(0)), PrivateKey()

    def clock() -> int:
        return now

    # The script says when each message really arrived. With this latency no receipt is late, so none is doubted.
    latency = time_at(scenario.end) - now + SECOND
    with Recorder.create(
        path, "scenario", PrivateKey(), operator_key, clock=clock, grace=GRACE, latency=latency
    ) as log:
        operator, agents = Operator(log, operator_key, clock=clock), dict[str, Agent]()
        revision = operator.revise(registry.core)
        for name, roles in scenario.principals.items():
            operator.enroll(name, roles, (key := PrivateKey()).public)
            agents[name] = Agent(log, name, key, clock=clock, journal=Journal())
        for agent in agents.values():
            agent.accept(revision)
        sent: dict[str, Signed] = {}
        for event in scenario.events:
            now = time_at(event.time)
            if isinstance(event, Sent):
                declared = registry.kinds[event.kind].fields
                fields = {name: read_value(declared[name].type, value) for name, value in event.fields.items()}
                cites, saw = ([sent[label] for label in labels] for labels in (event.cites, event.saw))
                sent[event.id] = agents[event.author].send(
                    event.kind, fields, to=event.to, cites=cites, saw=saw, name=event.id
                )
            else:
                agents[event.by].acknowledge(sent[event.id])
                agents[event.by].flush()
        now = time_at(scenario.end) + GRACE
        for agent in agents.values():
            if heartbeat := agent.sign_heartbeat():
                log.append(heartbeat)
        now += 1
        log.seal()
