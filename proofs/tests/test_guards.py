"""Each guard of build.sh fails on a small project with just that fault, and passes it without."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

PROOFS = Path(__file__).resolve().parent.parent
LAKEFILE = 'name = "small"\ndefaultTargets = ["Small"]\n\n[[lean_lib]]\nname = "Small"\n'
SOUND = "theorem sound : 1 + 1 = 2 := rfl\n"


def build(folder, files):
    for name, text in {"lakefile.toml": LAKEFILE, **files}.items():
        (folder / name).write_text(text, encoding="utf-8")
    result = subprocess.run([PROOFS / "build.sh", folder], capture_output=True, text=True, check=False)
    return result.returncode, result.stdout + result.stderr


def test_a_sound_project_builds(tmp_path):
    status, output = build(tmp_path, {"Small.lean": SOUND})
    assert status == 0, output


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("theorem gap : 1 = 2 := sorry", "declaration uses `sorry`"),
        ("set_option warn.sorry false in\ntheorem gap : 1 = 2 := sorry", "gap rests on the axiom sorryAx"),
        ("private axiom unused : 1 = 2", "rests on the axiom _private.Small.0.unused"),
        ("theorem fast : 1 + 1 = 2 := by native_decide", "rests on the axiom fast._native.native_decide"),
        ("example : 1 + 1 = 2 := by native_decide", "Small.lean has an `example`"),
        ("partial def spin (n : Nat) : Nat := spin n", "Small.lean has `partial def`"),
        ("def one := 1\n@[implemented_by one] def two := 2", "Small.lean has `implemented_by`"),
    ],
    ids=["sorry", "silenced sorry", "axiom", "native_decide", "example", "partial", "implemented_by"],
)
def test_an_unproved_claim_fails(tmp_path, source, message):
    status, output = build(tmp_path, {"Small.lean": f"{SOUND}{source}\n"})
    assert status == 1
    assert message in output


def test_a_file_left_out_of_the_build_fails(tmp_path):
    status, output = build(tmp_path, {"Small.lean": SOUND, "Forgotten.lean": SOUND})
    assert status == 1
    assert "Forgotten.lean is left out of the build" in output


def test_a_missing_micromamba_is_explained(tmp_path):
    for tool in ("bash", "sed", "dirname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    env = os.environ | {"PATH": str(tmp_path), "AUDITA_CACHE": str(tmp_path / "empty")}
    result = subprocess.run([PROOFS / "lean.sh", "lake"], env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "install micromamba" in result.stderr
