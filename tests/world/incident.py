"""One plot, played out: what really happened, and what the product finds."""

import shutil
import tempfile
from functools import cached_property
from pathlib import Path

from tests.world.hearing import Hearing, recorded_messages, take_late_answers
from tests.world.plot import ROUTINE
from tests.world.scripts import STOPS
from tests.world.truth.causes import Harm
from tests.world.world import World

# A recorder waits for the disk after every commit, and memory is much quicker.
MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None


class Incident:
    """Its record lasts until the end of a `with` block."""

    def __init__(self, plot):
        self.plot = plot

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="audita-", dir=MEMORY))
        try:
            self.world = World(self.plot, self.folder / "record").play()
            take_late_answers(self.world)
            self.recorded = recorded_messages(self.world)
        except BaseException:
            self.__exit__()
            raise
        self.histories = {name: party.history for name, party in self.world.parties.items()}
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.folder)

    @property
    def reported(self):
        """Without a report in the log there is nothing to audit."""
        return self.world.report is not None and self.in_the_log(self.world.report)

    def in_the_log(self, message):
        return message in self.recorded

    def faults(self, *kinds, of=None):
        """Those of these kinds, or of any, that the plot has for these parties, or for anyone."""
        found = [each for each in self.plot.faults if (each.kind in kinds if kinds else each.kind not in ROUTINE)]
        return [each for each in found if of is None or each.who in of]

    @cached_property
    def hearing(self):
        return Hearing(self.world, self.recorded)

    @cached_property
    def harm(self):
        """Under the rule that was in force when the reported thing was done."""
        report = self.world.report
        done = min(each.at for each in (report, *report.because))
        registry = [registry for at, registry in self.world.revised if at <= done][-1]
        name = next(name for name, rule in registry["harms"].items() if rule["kind"] == report.kind)
        return Harm(registry, name, report, self.world.messages, self.histories, STOPS)
