"""From a registry's text to its core form: declare every name, compile each part, and let the checker read it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from audita_check.encoding import Json, canonical
from audita_check.encoding import parse as parse_json
from audita_check.errors import Rejected
from audita_check.registry.declarations import REGISTRY_FORMAT, read_registry
from audita_dsl.compilation import Compilation
from audita_dsl.compiler import folds, operators
from audita_dsl.compiler.expressions import BUILT_IN, FUNCTIONS, Translator
from audita_dsl.compiler.lints import lint
from audita_dsl.compiler.rules import Rules
from audita_dsl.compiler.scenarios import scenario
from audita_dsl.compiler.scope import CONSTANT, Scope
from audita_dsl.compiler.symbols import BASIC_TYPES, Failed, Symbols
from audita_dsl.compiler.types import Type
from audita_dsl.compiler.units import STANDARD, base
from audita_dsl.diagnostics import Report, Source, Span
from audita_dsl.syntax.parser import Node, parse

T = TypeVar("T")
ENVELOPE = 8
"""Levels of JSON left free around a part, for the registry and for the statement that seals it."""
_RESERVED = {
    "let": {*BUILT_IN, *FUNCTIONS.keys() - {"sqrt"}, *folds.TOTALS, "count", "true", "false", "not", "if"},
    "unit": {*BASIC_TYPES, *STANDARD},
    "duty": {"nothing"},
}


class Compiler:
    def __init__(self, source: Source) -> None:
        self.report = Report(source)
        syntax = parse(self.report)
        self.declarations = syntax.declarations
        self.symbols = Symbols(self.report, syntax.broken)
        self.translator = Translator(self.symbols, operators.RULES | folds.RULES)
        self.rules = Rules(self.translator)

    def compile(self) -> Compilation:
        symbols, rules = self.symbols, self.rules
        name = self._declare_all()
        self._each("unit", self._unit)
        for sort, place in (("kind", 3), ("table", 1)):
            for key in symbols.names[sort]:
                symbols.fields[key] = self._fields(symbols.nodes[sort, key].parts[place])
        for key in symbols.names["kind"]:
            symbols.senders[key] = [role.text for role in symbols.nodes["kind", key].parts[2].parts]
        self._each("let", lambda node: self.translator.check_let(node.parts[0].text))
        core = {
            "format": REGISTRY_FORMAT,
            "name": name,
            "roles": list(symbols.names["role"]),
            "kinds": self._each("kind", partial(self._sealable, rules.kind)),
            "tables": self._each("table", rules.table),
            "duties": self._duties(),
            "harms": self._each("harm", partial(self._sealable, rules.harm)),
        }
        scenarios = self._each("scenario", partial(scenario, rules))
        if not self.report.failed:
            try:
                read_registry(core)
                lint(core, symbols)
            except Rejected as refusal:
                help = "look for a conversion of units that needs more than 40 digits"
                self.report.error(self.declarations[0].span, f"the checker refuses this registry: {refusal}", help)
        spans = {(sort, key): token.span for sort, names in symbols.names.items() for key, token in names.items()}
        result = None if self.report.failed else core
        return Compilation(
            self.report.source, result, self.report.in_order(), spans, tuple(scenarios.values()), rules.places
        )

    def _declare_all(self) -> str:
        """Names may be used before they are declared. Returns that of the registry."""
        titles = [node for node in self.declarations if node.rule == "registry"]
        if not titles and not self.report.failed:
            first = self.declarations[0].span.start if self.declarations else 0
            self.report.error(Span(first, first), "the registry has no name", "start the file with `registry NAME`")
        for node in titles[1:]:
            self.report.error(node.span, "a file holds one registry", "remove this line, or move it to another file")
        for node in self.declarations:
            sort = {"roles": "role", "message": "kind"}.get(node.rule, node.rule)
            for name in node.parts[0].parts if sort == "role" else [node.parts[sort == "kind"]]:
                if name.text in _RESERVED.get(sort, ()):
                    self.report.error(name.span, f"`{name.text}` is built in", "choose another name")
                    continue
                with suppress(Failed):
                    self.symbols.declare(sort, name, node)
        return next(iter(self.symbols.names["registry"]), "")

    def _each(self, sort: str, compile: Callable[[Node], T], only: Callable[[Node], bool] = bool) -> dict[str, T]:
        compiled = {}
        for name, token in self.symbols.names[sort].items():
            self.translator.steps = 0
            try:
                if only(node := self.symbols.nodes[sort, name]):
                    compiled[name] = compile(node)
            except Failed:
                if sort in ("unit", "duty"):
                    self.symbols.broken.add(name)
            except RecursionError:
                self._too_deep(token.span)
        return compiled

    def _duties(self) -> Json:
        """Prohibitions come first, since an obligation may name one."""
        compile = partial(self._sealable, self.rules.duty)
        duties = self._each("duty", compile, lambda node: bool(node.parts[2].rule == "prohibition"))
        duties |= self._each("duty", compile, lambda node: bool(node.parts[2].rule != "prohibition"))
        return {name: duties[name] for name in self.symbols.names["duty"] if name in duties}

    def _sealable(self, compile: Callable[[Node], Json], node: Node) -> Json:
        """E6. JSON that nests too deeply could be neither sealed nor read."""
        part = compile(node)
        try:
            parse_json(("[" * ENVELOPE + canonical(part) + "]" * ENVELOPE).encode(errors="replace"))
        except Rejected:
            self._too_deep(node.parts[node.rule == "message"].span)
        return part

    def _too_deep(self, span: Span) -> None:
        self.report.error(span, "this is nested too deeply once it is written out", "split it into several rules")

    def _unit(self, node: Node) -> None:
        name, definition = node.parts
        unit = base(name.text)
        if definition:
            value = self.translator.sorted_value(definition, Scope(CONSTANT), "a quantity", "number")
            if value.constant is None or value.constant <= 0:
                self.symbols.fail(definition.span, "a unit is a positive constant", "write one such as `0.01 usd`")
            unit = value.type.unit.named(name.text, value.constant)
        self.symbols.units[name.text] = unit

    def _fields(self, node: Node | None) -> dict[str, Type | None]:
        fields: dict[str, Type | None] = {}
        for name, type in (field.parts for field in (node.parts if node else ())):
            with suppress(Failed):
                if name.text in fields:
                    self.symbols.fail(name.span, f"the field `{name.text}` is declared twice", "rename or remove one")
                fields[name.text] = None
                fields[self.symbols.valid(name)] = self.symbols.type(type)
        return fields
