"""A real llama-server with granite-docling, which .ci/set-up-llama-server installs."""

import os
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest
from PIL import Image, ImageDraw, ImageFont
from redis_server import free_port

_CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FOLDER = Path(os.environ.get("LLAMA_SERVER_FOLDER") or _CACHES / "leanpage-tests" / "llama-server")
CONTEXT_TOKENS = 4096
_START_SECONDS = 120
PROMPT = "Convert this page to docling."
LINES = [
    "Invoice 4711 is due in March. Please pay the whole amount to the",
    "account that is named below, and quote the number of the invoice",
    "so that we can match your payment.",
]


def paragraph():
    """Tests share it, since the server keeps the last picture in its cache, and a new one takes long."""
    # Four tiles and the overview: the server enlarges every picture to 2,048 pixels, so none takes fewer.
    image = Image.new("RGB", (2048, 512), "white")
    ImageDraw.Draw(image).multiline_text((120, 150), "\n".join(LINES), "black", ImageFont.load_default(56), spacing=20)
    return image


@pytest.fixture(scope="session")
def llama_folder():
    if not (FOLDER / "vision.gguf").is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run .ci/set-up-llama-server first")
    return FOLDER


@pytest.fixture(scope="session")
def llama_url(llama_folder, tmp_path_factory):
    with running(tmp_path_factory.mktemp("llama-server") / "log") as url:
        yield url


@contextmanager
def running(log, *options):
    port = free_port()
    command = [FOLDER / "env/bin/llama-server", "--host", "127.0.0.1", "--port", str(port)]
    command += ["-m", FOLDER / "text.gguf", "--mmproj", FOLDER / "vision.gguf", "--alias", "granite-docling-258M"]
    # DocTags are special tokens. Flash attention is slow in a build without AVX.
    command += ["--special", "-c", str(CONTEXT_TOKENS), "-np", "1", "-fa", "off", "--no-warmup", *options]
    command += ["--threads", "1"]  # its threads spin while they wait for one another, and other tests run beside it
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
