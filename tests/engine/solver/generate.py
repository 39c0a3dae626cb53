"""Random models in the oracle's form, and their translation for the product."""

from audita_check.grades.model import Gate, Model, Not, Variable
from tests.engine.solver import oracle


def random_model(random, most=9):
    """A model whose outcome is true. Most are picked for having few variables that are causes on their own."""
    models = [_model(random, most) for _ in range(random.choice([1, 12, 12]))]
    return max(models, key=lambda model: _depth(random, model))


def _depth(random, model):
    """How many candidates were needed in random defeating sets, without defeating on their own."""
    candidates = [v for v, (_, owner) in enumerate(model) if owner is not None and not oracle.defeats(model, [v], [])]
    needed = set()
    for _ in range(6):
        flipped = [v for v in candidates if random.random() < 0.6]
        held = [v for v in range(len(model)) if v not in flipped and random.random() < 0.2]
        if oracle.defeats(model, flipped, held):
            needed |= {v for v in flipped if not oracle.defeats(model, set(flipped) - {v}, held)}
    return len(needed)


def _model(random, most):
    """The mix of gates, sharing, negation and owners varies from one to the next."""
    size = random.randint(3, most)
    roots = random.randint(2, max(2, size - 1))
    negation, weighted = random.choice([0, 0.15, 0.3, 0.4]), random.choice([0, 0, 0.6])
    truth, owned, parties = random.choice([0.6, 1]), random.choice([0, 0.4, 0.9]), random.choice([2, 4, 99])
    scale = random.choice([1, 1, 1, 10**6, 10**30])
    unread = []

    def operand(position, depth):
        if depth and random.random() < 0.25:
            part = gate(position, depth - 1)
        else:
            part = unread.pop(random.randrange(len(unread))) if unread else random.randrange(position)
        return ("not", part) if random.random() < negation else part

    def gate(position, depth, least=1):
        heavy = random.random() < weighted
        terms = [
            (random.randint(1, 5 * scale) if heavy else 1, operand(position, depth))
            for _ in range(random.randint(least, max(least, 4)))
        ]
        total = sum(weight for weight, _ in terms)
        return ("sum", random.choice([1, 1, total, random.randint(1, total), (total + 2) // 3]), terms)

    model = []
    for position in range(size):
        owner = f"p{random.randrange(parties)}"
        if position < roots:
            model.append((random.random() < truth, owner if random.random() < 0.95 else None))
        elif position < size - 1:
            model.append((gate(position, 1), owner if random.random() < owned else None))
        else:
            model.append((gate(position, 2, max(2, len(unread))), owner if random.random() < 0.1 else None))
        unread.append(position)
    if not oracle.world(model, {})[-1]:
        model[-1] = (("not", model[-1][0]), model[-1][1])
    return model


def random_groups(random, model):
    """Each owner's variables, each candidate alone, and a few arbitrary sets."""
    candidates = [position for position, (_, owner) in enumerate(model) if owner is not None]
    owners = sorted({model[position][1] for position in candidates})
    groups = [frozenset(position for position in candidates if model[position][1] == owner) for owner in owners]
    groups += [frozenset(position for position in candidates if random.random() < 0.3) for _ in range(2)]
    return groups + [frozenset([position]) for position in candidates if random.random() < 0.7] * random.randint(0, 2)


def to_product(model):
    def expression(equation):
        if isinstance(equation, bool):
            return Gate(0 if equation else 1, ())
        if isinstance(equation, int):
            return equation
        if equation[0] == "not":
            return Not(expression(equation[1]))
        return Gate(equation[1], tuple((weight, expression(part)) for weight, part in equation[2]))

    variables = (Variable(f"v{n}", expression(equation), owner) for n, (equation, owner) in enumerate(model))
    return Model(tuple(variables), len(model) - 1)
