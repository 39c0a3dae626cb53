"""The standard layout of a registry's text. Only white space changes: every token and comment stays, in its order.

Each declaration and clause starts a line. Inside one, the author chooses where lines break, and a line is indented
one step more than the line that opens the innermost bracket or quantifier around it. So the layout shows how far each
`where` reaches.
"""

from collections.abc import Sequence

from audita_dsl.diagnostics import DutyError, Report, Source, Span
from audita_dsl.syntax.parser import Node, parse
from audita_dsl.syntax.tokens import Token

STEP = 2
_BLOCKS = ("duty", "harm", "scenario")
_CLAUSE_LISTS = ("rows", "traits", "duty_clauses", "harm_clauses", "steps")
_BRACKETED = ("fields", "assignments", "parameters", "group", "items", "call", "count", "fold")
_QUANTIFIED = ("exists", "every", "latest", "since", "held", "choice")


def format_source(text: str, source: str = "<text>") -> str:
    """Raises `DutyError` for a syntax error. Errors of names and types do not stop it."""
    report = Report(Source(text, source))
    syntax = parse(report)
    if report.failed:
        raise DutyError(report.in_order())
    layout = _Layout(report.source.text, syntax.declarations)
    return layout.write(sorted([*syntax.tokens, *syntax.comments], key=lambda token: token.span))


class _Layout:
    def __init__(self, text: str, declarations: Sequence[Node]) -> None:
        self.text = text
        self.starts: dict[int, int] = {}
        """The offset of each token that must start a line, and its indentation."""
        self.nests: dict[int, list[tuple[Span, bool]]] = {}
        """By where it starts: each stretch whose later lines are indented, and whether a bracket ends it."""
        self.tight: set[int] = set()
        """The offsets of tokens that take no space after them."""
        self.apart: set[int] = set()
        """The offsets of declarations that a blank line parts from the one before."""
        self.calls: set[int] = set()
        """The offsets of names and keywords that a round bracket follows with no space."""
        for previous, node in zip([None, *declarations], declarations, strict=False):
            self._line(node.span, 0)
            if previous and (node.rule in _BLOCKS or previous.rule in _BLOCKS):
                self.apart.add(node.span.start)
            if node.rule in _BLOCKS:
                self.starts[node.span.end - 1] = 0
            self._survey(node)

    def _line(self, span: Span, indent: int) -> None:
        self.starts[span.start] = indent
        self.nests.setdefault(span.start, []).append((span, False))

    def _survey(self, node: Node) -> None:
        if node.rule in _CLAUSE_LISTS:
            for clause in node.parts:
                self._line(clause.span, STEP)
        elif node.rule in ("prohibition", "recurring", "trigger"):
            self._line(node.span, STEP)
        elif node.rule == "obligation":
            self._line(Span(node.parts[1].span.start, node.span.end), STEP)
        elif node.rule in _BRACKETED or node.rule in _QUANTIFIED:
            self.nests.setdefault(node.span.start, []).append((node.span, node.rule in _BRACKETED))
        if node.rule in ("call", "count", "fold"):
            self.calls.add(node.span.start)
        elif node.rule == "let" and node.parts[1]:
            self.calls.add(node.parts[0].span.start)
        elif node.rule == "minus":
            self.tight.add(node.span.start)
        elif node.rule == "arithmetic" and node.parts[1].text == "/" and all(map(_bare_number, node.parts[::2])):
            self.tight |= {node.parts[0].span.start, node.parts[1].span.start}
        for part in node.parts:
            if isinstance(part, Node):
                self._survey(part)

    def write(self, tokens: Sequence[Token]) -> str:
        lines: list[str] = []
        open_: list[tuple[Span, bool, int]] = []
        """The stretches around the present token, each with the indentation of the line on which it starts."""
        previous: Token | None = None
        comments: list[tuple[Token, int]] = []
        indent = 0
        for token in tokens:
            breaks = self.text.count("\n", previous.span.end, token.span.start) if previous else 1
            if token.sort == "comment":
                if breaks:
                    comments.append((token, breaks))
                else:
                    lines[-1] += "  " + self._spelling(token)
                previous = token
                continue
            start = token.span.start
            while open_ and open_[-1][0].end <= start:
                open_.pop()
            joins = token.sort == "symbol" and token.text in ("{", ",", ":", ".")
            if previous is None or previous.sort == "comment" or start in self.starts or (breaks and not joins):
                if start in self.starts:
                    indent, closes = self.starts[start], token.sort == "symbol"
                else:
                    closes = open_[-1][1] and open_[-1][0].end == token.span.end
                    indent = open_[-1][2] + STEP * (not closes)
                rows = [(indent + STEP * closes, comment, before > 1) for comment, before in comments]
                self._add(lines, [*rows, (indent, token, breaks > 1 and not closes)], start in self.apart)
                comments = []
            else:
                lines[-1] += " " * self._spaced(previous, token) + self._spelling(token)
            open_ += [(span, bracketed, indent) for span, bracketed in self.nests.get(start, ())]
            previous = token
        self._add(lines, [(0, comment, before > 1) for comment, before in comments], False)
        return "".join(line + "\n" for line in lines)

    def _add(self, lines: list[str], rows: Sequence[tuple[int, Token, bool]], apart: bool) -> None:
        """Start a line for each token, with its indentation, after a blank line if the author left one."""
        if apart and not any(blank for _, _, blank in rows):
            lines.append("")
        for indent, token, blank in rows:
            if blank and lines and not lines[-1].endswith("{"):
                lines.append("")
            lines.append(" " * indent + self._spelling(token))

    def _spelling(self, token: Token) -> str:
        written = self.text[token.span.start : token.span.end]
        return "".join(written.split()) if token.sort == "unit" else written.rstrip()

    def _spaced(self, left: Token, right: Token) -> bool:
        before, after = (token.text if token.sort == "symbol" else "" for token in (left, right))
        if before in ("(", "[", ".") or after in (")", "]", ",", ":", ".") or (before, after) == ("{", "}"):
            return False
        return left.span.start not in self.tight and not (after == "(" and left.span.start in self.calls)


def _bare_number(node: Node) -> bool:
    return node.rule == "number" and node.parts[1] is None
