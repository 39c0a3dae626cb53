"""Whether the tap keeps up with a VDA 5050 fleet, on a Mosquitto of its own.

    python bench/tap.py --robots 100 --rate 10 --seconds 20

Every robot is driving, so each state is recorded. It exits 1 if a message is missing, or waited for a second.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from audita_cert import PrivateKey
from audita_check.record.notes import verifies
from tests import fleet
from tests.engine.adapters.test_mosquitto import Mosquitto


def drive(client, robots, rate, seconds, qos):
    headers, began = fleet.Headers(), time.time()

    def publish(*message):
        topic, payload = headers(time.time(), *message)
        return client.publish(topic, json.dumps(payload), qos)

    for robot in range(robots):
        publish(f"amr-{robot}", "order", fleet.order("o1"))
    for number in range(robots * rate * seconds):
        time.sleep(max(0, began + 1 + number / robots / rate - time.time()))
        last = publish(f"amr-{number % robots}", "state", fleet.state("o1", True, x=number / 1000))
    last.wait_for_publish()
    return headers.sent.total(), time.time() - began - 1


def signature_check():
    key = PrivateKey()
    signature, began = key.sign(message := bytes(400)), time.process_time()
    assert all(verifies(key.public, signature, message) for _ in range(1000))
    return (time.process_time() - began) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("robots", 100), ("rate", 10), ("seconds", 20), ("qos", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--session", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        broker = Mosquitto(Path(folder), logs="information")
        flags = ["--registry", fleet.REGISTRY, "--out", f"{folder}/fleet.record", *["--session", "tap"] * given.session]
        try:
            with broker.tap(*flags, mapping=fleet.MAPPING) as tap, broker.client("fleet") as client:
                sent, took = drive(client, given.robots, given.rate, given.seconds, given.qos)
                tap.terminate()
                totals = json.loads(tap.communicate()[0])
            used = resource.getrusage(resource.RUSAGE_CHILDREN)
        finally:
            broker.stop()
    print(f"{sent} messages in {took:.1f} s: {json.dumps(totals)}")
    seconds = used.ru_utime + used.ru_stime
    print(f"With start-up, the tap used {seconds:.1f} s of CPU: {seconds / sent * 1e6:.0f} us a message,")
    print(f"or {seconds / sent / signature_check():.1f} times one Ed25519 check.")
    found_unpaused = 2 * given.robots  # The starter notes that of each robot, with a receipt.
    return totals["recorded"] != sent + found_unpaused or totals["backlogs"] > 0 or totals["longest_lag"] >= 1


if __name__ == "__main__":
    sys.exit(main())
