"""What a file holds, by its first bytes and not by its name."""

import hashlib
import re
from enum import Enum
from pathlib import Path

import webencodings

from audita_check.errors import InputError

HEAD = 1 << 16
_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PACKED = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"BZh9", b"\xfd7zXZ")
_JSON = re.compile(r'^[\s\[,]*\{\s*"', re.M)
_TRAFFIC = re.compile(r'"(tst|payloadlen)"\s*:|"topic"\s*:[^{]*"payload"\s*:')
_EVENT = re.compile(r'"(principal|receipt|tolerance|kind)"\s*:')


class Format(Enum):
    TABLE = "a table (CSV)"
    TRAFFIC = "MQTT traffic, as mosquitto_sub saves it"
    MCAP = "an MCAP file"
    BAG = "a ROS bag"
    JSON = "an event file"


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(HEAD)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", "check the path", str(path)) from None


def whole_bag(path: Path) -> Path:
    """Given the index of a ROS 2 bag, its folder."""
    return path.parent if path.name == "metadata.yaml" else path


def format_of(path: Path) -> Format | None:
    """None if it is none of these."""
    if path.is_dir():
        # A recorder that loses power writes no index. Any other file there may be evidence, which would be passed over.
        parts = [bool(re.search(r"\.(mcap|db3)", each.name)) for each in path.glob("[!.]*")]
        return Format.BAG if any(parts) and (all(parts) or (path / "metadata.yaml").exists()) else None
    head = _head(path)
    if head.startswith(b"\x89MCAP"):
        return Format.MCAP
    if head.startswith(b"#ROSBAG") or (head.startswith(b"SQLite format 3") and b"serialization_format" in head):
        return Format.BAG
    text: str = webencodings.decode(head, "utf-8")[0]
    if head.startswith(_SPREADSHEETS + _PACKED) or (
        len(re.findall("[\0-\b]+", text[:500])) > 2 and not _JSON.match(text)
    ):
        return None
    if first := _JSON.search(text.replace("\r", "\n")):
        traffic, event = (sign.search(text, first.start()) for sign in (_TRAFFIC, _EVENT))
        return Format.TRAFFIC if traffic and not (event and event.start() < traffic.start()) else Format.JSON
    lines = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith(("#", "//"))]
    if lines and lines[0].lstrip().startswith(("{", "[")) and "{" in text:
        return Format.JSON
    return Format.TABLE if any(re.search(r"[,;\t|]", line) for line in lines) else None


def not_readable(path: Path) -> InputError:
    if path.is_dir():
        return InputError("this is a folder, and not that of a ROS 2 bag", "name the files in it", str(path))
    head = _head(path)
    if head.startswith(_SPREADSHEETS):
        return InputError("this is a workbook or an archive", "save the sheet as CSV, or unpack it", str(path))
    if head.startswith(_PACKED):
        return InputError("the file is compressed", "unpack it first", str(path))
    if not head.strip():
        return InputError("the file is empty", "export it again", str(path))
    help = "give CSV, an MCAP file, a ROS bag, an event file, or what `mosquitto_sub -F %j` wrote"
    return InputError("the file's format is not one that a mapping can read", help, str(path))


def sha256_of(path: Path) -> str:
    """For a folder, that of what `sha256sum *` prints in it."""
    if path.is_dir():
        files = sorted(each for each in path.iterdir() if each.is_file() and not each.name.startswith("."))
        listing = "".join(f"{sha256_of(each)}  {each.name}\n" for each in files)
        return hashlib.sha256(listing.encode(errors="replace")).hexdigest()
    _head(path)  # This says why it cannot be read.
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
