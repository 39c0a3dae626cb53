"""Finding a world by name. Only the user can name one that is not installed."""

import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import EntryPoint, entry_points
from typing import NamedTuple

from audita_check.errors import InputError, quoted
from audita_replay.protocol import CannotReplay, World

GROUP = "audita.worlds"
BUILT_IN = {
    "facility": "audita_replay.facility.world:Facility",
}
_REFERENCE = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """A world that crashes stops the replay. That is not a run with no output: its plans stay open."""
    try:
        yield
    except (CannotReplay, InputError):
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        help = "mend it and run the command again, which finishes any open plan"
        raise InputError(
            f"the world {quoted(name)} failed: {error!r}", help, f"{frame.filename}:{frame.lineno}"
        ) from error


class Choice(NamedTuple):
    """All that another process needs to make the same world."""

    name: str
    reference: str
    options: Mapping[str, str]

    def load(self) -> World:
        try:
            factory = EntryPoint(self.name, self.reference, GROUP).load()
        except (ImportError, AttributeError, SyntaxError) as error:
            help = "install what it needs; a module of your own must be on PYTHONPATH"
            raise InputError(f"cannot load the world {quoted(self.name)}: {error}", help) from None
        try:
            with blaming(self.name):
                world: World = factory(dict(self.options))
        except CannotReplay as refusal:
            raise InputError(f"cannot start the world {quoted(self.name)}: {refusal}", "check each --option") from None
        wanted = ("pinned", "pins", "reads", "restore", "recorded", "run", "cost")
        if lacking := [name for name in wanted if not hasattr(world, name)]:
            message = f"the world {quoted(self.name)} lacks {', '.join(lacking)}"
            raise InputError(message, "give it each member of audita_replay.World")
        return world


def installed() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group=GROUP)} | BUILT_IN


def choose(named: str | None, suggested: str | None, options: Mapping[str, str]) -> Choice:
    """`named` is the user's word, and may be `module:attribute`. `suggested` comes from evidence, and may not."""
    name, known = named or suggested, BUILT_IN if (named or suggested) in BUILT_IN else installed()
    if name in known:
        return Choice(str(name), known[str(name)], options)
    if named and _REFERENCE.fullmatch(named):
        return Choice(named, named, options)
    problem = f"the world {quoted(name)} is not installed" if name else "the report does not say which world it is from"
    raise InputError(problem, f"name one that you trust with --world: {', '.join(sorted(known))}, or MODULE:FACTORY")
