"""Paths and the two commands, for every test."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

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
