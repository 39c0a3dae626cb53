"""Fields whose numbers an import has replaced by keyed digests, and which rules can still read them.

Equal numbers get equal digests, and others differ. A rule that only asks whether one is among the others therefore
has the value that it would have had. Any other rule would compute with a digest, and could convict on it.
"""

from collections.abc import Collection, Iterator, Mapping

from audita_check.encoding import Json
from audita_check.errors import Rejected, quoted


def check_keyed(core: Json, imported: Mapping[str, str] | None) -> None:
    """C9. Refuse to judge a record by other rules that would take its digests for quantities."""
    if (names := (imported or {}).get("keyed", "").split()) and not only_matches(core, names):
        fields = ", ".join(map(quoted, names))
        fault = "a rule does more than match them, or a table has a column of such a name"
        raise Rejected("C9", f"this record has keyed digests in {fields}, and {fault}")


def only_matches(core: Json, names: Collection[str]) -> bool:
    """Whether a core registry does nothing with the lists of these names but look for an item of one in another.

    Variables go by name alone, so an answer of False may be too careful.
    """
    # A column is read as a field is, and would pass for a keyed list. But no digest is among its plain numbers.
    if any(name in table["columns"] for table in core["tables"].values() for name in names):
        return False

    def is_list(expression: Json) -> bool:
        return type(expression) is list and len(expression) == 3 and expression[0] == "field" and expression[2] in names

    rules = {part: core[part] for part in ("kinds", "duties", "harms")}
    binders = [part for part in parts_of(rules) if type(part) is dict and part.get("from") == "list"]
    items = [["var", binder["var"]] for binder in binders if is_list(binder["of"])]

    def is_safe(part: Json) -> bool:
        match part:
            case ["in", item, among] if item in items and is_list(among):
                return True
            case ["==", one, other] if one in items and other in items:
                return True
            case ["exists" | "count", {"from": "list", "of": among, "where": condition}] if is_list(among):
                return is_safe(condition)
            case {"from": "list", "var": name} if ["var", name] in items:
                return False
            case {"type": "obligation", "fields": dict(given)} | {"instead": dict(given)} if given.keys() & {*names}:
                return False
            case dict():
                return all(map(is_safe, part.values()))
            case list():
                return not is_list(part) and part not in items and all(map(is_safe, part))
        return True

    return is_safe(rules)


def parts_of(node: Json) -> Iterator[Json]:
    yield node
    for part in node.values() if type(node) is dict else node if type(node) is list else ():
        yield from parts_of(part)
