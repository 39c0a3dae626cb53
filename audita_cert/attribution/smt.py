"""A causal model as SMT-LIB, through pySMT, for those who want to question it with a solver of their own."""

import json
from io import StringIO
from typing import Any

from audita_check.grades.model import Expr, Model, Not, actual_values

_HEADER = """\
; A causal model, as Audita grades it (audita-smtlib/1).
; For variable N: vN is its value, holdN keeps it at its actual value, and for a candidate flipN reverses that value.
; `flips` and `holds` count the selectors that are on. `defeated` says that the outcome is false.
; As it stands, this asks whether any intervention defeats the outcome. To ask for one of at most K changes, add
; (assert (<= (+ flips holds) K)) before (check-sat).
"""


def smtlib(model: Model) -> str:
    from pysmt.environment import Environment
    from pysmt.smtlib.printers import SmtPrinter
    from pysmt.typing import BOOL, INT

    text = StringIO()
    with Environment() as environment:
        smt, printer = environment.formula_manager, SmtPrinter(text)

        def declare(name: str, sort: Any = BOOL) -> Any:
            text.write(f"(declare-fun {name} () {sort.as_smtlib(False)})\n")
            return smt.Symbol(name, sort)

        def require(formula: Any) -> None:
            text.write("(assert ")
            printer.printer(formula)
            text.write(")\n")

        def total(terms: list[tuple[int, Any]]) -> Any:
            return smt.Plus([smt.Ite(term, smt.Int(weight), smt.Int(0)) for weight, term in terms] or [smt.Int(0)])

        def formula(expr: Expr) -> Any:
            if isinstance(expr, int):
                return values[expr]
            if isinstance(expr, Not):
                return smt.Not(formula(expr.operand))
            terms = [(weight, formula(operand)) for weight, operand in expr.inputs]
            if expr.need == sum(weight for weight, _ in terms):
                return smt.And([term for _, term in terms])
            if expr.need > 0 and all(weight >= expr.need for weight, _ in terms):
                return smt.Or([term for _, term in terms])
            return smt.GE(total(terms), smt.Int(expr.need))

        text.write(f"{_HEADER}(set-logic QF_LIA)\n")
        values: list[Any] = []
        flips, holds = [], []
        for number, (variable, actual) in enumerate(zip(model.variables, actual_values(model), strict=True)):
            owner = "no owner" if variable.owner is None else f"owned by {json.dumps(variable.owner)}"
            text.write(f"; {json.dumps(variable.name)}, {owner}, actually {json.dumps(actual)}\n")
            holds.append((1, declare(f"hold{number}")))
            value = smt.Ite(holds[-1][1], smt.Bool(actual), formula(variable.equation))
            if variable.owner is not None:
                flips.append((1, declare(f"flip{number}")))
                value = smt.Ite(flips[-1][1], smt.Bool(not actual), value)
            values.append(declare(f"v{number}"))
            require(smt.Iff(values[-1], value))
        require(smt.Equals(declare("flips", INT), total(flips)))
        require(smt.Equals(declare("holds", INT), total(holds)))
        require(smt.Iff(defeated := declare("defeated"), smt.Not(values[model.outcome])))
        require(defeated)
    return text.getvalue() + "(check-sat)\n"
