"""An output appears whole or not at all, and the next writer clears up after one that was killed."""

import os
import subprocess
import sys

import pytest

from audita_cert.common.drafts import staged
from audita_cert.common.files import write_text
from audita_cert.importers.file import import_file
from audita_check.errors import InputError
from tests.support import EXAMPLES

EVENTS, DUTIES = EXAMPLES / "warehouse/omission.jsonl", EXAMPLES / "warehouse/warehouse.duty"
WHOLE = ["a.record", "a.record.salts", "a.record.trust"]


def import_killed_at(rename, out):
    """Whether it got as far as this rename, at which it is killed."""

    def replace(*arguments, real=os.replace, left=iter(range(rename))):  # noqa: B008
        if next(left, None) is None:
            os._exit(9)
        real(*arguments)

    if (child := os.fork()) == 0:
        try:
            os.replace = replace
            import_file(EVENTS, out, DUTIES, None)
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9


@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_import_that_is_killed_at_any_step_leaves_nothing_that_the_next_does_not_clear(tmp_path):
    import_file(EVENTS, tmp_path / "first.record", DUTIES, None)  # Each child finds the compiler loaded.
    left = []
    for rename in range(10):
        (folder := tmp_path / str(rename)).mkdir()
        if not import_killed_at(rename, folder / "a.record"):
            break
        left.append(sorted(path.name for path in folder.iterdir() if not path.name.startswith(".")))
        assert list(folder.glob(".audita-*"))
        import_file(EVENTS, folder / "a.record", DUTIES, None)
        assert sorted(path.name for path in folder.iterdir()) == WHOLE
    assert (left[0], left[-1]) == ([], WHOLE[1:])


def test_a_writer_that_lives_is_left_alone_and_one_that_died_is_cleared_for_any_name(tmp_path):
    program = (
        "import sys, pathlib; from audita_cert.common.drafts import staged\n"
        "with staged(pathlib.Path(sys.argv[1]), replace=False) as draft: print(draft, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program, tmp_path / "theirs"], **pipes) as other:
        theirs = other.stdout.readline().strip()
        with staged(tmp_path / "ours", replace=False) as ours:
            write_text(tmp_path / "third", "")
            assert os.path.lexists(theirs) and ours.exists()
        other.kill()
    write_text(tmp_path / "third", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ours", "third"]


def test_a_file_that_another_put_in_place_meanwhile_is_never_taken_back(tmp_path):
    with pytest.raises(InputError, match="already exists"), staged(tmp_path / "a", replace=False, beside=[".t"]) as a:
        a.with_name("a.t").write_text("same")
        (tmp_path / "a.t").write_text("same")
    assert [path.name for path in tmp_path.iterdir()] == ["a.t"]
