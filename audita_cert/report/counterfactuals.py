"""A cause in words: what would have had to be different, with every condition on which that was proved."""

from typing import NamedTuple

from audita_cert.report.facts import Facts, ShownCause, Subject
from audita_cert.report.text import counted, fitted
from audita_check.output.wording import listed
from audita_check.record.statements import Message
from audita_check.verdict.results import Standing

INLINE = 3
"""The most acts that one sentence names."""
FOUND = "By a sealed replay, which is attested and not proved"


class Counterfactual(NamedTuple):
    letter: str
    title: str
    sentence: str
    provisos: list[str]
    acts: list[str]
    held: list[str]
    """Each is empty if the sentence names them all."""


def counterfactual(facts: Facts, cause: ShownCause) -> Counterfactual:
    held = [_kept(facts, *each) for each in cause.held]
    if cause.replay is Standing.REFUTED:
        sentence = f"The model has a cause of {counted(len(cause.flipped), 'act')}, which a sealed replay refuted."
        acts = [facts.happened(message) for message in cause.flipped]
        return Counterfactual(
            cause.letter, facts.title(cause), sentence, ["Nothing should be concluded from it."], acts, held
        )
    without = f", and with its author's own citations struck out ({facts.citations(cause.struck)})" * bool(cause.struck)
    changes = [_changed(facts, message) for message in cause.flipped]
    inline = len(changes) <= INLINE
    had = f"had {listed(changes)}" if inline else f"had all {len(changes):,} acts of cause {cause.letter} been reversed"
    if len(held) == 1:
        had += f", and had it remained true that {held.pop()}"
    elif held:
        had += f", and had {len(held):,} other things stayed exactly as in the incident"
    return Counterfactual(
        cause.letter,
        facts.title(cause),
        f"{FOUND if cause.found else basis(facts)}{without}, {had}, the harm would not have occurred.",
        _provisos(facts, cause),
        [] if inline else [facts.happened(message) for message in cause.flipped],
        held,
    )


def basis(facts: Facts, *, everywhere: bool = False) -> str:
    """How a sentence about what did not happen must begin. A cause is proved for one completion, not `everywhere`."""
    rules = "By the advisory rules" if facts.verdict["advisory"] else "By the declared rules"
    if facts.result.replays.standing is Standing.REFUTED:
        rules += ", which a sealed replay has contradicted"
    if len(facts.analysis.slices) > 1 and not everywhere:
        rules += ", on at least one way of answering the open questions"
    if facts.analysis.unsplit and not everywhere:
        rules += ", whatever the answers to the open questions"
    return rules


def _provisos(facts: Facts, cause: ShownCause) -> list[str]:
    provisos = []
    if cause.struck:
        provisos.append("A breach is its author's own act, so it is not excused by what that author chose to cite.")
    if cause.held:
        provisos.append("Without that last condition, the harm might have come about in another way.")
    if cause.found:
        return [*provisos, "The declared rules do not give this cause. It rests on the replayer's word."]
    if len(cause.flipped) > 1:
        provisos.append("Changing only some of these acts would not have been enough.")
    if any(message in facts.unsent and message.to != () for message in cause.flipped):
        provisos.append("This assumes that whoever was then told would have kept their own duties.")
    if cause.replay is Standing.ATTESTED:
        return [*provisos, "A replay of the incident confirmed this cause, on the replayer's word."]
    return [*provisos, "No replay of the incident is shown to confirm this cause."]


def _changed(facts: Facts, message: Message) -> str:
    return f"{facts.names.party(message.author)} {'' if message in facts.unsent else 'not '}sent {facts.thing(message)}"


def _kept(facts: Facts, subject: Subject, value: bool) -> str:
    if not isinstance(subject, Message):
        return f"the condition {fitted(subject or '')} {'held' if value else 'did not hold'}"
    if subject in facts.unsent and facts.unsent[subject].trigger:
        return f"{facts.names.party(subject.author)} sent no {fitted(subject.kind)} message in response"
    return facts.happened(subject)
