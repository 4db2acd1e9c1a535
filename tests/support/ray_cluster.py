"""A real Ray cluster of two nodes on the loopback, in a process of its own that ends when its input does."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager

VARIABLES = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: take the loopback's address, and look for no other
    "RAY_worker_niceness": "0",  # or other tests would starve the actors
    "RAY_AUTH_MODE": "disabled",
}
_QUICK_TO_MISS_A_NODE = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}


class Cluster:
    def __init__(self, process):
        self._process = process
        self.address = self._answer()

    def remove_node(self):
        """The second, without warning."""
        print(file=self._process.stdin, flush=True)
        assert self._answer() == "removed"

    def _answer(self):
        return next(line for line in self._process.stdout if line.startswith("> "))[2:].strip()


@contextmanager
def running_cluster():
    # The folder is short, for Ray's sockets. It is the nodes' own too, so they cannot see the test's relative paths.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        variables = os.environ | VARIABLES | {"RAY_TMPDIR": folder, "LEANPAGE_HOME": os.environ["LEANPAGE_HOME"]}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, __file__], env=variables, cwd=folder, **pipes) as process:
            yield Cluster(process)


def _serve():
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Even with no dashboard and no usage reports, the head's API server asks clouds' metadata services where it runs.
    Node.start_api_server = lambda *_, **__: None
    cluster, node = Cluster(enable_token_auth=False), {"num_cpus": 1, "node_ip_address": "127.0.0.1"}
    try:
        cluster.add_node(**node, include_dashboard=False, no_monitor=True, _system_config=_QUICK_TO_MISS_A_NODE)
        second = cluster.add_node(**node)
        print(">", cluster.address, flush=True)
        for _ in sys.stdin:
            cluster.remove_node(second, allow_graceful=False)
            print("> removed", flush=True)
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    _serve()
