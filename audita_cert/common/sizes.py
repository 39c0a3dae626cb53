"""How large a user's file may be. Each is held in memory whole, so a larger one is refused before it is read."""

from typing import NamedTuple

from audita_check.errors import InputError

MIB = 2**20
MOST_PIPED = 256 * MIB
"""A pipe does not say how long it is, so this much is read before it can be refused."""


class Size(NamedTuple):
    most: int
    what: str
    help: str

    def exceeded(self, where: str, how: str = "is larger than") -> InputError:
        return InputError(f"the file {how} {self.most // MIB} MiB, the limit for {self.what}", self.help, where)


TYPED = Size(4 * MIB, "a registry, a mapping or a key", "check that it is the right file, and the order of the files")
MODEL = Size(64 * MIB, "a model", "check that it is the right file, or grade a part of the model")
LOG = Size(1024 * MIB, "a log or a trace", "cut out the time around the incident, and import that")
KEPT = Size(4096 * MIB, "a file that Audita adds to", "split it at a line end, and give each part")
