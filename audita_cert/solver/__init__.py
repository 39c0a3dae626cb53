"""Finding and proving grades."""

from collections.abc import Callable, Sequence

from audita_check.model import Model
from audita_check.wire import Json


def prove_grades(
    model: Model,
    groups: Sequence[frozenset[int]],
    *,
    by_party: bool = False,
    deadline: float | None = None,
    effort: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Json:
    return {"version": 0}
