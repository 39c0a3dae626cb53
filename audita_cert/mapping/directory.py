"""Who the names in a source are: the principals that are declared, and those that appear as they are heard."""

from collections.abc import Sequence

from audita_cert.common.values import is_text
from audita_cert.mapping.facts import Heard
from audita_cert.mapping.plan import Plan
from audita_cert.mapping.publishers import Lines
from audita_cert.mapping.routes import wildcard
from audita_cert.mapping.templates import PLACEHOLDER, View
from audita_cert.mapping.values import Row, Unreadable, folded
from audita_check.duties.timing import Interval
from audita_check.record.entries import DEAF, LABEL

MOST_PRINCIPALS = 10_000


class Directory:
    """It opens in `lines` one for each `continuous` topic on which a principal may publish."""

    def __init__(self, plan: Plan, lines: Lines, began: int) -> None:
        self.plan, self.mapping, self.registry, self.lines = plan, plan.mapping, plan.registry, lines
        self.principals: dict[str, Sequence[str]] = {}
        self._spelled: dict[str, str] = {}
        for name, roles in plan.principals.items():
            self._admit(name, roles, began)

    def principal(self, name: str, heard: Heard, when: Interval, senders: Sequence[str] = ()) -> str:
        """The name as the log spells it. One that a pattern takes in becomes a principal."""
        if name in self.principals:
            return str(name)
        if isinstance(heard.payload, Row) and folded(name) in self._spelled:
            return self._spelled[folded(name)]
        usable = is_text(name) and LABEL.fullmatch(name) and len(self.principals) < MOST_PRINCIPALS
        if usable and (role := self.mapping.role_for(name, senders)):
            self._admit(str(name), [role], when.earliest)
        return str(name)

    def _admit(self, name: str, roles: Sequence[str], time: int) -> None:
        self.principals[name] = roles
        self._spelled.setdefault(folded(name), name)
        for route in self.mapping.routes:
            if route.continuous and self.mapping.gives(route, name, roles, self.registry):
                kinds = {other.kind for other in self.mapping.routes if other.line == route.line}
                self.lines.add(name, route.line, [*sorted(kinds & self.plan.responses), DEAF], time)

    def recipients(self, template: str, heard: Heard, view: View, when: Interval, author: str) -> list[str]:
        if "*" in template and not PLACEHOLDER.search(template):
            return [name for name in self.principals if name != author and wildcard(template).fullmatch(name)]
        return [self.principal(name, heard, when) for name in view.texts(template)]

    def named(self, view: View, templates: Sequence[str]) -> list[str] | None:
        """Whom a message that was missed may concern. None is everybody."""
        try:
            names = [name for template in templates for name in view.texts(template)]
        except Unreadable:
            return None
        if any("*" in name for name in names):
            return None
        strangers = {_letters(name) for name in names if name not in self.principals}
        # "AMR_7" may be a slip for "amr-7".
        return names + [name for name in self.principals if strangers and _letters(name) in strangers]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, folded(name)))
