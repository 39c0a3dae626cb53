"""Bags for the tests, written by the library that reads them."""

from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

START = 1_772_445_600 * 10**9
TYPE = "site_msgs/msg/Drive"


def write_bag(path, messages, storage="MCAP", topics=("/amr/drive",)):
    """Each message is its second, by the robot's clock, and its speed."""
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg("string zone\nfloat32 speed", TYPE))
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage]) as writer:
        connections = [writer.add_connection(topic, TYPE, typestore=store) for topic in topics]
        for second, speed in messages:
            data = store.serialize_cdr(store.types[TYPE]("A", speed), TYPE)
            writer.write(connections[0], START + round(second * 1000) * 10**6, data)
    return path
