"""Bags for the tests, written by the library that reads them."""

from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

START = 1_772_445_600 * 10**9
TYPE = "site_msgs/msg/Drive"


def write_bag(path, messages, storage="MCAP", topics=("/amr/drive",)):
    """Each message is its second, by the robot's clock, and its speed."""
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg("string zone\nfloat32 speed", TYPE))
    storage, _, compression = storage.partition(" by ")
    writer = (
        rosbag1.Writer(path) if storage == "ROS 1" else Writer(path, version=9, storage_plugin=StoragePlugin[storage])
    )
    if compression:
        writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    serialize = store.serialize_ros1 if storage == "ROS 1" else store.serialize_cdr
    with writer:
        connections = [writer.add_connection(topic, TYPE, typestore=store) for topic in topics]
        for second, speed in messages:
            writer.write(
                connections[0], START + round(second * 1000) * 10**6, serialize(store.types[TYPE]("A", speed), TYPE)
            )
    return path
