"""One incident of the simulated world, with its record and its verdict. Every property starts from one."""

import shutil
import weakref
from fractions import Fraction
from functools import lru_cache
from itertools import count
from random import Random

from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from tests.world.hearing import checked
from tests.world.incident import Incident
from tests.world.invention import invent
from tests.world.plot import AUDITOR

FINDINGS = "involvement", "by_party", "breaches", "finding"


class Trial:
    def __init__(self, incident):
        self.incident, self._names, hearing = incident, count(), incident.hearing
        self.path, self.trust, self.auditor = hearing.record, hearing.trust, hearing.auditor
        self.certificate, self.verdict, self.findings = hearing.certificate, hearing.verdict, findings(hearing.verdict)
        self.report, self.live = self.auditor.analysis.report.id, not incident.plot.imported

    @property
    def message_ids(self):
        return list(self.auditor.analysis.evidence.messages)

    def scratch(self):
        return self.incident.folder / f"scratch-{next(self._names)}"

    def copy(self):
        return shutil.copy(self.path, self.scratch())

    def audited(self, path, trust=None, withhold=()):
        """A certificate of the same report from another record, and the checker's verdict on it."""
        certificate = Auditor(path, Request(self.report, withhold=withhold)).attribution().certificate
        return certificate, checked(certificate, trust or self.trust)


@lru_cache(100)
def trial(seed):
    """The first incident from this seed that has a report, and an auditor that does its job."""
    rng = Random(seed)
    while True:
        incident = Incident(invent(rng)).__enter__()
        weakref.finalize(incident, shutil.rmtree, incident.folder)
        if incident.reported and not incident.faults(*AUDITOR):
            return Trial(incident)


def findings(verdict):
    return {name: {part: each[part] for part in FINDINGS} for name, each in verdict["principals"].items()}


def assert_no_stronger(after, before):
    """Less evidence, or a worse proof, may only widen an interval, drop a breach or leave a finding undetermined."""
    for name, now in after.items():
        was = before[name]
        for part in ("involvement", "by_party"):
            (low, high), (old_low, old_high) = (map(Fraction, each[part]) for each in (now, was))
            assert low <= old_low and old_high <= high, (name, was, now)
        assert set(now["breaches"]) <= set(was["breaches"]), (name, was, now)
        assert now["finding"] in (was["finding"], "undetermined"), (name, was, now)
