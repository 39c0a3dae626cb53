"""Batches on a real Ray cluster, which listens on loopback and reports to nobody."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.engine.replays.test_replaying import same_everywhere

pytestmark = pytest.mark.system

# Even with usage statistics and the dashboard off, Ray's API server asks the cloud metadata addresses which cloud it
# is on, unless it finds ~/ray_bootstrap_config.yaml. So the server is not started, and that file exists as well.
HEAD = """
import sys, ray, ray._private.node
assert callable(ray._private.node.Node.start_api_server)
ray._private.node.Node.start_api_server = lambda *arguments, **options: None
context = ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=80 * 2**20,
                   _node_ip_address="127.0.0.1", _temp_dir=sys.argv[1], log_to_driver=False)
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""


@pytest.fixture
def cluster(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # Ray's socket paths must be short.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}\n")
        monkeypatch.setenv("HOME", folder)
        monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # On any system, this keeps Ray to loopback.
        command = [sys.executable, "-c", HEAD, folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as head:
            address = head.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address


def test_a_ray_cluster_gives_the_same_results(tmp_path, cluster):
    same_everywhere(tmp_path, "--ray", cluster)
