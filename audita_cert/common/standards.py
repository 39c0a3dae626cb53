"""Whether other rules than the sealed ones can judge a record whose fields were made to suit those."""

from collections.abc import Iterator

from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.governance import Governance
from audita_check.registry.keyed import check_keyed, parts_of


def check_standard(core: Json, sealed: Governance) -> None:
    """A rule could convict on a digest that it took for a quantity, or on a phrase that nobody had looked for."""
    help = "import the trace again with these duties as its --registry"
    try:
        check_keyed(core, sealed.imported)
    except Rejected as fault:
        raise InputError(fault.reason, help) from None
    readers = [duty for duty in core["duties"].values() if any(map(_is_phrases, parts_of(duty)))]
    sought = vocabulary({"tables": core["tables"], "duties": readers}) if readers else set()
    for old in (each.registry.core for each in sealed.revisions if "call" in each.registry.kinds):
        if new := sought - vocabulary(old):
            raise InputError(f"the `phrases` of this record do not say whether a text has {quoted(min(new))}", help)


def _is_phrases(part: Json) -> bool:
    return type(part) is list and part[:1] == ["field"] and part[2:] == ["phrases"]


def vocabulary(core: Json) -> set[str]:
    """Every text that a registry's rules and tables spell out."""
    rows = [[*row.values()] for table in core["tables"].values() for row in table["rows"]]
    return {*_constants(core), *(cell for cell in parts_of(rows) if type(cell) is str)}


def _constants(core: Json) -> Iterator[str]:
    for part in parts_of(core):
        match part:
            case ["text", str(text)]:
                yield text
