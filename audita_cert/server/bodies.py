"""Reading the body of a request. What would take long to parse is refused before it is parsed."""

from typing import Any

import msgspec

from audita_cert.client.limits import MAX_STATEMENTS, MAX_VALUES
from audita_cert.record.signing.protocol import Submission
from audita_cert.server.access import Denied
from audita_check.encoding import Json, expect, members
from audita_check.errors import Rejected

SHORT_STATEMENT = 1024


def _values(data: bytes, enough: int) -> int:
    """About how many values some JSON holds. Below `enough`, the commas within its texts may count too."""

    def marks(text: bytes) -> int:
        return len(text) - len(text.translate(None, b",[{"))

    if (count := marks(data)) <= enough:
        return count
    # A text may hold any number of commas, and is one value.
    parts = data.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"', 4 * MAX_VALUES)
    return count if len(parts) > 4 * MAX_VALUES else marks(b"".join(parts[::2]))


def _require_few_values(count: int) -> None:
    if count > MAX_VALUES:
        help = "send fewer statements at once, and record a digest of a long list"
        raise Denied(413, f"the request holds more than {MAX_VALUES} values", help)


def _parse(body: bytes) -> Json:
    """Nobody signs a body, so it need not have one spelling. Each part that is kept is checked on admission."""
    _require_few_values(_values(body, MAX_VALUES))
    try:
        return msgspec.json.decode(body)
    except (ValueError, RecursionError) as error:
        raise Rejected("E1", f"not JSON in UTF-8: {error}") from None


def read_submissions(body: bytes) -> list[Submission]:
    items: list[Any] = expect(members(_parse(body), ["statements"], "E1", "it")["statements"], list, "E1", "statements")
    if not 0 < len(items) <= MAX_STATEMENTS:
        status = 413 if items else 400
        raise Denied(status, f"a request carries 1 to {MAX_STATEMENTS} statements", "send them in smaller batches")
    for item in items:
        match item:
            case [str(), str(), _, _] | [str(), str(), _, _, bool()]:
                continue
        raise Rejected("E1", "each item must be [statement, signature, opening, annotations, insisted]")
    long = [item[0] for item in items if len(item[0]) > SHORT_STATEMENT]  # Each is JSON too, and is parsed later.
    _require_few_values(sum(_values(statement.encode(), MAX_VALUES // len(long)) for statement in long))
    return [Submission(*item) for item in items]


def read_heartbeat(body: bytes) -> Submission:
    parts = members(_parse(body), ("statement", "signature"), "E1", "it")
    return Submission(
        expect(parts["statement"], str, "E1", "the statement"), expect(parts["signature"], str, "E1", "the signature")
    )
