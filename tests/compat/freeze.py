"""Freeze a generation of every stored format, with what the product now makes of each file.

A generation that has been released is never changed. When a format changes, freeze the next one beside it.
"""

import argparse
import json
import shutil
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path

from tests.compat.reading import READINGS, result
from tests.compat.writing import write_all

HERE = Path(__file__).resolve().parent


def generations():
    return sorted(HERE.glob("generation-*"), key=lambda folder: int(folder.name.split("-")[1]))


@contextmanager
def thawed(generation):
    """Work in a copy. Git keeps no file modes, and a private key must be its owner's alone."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for path in generation.iterdir():
            shutil.copyfile(path, path.name)
            Path(path.name).chmod(0o600)
        yield


def freeze(folder):
    if folder.exists():
        raise SystemExit(
            f"error: {folder} exists, and a frozen generation is never changed\n help: give the next number"
        )
    with tempfile.TemporaryDirectory() as scratch:
        with chdir(scratch):
            write_all()
        results = {}
        for name in READINGS:
            with thawed(Path(scratch)):
                results[name] = result(name)
        lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(found)}" for name, found in results.items())
        (Path(scratch) / "results.json").write_bytes(f"{{\n{lines}\n}}\n".encode())
        folder.mkdir()
        for path in Path(scratch).iterdir():
            shutil.copyfile(path, folder / path.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.compat.freeze", description=__doc__)
    parser.add_argument("number", type=int, help="of the new generation")
    freeze(folder := HERE / f"generation-{parser.parse_args().number}")
    print(f"Froze {len(list(folder.iterdir()))} files in {folder}")
