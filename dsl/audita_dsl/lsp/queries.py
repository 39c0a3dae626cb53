"""What an editor asks about a place in a registry. The text is often half written, so this works from its tokens."""

from typing import NamedTuple

from audita_check.encoding import spell
from audita_dsl.compilation import FINDINGS
from audita_dsl.compiler.compiler import Compiler
from audita_dsl.compiler.expressions import BUILT_IN, FUNCTIONS, HEADER
from audita_dsl.compiler.folds import TOTALS
from audita_dsl.compiler.symbols import BASIC_TYPES
from audita_dsl.compiler.types import Type
from audita_dsl.compiler.units import STANDARD, Unit
from audita_dsl.diagnostics import Report, Source, Span
from audita_dsl.syntax.parser import DECLARATIONS, continuations
from audita_dsl.syntax.tokens import Token, tokenize

MEANINGS = {
    "within": "At most this long, bounds included: back from now after `received` or `sent`, or on from the trigger.",
    "received": "What the holder had received before now, in order of receipt.",
    "sent": "What the holder had sent before now. The message being judged is not among them.",
    "cited": "What the message being judged cites.",
    "after": "Keeps only the messages that the holder saw after this one.",
    "exists": "Whether any item meets the `where`, which reaches as far to the right as it can.",
    "every": "`every x: ... satisfies C` is true when there is no item. `must send K every T` recurs.",
    "latest": "`latest x: ... satisfies C` tests the last item, and is false when there is none.",
    "since": "`no A since B`: there is a B, and no A after the latest one.",
    "held": "The test has passed on every message since one that is at least this old.",
    "safeguard": "A kind of message that can prevent a harm, even though nothing cites it.",
    "unless": "Excuses the obligation if it holds just after the trigger, or at the deadline.",
    "guards": "A breach of this duty is culpable only for these harms.",
    "per": "The duty reads only messages with the same value of this field, such as one conversation's.",
    "instead": "The fields that a compliant message would have had, for replay.",
    "replay": "Nobody is culpable for this harm until a sealed replay confirms the cause.",
    "holder": "The name of the principal that holds the duty.",
    "now": "The moment at which the condition is read.",
    "author": "The name of the principal that sent the message.",
    "time": "When the message was sent.",
    "seen": "When the holder received or sent the message.",
}
_SORTS_AFTER: dict[str, tuple[str, ...]] = {
    "by": ("role",),
    "to": ("role",),
    "guards": ("harm",),
    "unless": ("duty",),
    **dict.fromkeys(("send", "ignores", "any", "needs", "sends", "delivers"), ("kind",)),
    **dict.fromkeys(("breaches", "keeps", "pending"), ("duty",)),
}
"""The sorts of name that can follow a keyword."""


class Completion(NamedTuple):
    label: str
    sort: str
    detail: str = ""


class Document:
    def __init__(self, text: str, name: str) -> None:
        self.source = Source(text, name)
        compiler = Compiler(self.source)
        self.compilation, self.symbols = compiler.compile(), compiler.symbols
        self.tokens = tokenize(Report(self.source))

    def _declaration(self, offset: int) -> list[Token]:
        """The tokens of the declaration that an offset is in or follows, without comments."""
        found: list[Token] = []
        for token in self.tokens:
            if token.sort == "word" and token.text in DECLARATIONS and self.source.position(token.span.start)[1] == 1:
                if token.span.start >= offset:
                    break
                found = []
            if token.sort != "comment":
                found.append(token)
        return found

    def _variables(self, offset: int) -> dict[str, tuple[Token, str]]:
        """Each message or row that the declaration names, and its kind. The nearest binding before the offset wins."""
        tokens = self._declaration(offset)
        bindings = [
            (name, of.text)
            for name, colon, of in zip(tokens, tokens[1:], tokens[2:], strict=False)
            if colon.text == ":" and of.text in self.symbols.fields
        ]
        bindings.sort(key=lambda binding: (binding[0].span.start <= offset, -abs(binding[0].span.start - offset)))
        return {name.text: (name, of) for name, of in bindings}

    def _members(self, var: str, offset: int) -> dict[str, Type | None]:
        _, of = self._variables(offset).get(var, (None, ""))
        return {**(HEADER if of in self.symbols.names["kind"] else {}), **self.symbols.fields.get(of, {})}

    def _around(self, offset: int) -> tuple[list[Token], Token | None]:
        """The tokens of the declaration before an offset, and the word at it."""
        tokens = self._declaration(offset + 1)
        word = next((t for t in tokens if t.sort in ("word", "name") and t.span.start <= offset <= t.span.end), None)
        return [t for t in tokens if t.span.end <= (word.span.start if word else offset)], word

    def _declared(self, name: str) -> str | None:
        return next((sort for sort, names in self.symbols.names.items() if name in names), None)

    def _unit(self, name: str) -> Unit | None:
        return self.symbols.units.get(name) or STANDARD.get(name)

    def hover(self, offset: int) -> tuple[Span, str] | None:
        """The word at an offset, and Markdown that explains it."""
        before, word = self._around(offset)
        text = word and self._explain(before, word)
        return (word.span, text) if word and text else None

    def _explain(self, before: list[Token], word: Token) -> str | None:
        name, offset = word.text, word.span.start
        if len(before) > 1 and before[-1].text == ".":
            type = self._members(before[-2].text, offset).get(name)
            header = MEANINGS.get(name, "") if type is HEADER.get(name) else ""
            return _code(f"{before[-2].text}.{name}: {type.spelling()}") + header if type else None
        unit = self._unit(name)
        if unit and "MEASURE" in self._continuations(before):
            return f"1 {name} is {spell(unit.scale)} {Unit(unit.powers) if unit.powers else ''}".strip()
        if binding := self._variables(offset).get(name):
            return _code(f"{name}: {binding[1]}")
        if sort := self._declared(name):
            span = self.symbols.nodes[sort, name].span
            return _code(self.source.text[span.start : span.end][:2000])
        return MEANINGS.get(name)

    def definition(self, offset: int) -> Span | None:
        before, word = self._around(offset)
        if word is None:
            return None
        member = len(before) > 1 and before[-1].text == "."
        binding = self._variables(offset).get(before[-2].text if member else word.text)
        if binding and not member:
            return binding[0].span
        name = binding[1] if binding else word.text
        return self.symbols.names[sort][name].span if (sort := self._declared(name)) else None

    def _continuations(self, before: list[Token]) -> set[str]:
        return continuations(self.source.text[before[0].span.start : before[-1].span.end] if before else "")

    def completions(self, offset: int) -> list[Completion]:
        for token in self.tokens:
            if token.sort in ("comment", "string") and token.span.start < offset <= token.span.end:
                return []
        before, _ = self._around(offset)
        if len(before) > 1 and before[-1].text == ".":
            return _fields(self._members(before[-2].text, offset))
        allowed = self._continuations(before)
        found = [Completion(word, "keyword") for word in sorted(allowed) if word.isalpha() and word.islower()]
        if "MEASURE" in allowed:
            found += [Completion(name, "type") for name in BASIC_TYPES if before[-1].sort != "number"]
            found += [Completion(name, "unit") for name in (*self.symbols.units, *STANDARD)]
        if "NAME" in allowed:
            found += self._names(before, offset, expression="NUMBER" in allowed)
        return found

    def _names(self, before: list[Token], offset: int, *, expression: bool) -> list[Completion]:
        words = [token.text for token in before]
        braces = [at for at, word in enumerate(words) if word in ("{", "}")]
        if braces and words[braces[-1]] == "{" and words[-1] in ("{", ",") and not expression:
            opener = words[braces[-1] - 1]
            of = words[words.index("send") + 3] if opener == "instead" and "send" in words[:-3] else opener
            if words[0] in ("duty", "scenario") and of in self.symbols.fields:
                return _fields(dict(self.symbols.fields[of]))
        if words[-1] == "is":
            return [Completion(finding, "keyword") for finding in FINDINGS]
        keyword = next((word for word in reversed(words) if word != "," and not self._declared(word)), "")
        sorts = _SORTS_AFTER.get(keyword if words[-1] == "," else words[-1], ())
        if words[-1] == ":" and not expression:
            sorts = ("role", "kind") if words[0] == "scenario" else ("kind", "table")
        elif words[0] == "duty" and "must" not in words and words[-1] in ("{", "when"):
            sorts = ("role",)
        found = [
            Completion(name, sort) for sort in (*sorts, *["let"] * expression) for name in self.symbols.names[sort]
        ]
        if expression or words[-1] == "after" or words[-2:] == ["cited", "by"]:
            variables = [Completion(name, "variable", of) for name, (_, of) in self._variables(offset).items()]
            if not expression:
                return variables
            found += variables + [Completion(name, "variable") for name in BUILT_IN]
            found += [Completion(name, "function") for name in dict.fromkeys((*FUNCTIONS, *TOTALS))]
        return found


def _fields(types: dict[str, Type | None]) -> list[Completion]:
    return [Completion(name, "field", type.spelling() if type else "") for name, type in types.items()]


def _code(text: str) -> str:
    """A fenced block that nothing in the text can close."""
    fence = "```" + "`" * text.count("`")
    return f"{fence}duty\n{text}\n{fence}\n"
