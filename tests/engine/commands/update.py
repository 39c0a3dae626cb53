"""Write tests/engine/commands/surface.txt and docs/commands.md again, after a change to what is public."""

import argparse
import sys

from tests.engine.commands import reference, surface


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tests.engine.commands.update", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--unreleased", action="store_true", help="also accept breaks, of what no release has had")
    unreleased, new = parser.parse_args().unreleased, surface.current()
    if breaks := surface.breaks(surface.read(surface.SNAPSHOT.read_text(encoding="utf-8")), new):
        print("This would break programs:", *breaks, sep="\n  ", file=sys.stderr)
        if not unreleased:
            sys.exit(f"Nothing was written. If no release has had these, run `{parser.prog} --unreleased`.")
    surface.SNAPSHOT.write_text(surface.write(new), encoding="utf-8")
    reference.PAGE.write_text(reference.page(), encoding="utf-8")


if __name__ == "__main__":
    main()
