"""Reading GSM8K (Cobbe et al., 2021), from github.com/openai/grade-school-math."""

import json
from pathlib import Path
from typing import NamedTuple

from audita_cert import InputError


class Problem(NamedTuple):
    line: int
    text: str
    correct: str


def read_problems(path: Path) -> list[Problem]:
    help = "name a file of GSM8K, such as grade_school_math/data/test.jsonl"
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read the problems: {error}", help, str(path)) from None
    problems = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                row = json.loads(line)
                correct = row["answer"].split("####")[1].strip().replace(",", "")
                problems.append(Problem(number, row["question"].strip(), correct))
        except (ValueError, LookupError, TypeError, AttributeError):
            message = "the line is not an object with a `question`, and an `answer` that ends in `#### NUMBER`"
            raise InputError(message, help, f"{path}:{number}") from None
    return problems
