"""The wary reading of a duty, where the log does not show just what its holder had seen (spec/duties.md, B4).

A value is known here only if it is the same whenever, and in whatever order, the presumed messages arrived, and
whatever an outage lost.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from audita_check.duties.evaluate import LONG_AGO, Env, Instant, Moment, Scope, Seen, Truth, every
from audita_check.duties.shortcuts import Shortcuts, plan
from audita_check.encoding import SECOND
from audita_check.registry.expressions import HISTORY, NOW, Binder, Node


@dataclass(eq=False)
class Wary(Scope):
    longest: int = 0
    """The most time that lies between the two bounds of any arrival."""

    def earliest(self, event: Seen | Instant) -> Moment:
        return event.earliest or event.moment

    def precedes(self, one: Seen | Instant, other: Seen | Instant) -> Truth:
        if one.moment < self.earliest(other):
            return True
        itself = (self.earliest(one), one.moment) == (self.earliest(other), other.moment)
        return None if self.earliest(one) < other.moment and not itself else False

    def value(self, node: Node, env: Env) -> Any:
        if node.op == "before":
            return self.precedes(*(env[arg.data] for arg in node.args))
        if node.op in ("now", "seen", "time"):
            event = env[node.args[0].data if node.args else NOW]
            # A message's `time` is in doubt only if it is the one that an obligation asks the holder for.
            if (node.op != "time" or event.message.position < 0) and self.earliest(event)[0] < event.moment[0]:
                return None
        return super().value(node, env)

    def _plan(self, binder: Binder) -> Shortcuts:
        """The other shortcuts rest on a known order."""
        return Shortcuts(plan(binder).keys)

    def _starts(self, binder: Binder, env: Env) -> list[Seen | Instant]:
        """What an item must come after."""
        starts: list[Seen | Instant] = [env[binder.after]] if binder.after else []
        if binder.within is not None:
            now, back = env[NOW], int(binder.within * SECOND)
            starts.append(Instant((now.moment[0] - back, -2), (), (self.earliest(now)[0] - back, -2)))
        return starts

    def _after(self, binder: Binder, env: Env) -> Moment:
        return max(map(self.earliest, self._starts(binder, env)), default=(LONG_AGO, -2))

    def _part(self, binder: Binder, items: Sequence[Any], env: Env) -> tuple[Moment, int]:
        stop = bisect_right(items, env[NOW].moment[0] + self.longest, key=lambda item: item.moment[0])
        return self._after(binder, env), stop

    def _vouched(self, binder: Binder, total: Any, env: Env) -> Any:
        if binder.source not in HISTORY or total is True or (resumed := self.evidence.resumed) is None:
            return total
        since = max(self._after(binder, env), self.earliest(total) if isinstance(total, Seen) else (LONG_AGO, 0))
        return total if since[0] > resumed + self.evidence.lag(binder.of) else None

    def _selects(self, binder: Binder, env: Env) -> Truth:
        inside: Truth = True
        if binder.source in HISTORY:
            item = env[binder.var]
            pairs = [(item, env[NOW]), *((start, item) for start in self._starts(binder, env))]
            inside = every([item.sure or None, *(self.precedes(*pair) for pair in pairs)])
        return inside is not False and every([inside, self.value(binder.where, env)])

    def _is_last(self, binder: Binder, items: Sequence[Any], position: int, env: Env) -> bool:
        for rival in reversed(range(position if binder.source in HISTORY else 0)):
            if self.precedes(items[rival], items[position]):
                break
            self.budget.spend(1)
            if self._selects(binder, env | {binder.var: items[rival]}) is not False:
                return False
        return True
