"""The duties and the harm rule in the checker's words, and when they were sealed and signed."""

from collections.abc import Collection, Iterator
from itertools import starmap, zip_longest
from typing import NamedTuple

from audita_cert.report.facts import Facts
from audita_cert.report.text import fitted, moment
from audita_check.output.registry_text import duty_lines, harm_lines, kind_lines, table_lines
from audita_check.output.text.evidence import whose_times
from audita_check.output.text.incident import SUPERSEDED
from audita_check.record.governance import Revision
from audita_check.registry.declarations import Duty, Harm, Registry


class Rule(NamedTuple):
    lines: list[str]
    broken: bool = False


class Rules(NamedTuple):
    name: str
    history: list[str]
    duties: list[Rule]
    harm: Rule | None
    declarations: list[Rule]


def rules(facts: Facts) -> list[Rules]:
    """Of the revision whose harm rule applies, and of each other under which the evidence was sent or a duty arose."""
    analysis = facts.analysis
    cases = [case for cases in facts.cases.values() for case in cases]
    used = {message.revision for slice in analysis.slices for message in slice.index if message.recorded}
    used |= {message.revision for case in cases if (message := case.required or case.message) and message.id}
    revisions = [analysis.revision]
    if not facts.verdict["advisory"]:
        revisions += [each for each in reversed(facts.evidence.governance.revisions) if each in used - {*revisions}]
    broken = {case.duty for case in cases if case.breached}
    return [
        in_words(revision.registry, list(_history(facts, revision)), broken, harm)
        for revision, harm in zip_longest(revisions, [analysis.harm])
    ]


def in_words(registry: Registry, history: list[str], broken: Collection[Duty] = (), harm: Harm | None = None) -> Rules:
    duties = sorted(registry.duties, key=lambda duty: duty not in broken)
    kinds, tables = starmap(kind_lines, registry.kinds.items()), starmap(table_lines, registry.tables.items())
    return Rules(
        fitted(registry.name),
        history,
        [Rule(duty_lines(duty), duty in broken) for duty in duties],
        Rule(harm_lines(harm)) if harm else None,
        [Rule(lines) for lines in (*kinds, *tables)],
    )


def _history(facts: Facts, revision: Revision) -> Iterator[str]:
    governance, sealed = facts.evidence.governance, revision.sealed
    if facts.verdict["advisory"]:
        yield "These rules were never sealed, and no party signed them. The auditor chose them for comparison."
        return
    if not facts.verdict["log"]["rules_came_first"]:
        yield "The custodian chose these rules afterwards, when it imported the log. No party signed them."
        return
    time = sealed.times.recorded
    order = "before" if time < facts.time else "AFTER" if time > facts.time else "at the time of"
    order += " the harm" if facts.analysis.window else " the report"
    yield f"These rules were sealed in entry {sealed.position} of the log."
    yield f"The recorder dates that {moment(time)}, {order}."
    yield whose_times(facts.verdict)
    if revision is facts.analysis.revision and facts.verdict["registry"]["superseded"]:
        yield SUPERSEDED
    stamps = {name: governance.principals[name].accepted.get(revision.id) for name in facts.cases}
    if times := [stamp.times.recorded for stamp in stamps.values() if stamp]:
        signed = facts.names.parties([name for name, stamp in stamps.items() if stamp], 10)
        yield f"The rules were accepted by {signed}, by {moment(max(times))} on the recorder's clock."
    if foreign := [name for name, stamp in stamps.items() if stamp and stamp.position in facts.foreign]:
        yield f"The acceptance for {facts.names.parties(foreign, 10)} was signed by another key than the party's own."
    if unbound := [name for name, stamp in stamps.items() if not stamp]:
        yield f"The evidence shows no acceptance by {facts.names.parties(unbound, 10)}, whom they do not bind."
    if governance.custodial:
        yield "The custodian signed in the name of some parties, which shows nothing of what those parties agreed to."
