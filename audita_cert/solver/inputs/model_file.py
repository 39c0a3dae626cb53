"""Loads a causal model from a user's file, and says where a fault in it lies."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from audita_cert.common.files import read_text
from audita_cert.common.sizes import MODEL
from audita_cert.solver.inputs.openpsa.tree import read_fault_tree
from audita_check.encoding import Json, parse
from audita_check.errors import InputError, Rejected
from audita_check.grades.model import Model
from audita_check.grades.model_file import MODEL_FORMAT, BadVariable, read_model

_HELP = {
    "M1": f'a model is {{"format": "{MODEL_FORMAT}", "variables": [...], "outcome": NAME}}',
    "M2": 'give each variable its own "name", an "equation" and, if it is a candidate cause, an "owner"',
    "M3": 'write a name, true, false, ["and", ...], ["or", ...], ["not", X] or ["atleast", COUNT, ...]',
    "M4": "correct the name, or add that variable",
    "M5": "no variable may depend on itself: give each moment in time its own variable",
    "M7": "only what happened can be graded: correct the equations, or name another outcome",
}
_GAP = re.compile(r"[\s,:]*")


def load_model(
    paths: Sequence[Path], failed: Sequence[str], house: Sequence[str], top: str | None
) -> tuple[Json, Model]:
    """The model as a certificate holds it, and as the solver reads it."""
    others = [path for path in paths if not _is_xml(path)]
    if not others:
        return read_fault_tree(paths, failed, house, top)
    path = others[0]
    text = read_text(path, MODEL)
    if not text.strip():
        raise InputError("the file is empty", "give a model in JSON, or a fault tree in Open-PSA XML", str(path))
    if len(paths) > 1:
        raise InputError("only a fault tree in XML can be spread over several files", "give one model", str(path))
    if failed or house or top:
        raise InputError("--failed, --house and --top are for fault trees in XML", "leave them out", str(path))
    try:
        source = parse(text)
    except Rejected as fault:
        raise _syntax_error(path, text, fault) from None
    try:
        # A certificate nests the model one level deeper, and must still be readable.
        parse(f"[{text}]")
        model = read_model(source)
    except Rejected as fault:
        key, item = ("variables", fault.position) if isinstance(fault, BadVariable) else ("outcome", None)
        line = 1 if fault.rule in ("M1", "E6") else text.count("\n", 0, _find(text, key, item)) + 1
        raise InputError(fault.reason, _HELP.get(fault.rule, "name the inner parts"), f"{path}:{line}") from None
    return source | {"format": MODEL_FORMAT}, model


def _is_xml(path: Path) -> bool:
    """XML names its own encoding, so it is told apart before any decoding."""
    try:
        if not path.is_file():  # A pipe can be read only once.
            return False
        with path.open("rb") as file:
            return file.read(4096).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
    except OSError:
        return False  # Reading it as text reports the fault.


def _syntax_error(path: Path, text: str, fault: Rejected) -> InputError:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return InputError(
            f"not JSON: {error.msg}", "write plain JSON, with no comment or trailing comma", f"{path}:{error.lineno}"
        )
    except (ValueError, RecursionError):
        pass
    return InputError(fault.reason, "use each key once, whole numbers only, and no deep nesting", str(path))


def _find(text: str, key: str, item: int | None) -> int:
    """Where the value of a top-level key starts in valid JSON, or else the given item of that list."""
    decoder = json.JSONDecoder()

    def skip(offset: int) -> int:
        gap = _GAP.match(text, offset)
        return gap.end() if gap else offset

    offset = skip(text.index("{") + 1)
    while True:
        name, offset = decoder.raw_decode(text, offset)
        if name == key:
            break
        offset = skip(decoder.raw_decode(text, skip(offset))[1])
    offset = skip(offset)
    if item is not None:
        offset = skip(offset + 1)
        for _ in range(item):
            offset = skip(decoder.raw_decode(text, offset)[1])
    return offset
