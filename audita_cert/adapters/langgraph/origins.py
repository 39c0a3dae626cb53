"""Who wrote each key of the state. It is all plain data, so that any checkpointer can store it."""

import operator
import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from langgraph import channels
from langgraph.channels import BaseChannel, BinaryOperatorAggregate, Topic
from langgraph.graph.message import add_messages

from audita_cert.adapters.langgraph.marks import fingerprint, item, items, overwritten, shape
from audita_cert.record.signing.protocol import Sent

KEY = "audita"
ADDRESSED = "@to "
"""With a principal's name, the key under which the origins list the messages that nodes addressed to it."""
ANSWERS, TAKEN = "@answers", "@taken"
"""The keys under which they list the answers to interrupts, and those of them that a node has had."""

Rule = Literal["plain", "latest", "step", "known", "unknown"]
"""How a key takes a write. It keeps it as it is, or only what a reducer makes of the latest, or all those of the latest
step. Or it has a reducer: one that is known to keep what it is given unchanged, or any other."""


@dataclass(frozen=True)
class Behind:
    """The messages that something rests on, and those that it may or may not."""

    cites: tuple[Sent, ...] = ()
    saw: tuple[Sent, ...] = ()

    @staticmethod
    def all(parts: Iterable["Behind"]) -> "Behind":
        parts = list(parts)
        cites = dict.fromkeys(sent for part in parts for sent in part.cites)
        saw = dict.fromkeys(sent for part in parts for sent in part.saw if sent not in cites)
        return Behind(tuple(cites), tuple(saw))

    def __or__(self, other: "Behind") -> "Behind":
        return Behind.all((self, other))

    @property
    def messages(self) -> tuple[Sent, ...]:
        return self.cites + self.saw

    def doubted(self) -> "Behind":
        return Behind((), self.messages)


class Write(TypedDict):
    id: str
    cites: list[list[str]]
    saw: list[list[str]]
    author: str
    """The agent of the node, if it has one."""
    shape: str
    items: list[list[str]]
    whole: list[str]
    """The value as one item, for a list that takes it as one."""


class Origin(TypedDict):
    writes: list[Write]
    rule: Rule
    value: str | None
    """The fingerprint of what was written, under the rule `plain`."""
    overwrites: bool
    """Only on its way into the state."""


Origins = dict[str, Origin]


def write(value: object, behind: Behind, author: str = "") -> Write:
    return Write(
        id=secrets.token_urlsafe(12),
        cites=[list(sent) for sent in behind.cites],
        saw=[list(sent) for sent in behind.saw],
        author=author,
        shape=shape(value),
        items=[list(each) for each in items(value)],
        whole=list(item(value)),
    )


def behind_write(one: Write) -> Behind:
    return Behind(tuple(Sent(*sent) for sent in one["cites"]), tuple(Sent(*sent) for sent in one["saw"]))


def origin(value: object, behind: Behind, author: str = "") -> Origin:
    overwrites, written = overwritten(value)
    writes = [write(written, behind, author)]
    return Origin(writes=writes, rule="plain", value=fingerprint(value), overwrites=overwrites)


def listing(writes: Iterable[Write]) -> Origin:
    return Origin(writes=list(writes), rule="unknown", value=None, overwrites=False)


def current(stored: Mapping[str, Any]) -> Origins:
    """A thread that Audita 0.1 checkpointed has only a list of messages for each key."""
    found = dict(stored)
    for key, old in stored.items():
        if "sources" in old:
            one = write(None, Behind(tuple(Sent(*sent) for sent in old["sources"])))
            one["id"], one["whole"] = f"0.1 {key}", []
            found[key] = Origin(
                writes=[one], rule="known" if old["adds"] else "plain", value=old["value"], overwrites=False
            )
    return found


def _outside(old: Origins, new: Origins) -> Origins:
    """In a graph that is not a `RecordedGraph`, the origins only pass through."""
    return old | new


class RecordedState(TypedDict, total=False):
    """The key that a `RecordedGraph` adds to its state. Derive a state from this to show it to a type checker."""

    audita: Annotated[dict[str, Any], _outside]


class OriginsChannel(BinaryOperatorAggregate[Any]):
    """It takes a step's writes together, since an overwrite discards even those that come after it in the step."""

    def update(self, values: Sequence[Any]) -> bool:
        if values:
            self.value = self.operator(self.value, values)
        return bool(values)


def merged(rules: Mapping[str, Rule], old: Origins, step: Sequence[Origins]) -> Origins:
    result, step = current(old), [current(update) for update in step]
    for key in dict.fromkeys(key for update in step for key in update):
        rule, news = rules.get(key, "unknown"), [update[key] for update in step if key in update]
        overwrites = [new for new in news if new["overwrites"]]
        if rule in ("plain", "latest") or (overwrites and rule != "step"):
            parts = (overwrites if overwrites and rule != "plain" else news)[-1:]
        else:
            parts = [result[key], *news] if key in result and rule != "step" else news
        writes: dict[str, Write] = {}
        for part in parts:
            for one in part["writes"]:
                writes.setdefault(one["id"], one)  # A subgraph gives back the writes that it was given.
        value = parts[-1]["value"] if rule == "plain" else None
        result[key] = Origin(writes=list(writes.values()), rule=rule, value=value, overwrites=False)
    return result


_PLAIN = (
    *(channels.LastValue, channels.LastValueAfterFinish),
    *(channels.AnyValue, channels.EphemeralValue, channels.UntrackedValue),
)
_KNOWN = (operator.add, operator.iadd, operator.concat, operator.or_, add_messages, add_messages().func)  # type: ignore[call-arg,union-attr]


def rules_of(state: Mapping[str, BaseChannel[Any, Any, Any]], latest_only: Collection[str]) -> dict[str, Rule]:
    return {key: _rule(channel, key in latest_only) for key, channel in state.items()}


def _rule(channel: BaseChannel[Any, Any, Any], latest_only: bool) -> Rule:
    if isinstance(channel, _PLAIN):
        return "plain"
    if latest_only:
        return "latest"
    if isinstance(channel, Topic):
        return "known" if channel.accumulate else "step"
    reducer = channel.operator if isinstance(channel, BinaryOperatorAggregate) else None
    return "known" if getattr(reducer, "func", reducer) in _KNOWN else "unknown"
