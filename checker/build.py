"""Build the one-file checker: `python3 checker/build.py [OUT]`. The same source always gives the same bytes.

Nothing is compressed, since compressors differ, and so the source can be read in the file itself.
"""

import argparse
import hashlib
import io
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHEBANG = b"#!/usr/bin/env python3\n"
EPOCH = (1980, 1, 1, 0, 0, 0)
UNIX, PLAIN_FILE = 3, 0o100644


def archive() -> bytes:
    sources = {"__main__.py": HERE / "launcher.py", "LICENSE": HERE.parent / "LICENSE"}
    modules = (path for path in (HERE / "audita_check").rglob("*.py") if path.stem.isidentifier())
    sources |= {path.relative_to(HERE).as_posix(): path for path in modules}
    buffer = io.BytesIO()
    buffer.write(SHEBANG)
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as zipped:
        for name in sorted(sources):
            member = zipfile.ZipInfo(name, EPOCH)
            member.create_system, member.external_attr = UNIX, PLAIN_FILE << 16
            zipped.writestr(member, sources[name].read_bytes().replace(b"\r\n", b"\n"))
    return buffer.getvalue()


def main() -> int:
    parser = argparse.ArgumentParser(description="Build the one-file checker, and print its SHA-256.")
    parser.add_argument("out", metavar="OUT", type=Path, nargs="?", default=HERE.parent / "dist/audita-check.pyz")
    out = parser.parse_args().out
    try:
        data = archive()
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(data)
        out.chmod(0o755)
    except OSError as error:
        print(f"error: {error}\n help: build in a whole checkout, to a file that you can write", file=sys.stderr)
        return 2
    print(f"{hashlib.sha256(data).hexdigest()}  {out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
