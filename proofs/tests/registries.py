"""Random well-typed core registries, drawn from the whole grammar of spec/registry.md that a duty may use."""

from typing import NamedTuple

ROLES = ["pilot", "tower"]
KINDS = ["call", "reply"]
NAMES = ["ann", "bob", "cy"]
FIELDS = {"ok": "bool", "who": "text", "size": "number", "at": "time", "tags": "texts", "sizes": "numbers"}
TYPES = ["bool", "text", "number", "texts", "numbers"]
HISTORY = ("received", "sent")
HARM = "mishap"
TEXTS = [*NAMES, "", "Ann", "an", "Éb𝄞"]
NUMBERS = ["0", "1", "2", "-0.5", "1.5"]
DURATIONS = ["0.5", "1", "2", "4"]


def value(rng, type):
    if type in ("texts", "numbers"):
        return [value(rng, type[:-1]) for _ in range(rng.randrange(3))]
    return rng.choice({"bool": [True, False], "text": TEXTS}.get(type, NUMBERS))


class Place(NamedTuple):
    """Where an expression stands: the sources that it may read, and the sort of each variable."""

    rng: object
    sources: tuple = ()
    sorts: tuple = ()

    def bind(self, var, sort):
        return self._replace(sorts=(*self.sorts, (var, sort)))

    def named(self, *sorts):
        """Inner variables are likelier, so that a binder's condition usually reads its item."""
        return [var for n, (var, sort) in enumerate(self.sorts) if sort in sorts for _ in range(1 + 2 * n)]

    def term(self, type, depth):
        forms = self.leaves(type) if depth <= 0 or self.rng.random() < 0.15 else self.compounds(type, depth - 1)
        return self.rng.choice(forms)()

    def leaves(self, type):
        pick, messages, held = self.rng.choice, self.named("held", "message"), self.named("held")
        fields = [name for name, declared in FIELDS.items() if declared.replace("time", "number") == type]
        forms = [lambda: self.constant(type)]
        if rows := self.named("held", "message", "row"):
            forms += [lambda: ["field", pick(rows), pick(fields)]] * 4
        if items := self.named(type):
            forms += [lambda: ["var", pick(items)]] * 3
        for op, gives, variables, operands in [
            ("holder", "text", [None], 0),
            ("now", "number", [None], 0),
            ("author", "text", messages, 1),
            ("to", "texts", messages, 1),
            ("time", "number", messages, 1),
            ("seen", "number", held, 1),
            ("same", "bool", messages, 2),
            ("cites", "bool", messages, 2),
            ("before", "bool", held, 2),
        ]:
            if gives == type and variables:
                forms.append(lambda op=op, among=variables, n=operands: [op, *self.rng.choices(among, k=n)])
        return forms

    def constant(self, type):
        if type in ("texts", "numbers"):
            return [type, *(self.constant(type[:-1]) for _ in range(self.rng.randrange(3)))]
        if type == "number" and self.rng.random() < 0.1:
            return ["number", "1/3"]
        return value(self.rng, type) if type == "bool" else [type, value(self.rng, type)]

    def compounds(self, type, depth):
        pick, several = self.rng.choice, self.rng.choice([0, 1, 2, 2, 2, 3])
        same, item = pick(TYPES), pick(["text", "number"])
        signatures = {
            "bool": [
                ("not", "bool"),
                *((op, *["bool"] * several) for op in ("and", "or")),
                *[("==", same, same)] * 2,
                (pick(["<", "<="]), "number", "number"),
                (pick(["starts", "ends", "contains"]), "text", "text"),
                ("in", item, f"{item}s"),
            ],
            "number": [(op, "number", "number") for op in "+-*"],
            "text": [("lower", "text")],
        }.get(type, [(type, *[type[:-1]] * several)])
        folds = {"bool": ["exists"] * 3, "number": ["count", "sum", "max"]}.get(type, [])
        return [
            *(
                lambda op=op, operands=operands: [op, *(self.term(each, depth) for each in operands)]
                for op, *operands in [*signatures, ("if", "bool", type, type)]
            ),
            *(lambda op=op: self.fold(op, type, depth) for op in [*folds, "last"]),
        ]

    def fold(self, op, type, depth):
        rng, var = self.rng, f"x{len(self.sorts)}"
        source = rng.choice([*self.sources * 3, "table", "list"])
        binder = {"var": var, "from": source, "of": rng.choice(KINDS)}
        sort = "held" if source in HISTORY else "message"
        if source == "table":
            sort, binder["of"] = "row", "limits"
        elif source == "list":
            sort = rng.choice(["text", "number"])
            binder["of"] = self.term(f"{sort}s", depth)
        elif source in HISTORY:
            if rng.random() < 0.3:
                binder["within"] = rng.choice(["0", *DURATIONS])
            if rng.random() < 0.25 and self.named("held"):
                binder["after"] = rng.choice(self.named("held"))
        inner = self.bind(var, sort)
        binder["where"] = rng.random() < 0.25 or inner.term("bool", depth)
        if sort == "held" and rng.random() < 0.4:
            binder["where"] = ["and", *rng.sample(self.idioms(var), rng.choice([1, 2]))]
        body = [inner.term(type, depth)] if op in ("sum", "max", "last") else []
        return [op, binder, *body, *([self.term(type, depth)] if op in ("max", "last") else [])]

    def search(self):
        """A search of the whole history, with nothing around it to mask its result."""
        rng, var = self.rng, f"x{len(self.sorts)}"
        where = ["and", *rng.sample(self.idioms(var), rng.choice([1, 1, 2]))]
        binder = {"var": var, "from": rng.choice(HISTORY), "of": rng.choice(KINDS), "where": where}
        return rng.choice([["exists", binder], ["count", binder], ["last", binder, ["seen", var], ["number", "0"]]])

    def idioms(self, var):
        """Conditions on a held item for which the Python evaluator has shortcuts."""
        rng, other, inner = self.rng, f"x{len(self.sorts) + 1}", self.bind(var, "held")
        link = rng.choice([["==", ["field", other, "ok"], ["field", var, "ok"]], ["cites", other, var]])
        where = ["and", link, rng.random() < 0.6 or inner.bind(other, "held").term("bool", 0)]
        later = {"var": other, "from": rng.choice(HISTORY), "of": rng.choice(KINDS), "where": where}
        later |= rng.choice([{}, {"after": var}, {"within": rng.choice(DURATIONS)}])
        return [
            ["==", ["field", var, "ok"], self.term("bool", 0)],
            [rng.choice(["<", "<="]), self.term("number", 0), ["field", var, "size"]],
            ["not", ["exists", later]],
            rng.choice([["exists", later], ["or", ["exists", later], inner.term("bool", 0)]]),
            inner.term("bool", 0),
        ]


def place_of_message(rng):
    return Place(rng, (*HISTORY, "cited")).bind("m", "held")


def prohibition(rng):
    return {"type": "prohibition", "when": place_of_message(rng).term("bool", 3), "instead": None}


def obligation(rng):
    bare = at_trigger = Place(rng)
    trigger = None
    if rng.random() < 0.7:
        bare = bare.bind("t", "held")
        at_trigger = bare._replace(sources=HISTORY)
        where = rng.random() < 0.5 or at_trigger.term("bool", 2)
        trigger = {"var": "t", "from": rng.choice(HISTORY), "kind": rng.choice(KINDS), "where": where}
    response = bare.bind("m", "message")
    excuse = response._replace(sources=(*HISTORY, "cited")).term("bool", 2)
    to_someone = ["in", ["text", rng.choice(NAMES)], ["to", "m"]]
    required = rng.sample(sorted(FIELDS), rng.choice([0, 0, 1, 1, 2]))
    return {
        "type": "obligation",
        "trigger": trigger,
        "fields": {name: at_trigger.term(FIELDS[name].replace("time", "number"), 1) for name in required},
        "where": rng.random() < 0.6 or response.term("bool", 1),
        "to": rng.choice([None, ["role", rng.choice(ROLES)], ["principal", at_trigger.term("text", rng.randrange(2))]]),
        "within": rng.choice(DURATIONS),
        "unless": rng.choice([False, False, excuse, excuse, to_someone]),
    }


def registry(rng):
    """Revisions may give `size` different units, which makes an older message's unknown."""
    fields = {name: {"type": type} for name, type in FIELDS.items()}
    fields["size"]["unit"] = rng.choice(["m", "m", "m", "ft"])
    kind = {"by": ROLES, "fields": fields, "safeguard": False, "needs": {}, "effect": None}
    rows = [{name: value(rng, type) for name, type in FIELDS.items()} for _ in range(rng.randrange(4))]
    duties = [rng.choice([prohibition, obligation, obligation])(rng) for _ in range(5)]
    common = {"text": "", "guards": None, "var": "m"}
    return {
        "format": "audita-registry/1",
        "name": "random",
        "roles": ROLES,
        "kinds": {name: kind | {"delivered": rng.choice([None, None, None, "0", "1"])} for name in KINDS},
        "tables": {"limits": {"columns": fields, "rows": rows}},
        "duties": {
            f"duty{n}": common | {"role": rng.choice(ROLES), "kind": rng.choice(KINDS), **duty}
            for n, duty in enumerate(duties)
        },
        "harms": {},
    }


def registry_with_harm(rng):
    """Fewer and plainer duties, so that all four findings are common, and a harm that any `call` may report."""

    def any_of(kind):
        return ["exists", {"var": "x", "from": "slice", "of": kind, "where": rng.choice([True, ["field", "x", "ok"]])}]

    core = registry(rng)
    plain = {"type": "prohibition", "text": "", "var": "m", "when": ["field", "m", "ok"], "instead": None}
    duties = dict(rng.sample(sorted(core["duties"].items()), rng.choice([0, 1, 2])))
    duties["plain"] = plain | {"role": rng.choice(ROLES), "kind": rng.choice(KINDS)}
    for duty in duties.values():
        duty["guards"] = rng.choice([None, None, None, [HARM], []])
        if duty.get("trigger") and duty["trigger"]["from"] == "received":
            # Responses that oblige responses in a circle would give assumed messages (S6) beyond counting.
            duty["trigger"]["kind"], duty["kind"] = KINDS
    core["kinds"]["reply"] |= {"safeguard": rng.random() < 0.4, "needs": rng.choice([{}, {"call": 1}])}
    call, reply = map(any_of, KINDS)
    when = rng.choice([call, ["or", call, reply], ["and", call, reply], ["and", call, ["not", reply]]])
    harm = {"text": "", "var": "r", "kind": "call", "window": "1000", "at": None, "states": [], "when": when}
    return core | {"duties": duties, "harms": {HARM: harm}}
