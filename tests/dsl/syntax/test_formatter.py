import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_check.encoding import canonical
from audita_dsl import compile_registry
from audita_dsl.diagnostics import Report, Source
from audita_dsl.syntax.formatter import format_source
from audita_dsl.syntax.parser import parse
from tests.dsl.registries import FILES
from tests.support import call

UNTIDY = """

# about
registry   r # why


roles a,b
let f( x:number )= - x*2+1/2
message k by a{ n:number,
v : m / s } needs any k
duty d "A  #text"
{

a must not send m:k when f (m.n)>count (x in [ 1,2 ]) and
exists y:k sent where
        # inner
y.v<3m/s and not (
y.n>0
) instead{}
   # last

} # done
# next
let g = 1
# end"""
TIDY = """# about
registry r  # why

roles a, b
let f(x: number) = -x * 2 + 1/2
message k by a { n: number,
  v: m/s }
  needs any k

duty d "A  #text" {
  a must not send m: k
  when f(m.n) > count(x in [1, 2]) and
    exists y: k sent where
      # inner
      y.v < 3 m/s and not (
        y.n > 0
      )
  instead {}
  # last
}  # done

# next
let g = 1
# end
"""


def test_the_layout():
    assert format_source(UNTIDY) == TIDY


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_examples_are_in_the_standard_layout(path):
    assert format_source(path.read_text()) == path.read_text()


def comments(text):
    return re.findall(r"#\d+", text)


@given(path=st.sampled_from(FILES), random=st.randoms(use_true_random=True))
def test_formatting_keeps_comments_and_meaning_and_is_idempotent(path, random):
    text = path.read_text().partition("\nscenario")[0] if random.random() < 0.8 else path.read_text()
    scrambled = ""
    for number, token in enumerate(parse(Report(Source(text, ""))).tokens):
        gaps = (
            [" ", "\t "]
            if token.sort == "unit"
            else [" "] * 6 + ["\n", "\n\n\n ", f" #{number} \n", f"\n#{number}\n\n"]
        )
        scrambled += random.choice(gaps) + text[slice(*token.span)]
    formatted = format_source(scrambled)
    assert format_source(formatted) == formatted
    assert comments(formatted) == comments(scrambled)
    assert compile_registry(formatted) == compile_registry(text)


def test_fmt_rewrites_in_place_and_check_changes_nothing(tmp_path):
    real, link, broken = tmp_path / "real.duty", tmp_path / "link.duty", tmp_path / "broken.duty"
    real.write_bytes(before := UNTIDY.replace("\n", "\r\n").encode())
    real.chmod(0o640)
    link.symlink_to(real)
    broken.write_text("registry   r\nroles a,")

    checked = call("audita", "duty", "fmt", "--check", link)
    assert (checked.returncode, checked.stdout, real.read_bytes()) == (1, f"would format {link}\n", before)

    result = call("audita", "duty", "fmt", "--json", broken, link)
    assert (result.returncode, json.loads(result.stdout)) == (2, {"formatted": [str(link)], "failed": [str(broken)]})
    assert f"{broken}:2:8" in result.stderr
    assert broken.read_text() == "registry   r\nroles a,"
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (TIDY.replace("\n", "\r\n").encode(), 0o640)
    assert link.is_symlink()
    assert len(list(tmp_path.iterdir())) == 3

    assert call("audita", "duty", "fmt", "--check", link).returncode == 0


def test_compile_prints_the_core_or_every_error(tmp_path):
    core = compile_registry(FILES[0].read_text())
    assert json.loads(call("audita", "duty", "compile", FILES[0]).stdout) == core
    assert call("audita", "duty", "compile", "--json", FILES[0]).stdout == canonical(core) + "\n"
    (path := tmp_path / "a.duty").write_text("registry r\nmessage a by x\nmessage b by y\n")
    result = call("audita", "duty", "compile", path)
    assert (result.returncode, result.stdout, result.stderr.count("^")) == (2, "", 2)
