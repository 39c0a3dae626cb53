"""How long one party's send takes while another keeps the same recorder as busy as it can.

    python bench/crowding.py

It starts a real `audita serve` on loopback. For each row, eight connections of one enrolled key repeat one request.
"""

import json
import socket
import statistics
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from audita_cert import Journal
from audita_cert.client.credentials import make_credential
from audita_cert.client.limits import MAX_BODY_BYTES, MAX_VALUES

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.engine.server.rig import DRIVE, ORIGIN, Rig

CONNECTIONS = 8
SECONDS = 4


def requests(party):
    """For each row, the stated length and the body."""

    def signed(count, **options):
        batch = [party.sign_message("drive", DRIVE, **options).submissions[0] for _ in range(count)]
        return json.dumps({"statements": batch}).encode()

    bodies = {
        "8 MiB of empty lists": b'{"statements":[' + b"[]," * (MAX_BODY_BYTES // 3 - 10) + b"[]]}",
        "1,000 messages": signed(1000),
        "messages with pins of 500 kB": signed(15, pins={"a": "x" * 500_000}),
        "messages with 240,000 pins in all": signed(4, pins=dict.fromkeys(map(str, range(MAX_VALUES // 4 - 2500)), "")),
    }
    return {"nothing": None, "8 MiB that never come": (MAX_BODY_BYTES, b"")} | {
        name: (len(body), body) for name, body in bodies.items()
    }


def repeat(port, key, length, body, until):
    head = f"POST /v1/append?format=2 HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n"
    head += f"Authorization: Bearer {make_credential(ORIGIN, key, time.time())}\r\n\r\n"
    while (left := until - time.monotonic()) > 0:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), left) as line:
            line.sendall(head.encode() + body)
            line.recv(100)
        time.sleep(0.01)


def main():
    with tempfile.TemporaryDirectory() as folder, Rig(folder) as rig:
        rig.start()
        other, busy = rig.join("other", "planner"), rig.join("busy", "planner", journal=Journal())
        busy.courier.attendant.dismiss()
        print("| The other party sends | Sends | Median, ms | Longest, ms |")
        for name, request in requests(busy).items():
            until, seconds = time.monotonic() + SECONDS, []
            given = [(rig.server.port, busy.key, *request, until)] * CONNECTIONS if request else []
            threads = [threading.Thread(target=repeat, args=each) for each in given]
            for thread in threads:
                thread.start()
            while (start := time.monotonic()) < until:
                other.send("drive", DRIVE)
                seconds.append(time.monotonic() - start)
            for thread in threads:
                thread.join()
            print(f"| {name} | {len(seconds)} | {statistics.median(seconds) * 1000:.0f} | {max(seconds) * 1000:.0f} |")


if __name__ == "__main__":
    main()
