"""The code blocks of the manual, and the marks that say how each is run. CONTRIBUTING.md explains the marks."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.support import ROOT

PAGES = sorted(page for pattern in ("*.md", "*/*.md", "examples/*/*.md") for page in ROOT.glob(pattern))
PAGES = [page for page in PAGES if not page.relative_to(ROOT).parts[0].startswith(".")]
SHELL = ("sh", "console")
MARKS = ("file", "part", "output", "needs", "not run", "run by")

ELSEWHERE = re.compile(r"(\w+=\S+ )*(make|pip|git|\.ci/run|\.venv/bin/\S+|python3? (bench/\S+|fuzz/\S+|-m \S+))( |$)")
"""Commands that install, build, test or measure the project itself. A page's test does not run them."""


class Step(NamedTuple):
    command: str
    status: int
    shown: str

    @property
    def is_elsewhere(self) -> bool:
        return ELSEWHERE.match(self.command) is not None


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    text: str
    marks: dict[str, str]

    @property
    def where(self) -> str:
        return f"{self.page.parent.name}/{self.page.name}:{self.line}"

    @property
    def marker(self) -> str | None:
        """The pytest marker under which it runs."""
        return self.marks["needs"].split()[0] if "needs" in self.marks else None

    @property
    def is_run(self) -> bool:
        if self.marks.keys() & {"file", "part", "not run", "run by"}:
            return False
        return self.language == "python" or not all(step.is_elsewhere for step in self.steps())

    def steps(self) -> list[Step]:
        if self.language not in SHELL or "file" in self.marks:
            return []
        text = re.sub(r" *\\\n *", " ", self.text)
        if self.language == "console":
            parts = [part.partition("\n")[::2] for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]
        else:
            parts = [(line, "") for line in text.splitlines() if line.strip() and not line.startswith("#")]
        steps = []
        for line, shown in parts:
            command, _, comment = line.partition(" # ")
            status = re.search(r"\bexits (\d+)", comment)
            steps.append(Step(command.strip(), int(status[1]) if status else 0, shown))
        return steps


def blocks(page: Path) -> list[Block]:
    found, marks = [], {}
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "html_block" and (comment := re.fullmatch(r"<!-- (.*?)(?:: (.*))? -->\s*", token.content)):
            marks[comment[1]] = comment[2] or ""
            continue
        if token.type == "fence":
            found.append(Block(page, token.map[0] + 1, token.info.strip(), token.content, marks))
        marks = {}
    return found


def pattern(shown: str) -> re.Pattern[str]:
    """`...` stands for anything, and on a line of its own for any number of lines."""
    lines = (
        r"(?:.*\n)*?" if line == "..." else "(?s:.*?)".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.rstrip("\n").split("\n")
    )
    return re.compile("".join(lines))


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives a page's headings."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    titles = (tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
