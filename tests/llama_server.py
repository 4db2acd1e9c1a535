"""A real llama-server with granite-docling, which .ci/set-up-llama-server installs."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

_CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FOLDER = Path(os.environ.get("LLAMA_SERVER_FOLDER") or _CACHES / "leanpage-tests" / "llama-server")
CONTEXT_TOKENS = 4096
_START_SECONDS = 120


@pytest.fixture(scope="session")
def llama_folder():
    if not (FOLDER / "vision.gguf").is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run .ci/set-up-llama-server first")
    return FOLDER


@pytest.fixture(scope="session")
def llama_url(llama_folder, tmp_path_factory):
    with running(tmp_path_factory.mktemp("llama-server") / "log") as url:
        yield url


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running(log, *options):
    port = free_port()
    command = [FOLDER / "env/bin/llama-server", "--host", "127.0.0.1", "--port", str(port)]
    command += ["-m", FOLDER / "text.gguf", "--mmproj", FOLDER / "vision.gguf", "--alias", "granite-docling-258M"]
    # DocTags are special tokens. Flash attention is slow in a build without AVX.
    command += ["--special", "-c", str(CONTEXT_TOKENS), "-np", "1", "-fa", "off", "--no-warmup", *options]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            _await_health(process, f"http://127.0.0.1:{port}/health", log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _await_health(process, url, log):
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if httpx2.get(url, trust_env=False).is_success:
                return
        time.sleep(0.1)
    pytest.fail(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")
