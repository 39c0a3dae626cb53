"""What a report descends from: by citations, by what a message only saw, and by links (spec/slice.md, S3, S12, S13)."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from audita_check.duties.events import NEVER
from audita_check.duties.links import Choice, Links
from audita_check.errors import quoted
from audita_check.record.evidence import ShortChain
from audita_check.record.statements import Message
from audita_check.slice.circles import circles
from audita_check.slice.window import Window


class Basis(StrEnum):
    CITED = "cited"
    SAW = "saw"
    LINK = "link"


class Tie(NamedTuple):
    """A message on which another rests, or may."""

    message: Message
    basis: Basis
    choice: Choice | None = None
    """For a link: what else it may give."""

    @property
    def sure(self) -> bool:
        return self.choice.gives(self.message) is True if self.choice else self.basis is Basis.CITED


class Trail:
    def __init__(
        self, links: Links, report: Message, window: Window, timed_until: int | None, pre_empting: set[str]
    ) -> None:
        """`timed_until` is the harm's last moment, if the harm has `at`. `pre_empting` has the kinds of S3."""
        self.links, self.timing, self.evidence, self.budget = links, links.timing, links.timing.evidence, links.budget
        self.report, self.window, self.timed_until, self.pre_empting = report, window, timed_until, pre_empting
        self._ties: dict[Message, list[Tie]] = {}
        self._apart: dict[Message, set[Message]] = {}
        self.short: ShortChain | None = None
        """Set if the evidence does not go back far enough to say what an old message follows."""
        self._hidden = False
        self.hiders: set[str] = set()
        """Those in whose holes the trail may go on."""
        self.ancestors = self._in_order(self._reached(self._ancestors_behind), self._tied)
        """The part of `upstream` from which the producers are taken, each after all that it rests on."""
        self.upstream = dict.fromkeys(self._in_order(self._reached(self._all_behind), self._named))
        """All that the report descends from or may, at any age."""
        self.broken = self._hidden or bool(self.short) or not all(message.recorded for message in self.upstream)
        """The report may descend from a message that is not in the evidence, and so from anything."""

    @cached_property
    def left_out(self) -> set[str]:
        """S3. The chains in which a message on the trail may be recorded after all, and just not be carried."""
        kinds = {message.kind for message in self.upstream if not message.recorded}
        for message in filter(self.is_followed, (self.report, *self.upstream)):
            kinds |= self.evidence.short.kinds & {each.kind for each in self.links.choices(message) if each.hidden}
        return {chain for chain in self.evidence.cuts if chain in kinds or ("" in kinds and not chain.startswith("@"))}

    @cached_property
    def pre_empting_left_out(self) -> set[str]:
        """S3. The chains that may hold an old message on the trail which did the harm in another's place."""
        followed = filter(self.is_followed, (self.report, *self.ancestors))
        return self.pre_empting & self.evidence.cuts.keys() if self._name_an_unrecorded(followed) else set()

    @cached_property
    def unmodelled(self) -> str | None:
        """S3, S12, S15. A question that no equation can hold, if there is one. Then nothing is known of the harm."""
        if self.may_lack_an_act or self.pre_empting_left_out:
            return "what a message was that the report descends from, and that may be among those left out"
        for message in filter(self.is_followed, (self.report, *self.ancestors)):
            for other in (each for choice in self.links.choices(message) for each in choice.messages):
                untied = other is not self.report and not self._may_follow(message, other)
                if untied and message not in self._reached(self._named, other):  # Nothing follows what names it.
                    return f"whether {quoted(message.name)} follows {quoted(other.name)}, which may also follow it"
        return None

    @cached_property
    def may_lack_an_act(self) -> bool:
        """S15. Anybody can sign a receipt that miscalls a missing message, so it could be any that is left out."""
        recent = filter(self.evidence.is_counted, (self.report, *self.upstream)) if self.evidence.lacking.words else ()
        return self._name_an_unrecorded(recent)

    def _name_an_unrecorded(self, messages: Iterable[Message]) -> bool:
        return any(not each.recorded for message in messages for each in self._named(message))

    def may_be_after_the_harm(self, message: Message, tie: Tie) -> bool:
        """S4. What the report names is doubted unless it came in time, and what lies behind that if it came too late.

        A link from the report is read at the harm's time already.
        """
        if self.timed_until is None or not tie.message.recorded:
            return False
        made = self.timing.placed(tie.message)
        if message is not self.report:
            return made.earliest > self.window.end
        return tie.basis is not Basis.LINK and min(tie.message.times.signed, made.latest) > self.window.end

    def asked_apart(self, message: Message) -> set[Message]:
        """S12. Those on which it may rest by a question of their own, and not by one choice."""
        if message not in self._apart:
            self._apart[message] = {tie.message for tie in self.ties(message) if tie.choice is None and not tie.sure}
        return self._apart[message]

    def is_followed(self, message: Message) -> bool:
        """Whether what a producer rests on can be a producer too. A standing message stays in force, however old."""
        standing = message.recorded and message.revision.registry.kind(message.kind).standing
        return standing or message.times.recorded >= self.window.start

    def ties(self, message: Message) -> list[Tie]:
        """What the model may make a message depend on: its citations, what its links give, and what else it saw."""
        if message not in self._ties:
            ties = {each: Tie(each, Basis.CITED) for each in self.evidence.cited(message)}
            for choice in self.links.choices(message) if self.is_followed(message) else ():
                for each in (each for each in choice.messages if self._may_follow(message, each)):
                    if (tie := Tie(each, Basis.LINK, choice)).sure or each not in ties:
                        ties[each] = tie
                    elif not ties[each].sure:  # If two links may each give it, that is one question of its own.
                        ties[each] = Tie(each, Basis.LINK)
            for each in self.evidence.seen(message):
                if each not in ties or not ties[each].sure:
                    ties[each] = Tie(each, Basis.SAW)
            self.budget.spend(1 + len(ties))
            self._ties[message] = list(ties.values())
        return self._ties[message]

    def _may_follow(self, message: Message, other: Message) -> bool:
        """S12. Times that overlap could tie messages in a circle. Within one, a fixed order says which ties count.

        Nowhere else does it: by a coarse clock, a drive is recorded after the motion that follows it.
        """
        if self._rank[other] < self._rank[message]:
            return True
        return other in self._circle and self._circle[other] is not self._circle.get(message)

    @cached_property
    def _circle(self) -> dict[Message, Message]:
        def behind(message: Message) -> list[Message]:
            choices = self.links.choices(message) if self.is_followed(message) else ()
            found = [*self._named(message), *(each for choice in choices for each in choice.messages)]
            self.budget.spend(1 + len(found))
            return found

        return circles(self.report, behind)

    @cached_property
    def _rank(self) -> dict[Message, int]:
        """S12. By when the recorder first heard of each, and each after all that it cites or saw.

        The report is last. Or on a finer clock than the robot's, it could not follow the motion that it overlaps.
        """

        def order(message: Message) -> tuple[bool, int]:
            return message is self.report, min(message.times.recorded, self.timing.mentioned.get(message.id, NEVER))

        messages = sorted(self.evidence.messages.values(), key=order)
        return {message: rank for rank, message in enumerate(self._each_after(messages, self._named))}

    def _tied(self, message: Message) -> list[Message]:
        return [tie.message for tie in self.ties(message)]

    def _named(self, message: Message) -> list[Message]:
        """An id is a hash of what a message names, so these make no cycle."""
        return [*self.evidence.cited(message), *self.evidence.seen(message)]

    def _ancestors_behind(self, message: Message) -> list[Message]:
        return list(filter(self._may_produce, self._tied(message))) if self.is_followed(message) else []

    def _may_produce(self, message: Message) -> bool:
        """What the report descends from came before it, whatever the clocks say. With `at`, that is not enough."""
        if not message.recorded:
            return bool(message.kind)
        return self.timed_until is None or self.timing.placed(message).earliest <= self.timed_until

    def _all_behind(self, message: Message) -> list[Message]:
        """Links can lead back through a whole log, so the evidence need not carry what only an old message follows."""
        try:
            choices = self.links.choices(message)
        except ShortChain as short:
            if self.is_followed(message):
                raise
            self.short, choices = self.short or short, []
        self._hidden |= any(choice.hidden for choice in choices)
        self.hiders.update(*(choice.hiding for choice in choices))
        return [*self._named(message), *(each for choice in choices for each in choice.messages)]

    def _reached(self, behind: Callable[[Message], list[Message]], start: Message | None = None) -> set[Message]:
        reached, waiting = {start or self.report}, [start or self.report]
        while waiting:
            self.budget.spend(1 + len(found := behind(waiting.pop())))
            waiting += (fresh := [each for each in dict.fromkeys(found) if each not in reached])
            reached.update(fresh)
        return reached - {self.report}

    def _in_order(self, messages: Iterable[Message], before: Callable[[Message], list[Message]]) -> list[Message]:
        """S9. In log order, except that one which was recorded late comes before the first that rests on it."""
        return self._each_after(sorted(messages, key=log_order), before)

    def _each_after(self, messages: list[Message], before: Callable[[Message], list[Message]]) -> list[Message]:
        ordered: dict[Message, None] = {}
        among = set(messages)
        for message in messages:
            stack = [message]
            while stack:
                self.budget.spend(1 + len(needed := before(stack[-1])))
                if lacking := [each for each in needed if each in among and each not in ordered]:
                    stack += reversed(lacking)
                else:
                    ordered[stack.pop()] = None
        return list(ordered)


def log_order(message: Message) -> tuple[int, str]:
    """Unrecorded messages come first, by id."""
    return message.position, message.id
