"""The duty language: its compiler to the core registry, and the tools for its authors."""

from audita_check.encoding import Json
from audita_dsl.compilation import Compilation as Compilation
from audita_dsl.diagnostics import Diagnostic, DutyError, Source

__all__ = ["Diagnostic", "DutyError", "compile_registry"]


def compile_source(text: str, source: str = "<text>") -> Compilation:
    """Private. Compile a registry and its scenarios. Errors in the text are returned with the warnings, not raised."""
    from audita_dsl.compiler.compiler import Compiler  # Lark takes a while to load.

    return Compiler(Source(text, source)).compile()


def compile_registry(text: str, source: str = "<text>") -> Json:
    """The core registry, which the checker has accepted. Raises `DutyError`, which lists every error."""
    return compile_source(text, source).require().core
