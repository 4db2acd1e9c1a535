"""Each download runs in a process of its own, since huggingface_hub reads its settings once."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from leanpage.vlm.engines import hub

pytestmark = pytest.mark.slow

FILES = {"words.json": b'{"a": 1}', "weights.bin": bytes(range(256)) * 400, "unneeded.txt": b"spare"}
MODEL = hub.HubModel("maker/model", ("words.json", "weights.bin"), 0)
PULL = f"""
import json
from leanpage.vlm.engines.hub import HubModel, download
from leanpage.errors import ModelError
steps = []
try:
    print(json.dumps({{"folder": str(download({MODEL!r}, lambda *step: steps.append(step))), "steps": steps}}))
except ModelError as error:
    print(json.dumps({{"error": str(error)}}))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.seen.append((self.command, self.path, self.headers["User-Agent"]))
        content = FILES.get(self.path.rpartition("/")[2], b"")
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(self.server.claimed_size or len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.server.garble(self.do_HEAD()))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.seen, server.status, server.claimed_size, server.garble = [], 200, None, bytes
        for name in [name for name in os.environ if name.upper().startswith("HF_") or name.upper().endswith("_PROXY")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def pull(before=""):
    result = subprocess.run([sys.executable, "-c", before + PULL], capture_output=True, text=True, check=True)
    assert result.stderr == ""
    return json.loads(result.stdout)


def fetched(server):
    return [path.rpartition("/")[2] for method, path, _ in server.seen if method == "GET"]


def test_only_the_needed_files_are_fetched_and_only_once(server):
    assert hub.local_folder(MODEL) is None
    result = pull()
    folder = Path(result["folder"])
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {name: FILES[name] for name in MODEL.files}
    total = sum(len(FILES[name]) for name in MODEL.files)
    assert result["steps"] == sorted(result["steps"])
    assert (result["steps"][0], result["steps"][-1]) == ([0, total], [total, total])
    assert pull()["folder"] == str(folder)
    assert fetched(server) == list(MODEL.files)


def test_the_hub_is_told_nothing_about_its_user(server):
    pull()
    assert {path.rpartition("/")[0] for _, path, _ in server.seen} == {"/maker/model/resolve/main"}
    assert not any("agent/" in agent or "torch/" in agent for *_, agent in server.seen)


def test_local_folder_needs_every_file_and_no_network(server):
    folder = Path(pull()["folder"])
    server.seen.clear()
    assert hub.local_folder(MODEL) == folder
    (folder.parent.parent / "refs" / "main").write_text("b" * 40)  # as an interrupted update leaves it
    assert hub.local_folder(MODEL) == folder
    (folder / "weights.bin").resolve().unlink()
    assert hub.local_folder(MODEL) is None
    assert server.seen == []


@pytest.mark.parametrize("name", ["XDG_CACHE_HOME", "HF_HOME", "HUGGINGFACE_HUB_CACHE", "HF_HUB_CACHE"])
def test_the_cache_is_the_hubs_own(server, monkeypatch, tmp_path, name):
    monkeypatch.delenv("HF_HOME")
    monkeypatch.setenv(name, str(tmp_path / "elsewhere"))
    ask = "from huggingface_hub.constants import HF_HUB_CACHE; print(HF_HUB_CACHE)"
    cache = Path(subprocess.check_output([sys.executable, "-c", ask], text=True).strip())
    folder = cache / "models--maker--model" / "snapshots" / ("a" * 40)
    folder.mkdir(parents=True)
    for file in MODEL.files:
        (folder / file).touch()
    assert hub.local_folder(MODEL) == folder


@pytest.mark.parametrize("damage", [lambda content: content[:100], lambda content: content[::-1]])
def test_pulling_again_repairs_a_damaged_file(server, damage):
    weights = Path(pull()["folder"]) / "weights.bin"
    weights.write_bytes(damage(FILES["weights.bin"]))
    pull()
    assert weights.read_bytes() == FILES["weights.bin"]


def test_a_file_that_keeps_arriving_damaged_is_an_error(server):
    server.garble = lambda content: content.replace(b"\0", b"\1")
    assert pull()["error"] == "cannot download maker/model: weights.bin arrived damaged"
    assert hub.local_folder(MODEL) is None


@pytest.mark.parametrize("status", [401, 403, 404, 429, 503])
def test_a_refusal_is_named_and_not_retried(server, status):
    server.status = status
    assert f"the hub answered {status}" in pull()["error"]
    assert len(server.seen) == 1


def test_offline_mode_is_named_and_obeyed(server, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert pull()["error"] == "cannot download maker/model: HF_HUB_OFFLINE is set"
    assert server.seen == []


def test_a_refused_connection_is_named(server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "refused" in pull()["error"]


def test_a_failed_lookup_is_named(server):
    no_names = """
import socket
def fail(*_, **__):
    raise socket.gaierror(-2, "Name or service not known")
socket.getaddrinfo = fail
"""
    assert "offline" in pull(no_names)["error"]


def test_a_full_disk_is_named_before_anything_is_fetched(server):
    server.claimed_size = 1 << 60
    assert "no space left" in pull()["error"]
    assert fetched(server) == []


def test_a_cache_that_cannot_be_made_is_named(server, tmp_path):
    (tmp_path / "home").write_text("a file")
    assert "not a directory" in pull()["error"]
