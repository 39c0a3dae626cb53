"""Make spec/vectors/ again: `python -m tests.vectors`."""

from tests.support import ROOT
from tests.vectors.generate import KEPT, files

FOLDER = ROOT / "spec/vectors"

made = files()
for path in sorted(FOLDER.rglob("*"), reverse=True):
    if path.is_dir():
        if not any(path.iterdir()):
            path.rmdir()
    elif path.relative_to(FOLDER).as_posix() not in (*made, *KEPT):
        path.unlink()
for name, data in made.items():
    (FOLDER / name).parent.mkdir(exist_ok=True)
    (FOLDER / name).write_bytes(data)
print(f"Wrote {len(made)} files, {sum(map(len, made.values())):,} bytes, to {FOLDER}")
