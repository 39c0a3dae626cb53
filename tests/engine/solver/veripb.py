"""A checker for the part of VeriPB 2.0 that exports use. It shares no code with the product.

A constraint is ({variable: coefficient}, bound), and says that the sum is at least the bound.
"""

from collections import Counter, defaultdict


class Invalid(Exception):
    pass


def constraint(words):
    *terms, relation, bound, end = words
    if (relation, end) != (">=", ";"):
        raise Invalid("syntax")
    coefficients = Counter()
    for coefficient, name in zip(terms[::2], terms[1::2], strict=True):
        coefficients[int(name.removeprefix("x"))] += int(coefficient)
    return dict(coefficients), int(bound)


def read_opb(text):
    lines = text.splitlines()
    constraints = [constraint(line.split()) for line in lines if not line.startswith("*")]
    _, _, variables, _, count = lines[0].split()
    if int(count) != len(constraints) or any(max(terms) > int(variables) for terms, _ in constraints):
        raise Invalid("header")
    return constraints


def conflict(constraints, watching, extra):
    """Whether unit propagation, with one extra constraint, ends in a conflict."""
    values, queue = {}, [*constraints, extra]
    while queue:
        terms, bound = queue.pop()
        slack = sum(c * values[v] if v in values else max(c, 0) for v, c in terms.items()) - bound
        if slack < 0:
            return True
        for variable, coefficient in terms.items():
            if variable not in values and abs(coefficient) > slack:
                values[variable] = int(coefficient > 0)
                queue += [extra, *watching[variable]]
    return False


def polish(words, constraints):
    stack = []
    for position, word in enumerate(words):
        if word == "*":
            times, (terms, bound) = stack.pop(), stack.pop()
            stack.append(({v: c * times for v, c in terms.items()}, bound * times))
        elif word == "+":
            (left, low), (right, high) = stack.pop(), stack.pop()
            stack.append(({v: left.get(v, 0) + right.get(v, 0) for v in left | right}, low + high))
        elif int(word) < 1:
            raise Invalid("not a positive number")
        else:
            stack.append(int(word) if words[position + 1 : position + 2] == ["*"] else constraints[int(word) - 1])
    (result,) = stack
    return result


def verify(opb, pbp):
    constraints, watching = [], defaultdict(list)

    def add(new):
        constraints.append(new)
        for variable in new[0]:
            watching[variable].append(new)

    for each in read_opb(opb):
        add(each)
    version, load, *steps, output, conclusion, end = pbp.splitlines()
    frame = ("pseudo-Boolean proof version 2.0", f"f {len(constraints)}", "output NONE", "end pseudo-Boolean proof")
    if (version, load, output, end) != frame:
        raise Invalid("frame")
    for step in steps:
        rule, *words = step.split()
        if rule == "pol":
            add(polish(words, constraints))
            continue
        terms, bound = constraint(words)
        if rule != "rup" or not conflict(constraints, watching, ({v: -c for v, c in terms.items()}, 1 - bound)):
            raise Invalid(step)
        add((terms, bound))
    terms, bound = constraints[int(conclusion.removeprefix("conclusion UNSAT : ")) - 1]
    if sum(max(coefficient, 0) for coefficient in terms.values()) >= bound:
        raise Invalid("no contradiction")
