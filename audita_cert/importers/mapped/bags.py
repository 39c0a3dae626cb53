"""The reader of MCAP files and ROS bags. `mcap` reads the first, and `rosbags` the rest and every ROS message."""

import errno
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy

from audita_cert.common.files import read_text, temporary_folder_is_full
from audita_cert.common.progress import counted, stage
from audita_cert.importers.mapped.entries import Contents, Entry, Warn
from audita_cert.mapping.times import Reading
from audita_cert.mapping.values import decode_payload
from audita_check.errors import InputError, quoted

Decode = Callable[[bytes], Any]
Wanted = Callable[[str], bool] | None
_IDL_PART = "=" * 80 + "\nIDL: "


def read_bag(path: Path, name: str, wanted: Wanted, warn: Warn) -> Contents:
    """A message on a topic that is not `wanted` gives only its time. With None, all that can be decoded are wanted."""
    try:
        import mcap  # noqa: F401
        import rosbags.highlevel  # noqa: F401
    except ImportError:
        raise InputError("reading a bag needs mcap and rosbags", "run: pip install 'audita-cert[ros]'") from None
    bag = _Bag(name, wanted, warn)
    try:
        for part in _parts(path):
            (bag.add_mcap if _is_mcap(part) else bag.add_other)(part)
    except InputError as error:
        raise InputError(error.message, error.help, error.where or str(path)) from None
    except Exception as error:  # Each library, and each of their decompressors, has errors of its own.
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # It is unpacked there.
            raise temporary_folder_is_full() from None
        help = "copy it again from where it was recorded; `mcap recover` or `ros2 bag reindex` may mend it"
        raise InputError(f"the bag cannot be read: {error or type(error).__name__}", help, str(path)) from None
    return Contents(bag.entries, lambda raw: None if raw is None else _decoded(*raw), bag.topics)


def _decoded(decode: Decode, data: bytes) -> Any:
    """None for a message that does not fit its own type."""
    try:
        return decode(data)
    except Exception:
        return None


def _parts(path: Path) -> list[Path]:
    """The files of a bag that was split, in order. One that the index lists and the folder lacks is an error."""
    from ruamel.yaml import YAML

    if not path.is_dir():
        return [path]
    if not (index := path / "metadata.yaml").exists():  # The recorder writes it only if it ends well.
        return sorted([*path.glob("*.mcap"), *path.glob("*.db3")], key=lambda part: (len(part.name), part.name))
    about = YAML(typ="safe").load(read_text(index))["rosbag2_bagfile_information"]
    parts = [path / Path(each).name for each in about["relative_file_paths"]]
    for part in (part for part in parts if not part.is_file()):
        raise InputError(
            f"the bag lacks its file {quoted(part.name)}", "copy the whole folder, or name the files you have"
        )
    return [path] if about.get("compression_mode") and about["compression_mode"].lower() != "none" else parts


def _is_mcap(path: Path) -> bool:
    if path.is_dir():
        return False
    with path.open("rb") as file:
        return file.read(5) == b"\x89MCAP"


class _Bag:
    def __init__(self, name: str, wanted: Wanted, warn: Warn) -> None:
        self.name, self.wanted, self.warn = name, wanted, warn
        self.entries: list[Entry] = []
        self.topics: set[str] = set()

    def open_topic(self, topic: str, make_decoder: Callable[[], Decode]) -> Decode | None:
        self.topics.add(topic)
        with suppress(*[InputError] * (self.wanted is None)):
            if self.wanted is None or self.wanted(topic):
                return make_decoder()
        return None

    def add(self, topic: str, time: int, decode: Decode | None, data: bytes) -> None:
        raw = decode and (decode, data)
        self.entries.append(Entry(f"{self.name}#{len(self.entries) + 1}", topic, raw, Reading(time, 1)))

    def add_mcap(self, path: Path) -> None:
        """From the start, and not by the index: that is sorted by time, and a recorder that lost power wrote none."""
        from mcap.exceptions import EndOfFile
        from mcap.records import Channel, Message, Schema
        from mcap.stream_reader import StreamReader

        schemas: dict[int, Schema] = {}
        channels: dict[int, tuple[str, Decode | None]] = {}
        show, size = stage("Reading kB"), path.stat().st_size
        with path.open("rb") as file:
            try:
                for record in StreamReader(file, validate_crcs=True).records:
                    if show:
                        show(file.tell() // 1000, size // 1000)
                    if isinstance(record, Schema):
                        schemas[record.id] = record
                    elif isinstance(record, Channel) and record.id not in channels:
                        make = partial(_decoder, record, schemas.get(record.schema_id))
                        channels[record.id] = record.topic, self.open_topic(record.topic, make)
                    elif isinstance(record, Message) and file.peek(1):
                        topic, decode = channels[record.channel_id]
                        self.add(topic, record.log_time, decode, record.data)
            except Exception as error:
                cut_short = isinstance(error, EndOfFile | struct.error) or not file.peek(1)
                if isinstance(error, InputError) or not (cut_short and self.entries):
                    raise
                self.warn(f"{path.name} is cut short, so it is taken to end at {self.entries[-1].place}")

    def add_other(self, path: Path) -> None:
        from rosbags.highlevel import AnyReader

        first = len(self.entries)
        # Before ROS 2 Iron, a bag did not hold the definitions of its types.
        with AnyReader([path], default_typestore=_standard_types()) as reader:
            decoders = {}
            for connection in reader.connections:
                make = partial(_ros_decoder, reader.typestore, connection.msgtype, cdr=reader.is2)
                decoders[connection.topic] = self.open_topic(connection.topic, make)
            for connection, time, data in counted("Reading messages", reader.messages(), reader.message_count):
                self.add(connection.topic, time, decoders[connection.topic], data)
        if path.suffix == ".db3":  # The library sorts by time, which would hide a clock that was set back.
            written = list(_times_as_written(path))
            by_time = sorted(range(len(written)), key=written.__getitem__)
            self.entries[first:] = [entry for _, entry in sorted(zip(by_time, self.entries[first:], strict=True))]


@cache
def _standard_types() -> Any:
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.LATEST)


def _times_as_written(path: Path) -> Iterator[int]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        yield from (time for (time,) in database.execute("SELECT timestamp FROM messages ORDER BY id"))


def _decoder(channel: Any, schema: Any) -> Decode:
    from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
    from rosbags.typesys.msg import normalize_msgtype

    if channel.message_encoding == "json":
        return decode_payload
    if channel.message_encoding not in ("cdr", "ros1") or schema is None:
        message = f"the topic {quoted(channel.topic)} is encoded as {quoted(channel.message_encoding)}"
        raise InputError(message, "only ROS messages and JSON are read: convert it, or give it no route")
    text, name = schema.data.decode(), normalize_msgtype(schema.name)
    store = get_typestore(Stores.EMPTY)
    if schema.encoding == "ros2idl":
        parts = [part.partition("\n")[2] for part in text.split(_IDL_PART)[1:]] or [text]
        store.register({key: value for part in parts for key, value in get_types_from_idl(part).items()})
    elif text.strip():
        store.register(get_types_from_msg(text, name))
    return _ros_decoder(store, name, cdr=channel.message_encoding == "cdr")


def _ros_decoder(own: Any, type: str, *, cdr: bool) -> Decode:
    """By the bag's own definition of the type. Where it has none, or one that the message belies, by ROS 2's."""
    if type not in own.fielddefs and not (cdr and type in _standard_types().fielddefs):
        help = "convert the bag with `ros2 bag convert` where that type is installed, or give its topic no route"
        raise InputError(f"the bag does not define its type {quoted(type)}", help)

    def by(store: Any, data: bytes) -> Any:
        return _members((store.deserialize_cdr if cdr else store.deserialize_ros1)(data, type), type, store.fielddefs)

    return lambda data: _decoded(partial(by, own), data) or (by(_standard_types(), data) if cdr else None)


def _members(message: Any, type: str, definitions: Any) -> dict[str, Any]:
    return {name: _plain(getattr(message, name), shape, definitions) for name, shape in definitions[type][1]}


def _plain(value: Any, shape: Any, definitions: Any) -> Any:
    """As JSON would give it. A float counts as the shortest decimal that prints it: 0.3, and not 0.30000001."""
    sort, details = shape
    if sort.name == "NAME":
        return _members(value, details, definitions)
    if sort.name != "BASE":
        items = value.tolist() if isinstance(value, numpy.ndarray) else value
        return [_plain(item, details[0], definitions) for item in items]
    if not isinstance(value, float):
        return value
    number = Decimal(str(numpy.float32(value) if details[0] == "float32" else value))
    return None if number.is_nan() else number
