"""Cutting a registry's text into tokens, and naming the characters that word processors slip into it."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from audita_dsl.diagnostics import Report, Span

Sort = Literal["word", "name", "number", "string", "symbol", "unit", "comment", "fault"]

_TOKEN = re.compile(
    r"""(?P<space>[ \t\n\f\xa0\u2000-\u200a\u202f\u3000]+)
      | (?P<comment>\#[^\n]*)
      | (?P<number>[0-9]+(?:_[0-9]+)*(?:\.[0-9]+(?:_[0-9]+)*)?(?:[eE][-+]?[0-9]+)?)
      | (?P<string>"(?:[^"\\\n]|\\.)*")
      | (?P<name>`[^`\n]*`)
      | (?P<word>breach-only\b)
      | (?P<symbol>[=!<>]=|/(?![/*])|[-+*^%{}()\[\],:.=<>])""",
    re.VERBOSE,
)
MOST_OPEN, MOST_OPERATORS, MOST_FAULTS = 1000, 50_000, 1000
_OPERATORS = {"not", "and", "or", "implies", "since", "once", "historically", "exists", "every", "no", *"+-*/."}
_ESCAPE = re.compile(r"\\(u\{[0-9a-fA-F]{1,6}\}|.)")
_ESCAPES = {'"': '"', "\\": "\\", "n": "\n", "t": "\t", "r": "\r"}
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CURLY = "\u201c\u201d\u201e\u201f\u2018\u2019\u201a\xab\xbb"
_INSTEAD = {
    "\u2013": "-",
    "\u2014": "-",
    "\u2212": "-",
    "\u2264": "<=",
    "\u2265": ">=",
    "\u2260": "!=",
    "\xd7": "*",
    "\xf7": "/",
    "\xb2": "^2",
    "\xb3": "^3",
    "\xb0": "deg` or `degC",
    "&": "and",
    "|": "or",
    "!": "not",
    "/": "#` for a comment, or a single `/",
}


@dataclass(frozen=True, slots=True)
class Token:
    sort: Sort
    """A `word` may be a keyword, and a `name`, which stands in backquotes, never is. A `fault` has been reported."""
    text: str
    """What it stands for: a string without its quotes and escapes, or a name in normal form C."""
    span: Span


class _Extent:
    """Stops at once a text that is far past what the parser allows. That would say so only after reading it all."""

    def __init__(self) -> None:
        self._open = self._operators = self._faults = 0
        self._in_rule = False

    def add(self, token: Token) -> tuple[str, str] | None:
        """The cause and the remedy, if this token is one too many."""
        if token.sort == "fault":
            self._faults += 1
        elif token.sort in ("word", "symbol"):
            self._open = max(0, self._open + (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}")))
            if not self._open and token.text in ("let", "message", "safeguard", "duty", "harm", "table", "scenario"):
                self._operators, self._in_rule = 0, token.text not in ("table", "scenario")
            self._operators += self._in_rule and token.text in _OPERATORS
        if self._faults > MOST_FAULTS:
            return "the rest is not read, after so many errors", "check that this file is a registry"
        if self._open > MOST_OPEN or self._operators > MOST_OPERATORS:
            return "this is nested too deeply", "split it into several shorter rules"
        return None


def tokenize(report: Report) -> list[Token]:
    text, at, tokens = report.source.text, 0, list[Token]()
    extent = _Extent()
    for found in _REORDERING.finditer(text):
        message = f"{_describe(found[0])} can make a rule look like another"
        report.error(Span(*found.span()), message, "delete it; in a string, write it as an escape such as `\\u{202e}`")
    while at < len(text):
        match = _TOKEN.match(text, at)
        if match and match.lastgroup == "space":
            at = match.end()
            continue
        token = _matched(match, report) if match else _word(text, at) or _fault(text, at, report)
        if excess := extent.add(token):
            report.error(token.span, *excess)
            return [*tokens, Token("fault", token.text, Span(at, len(text)))]
        tokens.append(token)
        at = token.span.end
    return tokens


def _matched(match: re.Match[str], report: Report) -> Token:
    span, text = Span(*match.span()), match[0]
    match match.lastgroup:
        case "string":
            return Token("string", _ESCAPE.sub(lambda found: _unescape(found, span, report), text[1:-1]), span)
        case "name":
            return Token("name", unicodedata.normalize("NFC", text[1:-1]), span)
        case "comment" | "number" | "word" as sort:
            return Token(sort, text, span)
    return Token("symbol", text, span)


def _unescape(escape: re.Match[str], string: Span, report: Report) -> str:
    if escape[1] in _ESCAPES:
        return _ESCAPES[escape[1]]
    if len(escape[1]) > 1 and (code := int(escape[1][2:-1], 16)) <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
        return chr(code)
    span = Span(string.start + 1 + escape.start(), string.start + 1 + escape.end())
    report.error(span, f"`{escape[0]}` is not an escape", r"write `\\` for a backslash; others are \" \n \r \t \u{e9}")
    return ""


def _word(text: str, start: int) -> Token | None:
    if not text[start].isidentifier():
        return None
    end = start + 1
    while end < len(text) and ("a" + text[end]).isidentifier() and text[end].isprintable():
        end += 1
    return Token("word", unicodedata.normalize("NFC", text[start:end]), Span(start, end))


def _fault(text: str, start: int, report: Report) -> Token:
    """Report a character that starts no token. After a stray quote or `//`, the rest of its line is skipped."""
    char, span = text[start], Span(start, start + 1)
    if char in _CURLY:
        report.error(span, f"{_describe(char)} is a typographic quote", 'use the straight quote `"` at both ends')
    elif char in '"`':
        line = text[start:].partition("\n")[0]
        cause = "it ends in a typographic quote; " if any(quote in line for quote in _CURLY) else ""
        report.error(span, "this quote is not closed", f"{cause}close it with `{char}` on the same line")
    elif char == "'":
        report.error(span, "text stands in double quotes", 'use `"` at both ends')
    elif not _REORDERING.match(char):
        plain = unicodedata.normalize("NFKC", char)
        instead = _INSTEAD.get(char, plain if plain.isascii() and plain != char else None)
        help = f"write `{instead}`" if instead else "delete it" if char.isprintable() else "it is invisible: delete it"
        report.error(span, f"{_describe(char)} has no meaning here", help)
    if char in _CURLY + "\"'`/":
        return Token("fault", char, Span(start, start + len(text[start:].partition("\n")[0])))
    end = start + 1
    while text[end : end + 1] == char:
        end += 1
    return Token("fault", char, Span(start, end))


def _describe(char: str) -> str:
    if char.isascii() and char.isprintable():
        return f"`{char}`"
    return f"U+{ord(char):04X} ({unicodedata.name(char, 'a control character').lower()})"
