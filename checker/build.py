"""Build the one-file checker: `python3 checker/build.py [OUT]`. The same source always gives the same bytes.

Nothing is compressed, since compressors differ, and so the source can be read in the file itself.
"""

import argparse
import hashlib
import io
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHEBANG = b"#!/usr/bin/env python3\n"
EPOCH = (1980, 1, 1, 0, 0, 0)
UNIX, PLAIN_FILE = 3, 0o100644


def modules(package: Path) -> list[Path]:
    return [path for path in package.rglob("*.py") if path.stem.isidentifier()]


def zipped(sources: dict[str, Path], start: bytes = b"") -> bytes:
    buffer = io.BytesIO()
    buffer.write(start)
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as packed:
        for name in sorted(sources):
            member = zipfile.ZipInfo(name, EPOCH)
            member.create_system, member.external_attr = UNIX, PLAIN_FILE << 16
            packed.writestr(member, sources[name].read_bytes().replace(b"\r\n", b"\n"))
    return buffer.getvalue()


def archive() -> bytes:
    sources = {"__main__.py": HERE / "launcher.py", "LICENSE": HERE.parent / "LICENSE"}
    sources |= {path.relative_to(HERE).as_posix(): path for path in modules(HERE / "audita_check")}
    return zipped(sources, SHEBANG)


def write(what: str, make: Callable[[], bytes], name: str, mode: int, needs: str = "") -> int:
    """The command line of a build."""
    parser = argparse.ArgumentParser(description=f"Build {what}, and print its SHA-256.")
    parser.add_argument("out", metavar="OUT", type=Path, nargs="?", default=HERE.parent / "dist" / name)
    out = parser.parse_args().out
    try:
        data = make()
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(data)
        out.chmod(mode)
    except OSError as error:
        print(f"error: {error}\n help: build in a whole checkout, {needs}to a file that you can write", file=sys.stderr)
        return 2
    print(f"{hashlib.sha256(data).hexdigest()}  {out}")
    return 0


if __name__ == "__main__":
    sys.exit(write("the one-file checker", archive, "audita-check.pyz", 0o755))
