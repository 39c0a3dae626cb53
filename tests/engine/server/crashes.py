"""Kill the recorder again and again under concurrent writers, fill its disk, and check what it acknowledged.

    python -m tests.engine.server.crashes --kills 200 [--small-disk FOLDER]

FOLDER is on a small file system of your own making, such as a tmpfs, which this fills up. Without it, a limit on the
size of the recorder's files stands in for a full disk. A kill leaves the system's cache intact, so this does not show
what a power cut would do.
"""

import argparse
import random
import resource
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from audita_cert import Record
from audita_cert.client.remote_log import Unavailable
from audita_cert.record.verify.run import verify_record
from tests.engine.server.rig import DRIVE, PATIENCE, Rig

OFTEN = "--seal-every", 0.05


class Traffic:
    """Writers that never stop, and a reader that keeps every checkpoint that it is shown."""

    def __init__(self, rig, servers=(None,)):
        self.rig, self.stop = rig, threading.Event()
        self.sent, self.checkpoints, self.failures = [], set(), []
        self.files, self.jobs = [], [self._watch]
        # One retries across a restart, one gives up and is left in doubt, and one sends batches.
        for number, (patience, batch) in enumerate([(PATIENCE, 1), (0.3, 1), (PATIENCE, 40), (0.3, 40)]):
            server, pair = servers[number % len(servers)], []
            for role in ("planner", "robot"):
                self.files.append(rig.folder / f"{role}-{number}.acknowledgements")
                pair.append(rig.join(f"{role}-{number}", role, server, acknowledgements=self.files[-1]))
                pair[-1].log.timeout = patience
            self.jobs.append(lambda pair=pair, batch=batch: self._write(*pair, batch))

    @contextmanager
    def flowing(self):
        with ThreadPoolExecutor(len(self.jobs)) as threads:
            self._running = [threads.submit(job) for job in self.jobs]
            try:
                yield self
            finally:
                self.stop.set()
            for job in self._running:
                job.result()

    def _write(self, planner, robot, batch):
        while not self.stop.is_set():
            try:
                planner.resync()
                signed = [planner.sign_message("drive", DRIVE, to=robot.name) for _ in range(batch)]
                planner.log.append(*(each.submissions[0] for each in signed))
                self.sent += [each.message for each in signed]
                self.sent.append(robot.send("motion", DRIVE, cites=[signed[-1].message]))
            except Unavailable as error:
                self.failures.append(error.message)

    def _watch(self):
        reader = self.rig.log("reader", timeout=5)
        while not self.stop.wait(0.03):
            with suppress(Unavailable):
                self.checkpoints.update(filter(None, reader.checkpoints()))

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.failures[-3:]
            for job in self._running:
                if job.done():
                    job.result()
            time.sleep(0.02)

    def wait_for_progress(self):
        """Until both of the patient writers are back at work."""
        count, patient = len(self.sent), {"planner-0", "planner-2"}
        self.wait_for(lambda: patient <= {each.author for each in self.sent[count:]} and self.checkpoints)

    def check(self):
        """Every acknowledged entry is there as it was acknowledged, and the log extends every checkpoint."""
        held = {f"checkpoint {number}": note for number, note in enumerate(self.checkpoints)}
        report = verify_record(self.rig.location, self.rig.trust, held, acknowledgements=self.files)
        assert report.intact, report.findings
        assert report.counts["acknowledged"] >= len(self.sent) > 0
        assert held
        with Record(self.rig.location) as record:
            assert len(record.sealed.with_ids({each.id for each in self.sent}, record.size)) == len(self.sent)
        return report


def kill_repeatedly(rig, traffic, kills, seed=0):
    """Return how many kills left a write to the file half done."""
    chance, torn = random.Random(seed), 0
    for _ in range(kills):
        traffic.wait_for_progress()
        time.sleep(chance.uniform(0, 0.15))
        rig.server.kill()
        torn += Path(f"{rig.location}-journal").exists()
        rig.restart(*OFTEN)
    traffic.wait_for_progress()
    return torn


@contextmanager
def size_limit(rig):
    limit = Path(rig.location).stat().st_size + 2**16
    _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(rig.server.process.pid, resource.RLIMIT_FSIZE, (limit, hard))
    yield
    resource.prlimit(rig.server.process.pid, resource.RLIMIT_FSIZE, (hard, hard))


@contextmanager
def no_space(rig):
    ballast = Path(rig.location).with_name("ballast")
    with ballast.open("wb", buffering=0) as file:
        with suppress(OSError):
            for _ in range(2**14):
                file.write(bytes(2**16))
        file.truncate(max(file.tell() - 2**19, 0))
    yield
    ballast.unlink()


def fill_the_disk(rig, traffic, full):
    """The recorder must refuse, say so, and carry on by itself once there is room."""
    with full(rig):
        refusals = 'audita_responses_total{route="/v1/append",status="503"}'
        traffic.wait_for(lambda: rig.server.metrics().get(refusals, 0) >= 5)
        traffic.wait_for(lambda: rig.server.health()["status"] == "failing")
    traffic.wait_for_progress()
    traffic.wait_for(lambda: rig.server.health()["status"] == "ok")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--small-disk", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryDirectory(dir=arguments.small_disk) as disk,
        Rig(folder, witnesses=1, location=Path(disk) / "live.record") as rig,
    ):
        with Traffic(rig.start(*OFTEN)).flowing() as traffic:
            torn = kill_repeatedly(rig, traffic, arguments.kills)
            fill_the_disk(rig, traffic, no_space if arguments.small_disk else size_limit)
        assert rig.server.stop() == 0
        report = traffic.check()
    print(f"{arguments.kills} kills, {torn} of them in the middle of a commit, and a full disk:")
    print(f"every acknowledged entry is among the {report.size} that are sealed,")
    print(f"and the log extends all {len(traffic.checkpoints)} checkpoints that a reader saw.")


if __name__ == "__main__":
    main()
