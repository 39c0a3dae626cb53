"""Open questions, and every way to answer them (spec/verdict.md)."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from audita_check.duties.truth import Truth

MAX_COMPLETIONS = 256
T = TypeVar("T")
Known = Iterable[tuple[Hashable, Truth]]
"""Questions that need no asking, with their answers."""


class TooOpen(Exception):
    """The missing evidence allows more completions than can be listed."""


class Answers:
    """One completion: it follows a script of answers, and says yes to each question beyond it."""

    splits = True

    def __init__(self, script: list[bool], truths: dict[Hashable, Truth]) -> None:
        self.script, self.truths = script, truths
        self.given: dict[Hashable, bool] = {}
        self.questions: list[str] = []

    def ask(self, key: Hashable, find: Callable[[], Truth], question: Callable[[], str]) -> Truth:
        """What the evidence says, if it settles the matter, and otherwise this completion's answer."""
        if key not in self.truths:
            self.truths[key] = find()
        if (truth := self.truths[key]) is not None:
            return truth
        if key not in self.given:
            if len(self.given) >= MAX_COMPLETIONS:
                raise TooOpen
            self.given[key] = len(self.given) >= len(self.script) or self.script[len(self.given)]
            self.questions.append(question())
        return self.given[key]


class NoAnswers(Answers):
    """V10. Where there are too many completions, every question stays open, in one model."""

    splits = False

    def __init__(self, known: Known = ()) -> None:
        super().__init__([], dict(known))

    def ask(self, key: Hashable, find: Callable[[], Truth], question: Callable[[], str]) -> Truth:
        if key not in self.truths:
            self.truths[key] = find()
            if self.truths[key] is None and len(self.questions) < MAX_COMPLETIONS:
                self.questions.append(question())
        return self.truths[key]


def complete(build: Callable[[Answers], T], known: Known = ()) -> list[T]:
    """V1. Build once for each way of answering the questions that building asks, yes before no."""
    results: list[T] = []
    truths: dict[Hashable, Truth] = dict(known)
    script: list[bool] = []
    while len(results) < MAX_COMPLETIONS:
        results.append(build(answers := Answers(script, truths)))
        script = list(answers.given.values())
        while script and not script[-1]:
            script.pop()
        if not script:
            return results
        script[-1] = False
    raise TooOpen
