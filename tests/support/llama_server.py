"""A real llama-server with granite-docling, which .ci/set-up-llama-server installs."""

import os
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx2
import pytest
from redis_server import free_port

from leanpage.gpu.probing import question_for
from leanpage.options import resolve_options
from leanpage.vlm.model import Model
from leanpage.vlm.settings import ModelSettings

_CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FOLDER = Path(os.environ.get("LLAMA_SERVER_FOLDER") or _CACHES / "leanpage-tests" / "llama-server")
CONTEXT_TOKENS = 4096
_START_SECONDS = 120
PROMPT = "Convert this page to docling."
# conda-forge's build has no AVX, but its BLAS has, and takes half the time for a picture. Flash attention would not use
# the BLAS. Further threads would spin while they wait for one another, since other tests run beside them.
VARIABLES = {
    "MTMD_BACKEND_DEVICE": "BLAS",
    "LLAMA_ARG_FLASH_ATTN": "off",
    "LLAMA_ARG_THREADS": "1",
    "OMP_THREAD_LIMIT": "1",
    "MKL_NUM_THREADS": "1",
}


@pytest.fixture(scope="session")
def llama_folder():
    if not (FOLDER / "vision.gguf").is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run .ci/set-up-llama-server first")
    return FOLDER


@pytest.fixture(scope="session")
def llama_url(llama_folder, tmp_path_factory):
    with running(tmp_path_factory.mktemp("llama-server") / "log") as url:
        yield url


@pytest.fixture
def paragraph(llama_url):
    """The pixels that `leanpage doctor` sends. The server has a picture in its cache once one test has sent it."""
    with closing(Model(ModelSettings.of(resolve_options(endpoint=llama_url)))) as model:
        return question_for(model.backend().profile).picture


@contextmanager
def running(log):
    port = free_port()
    command = [FOLDER / "env/bin/llama-server", "--host", "127.0.0.1", "--port", str(port)]
    command += ["-m", FOLDER / "text.gguf", "--mmproj", FOLDER / "vision.gguf", "--alias", "granite-docling-258M"]
    command += ["--special", "-c", str(CONTEXT_TOKENS), "-np", "1", "--no-warmup"]  # DocTags are special tokens
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | VARIABLES) as process,
    ):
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
