"""What a node, a router or the caller of a graph reads from the state."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from audita_cert.adapters.langgraph.marks import INEXACT, fingerprint
from audita_cert.adapters.langgraph.origins import ADDRESSED, KEY, Behind, behind_write, current
from audita_cert.adapters.langgraph.survival import behind_value
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.protocol import Sent
from audita_check.errors import InputError, quoted


def behind_key(state: Mapping[str, Any], key: str) -> Behind:
    source = current(state[KEY]).get(key)
    if source is None or key not in state:
        return Behind()
    written = source["value"]
    if written and not written.startswith(INEXACT) and fingerprint(state[key]) != written:
        help = "give new values through the graph's `inputs`, and change no value of the state in place"
        raise InputError(f"the state's {quoted(key)} is not the value that its recorded writer gave it", help)
    return behind_value(source, state[key])


def _behind_keys(state: Mapping[str, Any], keys: Iterable[str]) -> Behind:
    for key in keys:
        if key not in state and key in state[KEY]:
            raise InputError(f"the state has no value for {quoted(key)}", "give the graph's whole result")
    return Behind.all(behind_key(state, key) for key in keys)


def sources(state: Mapping[str, Any], *keys: str) -> list[Sent]:
    """The messages behind some keys of a state, for whoever acts on the graph's result to cite."""
    return list(_behind_keys(state, keys).cites)


def seen(state: Mapping[str, Any], *keys: str) -> list[Sent]:
    """The messages that may or may not be behind them, for it to list as `saw`."""
    return list(_behind_keys(state, keys).saw)


class Watched(dict[str, Any]):
    """A node's input. Reading a key acknowledges the messages behind it, at that moment."""

    def __init__(self, state: Any, agent: Agent | None = None) -> None:
        if not isinstance(state, dict) or KEY not in state:
            raise InputError("a node's input does not say where its values came from", "give Send a dictionary")
        super().__init__((key, value) for key, value in state.items() if key != KEY)
        self.state, self.origins, self._agent = state, current(state[KEY]), agent
        self.reads: dict[str, Behind] = {}

    def behind(self) -> Behind:
        return Behind.all(self.reads.values())

    def offered(self) -> Behind:
        """All that is behind the input, read or not."""
        return Behind.all(behind_value(self.origins[key], self.state[key]) for key in self if key in self.origins)

    def arrive(self) -> Self:
        """A message that is addressed to the agent has arrived once it is in a node's input, read or not.

        With no receipt it could have come at any time, and each duty that reads it would stay open.
        """
        if self._agent is not None and (addressed := self.origins.get(ADDRESSED + self._agent.name)):
            present = set(self.offered().messages)
            for message in Behind.all(map(behind_write, addressed["writes"])).cites:
                if message in present:
                    self._agent.acknowledge(message)
        return self

    def read(self, keys: Iterable[str]) -> Self:
        for key in keys:
            if key not in self.reads:
                behind = behind_key(self.state, key)
                if self._agent is not None:
                    for message in behind.messages:
                        self._agent.acknowledge(message)
                self.reads[key] = behind
        return self

    def __getitem__(self, key: str) -> Any:
        return dict.__getitem__(self.read([key]), key)

    def __contains__(self, key: Any) -> bool:
        return dict.__contains__(self.read([key]), key)

    def get(self, key: str, default: Any = None) -> Any:
        return dict.get(self.read([key]), key, default)

    def pop(self, key: str, *default: Any) -> Any:
        return dict.pop(self.read([key]), key, *default)

    def setdefault(self, key: str, default: Any = None) -> Any:
        return dict.setdefault(self.read([key]), key, default)

    def __iter__(self) -> Iterator[str]:
        # With this defined, `dict(state)` and `**state` fetch each value through `__getitem__`.
        return dict.__iter__(self)

    def copy(self) -> dict[str, Any]:
        return {key: self[key] for key in self}

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()

    def __repr__(self) -> str:
        return repr(self.copy())

    def __reduce__(self) -> Any:
        return dict, (self.copy(),)
