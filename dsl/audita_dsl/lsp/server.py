"""The language server: diagnostics, hover, completion, definitions and formatting, on standard input and output."""

from functools import lru_cache
from importlib.metadata import version

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from audita_dsl.diagnostics import DutyError, Span
from audita_dsl.lsp.queries import Document
from audita_dsl.syntax.formatter import format_source

_KINDS = {
    "keyword": types.CompletionItemKind.Keyword,
    "field": types.CompletionItemKind.Field,
    "variable": types.CompletionItemKind.Variable,
    "function": types.CompletionItemKind.Function,
    "unit": types.CompletionItemKind.Unit,
    "let": types.CompletionItemKind.Constant,
}
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_compiled = lru_cache(maxsize=8)(Document)


class _Open:
    """A document as the editor has it now. The editor counts columns in code units, and the compiler in code points."""

    def __init__(self, server: LanguageServer, uri: str) -> None:
        self.text = server.workspace.get_text_document(uri).source
        self.document = _compiled(self.text, uri)
        self.source = self.document.source
        self.units = server.workspace.position_codec.client_num_units
        self.mark = self.units("\ufeff") if self.text.startswith("\ufeff") else 0

    def offset(self, position: types.Position) -> int:
        line = self.source.lines[position.line] if position.line < len(self.source.lines) else ""
        left, column = position.character - self.mark * (position.line == 0), 0
        while left > 0 and column < len(line):
            left -= self.units(line[column])
            column += 1
        return self.source.offset(position.line + 1, column + 1)

    def range(self, span: Span) -> types.Range:
        start, end = (
            types.Position(line - 1, self.units(self.source.lines[line - 1][: column - 1]) + self.mark * (line == 1))
            for line, column in map(self.source.position, span)
        )
        return types.Range(start, end)


def publish(ls: LanguageServer, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    file = _Open(ls, params.text_document.uri)
    diagnostics = [
        types.Diagnostic(
            range=file.range(found.span),
            message=f"{found.message}\nhelp: {found.help}",
            severity=_SEVERITIES[found.severity],
            source="audita",
        )
        for found in file.document.compilation.diagnostics
    ]
    document = params.text_document
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(document.uri, diagnostics, document.version))


def close(ls: LanguageServer, params: types.DidCloseTextDocumentParams) -> None:
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


def hover(ls: LanguageServer, params: types.HoverParams) -> types.Hover | None:
    file = _Open(ls, params.text_document.uri)
    if (found := file.document.hover(file.offset(params.position))) is None:
        return None
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, found[1]), file.range(found[0]))


def complete(ls: LanguageServer, params: types.CompletionParams) -> list[types.CompletionItem]:
    file = _Open(ls, params.text_document.uri)
    return [
        types.CompletionItem(label, kind=_KINDS.get(sort, types.CompletionItemKind.Class), detail=detail or sort)
        for label, sort, detail in file.document.completions(file.offset(params.position))
    ]


def define(ls: LanguageServer, params: types.DefinitionParams) -> types.Location | None:
    file = _Open(ls, params.text_document.uri)
    span = file.document.definition(file.offset(params.position))
    return types.Location(params.text_document.uri, file.range(span)) if span else None


def format(ls: LanguageServer, params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    file = _Open(ls, params.text_document.uri)
    try:
        text = format_source(file.text)
    except DutyError:
        return None  # The diagnostics already say why.
    if text == file.source.text:
        return []
    whole = file.range(Span(0, len(file.source.text)))
    return [types.TextEdit(whole, text.replace("\n", "\r\n") if "\r\n" in file.text else text)]


def serve() -> None:
    # Whole documents: pygls would apply an edit by Python's idea of a line, which also ends at U+2028 and form feed.
    server = LanguageServer("audita", version("audita-cert"), types.TextDocumentSyncKind.Full)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(publish)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(publish)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(close)
    server.feature(types.TEXT_DOCUMENT_HOVER)(hover)
    server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["."]))(complete)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(define)
    server.feature(types.TEXT_DOCUMENT_FORMATTING)(format)
    server.start_io()
