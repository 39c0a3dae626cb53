"""When a message was made: its arrival, widened by what the publisher's own clock shows of a delay on the way."""

from collections.abc import Hashable

from audita_cert.mapping.facts import Heard, Tally
from audita_cert.mapping.routes import Route
from audita_cert.mapping.templates import View
from audita_cert.mapping.times import HOUR, read_time
from audita_cert.mapping.values import Unreadable
from audita_cert.record.signing.protocol import DEFAULT_GRACE
from audita_check.duties.timing import Interval
from audita_check.encoding import SECOND


class Dating:
    def __init__(self, tally: Tally, began: int) -> None:
        self.tally, self.began = tally, began
        self._least_lag: dict[Hashable, int] = {}
        self._at_hand: Heard | None = None
        self._times: dict[Hashable, Interval] = {}

    def time(self, heard: Heard, route: Route, view: View) -> Interval:
        """The counter and each route ask for it, and most read the same member."""
        if heard is not self._at_hand:
            self._at_hand, self._times = heard, {}
        asked = route.time, route.style, route.each and id(view.item)
        if asked not in self._times:
            self._times[asked] = self._read(heard, route, view)
        return self._times[asked]

    def _read(self, heard: Heard, route: Route, view: View) -> Interval:
        """The publisher's own time shows a delay on the way. It can only widen the time of arrival."""
        source, (since, arrived) = heard.source, heard.when
        if heard.clock is not None or not route.time:
            return heard.when
        try:
            given = read_time(view.value(route.time), route.style).time + source.offset + source.epoch
        except Unreadable as error:
            warning = f"{heard.origin} gives no usable time, so its time is left open: {error.message}; {error.help}"
            self.tally.note("untimed", warning, route)
            return Interval(min(since, self.began), arrived)
        if not since:  # The broker kept it for the tap, and nothing says for how long.
            return Interval(given if 0 <= given <= arrived else 0, arrived)
        made = self._corrected((source, heard.topic), given, arrived)
        if abs(arrived - given) > DEFAULT_GRACE:
            warning = f"{heard.origin} bears a time that is {abs(arrived - given) // SECOND} s from its arrival"
            self.tally.note("skewed", f"{warning}, which may leave deadlines open; check the publisher's clock", route)
        return Interval(max(0, min(since, made - (source.tolerance or 0))), arrived)

    def _corrected(self, publisher: Hashable, given: int, arrived: int) -> int:
        """A clock that is ahead, or hours behind, is set by the quickest message so far.

        One that is a little behind cannot be told from a slow network, so it is believed: that only widens a time.
        """
        lag = self._least_lag[publisher] = min(arrived - given, self._least_lag.get(publisher, arrived - given))
        return given if 0 <= lag < HOUR // 2 else given + lag
