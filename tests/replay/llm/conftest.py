"""The real model, in this process and behind a real server. A test that uses either must carry the marker `llm`."""

from collections.abc import Iterator

import pytest

from audita_replay.llm.stacks.stack import Stack, open_stack
from tests.replay.llm import provision


@pytest.fixture(scope="session")
def smollm() -> str:
    """The folder of SmolLM2-135M-Instruct."""
    return str(provision.model_folder())


@pytest.fixture(scope="session")
def transformers_stack(smollm: str) -> Iterator[Stack]:
    with open_stack("transformers", smollm) as stack:
        yield stack


@pytest.fixture(scope="session")
def llama_options() -> Iterator[dict[str, str]]:
    """The options of the stack `openai` for a llama.cpp server, whose model is `provision.ALIAS`."""
    with provision.llama_server() as options:
        yield options


@pytest.fixture(scope="session")
def hosted_stack(llama_options: dict[str, str]) -> Stack:
    return open_stack("openai", provision.ALIAS, llama_options)
