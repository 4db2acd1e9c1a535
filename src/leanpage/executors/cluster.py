"""Workers as actors on a Ray cluster. They run the loop that local processes run, and need no shared disk."""

import logging
import os
import pickle
import socket
import threading
import time
import warnings
from collections import deque
from contextlib import suppress
from queue import SimpleQueue
from typing import Any
from urllib.parse import urlsplit

from leanpage.errors import LeanpageError, UsageError, cause_of
from leanpage.executors.messages import Connection, FromWorker, ToWorker, WorkerSetup
from leanpage.executors.worker import Worker

CONNECT_SECONDS = 10.0
CENSUS_SECONDS = 2.0  # how often the cluster's cores are counted, as nodes come and go
_CALLS_AT_ONCE = 4  # of an actor: one always waits for its next message


class Cluster:
    is_local = False
    attempts = 3  # a node that is lost takes innocent tasks with it
    spare = 1

    def __init__(self, address: str, setup: WorkerSetup, workers: int | None) -> None:
        self._ray = _SESSION.join(address)
        self._setup, self._most = pickle.dumps(setup), workers
        self._class = self._ray.remote(num_cpus=1, max_concurrency=_CALLS_AT_ONCE, scheduling_strategy="SPREAD")(Actor)
        self._cores, self._counted_at = 0, -CENSUS_SECONDS

    def size(self) -> int:
        """Actors beyond the cluster's cores wait for a node, which is how --workers makes an autoscaler add one."""
        if not self._most and time.monotonic() > self._counted_at + CENSUS_SECONDS:
            self._cores, self._counted_at = int(self._ray.cluster_resources().get("CPU", 0)), time.monotonic()
        return self._most or max(1, self._cores)

    def threads(self, busy: int) -> int:
        return 1

    def fork(self, count: int) -> list[Connection]:
        return []

    def start(self) -> Connection:
        return _ActorConnection(self._ray, self._class.remote(self._setup))

    def close(self) -> None:
        _SESSION.leave(self._ray)


class _Session:
    """A process has one connection to Ray. The last of our users ends it, unless the program had made it itself."""

    def __init__(self) -> None:
        self._users, self._is_ours, self._lock = 0, False, threading.Lock()

    def join(self, address: str) -> Any:
        ray = _imported()
        with self._lock:
            if not ray.is_initialized():
                _connect(ray, address)
                self._is_ours = True
            self._users += 1
        return ray

    def leave(self, ray: Any) -> None:
        with self._lock:
            self._users -= 1
            if self._is_ours and not self._users:
                self._is_ours = False
                ray.shutdown()


_SESSION = _Session()


class Actor:
    """Ray ends it when the run that made it ends, however that does."""

    def __init__(self, setup: bytes) -> None:
        self._orders: SimpleQueue[bytes] = SimpleQueue()
        self._results: SimpleQueue[bytes] = SimpleQueue()
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
        threading.Thread(target=self._serve, args=(pickle.loads(setup),), daemon=True).start()

    def put(self, message: bytes) -> None:
        self._orders.put(message)

    def take(self) -> list[bytes]:
        """All that it has to say, once there is anything."""
        return [self._results.get(), *(self._results.get() for _ in range(self._results.qsize()))]

    def _send(self, message: FromWorker) -> None:
        self._results.put(pickle.dumps(message, 5))

    def _serve(self, setup: WorkerSetup) -> None:
        try:
            Worker(setup, self._send).serve(lambda: pickle.loads(self._orders.get()), lambda: None)
        finally:
            os._exit(1)  # the run would otherwise wait for ever on an actor that takes no orders


class _ActorConnection:
    def __init__(self, ray: Any, actor: Any) -> None:
        self._ray, self._actor, self._cause = ray, actor, "was lost"
        self._received: deque[bytes] = deque()
        self._is_killed = False

    def send(self, message: ToWorker) -> None:
        if not self._is_killed:
            self._actor.put.remote(pickle.dumps(message, 5))

    def receive(self) -> FromWorker:
        try:
            while not self._received:
                if self._is_killed:
                    raise EOFError
                self._received += self._next()
        except self._ray.exceptions.RayError as error:
            lines = [line for line in str(error).splitlines() if line.strip()]
            self._cause = f"was lost: {lines[-1].strip()[:200]}" if lines else self._cause
            raise EOFError from error
        message: FromWorker = pickle.loads(self._received.popleft())
        return message

    def _next(self) -> list[bytes]:
        """A node that is cut off answers neither this nor a kill."""
        pending = self._actor.take.remote()
        while not self._is_killed:
            with suppress(self._ray.exceptions.GetTimeoutError):
                return list(self._ray.get(pending, timeout=1))
        return []

    def kill(self) -> None:
        if not self._is_killed:
            self._is_killed = True
            with suppress(Exception):  # the cluster itself may be gone
                self._ray.kill(self._actor)

    def cause_of_end(self) -> str:
        self.kill()
        return self._cause

    def memory_bytes(self) -> int:
        return 0  # Ray watches each node's memory, and kills the actor that takes too much

    def close(self) -> None:
        pass


def _imported() -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise UsageError("--ray needs an extra: pip install 'leanpage[ray]'") from None
    return ray


def _connect(ray: Any, address: str) -> None:
    if address != "auto":
        _check_listening(address)
    try:
        with warnings.catch_warnings(action="ignore"):
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:  # Ray raises several kinds, for a wrong version too
        raise LeanpageError(f"the Ray cluster cannot be used: {' '.join(str(error).split())[:300]}") from error


def _check_listening(address: str) -> None:
    """Ray would try a wrong address for minutes, and would take "local" as leave to start a cluster."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise UsageError("ray: give HOST:PORT of the cluster's head, or auto; on one machine, --workers is enough")
    try:
        socket.create_connection((host, port), CONNECT_SECONDS).close()
    except OSError as error:
        raise LeanpageError(f"no Ray cluster answers at {host}:{port}: {cause_of(error)}") from error
