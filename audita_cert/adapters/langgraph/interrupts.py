"""The answer to an `interrupt` reaches a node from outside the state, so no read of the state shows it."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import RunnableConfig

from audita_cert.adapters.langgraph.marks import item
from audita_cert.adapters.langgraph.origins import ANSWERS, TAKEN, Behind, Origins, Write, behind_write, listing, write
from audita_cert.adapters.langgraph.reading import Watched

_PASSED_DOWN = "__audita_answers"
_ID = re.compile("[0-9a-f]{32}")


def answered(value: Any, behind: Behind) -> Origins:
    """A dictionary may be one answer, or an answer for each of several interrupts by their ids."""
    by_id = isinstance(value, dict) and value and all(_ID.fullmatch(str(key)) for key in value)
    return {ANSWERS: listing(write([answer], behind) for answer in (value.values() if by_id else [value]))}


def _waiting(watched: Watched, config: RunnableConfig) -> list[Write]:
    """The recorded answers that no node has had yet."""
    writes = {key: watched.origins[key]["writes"] if key in watched.origins else [] for key in (ANSWERS, TAKEN)}
    taken = {one["id"] for one in writes[TAKEN]}
    given = {one["id"]: one for one in [*writes[ANSWERS], *config["configurable"].get(_PASSED_DOWN, ())]}
    return [one for id, one in given.items() if id not in taken]


def passed_down(watched: Watched, config: RunnableConfig) -> RunnableConfig:
    """A subgraph resumes from a checkpoint of its own, in which the answer is not."""
    return {**config, "configurable": config["configurable"] | {_PASSED_DOWN: _waiting(watched, config)}}


def weighed(
    reads: dict[str, Behind], watched: Watched, update: Mapping[str, Any], config: RunnableConfig
) -> tuple[dict[str, Behind], Origins]:
    """What is behind a node's update, given the answers that it had, and the origins that mark those as taken.

    A node may have read a value only to ask about it, and then have put the answer in its place. So once it has had an
    answer, it cites only the values that it copied.
    """
    answers = config["configurable"]["__pregel_scratchpad"].resume
    if not answers:
        return reads, {}
    given = Counter(item(answer).mark for answer in answers)
    offered = {item(part).mark for answer in answers for part in [answer, *_parts(answer)]}
    copied = {item(part).mark for value in update.values() for part in [value, *_parts(value)]} - offered
    found = {
        key: behind if item(watched.state.get(key)).mark in copied else behind.doubted()
        for key, behind in reads.items()
    }
    waiting, had = _waiting(watched, config), []
    for mark, count in given.items():
        matching = [one for one in waiting if any(mark == part[1] for part in one["items"])]
        behind = Behind.all(map(behind_write, matching))
        found[f"{ANSWERS} {mark}"] = behind if len(matching) <= count else behind.doubted()
        had += matching
    return found, {TAKEN: listing(had)} if had else {}


def _parts(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else list(value) if isinstance(value, list) else []
