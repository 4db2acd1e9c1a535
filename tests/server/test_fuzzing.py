"""Schemathesis, seeded, against the server's own OpenAPI document."""

import subprocess
import sys
from pathlib import Path

import pytest
from making import Pdf
from scripted_server import ScriptedServer
from serving import data_url, serving

pytestmark = pytest.mark.slow

NOTE = Pdf().text(72, 200, "Total: 12.50").data()
# Random ids and files would be turned away at the door, so most requests are given real ones.
HOOKS = """
import schemathesis

@schemathesis.hook
def before_call(context, case, kwargs):
    if len(repr(case.body) + repr(case.query)) % 4 == 0:
        return
    if case.method != "DELETE":
        case.path_parameters.update({{name: id_ for name, id_ in {ids}.items() if name in case.path_parameters}})
    body = case.body
    if not isinstance(body, dict):
        return
    if case.path == "/v1/ocr":
        body["document"] = {{"file_id": {ids}["file_id"]}}
    elif case.path == "/v1/chat/completions" and isinstance(body.get("messages"), list):
        body["model"] = ("leanpage", "scripted")[len(repr(body)) % 2]
        body["messages"].append({{"role": "user", "content": [{{"type": "document_url", "document_url": "{url}"}}]}})
    elif case.path != "/v1/files" and not case.path.startswith("/v1/batches"):
        if len(repr(body)) % 2:
            body.clear()  # few random sets of options are all valid
        body.pop("file", None), body.pop("url", None)
        body["file_id"] = {ids}["file_id"]
"""


def test_no_request_ends_in_a_server_error(monkeypatch, caplog):
    with ScriptedServer("other") as upstream, serving(endpoint=upstream.url) as client:
        job = client.ended(client.submit(NOTE))
        ids = {"file_id": client.send_file("/v1/files", NOTE).json()["id"], "job_id": job["id"]}
        Path("hooks.py").write_text(HOOKS.format(ids=ids, url=data_url(NOTE)))
        monkeypatch.setenv("SCHEMATHESIS_HOOKS", "hooks")
        line = [Path(sys.executable).with_name("schemathesis"), "run", f"{client.url}/openapi.json"]
        line += ["--seed", "1", "--max-examples", "12", "--phases", "fuzzing", "--generation-database", "none"]
        line += ["--checks", "not_a_server_error,response_schema_conformance", "--suppress-health-check", "all"]
        run = subprocess.run(line, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout[-6000:]
        assert client.metric("pages_total") > 1 and upstream.requests  # it got past the door
    assert "internal error" not in caplog.text
