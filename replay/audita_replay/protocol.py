"""What a world is given, and what it must answer. All of it is plain data that can be pickled."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from audita_check.encoding import Json


@dataclass(frozen=True)
class Message:
    """A certified message, or one that a duty required and nobody sent."""

    id: str
    name: str
    author: str
    kind: str
    to: tuple[str, ...]
    cites: tuple[str, ...]
    """The ids of the messages that it acted on."""
    fields: Mapping[str, Json]
    """As signed, so a number is a decimal string. A field that is not shown is absent."""
    time: int
    """Nanoseconds since 1970, on its author's clock. A required message is timed at its deadline."""
    pins: Mapping[str, str] = field(default_factory=dict)
    received: Mapping[str, int] = field(default_factory=dict)
    """When each principal acknowledged it, on that principal's clock."""
    salt: str | None = None
    """A secret that only those have who are shown all its fields."""
    saw: tuple[str, ...] = ()
    """The ids of others that its author had, and may have acted on."""


@dataclass(frozen=True)
class Scene:
    """One incident, as its evidence shows it. Others wrote it: take no path, address or code from it."""

    harm: str
    report: Message
    messages: tuple[Message, ...]
    """Those before the report, in log order."""
    roles: Mapping[str, tuple[str, ...]]
    salt: str | None = None
    """A secret that only those have who are shown all that the world reads of this incident."""


@dataclass(frozen=True)
class Intervention:
    """Changes that apply where a message is consumed. With none, the run is the factual one.

    What cites a changed message is made again. What nobody acted on in the record stays unconsumed.
    """

    withheld: frozenset[str] = frozenset()
    """The ids of messages that nobody gets."""
    replaced: Mapping[str, Mapping[str, Json]] = field(default_factory=dict)
    """By id, the fields that a duty's `instead` changes. The other fields stay as recorded."""
    supplied: tuple[Message, ...] = ()
    """Omitted messages that are now sent. Each has only the fields that its duty requires."""
    held: frozenset[str] = frozenset()
    """The ids of held messages: they are sent exactly as recorded, whatever became of what they cite."""
    held_absent: tuple[Message, ...] = ()
    """Held messages that were never sent, and must not be sent now."""
    control_for: "Intervention | None" = None
    """In the factual arm of a statistical test, the other arm's intervention. Nothing is to be changed.

    A world that draws only some things afresh must draw the same ones in both arms, or chance would pass for effect.
    """
    restored_from: "Intervention | None" = None
    """In the arm that restores one party's part of a cause, the other arm's intervention, which flips all of it.

    The changes here are to be made. As with `control_for`, the same things must be drawn afresh in both arms.
    """


class Actuation(NamedTuple):
    """Something that an agent did. Two are the same if all three parts are."""

    kind: str
    target: str
    parameters: Mapping[str, str]


class Run(NamedTuple):
    harm: bool | None
    """None is no output: the run failed or cannot say. That confirms and refutes nothing."""
    actuations: Sequence[Actuation] = ()
    note: str = ""
    """Why there is no output."""


class CannotReplay(Exception):
    """The world cannot restore this scene, or cannot make this run. The text says why, for the user."""


class World(Protocol):
    """A simulation, or a stack of models with recorded tools. It must never reach a live actuator or tool.

    One whose runs would disturb each other may set `exclusive = True`. It is then run in one process only. One that
    is faster with many runs at once may add `run_all(checkpoint, intervention, seeds)`, which gives a run for each.
    """

    @property
    def pinned(self) -> bool:
        """Whether the same inputs always give the same run. If not, replay is statistical."""

    @property
    def pins(self) -> Mapping[str, str]:
        """Its version and settings. They are sealed in each plan, so they hold no secret."""

    @property
    def reads(self) -> Collection[str]:
        """The kinds of which it needs every field. Certificates then show those, so that others can replay."""

    def restore(self, scene: Scene) -> Any:
        """The checkpoint from which each run starts. No run may change it."""

    def recorded(self, checkpoint: Any) -> Sequence[Actuation]:
        """The actuations that the record shows, in the form and order in which `run` reports them."""

    def run(self, checkpoint: Any, intervention: Intervention, seed: int | None) -> Run:
        """Run to the outcome. A pinned world gets no seed, and uses the recorded ones."""

    def cost(self, checkpoint: Any, intervention: Intervention) -> Mapping[str, int]:
        """The most that one run takes, by unit, such as `{"model calls": 3}`."""


WorldFactory = Callable[[Mapping[str, str]], World]
"""What an entry point in the group `audita.worlds` names. It is called with the user's options."""
