"""Every page of the manual does what it says. CONTRIBUTING.md says how a block is marked."""

import ast
import re
import shlex
import shutil
import tomllib

import pytest

from audita_cert.cli import build_parser
from audita_check.cli import build_parser as build_checker
from tests.engine.commands.pages import MARKS, PAGES, anchors, blocks, pattern
from tests.engine.commands.reader import PATH, Reader
from tests.engine.commands.surface import public_names
from tests.support import EXAMPLES, ROOT, third_party

BLOCKS = [block for page in PAGES for block in blocks(page)]
LANGUAGES = {"sh", "console", "python", "text", "duty", "json", "jsonl", "toml", "xml", "lua", "lean"}
MOST_NOT_RUN = 8


def readings():
    """A page is followed once without its marked blocks, and once more for each marker that it uses."""
    for page, marker in dict.fromkeys((block.page, block.marker) for block in BLOCKS if block.is_run):
        name = "-".join(filter(None, [str(page.relative_to(ROOT)), marker]))
        yield pytest.param(page, marker, id=name, marks=[getattr(pytest.mark, marker)] if marker else [])


def follow(page, marker, folder):
    chosen, skipped = [], False
    for block in blocks(page):
        skipped = skipped if "output" in block.marks else block.marker not in (None, marker)
        if not skipped:
            chosen.append(block)
    for need in {need for block in chosen for need in block.marks.get("needs", "").split()[1:]}:
        if need.endswith("/"):
            third_party(need)
        elif shutil.which(need, path=PATH) is None:
            pytest.skip(f"{need} is not installed")
    with Reader(folder, chosen) as reader:
        for block in chosen:
            reader.follow(block)


@pytest.mark.parametrize(("page", "marker"), list(readings()))
def test_a_reader_can_follow(page, marker, tmp_path):
    follow(page, marker, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "```sh\ntrue\nfalse | true\n```",
        "```sh\ntrue  # exits 1\n```",
        "```console\n$ echo one; echo two\none\n```",
        "```python\nprint(1)\n```\n<!-- output -->\n```text\n2\n```",
        "```python\nraise SystemExit\n```",
        "```sh\nsh -c 'exit 1' &\n```",
    ],
)
def test_a_page_that_is_wrong_fails(text, tmp_path):
    (page := tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError, match=r"page\.md:\d"):
        follow(page, None, tmp_path)


def test_an_ellipsis_stands_for_anything():
    assert pattern("a ... z\n...\nend\n").fullmatch("a b c z\nend\n")
    assert not pattern("a ... z\n...\nend\n").fullmatch("a b c z\nthe end\n")


def test_each_block_has_a_known_language_and_known_marks():
    assert [block.where for block in BLOCKS if block.language not in LANGUAGES] == []
    assert [block.where for block in BLOCKS if not block.marks.keys() <= set(MARKS)] == []
    assert {block.marker for block in BLOCKS} <= {None, "system", "llm"}
    assert [block.where for block in BLOCKS if block.language == "console" and not block.text.startswith("$ ")] == []


def test_few_blocks_are_not_run_and_each_says_why():
    reasons = {block.where: block.marks["not run"] for block in BLOCKS if "not run" in block.marks}
    assert len(reasons) <= MOST_NOT_RUN and all(reasons.values()), reasons
    for block in (block for block in BLOCKS if "run by" in block.marks):
        assert block.page.name in (ROOT / block.marks["run by"]).read_text(), block.where


def test_commands_that_are_not_run_here_still_exist():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    parsers = {"audita": build_parser(), "audita-check": build_checker()}
    for block in BLOCKS:
        for step in (step for step in block.steps() if step.is_elsewhere or not block.is_run):
            program, *words = [word for word in shlex.split(step.command) if word != "&"]
            if program in parsers and not {"--help", "--version"} & set(words):
                parsers[program].parse_args(words)
            assert set(re.findall(r"\bmake ([\w-]+)", step.command)) <= set(targets), block.where
            for script in re.findall(r"\b(?:bench|fuzz|examples|tests)/\S+\.py", step.command):
                assert (ROOT / script).exists(), block.where
            for module in re.findall(r"-m (tests\S+)", step.command):
                assert list(ROOT.glob(f"{module.replace('.', '/')}*")), block.where
    for page in PAGES:
        for names in re.findall(r"(?:audita-cert|'\.)\[([\w,-]+)\]", page.read_text(encoding="utf-8")):
            assert set(names.split(",")) <= extras.keys(), page


def test_commands_and_flags_named_in_prose_exist():
    parsers = {parser.prog: parser for parser in build_parser().walk()} | {"audita-check": build_checker()}
    wrong = []
    for page in PAGES:
        for text in re.findall(r"`(audita(?:-check)? [^`]*)`", page.read_text(encoding="utf-8")):
            name = re.match(r"audita-check|audita( duty)?( [a-z][a-z-]*)?", " ".join(text.split()))[0]
            flags = set(re.findall(r"--[a-z-]+", text))
            if name not in parsers or not flags <= parsers[name]._option_string_actions.keys():
                wrong.append((page.name, text))
    assert wrong == [("service.md", "audita acknowledgement 1")]  # That is the first line of a signed note.


def test_the_manual_and_the_examples_import_only_what_is_public():
    sources = {block.where: block.text for block in BLOCKS if block.language == "python"}
    sources |= {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in EXAMPLES.rglob("*.py")}
    public, private = public_names(), []
    for where, source in sources.items():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("audita_"):
                private += [(where, each.name) for each in node.names if each.name not in public.get(node.module, ())]
            elif isinstance(node, ast.Import):
                names = [each.name for each in node.names]
                private += [(where, name) for name in names if name.startswith("audita_") and name not in public]
    assert private == []


def test_links_lead_to_files_and_headings():
    broken = []
    for page in PAGES:
        text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", text):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text(encoding="utf-8")))
    assert {page.name for page in (ROOT / "docs").glob("*.md")} - linked == set()


def test_the_source_points_only_to_pages_that_exist():
    sources = [path for folder in ("audita_cert", "checker", "dsl", "replay") for path in (ROOT / folder).rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"\bdocs/[\w-]+\.md", path.read_text(encoding="utf-8"))}
    assert [name for name in named if not (ROOT / name).exists()] == []
