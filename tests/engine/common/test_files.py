"""Users' text files, as editors and shells save them."""

import pytest

from audita_cert.common.files import read_text
from audita_check.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(tmp_path, encoding):
    (path := tmp_path / "file").write_bytes("\ufeffcafé\r\n\U0001f916\r".encode(encoding))
    assert read_text(path) == "café\n\U0001f916\n"


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_code_page_is_not_guessed_and_the_line_is_named(tmp_path, mark):
    (path := tmp_path / "file").write_bytes(mark + "one\n\né".encode("cp1252"))
    with pytest.raises(InputError, match=r"file:3: the file is not UTF-8"):
        read_text(path)
