"""Plans against a real llama-server, `--launch`, and `leanpage doctor`."""

import itertools
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from llama_server import VARIABLES
from redis_server import free_port
from scripted_server import Answer, ScriptedServer
from test_plan import items, planned
from typer.testing import CliRunner

from leanpage.cli import app
from leanpage.gpu.commands import arguments
from leanpage.gpu.known import KNOWN
from leanpage.gpu.memory import Engine
from leanpage.gpu.planning import offloaded, plan_for
from leanpage.gpu.probing import LINES
from leanpage.gpu.shapes import MIB, Card
from leanpage.vlm.profiles.choosing import profile_for

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="these send POSIX signals")]


@pytest.mark.parametrize(("context", "kv_type"), list(itertools.product((2048, 4096, 8192), ("f16", "q8_0"))))
def test_weights_and_cache_are_as_the_engine_logs_them(llama_folder, context, kv_type):
    fixed = "--context", context, "--kv-type", kv_type, "--concurrency", 1 + (context == 4096), "--port", free_port()
    plan = planned(llama_folder / "text.gguf", "--vram", 4, *fixed)
    command = [llama_folder / "env/bin/llama-server", *plan["arguments"][1:], "--verbosity", "4", "--no-warmup"]
    signs = {"weights": "model buffer size =", "KV cache": "KV buffer size =", "vision encoder": "model size:"}
    logged = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        for line in server.stdout:
            logged |= {name: float(re.search(r"([\d.]+) MiB", line)[1]) for name, sign in signs.items() if sign in line}
            if "vision encoder" in logged:
                break
        server.kill()
    assert {name: items(plan)[name][0] / MIB for name in signs} == pytest.approx(logged, rel=0.001)


def test_every_flag_for_llama_cpp_is_in_its_help(llama_folder):
    helped = subprocess.run([llama_folder / "env/bin/llama-server", "--help"], capture_output=True, text=True).stdout
    printed = set()
    for shape, size in itertools.product(KNOWN, (1200 * MIB, 4096 * MIB, 24000 * MIB)):
        plan = plan_for(shape, profile_for(shape.name), Card(size, size), Engine.LLAMA_CPP)
        printed |= {word for word in arguments(offloaded(plan) or plan, 8000) if word.startswith("--")}
    assert {"--no-mmproj-offload", "--cache-type-v", "--mmproj"} <= printed <= set(re.findall(r"--[\w-]+", helped))


@contextmanager
def launched(script, *given, program="llama-server"):
    """The script stands in for the program."""
    Path(program).write_text(f"#!/bin/sh\n{script}\n")
    Path(program).chmod(0o755)
    command = [sys.executable, "-m", "leanpage", "plan", *map(str, given), "--launch"]
    variables = VARIABLES | {"PATH": f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}"}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | variables, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def said_until(process, sign):
    lines = []
    for line in process.stderr:
        lines.append(line)
        if sign in line:
            return "".join(lines)
    pytest.fail("".join(lines))


def test_the_real_engine_is_started_after_a_step_down_tested_and_stopped(llama_folder):
    real, port = shlex.quote(str(llama_folder / "env/bin/llama-server")), free_port()
    script = '[ -e tried ] || { touch tried; echo "cudaMalloc failed: out of memory"; exit 1; }\n'
    script += f'exec {real} "$@" --no-warmup'
    with launched(script, llama_folder / "text.gguf", "--vram", 4, "--port", port) as process:
        said = said_until(process, "is ready")
        assert "ran out of memory; stepping down: one request at a time" in said
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), "has been stopped" in process.stderr.read()) == (0, True)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("ValueError: No available memory for the cache blocks.", "no smaller setting is left"),
        ("RuntimeError: Failed to infer device type", "finds no NVIDIA card"),
        ("KeyError: an odd one", "status 1, and said: KeyError: an odd one"),
    ],
)
def test_a_failure_to_start_is_explained(log, cause):
    given = "hunyuan-ocr", "--vram", 5, "--port", free_port()
    with launched(f"echo '{log}' >&2; echo bye; exit 1", *given, program="vllm") as process:
        assert cause in process.stderr.read().splitlines()[-1] and process.wait() == 1


def test_a_taken_port_is_refused_before_anything_starts():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        given = "hunyuan-ocr", "--vram", 5, "--port", taken.getsockname()[1]
        with launched("touch ran", *given, program="vllm") as process:
            assert "--port" in process.stderr.read() and (process.wait(), Path("ran").exists()) == (2, False)


def test_stopping_while_it_loads_ends_its_workers_too():
    os.mkfifo("alive")
    with (
        launched(
            "sleep 60 > alive & wait", "hunyuan-ocr", "--vram", 5, "--port", free_port(), program="vllm"
        ) as process,
        Path("alive").open() as alive,
    ):
        process.terminate()
        assert (process.wait(30), alive.read()) == (0, "")


def verdicts(*given):
    done = CliRunner().invoke(app, ["doctor", "--json", *given])
    return done.exit_code, {check["name"]: check["verdict"] for check in json.loads(done.stdout)["checks"]}


def test_the_doctor_passes_a_real_server(llama_url):
    status, found = verdicts("--endpoint", llama_url, "--timeout", "600")
    assert status == 0 and {found[name] for name in ("CPU", "OCR models", "model", "picture", "usage", "schemas")} == {
        "ok"
    }
    assert found["context"] == "warn"  # it was started with less than a page needs


def test_the_doctor_finds_what_is_wrong(monkeypatch):
    with ScriptedServer("vllm", [" ".join(LINES), '{"answer": 1}'], prompt_tokens=lambda *_: 5000) as server:
        status, found = verdicts("--endpoint", server.url)
    assert (status, [found[name] for name in ("picture", "model", "usage", "schemas")]) == (0, ["ok", *["warn"] * 3])
    for answer in ("A cat on a mat.", Answer("image input is not supported", status=400)):
        with ScriptedServer("llama.cpp", [answer]) as server:
            status, found = verdicts("--endpoint", server.url)
        assert (status, found["picture"]) == (1, "fail")
    monkeypatch.setenv("LEANPAGE_REDIS_URL", f"redis://127.0.0.1:{free_port()}")
    status, found = verdicts("--endpoint", server.url)
    assert (status, found["endpoint"], found["Redis"]) == (1, "fail", "fail")
