"""Paths and the two commands, for every test."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
THIRD_PARTY = Path(os.environ.get("AUDITA_DATA", ROOT.parent / "shared"))


def third_party(name):
    """A path in the third-party test data, which is not part of this repository."""
    path = THIRD_PARTY / name
    if not path.exists():
        pytest.skip(f"third-party data `{name}` is absent: set AUDITA_DATA to its folder", allow_module_level=True)
    return path


def run(program, *arguments, **options):
    """Run `audita` or `audita-check` as a user would."""
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def call(program, *arguments):
    """Like `run`, but in this process, since starting one takes longer than most commands do."""
    main = import_module({"audita": "audita_cert.cli", "audita-check": "audita_check.cli"}[program]).main
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main([*map(str, arguments)])
        except SystemExit as stop:  # That is how the parser ends, on --help or a slip.
            status = stop.code
    result = subprocess.CompletedProcess(arguments, status, *(each.buffer.getvalue().decode() for each in (out, err)))
    assert "Traceback" not in result.stderr, result.stderr
    return result


def validate(document, schema):
    """Raise unless the document meets `spec/schemas/<schema>.schema.json`."""
    schemas = {path.name: json.loads(path.read_text()) for path in (ROOT / "spec/schemas").iterdir()}
    registry = Registry().with_resources((name, Resource.from_contents(each)) for name, each in schemas.items())
    Draft202012Validator(schemas[f"{schema}.schema.json"], registry=registry).validate(document)
