"""Makes a causal model from a fault tree and an incident.

Each basic event is a candidate cause that owns itself. Gates and house events have no owner. Probabilities, and all
else that does not bear on the logic of the tree, are passed over.

A common-cause group says that its members can fail together, not that they did. So it is a candidate only if the
incident names it, and each member is then read as "it failed on its own, or the common cause struck".
"""

from collections.abc import Sequence
from pathlib import Path

from audita_cert.solver.inputs.openpsa.document import Element, read_files
from audita_cert.solver.inputs.openpsa.events import BASIC, GATE, HOUSE, Event, Events
from audita_cert.solver.inputs.openpsa.formulas import Formula, Formulas
from audita_cert.solver.inputs.openpsa.substitutions import refuse_substitutions
from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected, quoted
from audita_check.grades.model import Model
from audita_check.grades.model_file import MODEL_FORMAT, BadVariable, read_model


def read_fault_tree(
    paths: Sequence[Path], failed: Sequence[str], house: Sequence[str], top: str | None
) -> tuple[Json, Model]:
    """The model file for an incident in which these basic events occurred, and the model that it reads as."""
    root = read_files(paths)
    events = Events(root)
    _need_a_gate(root, events)
    occurred = {events.choose(name, BASIC) for names in failed for name in names.split(",") if name.strip()}
    struck = [group for group in events.groups if group in occurred]
    labels = {event: events.label(event) for event in events.all} | _group_labels(struck, events)

    def term(event: Event) -> Json:
        shared = [labels[group] for group in struck if event in group.members]
        return ["or", labels[event], *shared] if shared else labels[event]

    reader = Formulas(events, term)
    formulas = {gate: reader.only(gate.element.children, gate.element, gate.scope) for gate in events.of_kind(GATE)}
    for event in events.of_kind(HOUSE):
        value = event.element.children
        formulas[event] = reader.only(value, event.element, event.scope) if value else Formula(False)
    formulas |= dict(_house_setting(setting, events) for setting in house)
    outcome = _only_top(root, events, formulas) if top is None else events.choose(top, GATE)
    refuse_substitutions(events, formulas, outcome, occurred.union(*(group.members for group in struck)))

    variables = [
        {"name": label, "equation": formulas[event].expression}
        if event in formulas
        else {"name": label, "equation": event in occurred, "owner": label}
        for event, label in labels.items()
    ]
    source = {"format": MODEL_FORMAT, "variables": variables, "outcome": labels[outcome]}
    try:
        return source, read_model(source)
    except BadVariable as fault:
        help = "a gate cannot be among its own inputs" if fault.rule == "M5" else "rename the event"
        list(labels)[fault.position].element.fail(fault.reason, help)
    except Rejected as fault:
        if fault.rule != "M7":
            root.fail(fault.reason, "grade a part of the tree")
        message = f"the top event {quoted(labels[outcome])} did not occur"
        outcome.element.fail(message, "list all that failed with --failed")


def _need_a_gate(root: Element, events: Events) -> None:
    if events.of_kind(GATE):
        return
    for event_tree in root.find("define-event-tree"):
        event_tree.fail("an event tree cannot be graded", "write the sequence that occurred as a gate of a fault tree")
    root.fail("the model defines no gate", "give a file with a <define-fault-tree>")


def _group_labels(groups: list[Event], events: Events) -> dict[Event, str]:
    """Groups have names of their own, so one may share its name with an event or with another group."""
    names = [each.name for each in [*events.all, *events.groups]]
    return {group: group.name if names.count(group.name) == 1 else f"{group.path} (common cause)" for group in groups}


def _house_setting(setting: str, events: Events) -> tuple[Event, Formula]:
    name, _, value = setting.rpartition("=")
    if value.strip() not in ("true", "false"):
        raise InputError(f"--house got {quoted(setting)}", "write EVENT=true or EVENT=false")
    return events.choose(name, HOUSE), Formula(value.strip() == "true")


def _only_top(root: Element, events: Events, formulas: dict[Event, Formula]) -> Event:
    gates = events.of_kind(GATE)
    read = {event for formula in formulas.values() for event in formula.reads}
    tops = [gate for gate in gates if gate not in read] or gates[:1]  # With none, there is a cycle to report.
    if len(tops) > 1:
        examples = ", ".join(quoted(events.label(gate)) for gate in tops[:5])
        root.fail(f"{len(tops)} gates are at the top of the tree", f"choose one with --top, such as {examples}")
    return tops[0]
