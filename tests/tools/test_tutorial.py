"""docs/tutorial.md, followed step by step."""

import re
import shlex
from pathlib import Path

from tests.support import ROOT

BLOCK = re.compile(r"(?:<!-- part of (\S+): (\w+) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)


def test_the_tutorial_does_what_it_says(audita):
    parts, commands = {}, 0
    for file, part, language, text in BLOCK.findall((ROOT / "docs/tutorial.md").read_text(encoding="utf-8")):
        if language == "duty":
            before = Path(file).read_text(encoding="utf-8")
            after = before.replace(parts[part], text) if part in parts else f"{before}\n{text}"
            Path(file).write_text(after, encoding="utf-8")
            parts[part] = text
            continue
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, *lines = step.splitlines()
            program, *arguments = shlex.split(command, comments=True)
            ran = audita(*arguments)
            assert (program, ran.status) == ("audita", int(command.endswith("# exits 1"))), ran
            pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + r"\n" for line in lines)
            assert re.fullmatch(pattern, ran.out), f"{command}\n{ran.out}"
            commands += 1
    assert commands >= 10
    assert audita("duty", "check", "--strict", "robots.duty").status == 0
