"""From tokens to syntax trees, one declaration at a time, so that a slip in one does not hide the errors in others."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import lark

from audita_dsl.diagnostics import Report, Source, Span, closest, listed
from audita_dsl.syntax.tokens import Token, tokenize

DECLARATIONS = ("registry", "roles", "unit", "let", "table", "message", "safeguard", "duty", "harm", "scenario")
QUANTIFIERS = ("exists", "every", "latest", "no", "held")
MAX_NESTING = 60
_END = "$END"
_PHRASES = ("sort", "reach", "direction", "manner", "claim", "relation", "additive", "multiplicative")
"""Rules whose whole content is their keywords."""
_OPERATORS = {"+", "-", "*", "/", "==", "!=", "<", "<=", ">", ">=", ".", "(", "and", "or", "implies", "in", "not"}
_OPERATORS |= {"starts", "ends", "contains", "cites", "before"}
_SORTS = {"NAME": "a name", "STRING": "text in quotes", "NUMBER": "a number", "WHOLE": "a number", "MEASURE": "a type"}


@dataclass(frozen=True, slots=True)
class Node:
    """One rule of grammar.lark. Each part is a `Node`, a `Token`, or None for an optional part that is absent."""

    rule: str
    parts: tuple[Any, ...]
    span: Span


@dataclass
class Syntax:
    declarations: list[Node] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)
    """Those of the declarations. Here a `word` is a keyword, and every other word has become a `name` or `unit`."""
    comments: list[Token] = field(default_factory=list)
    broken: set[str] = field(default_factory=set)
    """The names of declarations that could not be read. Their uses are not reported as further errors."""


@cache
def _grammar() -> tuple[lark.Lark, dict[str, str]]:
    """The parser, and the terminal for each keyword and symbol."""
    grammar = files("audita_dsl.syntax").joinpath("grammar.lark").read_text("utf-8")
    parser = lark.Lark(grammar, parser="lalr", lexer="basic", propagate_positions=True)
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def keywords() -> list[str]:
    return sorted(text for text in _grammar()[1] if text.isalpha())


def parse(report: Report) -> Syntax:
    return _Reader(report).read()


def continuations(text: str) -> set[str]:
    """What can follow the start of a declaration: keywords and symbols as written, and sorts such as `NAME`."""
    reader = _Reader(Report(Source(text, "")), probing=True)
    reader.read()
    literals = {terminal: text for text, terminal in reader.terminals.items()}
    found = {literals.get(terminal, terminal) for terminal in reader.accepted}
    return found.union(DECLARATIONS) - {_END} if _END in found else found


class _Unreadable(Exception):
    """The declaration has an error, which has been reported."""


class _Reader:
    def __init__(self, report: Report, *, probing: bool = False) -> None:
        self.probing, self.accepted = probing, {_END}
        self.report, self.text = report, report.source.text
        self.parser, self.terminals = _grammar()
        tokens = tokenize(report)
        self.syntax = Syntax(comments=[token for token in tokens if token.sort == "comment"])
        self.tokens = [token for token in tokens if token.sort != "comment"]
        self.at = 0

    def read(self) -> Syntax:
        while self.at < len(self.tokens):
            first, self.accepted = self.at, set()
            try:
                self.syntax.declarations.append(self._declaration())
            except _Unreadable:
                self.at = max(self.at, first + 1)
                while self.at < len(self.tokens) and not self._opens_declaration():
                    self.at += 1
                named = self.tokens[first + 1 : self.at if self.tokens[first].text == "roles" else first + 2]
                self.syntax.broken.update(token.text for token in named)
        return self.syntax

    def _ahead(self, distance: int) -> Token:
        if self.at + distance < len(self.tokens):
            return self.tokens[self.at + distance]
        return Token("symbol", "", Span(len(self.text), len(self.text)))

    def _starts_line(self) -> bool:
        return not self.at or "\n" in self.text[self._ahead(-1).span.end : self._ahead(0).span.start]

    def _opens_declaration(self) -> bool:
        """Whether a line starts here that can only be a declaration, whatever is unfinished before it."""
        token, name, third = (self._ahead(distance) for distance in range(3))
        named = name.sort == "name" or (name.sort == "word" and (name.text not in self.terminals or third.text == "by"))
        return token.sort == "word" and token.text in DECLARATIONS and named and self._starts_line()

    def _declaration(self) -> Node:
        state: Any = self.parser.parse_interactive("")
        first, fed = self.at, dict[int, Token]()
        while self.at < len(self.tokens):
            token, choices = self._ahead(0), state.choices()
            may_end = _END in choices and "NAME" not in choices and token.sort == "word"
            if self.at > first and ((may_end and token.text in DECLARATIONS) or self._opens_declaration()):
                break
            if token.sort == "fault":
                raise _Unreadable
            terminal, token, length = self._classify(token, choices)
            try:
                state.feed_token(lark.Token(terminal, token.text, token.span.start, 1, 1, 1, 1, token.span.end))
            except lark.UnexpectedToken:
                raise self._unexpected(state.accepts(), token, first) from None
            fed[token.span.start] = token
            self.at += length
        if self.probing:
            self.accepted = state.accepts()
        try:
            tree = state.feed_eof()
        except lark.UnexpectedToken:
            raise self._unexpected(state.accepts(), None, first) from None
        self.syntax.tokens += fed.values()
        node: Node = self._convert(tree, fed, 0)
        return node

    def _classify(self, token: Token, choices: Collection[str]) -> tuple[str, Token, int]:
        """The terminal that a token is in this place, the token as such, and how many tokens that takes up."""
        if token.sort == "word" and self.terminals.get(token.text) in choices and not self._is_name(token, choices):
            return self.terminals[token.text], token, 1
        if "MEASURE" in choices and (token.sort in ("word", "name") or (token.sort, token.text) == ("symbol", "%")):
            after_number = self._ahead(-1).sort == "number"
            if not (after_number and self._starts_line()):
                return "MEASURE", *self._unit(tight=after_number)
        match token.sort:
            case "word" | "name":
                return "NAME", Token("name", token.text, token.span), 1
            case "number" if "WHOLE" in choices:
                return "WHOLE", token, 1
            case "symbol":
                return self.terminals.get(token.text, "OTHER"), token, 1
        return token.sort.upper(), token, 1

    def _is_name(self, token: Token, choices: Collection[str]) -> bool:
        """Settle the few places where the grammar could take a word either as a keyword or as a name."""
        following = self._ahead(1)
        if "NAME" not in choices:
            return False
        if token.text == "count":
            return following.text != "("
        if token.text in QUANTIFIERS:
            variable = following.sort == "name" or (following.sort == "word" and following.text not in self.terminals)
            return not (variable or (following.sort == "word" and self._ahead(2).text in (":", "in")))
        return False

    def _unit(self, *, tight: bool) -> tuple[Token, int]:
        """Join `kg*m/s^2` into one token. After a number, a space ends the unit: `2 m / t` divides by `t`."""
        length = 1
        while True:
            operator, operand = self._ahead(length), self._ahead(length + 1)
            if operator.sort != "symbol":
                break
            if operator.text in ("*", "/") and operand.sort == "word" and self._ahead(length + 2).text != ".":
                more = 2
            elif operator.text == "^" and self._ahead(length + 1 + (operand.text == "-")).sort == "number":
                more = 2 + (operand.text == "-")
            else:
                break
            parts = self.tokens[self.at + length - 1 : self.at + length + more]
            written = self.text[parts[0].span.end : parts[-1].span.end]
            if "\n" in written or (tight and any(map(str.isspace, written))):
                break
            length += more
        parts = self.tokens[self.at : self.at + length]
        return Token("unit", "".join(p.text for p in parts), Span(parts[0].span.start, parts[-1].span.end)), length

    def _convert(self, tree: Any, fed: dict[int, Token], depth: int) -> Any:
        if not isinstance(tree, lark.Tree):
            return None if tree is None else fed[tree.start_pos]
        span = Span(0, 0) if tree.meta.empty else Span(tree.meta.start_pos, tree.meta.end_pos)
        if depth > MAX_NESTING:
            self.report.error(span, "this is nested too deeply", "split it into several shorter rules")
            raise _Unreadable
        if tree.data in _PHRASES:
            return Token("word", " ".join(map(str, tree.children)), span)
        return Node(str(tree.data), tuple(self._convert(child, fed, depth + 1) for child in tree.children), span)

    def _unexpected(self, accepted: Collection[str], token: Token | None, first: int) -> _Unreadable:
        literals = sorted(text for text, terminal in self.terminals.items() if terminal in accepted)
        if _END in accepted:
            literals += DECLARATIONS
        expected = _expected(accepted, [text for text in literals if _END not in accepted or text not in DECLARATIONS])
        if token is None:
            last = self._ahead(-1).span
            self.report.error(last, f"this `{self.tokens[first].text}` is unfinished", f"continue with {expected}")
        else:
            shown = self.text[token.span.start : token.span.end][:40]
            help = self._advice(token, literals, first) or f"expected {expected}"
            self.report.error(token.span, f"did not expect `{shown}` here", help)
        return _Unreadable()

    def _advice(self, token: Token, literals: list[str], first: int) -> str | None:
        """Recognise the slips that people often make."""
        before, after = self.text[: token.span.start], self.text[token.span.end : token.span.end + 2]
        around, opening = before[-2:] + token.text + after, self.tokens[first].span.start
        if token.text == "=" and "==" in literals:
            return "compare with `==`"
        if re.search(r"[0-9],[0-9]", around) or (token.text == "." and after[:1].isdigit()):
            return "write a decimal as in `0.5`, with a point and a digit on each side"
        if token.text == "1" and "list" in literals:
            return "write `Hz` or `s^-1` for 1/s"
        if token.text == "-" and re.search(r"\w-\w", around):
            return "a name has no hyphen: use `_`, or put it in backquotes (or in quotes, for a principal)"
        if token.text in ("<", "<=", ">", ">=", "==", "!=") and "and" in literals:
            return "join two comparisons with `and`, and put `if` and quantifiers in brackets before comparing them"
        if self._ahead(-1).text in ("if", "not", *QUANTIFIERS) and "+" in literals:
            return f"put `{self._ahead(-1).text} ...` in brackets"
        if token.text in ("within", "after") and "within" not in literals and "where" in before[opening:]:
            return "a binder's parts come in this order: `x: KIND received within T after y where ...`"
        if literals == [":"] and self._ahead(-2).text in ("send", "receives", "sends", "by", "effect", "latest"):
            return f"give the message a name, as in `m: {self._ahead(-1).text}`"
        if token.text == "}" and "within" in literals and "}" not in literals:
            return "an obligation needs a deadline, as in `within 500 ms`"
        if token.sort in ("name", "unit"):
            if "," in literals and "}" in literals and self._ahead(1).text == ":":
                return "put `,` between fields"
            if token.text in ("forall", "all") or self._ahead(-1).text in ("forall", "all"):
                return "write `every x: KIND ... satisfies CONDITION`"
            if self._ahead(-1).text in ("count", "sum") and self.at > first:
                return "write `count(x: KIND ...)` or `sum(VALUE for x: KIND ...)`"
            if match := closest(token.text, filter(str.isalpha, literals)):
                return f"did you mean `{match}`?"
        return None


def _expected(accepted: Collection[str], literals: list[str]) -> str:
    if "NUMBER" in accepted:
        return "a value or a condition"
    options = [name for terminal, name in _SORTS.items() if terminal in accepted]
    if "+" in literals or "and" in literals:
        options, literals = ["an operator"], [text for text in literals if text not in _OPERATORS]
    options += [listed([text]) for text in literals] + (["a new declaration"] if _END in accepted else [])
    return f"{', '.join(options[:-1])} or {options[-1]}" if len(options) > 1 else options[0]
