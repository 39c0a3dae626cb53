"""What differs between two registries, in the checker's words."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from audita_check.output.registry_text import duty_lines, harm_lines, kind_lines, table_lines, word
from audita_check.registry.declarations import Registry


@dataclass(frozen=True)
class Change:
    sort: str
    name: str
    change: Literal["added", "removed", "changed"]
    lines: list[str]
    """The whole part. Each line starts with `-` if only the old has it, `+` if only the new, and else with a space."""


def changes(old: Registry, new: Registry) -> list[Change]:
    before, after = _parts(old), _parts(new)
    found = []
    for key in before | after:
        if before.get(key) != after.get(key):
            lines = _marked(before.get(key, []), after.get(key, []))
            found.append(
                Change(*key, "added" if key not in before else "changed" if key in after else "removed", lines)
            )
    return found


def _parts(registry: Registry) -> dict[tuple[str, str], list[str]]:
    return {
        ("registry", "name"): [f"Registry {word(registry.name)}"],
        **{("role", role): [f"Role {word(role)}"] for role in registry.roles},
        **{("kind", name): kind_lines(name, kind) for name, kind in registry.kinds.items()},
        **{("table", name): table_lines(name, table) for name, table in registry.tables.items()},
        **{("duty", duty.name): duty_lines(duty) for duty in registry.duties},
        **{("harm", name): harm_lines(harm) for name, harm in registry.harms.items()},
    }


def _marked(old: list[str], new: list[str]) -> list[str]:
    lines = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        lines += [f"{' ' if tag == 'equal' else '-'} {line}" for line in old[old_start:old_end]]
        lines += [f"+ {line}" for line in new[new_start:new_end] if tag != "equal"]
    return lines
