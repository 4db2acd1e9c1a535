"""A real Redis or Valkey on a free loopback port, for as long as the tests need it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager

import pytest

PASSWORD = "sesame-4711"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def url_of(port, password=PASSWORD):
    return f"redis://:{password}@127.0.0.1:{port}/0"


def client_of(url):
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    return redis.Redis.from_url(url, retry=Retry(NoBackoff(), 0))


def eventually(check, patience=30):
    """The first true result. The patience only keeps a failure from hanging."""
    deadline = time.monotonic() + patience
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


@contextmanager
def running_redis():
    """Yields the URL and the process."""
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("neither redis-server nor valkey-server is installed")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass", PASSWORD]
        process = subprocess.Popen([program, *options], cwd=folder, stdout=subprocess.DEVNULL)
        try:
            eventually(lambda: process.poll() is not None or _listens(port))
            assert process.poll() is None, f"{program} did not start"
            yield url_of(port), process
        finally:
            process.kill()
            process.wait()


def emptied(url):
    with client_of(url) as client:
        client.flushall()
    return url


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def redis_url():
    with running_redis() as (url, _):
        yield url


@pytest.fixture(params=["sqlite", "redis"])
def url(request):
    return emptied(request.getfixturevalue("redis_url")) if request.param == "redis" else ""
