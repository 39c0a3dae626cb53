"""Batches, for an engine that has shown that a reply does not depend on what shares its batch.

An intervention changes which calls are made together, so fixing the order of requests would not be enough.
"""

import threading
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from audita_check.errors import InputError
from audita_replay.llm.stacks.stack import NoOutput, Outcome, Request, Stack, Turn, answered

_SENTENCE = "A ferry carries {} cars on each crossing, and makes seven crossings before the tide turns. "
_ONE_BATCH = threading.Lock()  # Calls from two threads would share a batch that no probe has tried.


class Scored(NamedTuple):
    outcome: Outcome
    scores: tuple[float, ...] = ()
    """The log-probability of each token. A change in rounding shows here long before it changes a token."""


class ProbedStack(Stack):
    """A pinned stack that is serial until `_probe` finds that it need not be."""

    pinned = True
    _refusal: Sequence[str] = ()

    @abstractmethod
    def _run(self, requests: Sequence[Request], scored: bool) -> list[Scored]:
        """Put all these requests to the engine at once."""

    @property
    def warnings(self) -> Sequence[str]:
        return self._refusal

    def generate(self, request: Request) -> Outcome:
        return self.generate_all([request])[0]

    def generate_all(self, requests: Sequence[Request]) -> list[Outcome]:
        batches = (requests[start : start + self.batch] for start in range(0, len(requests), self.batch))
        with _ONE_BATCH:
            return [answered(result.outcome) for batch in batches for result in self._run(batch, scored=False)]

    def _probe(self, batch: int, remedy: str) -> None:
        """Refuse an engine that does not repeat itself, and allow batches of this size if they change nothing."""
        requests = [_probe_request(index) for index in range(batch)]
        serial = [self._alone(request, remedy) for request in requests]
        if self._alone(requests[0], remedy) != serial[0]:
            raise InputError("the engine answered one request in two ways, so it cannot be pinned", remedy)
        if batch == 1:
            return
        # Kernels are chosen by the size of the batch, so try a smaller one, in another order, as well.
        for indices in (range(batch), range(batch // 2, -1, -1)):
            if self._run([requests[index] for index in indices], scored=True) != [serial[index] for index in indices]:
                self._refusal = [f"a probe found that batches of up to {batch} change the output, so calls are serial"]
                return
        self.batch = batch

    def _alone(self, request: Request, remedy: str) -> Scored:
        (result,) = self._run([request], scored=True)
        if isinstance(result.outcome, NoOutput):
            raise InputError(f"a trial call failed: {result.outcome.reason}", remedy)
        if not result.scores:
            raise InputError("a trial call gave no log-probabilities to compare", remedy)
        return result


def _probe_request(index: int) -> Request:
    """Greedy and sampled requests of unequal lengths, so that they join and leave a batch at different steps."""
    story = "".join(_SENTENCE.format(11 + index + line) for line in range(1 + (index + 5) * 3 % 8))
    turns = (Turn("user", story + "Tell the story of its day."),)
    return Request(turns, seed=index, max_tokens=12 + index * 5 % 13, temperature=0.0 if index % 2 else 0.9)
