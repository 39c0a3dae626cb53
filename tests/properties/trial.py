"""One generated incident with its record, and the two verdicts on it. Every property starts from one."""

import shutil
import tempfile
import weakref
from functools import cached_property
from itertools import count
from pathlib import Path

from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from tests.properties import oracle, product

# A recorder waits for the disk after every commit, and memory is much quicker.
MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None


class Trial:
    def __init__(self, incident):
        self.incident, self._names = incident, count()
        self.notes = {}  # what one case of a law leaves for the next
        self._folder = Path(tempfile.mkdtemp(prefix="audita-", dir=MEMORY))
        weakref.finalize(self, shutil.rmtree, self._folder)
        self.path = self._folder / "record"

    def __repr__(self):
        return repr(self.incident)

    def scratch(self):
        return self._folder / str(next(self._names))

    def copy(self):
        return self.trust and Path(shutil.copy(self.path, self.scratch()))

    @cached_property
    def trust(self):
        return product.write_record(self.incident, self.path)

    @cached_property
    def expected(self):
        """The oracle's verdict, or None where exhaustive search would take too long."""
        try:
            return oracle.judge(self.incident)
        except oracle.TooLarge:
            return None

    @cached_property
    def auditor(self):
        return self.trust and Auditor(self.path, Request(self.incident.report.id))

    @cached_property
    def whole(self):
        """The checker's verdict on the whole record."""
        return product.checked(self.auditor.attribution().certificate, self.trust)
