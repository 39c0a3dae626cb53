"""Where the proof of a fork is written, by whichever command comes across one."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from audita_cert.common.addresses import is_database_url, is_web_url
from audita_cert.common.files import certificate_text, write_text


def fork_path(record: str) -> Path:
    return Path(f"{'log' if is_database_url(record) or is_web_url(record) else record}.fork.json")


def write_proofs(first: Path, proofs: Sequence[Any]) -> list[str]:
    """The first goes to `first`, and the others beside it, numbered. No other file is replaced."""

    def is_free(target: Path, text: str) -> bool:
        if target.is_file() and target.stat().st_size == len(text.encode()):
            return target.read_bytes() == text.encode()
        return not target.exists()

    numbered = (first.parent / f"{first.stem}-{number}{first.suffix}" for number in itertools.count(2))
    targets, written = itertools.chain([first], numbered), []
    for text in map(certificate_text, proofs):
        write_text(target := next(target for target in targets if is_free(target, text)), text)
        written.append(str(target))
    return written


def proof_lines(written: Sequence[str]) -> list[str]:
    return [f"Wrote the proof of an equivocation to {name}. `audita-check` checks it." for name in written]
