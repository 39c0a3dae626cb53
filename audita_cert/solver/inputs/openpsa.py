"""Reads a fault tree in the Open-PSA Model Exchange Format as a causal model.

Each basic event is a candidate cause that owns itself. Gates and house events have no owner. Probabilities, and all
else that does not bear on the logic of the tree, are passed over.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from audita_cert.common.spelling import closest
from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected, quoted
from audita_check.grades.model import Model
from audita_check.grades.model_file import FORMAT, BadVariable, read_model

MAX_NESTING = 30
MAX_TERMS = 2_000_000
_DEFINITIONS = {"define-gate": "gate", "define-basic-event": "basic-event", "define-house-event": "house-event"}
_ARITY = {"not": 1, "imply": 2, "iff": 2}
_CONNECTIVES = ("and", "or", "not", "xor", "atleast", "nand", "nor", "imply", "iff", "cardinality")


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str]
    where: str
    children: list["_Element"] = field(default_factory=list)

    def fail(self, message: str, help: str) -> NoReturn:
        raise InputError(message, help, self.where)

    def get(self, attribute: str) -> str:
        if not self.attributes.get(attribute):
            self.fail(f"<{self.tag}> has no `{attribute}`", "add that attribute")
        return self.attributes[attribute]

    def count(self, attribute: str) -> int:
        text = self.get(attribute).strip()
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            self.fail(f"`{attribute}` is {quoted(text)}", "give a whole number, 0 or more")
        return int(text)

    def walk(self) -> Iterator["_Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


def _parse(path: Path) -> _Element:
    parser = expat.ParserCreate()
    stack = [_Element("", {}, str(path))]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = _Element(tag, attributes, f"{path}:{parser.CurrentLineNumber}")
        if len(stack) > MAX_NESTING:
            element.fail(
                f"the XML nests more than {MAX_NESTING} levels deep", "give the inner formulas their own gates"
            )
        if tag in ("include", "xi:include"):
            element.fail("the tree includes another file", "paste that file's definitions into this one")
        if tag not in ("label", "attributes"):
            stack[-1].children.append(element)
        stack.append(element)

    def refuse_entity(*_: object) -> None:
        raise InputError("the XML declares an entity", "write its text in place", f"{path}:{parser.CurrentLineNumber}")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(path.read_bytes(), True)
    except expat.ExpatError as error:
        message = f"not well-formed XML: {expat.ErrorString(error.code)}"
        raise InputError(message, "mend the XML there", f"{path}:{error.lineno}") from None
    except (LookupError, ValueError) as error:
        raise InputError(f"cannot decode the XML: {error}", "save it again as UTF-8", f"{path}:1") from None
    root = stack[0].children[0] if stack[0].children else stack[0]
    if root.tag not in ("opsa-mef", "open-psa"):
        root.fail("this is not an Open-PSA file", "its outermost element must be <opsa-mef>")
    return root


def _between(least: int, most: int, operands: list[Json]) -> Json:
    return ["and", ["atleast", least, *operands], ["not", ["atleast", most + 1, *operands]]]


class _Tree:
    def __init__(self, root: _Element) -> None:
        self.events: dict[str, tuple[str, _Element]] = {}
        """The kind of each event, and where it is defined."""
        self.read: set[str] = set()
        for element in root.walk():
            if element.tag in _DEFINITIONS:
                if (name := element.get("name")) in self.events:
                    element.fail(f"two events are named {quoted(name)}", "rename one of them")
                self.events[name] = _DEFINITIONS[element.tag], element
        gates = self.named("gate")
        for element in (element for name in gates for element in self.events[name][1].walk()):
            if element.tag == "basic-event" or element.attributes.get("type") == "basic-event":
                self.events.setdefault(element.get("name"), ("basic-event", element))  # It needs no definition.
        self.equations = {name: self._only_formula(self.events[name][1]) for name in gates}
        for name in self.named("house-event"):
            definition = self.events[name][1]
            self.equations[name] = self._only_formula(definition) if definition.children else False

    def named(self, kind: str) -> list[str]:
        return [name for name, (each, _) in self.events.items() if each == kind]

    def _only_formula(self, definition: _Element) -> Json:
        if len(definition.children) != 1:
            definition.fail(f"{quoted(definition.get('name'))} needs exactly one formula", "wrap them in <and> or <or>")
        return self._formula(definition.children[0])[0]

    def _formula(self, element: _Element) -> tuple[Json, int]:
        """An expression, and a bound on its size once it is written out."""
        tag = element.tag
        if tag in ("event", *_DEFINITIONS.values()):
            name, kind = element.get("name"), element.attributes.get("type", tag)
            if name not in self.events or kind not in ("event", self.events[name][0]):
                element.fail(f"no {kind.replace('-', ' ')} is named {quoted(name)}", "correct the name, or define it")
            self.read.add(name)
            return name, 1
        if tag in ("constant", "bool"):
            if element.get("value") not in ("true", "false"):
                element.fail(f"a constant is {quoted(element.get('value'))}", "write true or false")
            return element.get("value") == "true", 1
        if tag not in _CONNECTIVES:
            element.fail(f"<{tag}> is not a formula that can be graded", f"use an event, or {', '.join(_CONNECTIVES)}")
        parts = [self._formula(child) for child in element.children]
        operands = [operand for operand, _ in parts]
        if not operands or len(operands) != _ARITY.get(tag, len(operands)):
            element.fail(f"<{tag}> has {len(operands)} operands", f"give it {_ARITY.get(tag, 'at least one')}")
        size = sum(size for _, size in parts) * {"xor": len(operands) + 1, "iff": 2, "cardinality": 2}.get(tag, 1)
        if size > MAX_TERMS:
            element.fail(f"<{tag}> is too large to write out", "split it into gates of two operands")
        return self._connect(element, operands), size

    def _connect(self, element: _Element, operands: list[Json]) -> Json:
        match element.tag:
            case "atleast":
                return ["atleast", element.count("min"), *operands]
            case "cardinality":
                return _between(element.count("min"), element.count("max"), operands)
            case "xor":
                return ["or", *(_between(odd, odd, operands) for odd in range(1, len(operands) + 1, 2))]
            case "iff":
                return ["not", _between(1, 1, operands)]
            case "imply":
                return ["or", ["not", operands[0]], operands[1]]
            case "nand" | "nor":
                return ["not", [element.tag[1:], *operands]]
        return [element.tag, *operands]


def _choose(name: str, names: list[str], what: str, path: Path) -> str:
    if name not in names:
        close = closest(name, names)
        help = f"did you mean {quoted(close)}?" if close else "check its name in the tree"
        raise InputError(f"the tree has no {what} named {quoted(name)}", help, str(path))
    return name


def read_fault_tree(path: Path, failed: Sequence[str], house: Sequence[str], top: str | None) -> tuple[Json, Model]:
    """The model file for an incident in which these basic events occurred, and the model that it reads as."""
    root = _parse(path)
    tree = _Tree(root)
    basic, gates = tree.named("basic-event"), tree.named("gate")
    tree.equations |= dict.fromkeys(basic, False)
    for name in (name.strip() for names in failed for name in names.split(",") if name.strip()):
        tree.equations[_choose(name, basic, "basic event", path)] = True
    for setting in house:
        name, _, value = setting.rpartition("=")
        if value not in ("true", "false"):
            raise InputError(f"--house got {quoted(setting)}", "write EVENT=true or EVENT=false")
        tree.equations[_choose(name, tree.named("house-event"), "house event", path)] = value == "true"
    if not gates:
        root.fail("the file defines no gate", "give a file with a <define-fault-tree>")
    tops = [name for name in gates if name not in tree.read] or gates[:1]  # With none, there is a cycle to report.
    if top is None and len(tops) > 1:
        help = f"choose one with --top, such as {', '.join(map(quoted, tops[:5]))}"
        raise InputError(f"{len(tops)} gates are at the top of the tree", help, str(path))
    top = _choose(tops[0] if top is None else top, gates, "gate", path)

    variables = [
        {"name": name, "equation": tree.equations[name]} | ({"owner": name} if kind == "basic-event" else {})
        for name, (kind, _) in tree.events.items()
    ]
    source = {"format": FORMAT, "variables": variables, "outcome": top}
    try:
        return source, read_model(source)
    except BadVariable as fault:
        list(tree.events.values())[fault.position][1].fail(fault.reason, "a gate cannot be among its own inputs")
    except Rejected as fault:
        if fault.rule != "M7":
            root.fail(fault.reason, "grade a part of the tree")
        tree.events[top][1].fail(f"the top event {quoted(top)} did not occur", "list all that failed with --failed")
