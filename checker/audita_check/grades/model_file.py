"""Reads a model file (spec/model.md)."""

from heapq import heappop, heappush

from audita_check.encoding import Json, expect, members
from audita_check.errors import Rejected, quoted
from audita_check.grades.model import FALSE, TRUE, Expr, Gate, Model, Not, Variable, actual_values

MODEL_FORMAT = "audita-model/1"
MAX_VARIABLES = 200_000
MAX_NAME = 200
OUTCOME = "(outcome)"


class BadVariable(Rejected):
    """A fault in the variable at this position of the file's list."""

    def __init__(self, rule: str, reason: str, position: int) -> None:
        super().__init__(rule, reason)
        self.position = position


def _reads(value: Json, names: list[str]) -> list[str]:
    """M3: check the shape of an expression, and add the names that it reads."""
    if type(value) is str:
        names.append(value)
    elif type(value) is not bool:
        operator, *operands = value if type(value) is list and value else [None]
        if operator == "atleast" and operands and type(operands[0]) is int and operands[0] >= 0:
            del operands[0]
        elif operator not in ("and", "or") and (operator != "not" or len(operands) != 1):
            raise Rejected("M3", f"{quoted(str(value), 40)} is not an expression")
        for operand in operands:
            _reads(operand, names)
    return names


def _expression(value: Json, places: dict[str, int]) -> Expr:
    if type(value) is str:
        return places[value]
    if type(value) is bool:
        return TRUE if value else FALSE
    if value[0] == "not":
        return Not(_expression(value[1], places))
    inputs = tuple((1, _expression(operand, places)) for operand in value[2 if value[0] == "atleast" else 1 :])
    return Gate(value[1] if value[0] == "atleast" else 1 if value[0] == "or" else len(inputs), inputs)


def _known(names: list[str], positions: dict[str, int]) -> set[int]:
    for name in names:
        if name not in positions:
            raise Rejected("M4", f"no variable is named {quoted(name)}")
    return {positions[name] for name in names}


def _order(listed: list[Json], reads: list[set[int]]) -> list[int]:
    """M5: again and again, take the first variable in the file whose inputs have all been taken."""
    readers: list[list[int]] = [[] for _ in listed]
    for position, inputs in enumerate(reads):
        for other in inputs:
            readers[other].append(position)
    ready, order = [position for position, inputs in enumerate(reads) if not inputs], []
    while ready:
        order.append(heappop(ready))
        for reader in readers[order[-1]]:
            reads[reader].remove(order[-1])
            if not reads[reader]:
                heappush(ready, reader)
    if len(order) < len(listed):
        position, seen = next(position for position, inputs in enumerate(reads) if inputs), set()
        while position not in seen:
            seen.add(position)
            position = min(reads[position])
        name, through = (quoted(listed[each]["name"]) for each in (position, min(reads[position])))
        raise BadVariable("M5", f"the model has a cycle: {name} depends on itself, by reading {through}", position)
    return order


def read_model(value: Json) -> Model:
    members(value, ["variables", "outcome"], "M1", "the model", ["format"])
    if value.get("format", MODEL_FORMAT) != MODEL_FORMAT:
        raise Rejected("M1", f"the model is not in the format {MODEL_FORMAT}, and a later format needs a later Audita")
    if len(listed := expect(value["variables"], list, "M1", "the variables")) > MAX_VARIABLES:
        raise Rejected("M1", f"the model has more than {MAX_VARIABLES} variables")
    positions: dict[str, int] = {}
    reads: list[set[int]] = []
    try:
        for position, item in enumerate(listed):
            members(item, ["name", "equation"], "M2", "a variable", ["owner"])
            for key in sorted(item.keys() - {"equation"}):
                if not 0 < len(expect(item[key], str, "M2", f"a variable's {key}")) <= MAX_NAME:
                    raise Rejected("M2", f"a variable's name or owner is empty, or longer than {MAX_NAME} characters")
            if positions.setdefault(item["name"], position) != position:
                raise Rejected("M2", f"two variables are named {quoted(item['name'])}")
        for position, item in enumerate(listed):  # noqa: B007
            reads.append(_known(_reads(item["equation"], []), positions))
    except Rejected as fault:
        raise BadVariable(fault.rule, fault.reason, position) from None
    _known(_reads(value["outcome"], []), positions)

    ordered = [listed[position] for position in _order(listed, reads)]
    places = {item["name"]: place for place, item in enumerate(ordered)}
    variables = [Variable(item["name"], _expression(item["equation"], places), item.get("owner")) for item in ordered]
    if not isinstance(outcome := _expression(value["outcome"], places), int):
        variables.append(Variable(OUTCOME, outcome, None))
        outcome = len(variables) - 1
    model = Model(tuple(variables), outcome)
    if not actual_values(model)[outcome]:
        raise Rejected("M7", "the outcome did not occur: it is false in this model")
    return model
