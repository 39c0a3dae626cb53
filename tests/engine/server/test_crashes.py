"""No acknowledged entry is lost, and the log never forks. `python -m tests.engine.server.crashes` is the long form."""

import sys

import pytest

from tests.engine.server.crashes import OFTEN, Traffic, fill_the_disk, kill_repeatedly, size_limit
from tests.engine.server.rig import Rig


@pytest.mark.system
def test_kills_under_concurrent_writers(tmp_path, location):
    with Rig(tmp_path, location=location) as rig:
        with Traffic(rig.start(*OFTEN)).flowing() as traffic:
            kill_repeatedly(rig, traffic, 3)
        assert rig.server.stop() == 0
        traffic.check()


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the file size of a running process")
def test_a_full_disk(tmp_path):
    with Rig(tmp_path) as rig:
        with Traffic(rig.start(*OFTEN)).flowing() as traffic:
            fill_the_disk(rig, traffic, size_limit)
        assert rig.server.metrics()["audita_storage_failures_total"] > 0
        assert rig.server.stop() == 0
        traffic.check()


@pytest.mark.system
def test_three_recorders_share_a_log_through_kills(tmp_path, location):
    with Rig(tmp_path, witnesses=1, location=location) as rig:
        rig.start("--seal-every", 0.3)
        others = [rig.serve("--seal-every", 0.3) for _ in range(2)]
        with Traffic(rig, [rig.server, *others]).flowing() as traffic:
            kill_repeatedly(rig, traffic, 2)
            traffic.wait_for(lambda: all(server.metrics()["audita_appended_total"] for server in others))
        assert [server.stop() for server in (*others, rig.server)] == [0, 0, 0]
        assert traffic.check().cosigners == ["witness-0"]


@pytest.mark.system
def test_a_crash_of_the_database(tmp_path, cluster):
    with Rig(tmp_path, location=cluster.database()) as rig:
        with Traffic(rig.start(*OFTEN)).flowing() as traffic:
            for _ in range(2):
                traffic.wait_for_progress()
                cluster.crash()
                traffic.wait_for(lambda: rig.server.health()["status"] == "failing")
                cluster.start()
                traffic.wait_for(lambda: rig.server.health()["status"] == "ok")
            traffic.wait_for_progress()
        assert rig.server.stop() == 0
        traffic.check()
