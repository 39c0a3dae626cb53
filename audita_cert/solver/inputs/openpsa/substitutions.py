"""Refuses an incident in which a substitution could change the causes.

A recovery rule or an exchange event rewrites the cut sets that meet its hypothesis. The format gives that two
readings, as a rewriting and as a constraint, which make different causes. To pass it over could clear the very
recovery that failed. So a tree is graded only where no such rule can apply.
"""

from audita_cert.solver.inputs.openpsa.events import Event, Events, Substitution
from audita_cert.solver.inputs.openpsa.formulas import Formula, Formulas
from audita_check.encoding import Json
from audita_check.errors import quoted


def refuse_substitutions(events: Events, formulas: dict[Event, Formula], top: Event, failed: set[Event]) -> None:
    rules = [each for each in events.substitutions if not _only_forbids(each)]
    if not rules:
        return
    below = _below(top, formulas)
    # With no negation, a cause is made of events that failed. With it, one may also make other events fail.
    is_monotone = all(formulas[event].is_monotone for event in below if event in formulas)
    possible = {event for event in below if event in failed or event in formulas or not is_monotone}
    hypotheses = Formulas(events, term=lambda event: event in possible)
    for rule in rules:
        hypothesis = hypotheses.only(rule.element.within("hypothesis"), rule.element, rule.scope)
        if not hypothesis.is_monotone or _holds(hypothesis.expression):
            name = rule.element.attributes.get("name")
            rule.element.fail(
                f"{f'the substitution {quoted(name)}' if name else 'a substitution'} may apply to this incident",
                "write its effect into the gates, such as an <and> with the recovery that failed, and remove it",
            )


def _only_forbids(substitution: Substitution) -> bool:
    """A delete term says that some events do not occur together, and nothing of what follows when they do."""
    targets = substitution.element.within("target")
    return not substitution.element.within("source") and [target.tag for target in targets] == ["constant"]


def _below(top: Event, formulas: dict[Event, Formula]) -> set[Event]:
    reached, waiting = {top}, [top]
    while waiting:
        if formula := formulas.get(waiting.pop()):
            waiting += formula.reads - reached
            reached |= formula.reads
    return reached


def _holds(expression: Json) -> bool:
    """The value of an expression that has no name and no negation."""
    match expression:
        case ["and", *operands]:
            return all(map(_holds, operands))
        case ["or", *operands]:
            return any(map(_holds, operands))
        case ["atleast", int(least), *operands]:
            return sum(map(_holds, operands)) >= least
    return expression is True
