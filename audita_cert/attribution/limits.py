"""What to tell somebody whose incident or model is past one of the checker's limits on work."""

from collections.abc import Iterable

from audita_check.errors import InputError, Rejected, quoted
from audita_check.grades.model import Expr, Model, Not

LIGHTER_RULES = (
    "in a copy of the registry's file, {change}, and audit with --standard COPY. "
    "That verdict is advisory: `audita revise` seals the change for later incidents"
)


def too_many_steps(fault: Rejected) -> InputError:
    """E6. The checker's reason names the rule that took the most."""
    return InputError(fault.reason, LIGHTER_RULES.format(change="make that rule look less far back or take it out"))


def too_much_work(fault: Rejected, models: Iterable[Model], *, incident: bool) -> InputError:
    """P2. Even a proof of the loosest bounds is too much, so the model itself is too large."""
    model = max(models, key=lambda model: sum(_inputs(each.equation) for each in model.variables))
    widest = max(model.variables, key=lambda each: _inputs(each.equation))
    total = sum(_inputs(each.equation) for each in model.variables)
    size = f"the model has {len(model.variables):,} variables, whose equations read {total:,} inputs"
    gate = f"The widest gate, with {_inputs(widest.equation):,}, is {widest.name if incident else quoted(widest.name)}"
    if incident:
        help = LIGHTER_RULES.format(change="give the harm a shorter window or a rule that reads fewer messages")
    else:
        help = "write a gate that several equations repeat once, as a variable, or solve a part of the model"
    return InputError(f"{fault.reason}: {size}. {gate}", help)


def _inputs(expr: Expr) -> int:
    if isinstance(expr, int):
        return 1
    return _inputs(expr.operand) if isinstance(expr, Not) else sum(_inputs(each) for _, each in expr.inputs)
