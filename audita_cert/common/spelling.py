"""What someone may have meant by a name that is not known."""

import difflib
from collections.abc import Iterable

from audita_check.errors import quoted


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known name that is most like a word, whatever its case, if any is near enough."""
    folded = {name.casefold(): name for name in sorted(known)}
    matches = difflib.get_close_matches(word.casefold().strip()[:200], folded, n=1)
    return folded[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str], what: str) -> str:
    """A remedy for an unknown name: the nearest known one, or else some of them."""
    names = sorted(known)
    if (meant := closest(word, names)) is not None:
        return f"did you mean {quoted(meant)}?"
    shown = ", ".join(map(quoted, names[:12])) + (", ..." if len(names) > 12 else "")
    return f"the {what} are {shown}" if names else f"there are no {what}"
