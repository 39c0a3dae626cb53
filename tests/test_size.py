"""The size of the checker that the manual publishes is its size."""

import re

import pytest

from tests.support import ROOT


def test_the_published_line_counts_are_true_and_leave_out_no_file():
    lines = {path.stem: path.read_text().count("\n") for path in (ROOT / "checker/audita_check").glob("*.py")}
    page = (ROOT / "docs/architecture.md").read_text()
    rows = [(re.findall(r"`(\w+)`", files), count) for files, count in re.findall(r"\| (`[^|]+) \| ([\d,]+) \|", page)]
    assert sorted(name for names, _ in rows for name in names) == sorted(lines)
    for names, count in [*rows, (lines, re.search(r"\*\*([\d,]+)\*\*", page)[1])]:
        assert sum(lines[name] for name in names) == pytest.approx(int(count.replace(",", "")), rel=0.05), names
