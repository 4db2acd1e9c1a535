"""Who may use the server, and what it will not do for them."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from making import Pdf
from scripted_server import ScriptedServer
from serving import Client, data_url, refusal, said, serving, until

from leanpage import UsageError
from leanpage.options.home import data_folder
from leanpage.server.settings import resolve_settings

pytestmark = pytest.mark.slow

NOTE = Pdf().text(72, 200, "The key is under the mat.").data()
KEYS = """
[serve.keys.north]
key_env = "NORTH"
budget_tokens_day = 400

[serve.keys.south]
key_env = "SOUTH"
"""


@contextmanager
def web_site(pages):
    """`pages` maps a path to its bytes, or to where it redirects. Yields its host, and the paths asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            page = pages[self.path]
            self.send_response(302 if isinstance(page, str) else 200)
            self.send_header("Location", page if isinstance(page, str) else "")
            self.end_headers()
            self.wfile.write(b"" if isinstance(page, str) else page)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{site.server_port}", asked
        site.shutdown()


def test_only_loopback_is_served_without_a_key_or_an_opt_out(monkeypatch):
    monkeypatch.setenv("LEANPAGE_PORT", "tcp://127.0.0.1:80")  # as Kubernetes has it
    assert resolve_settings().host == "127.0.0.1" and resolve_settings(host="[::1]").host == "::1"
    with pytest.raises(UsageError, match="LEANPAGE_API_KEY"):
        resolve_settings(host="0.0.0.0")
    assert resolve_settings(host="0.0.0.0", allow_no_key=True).keys == ()
    monkeypatch.setenv("LEANPAGE_API_KEY", " open sesame\n")
    assert [key.secret for key in resolve_settings(host="0.0.0.0").keys] == ["open sesame"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("serve = 1", "must be a table"),
        ("[serve]\nprot = 1", "prot: no such setting"),
        ("[serve]\nport = 70000", "serve.port"),
        ("[serve]\nfetch-hosts = ['https://a.example/']", "is not a host"),
        ("[serve.keys.a]\nkey_env = 'sk-secret'", "key_env must name a variable"),
        ("[serve.keys.a]\nkey_env = 'PATH'\nbudget = 'lots'", r"keys\.a\.budget"),
        ("[serve.keys.a]\nkey_env = 'PATH'\n[serve.keys.b]\nkey_env = 'PATH'", "the same secret"),
    ],
)
def test_a_wrong_setting_is_named(text, complaint):
    Path("leanpage.toml").write_text(text)
    with pytest.raises(UsageError, match=complaint) as raised:
        resolve_settings()
    assert "sk-secret" not in str(raised.value)


def test_other_sites_and_unknown_names_are_refused():
    with serving({"allowed_hosts": "scans.example"}) as client:
        port = client.base_url.port
        for headers, expected in (
            ({"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}, 200),
            ({"Host": f"[::1]:{port}"}, 200),
            ({"Host": "scans.example"}, 200),
            ({"Origin": "https://scans.example", "Sec-Fetch-Site": "same-origin"}, 200),
            ({"Host": f"other.example:{port}"}, 403),
            ({"Host": "127.0.0.1.other.example"}, 403),
            ({"Host": "localhost:99999"}, 403),
            ({"Origin": "https://other.example"}, 403),
            ({"Origin": f"http://127.0.0.1:{port + 1}"}, 403),
            ({"Origin": "null"}, 403),
            ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 403),
        ):
            assert client.get("/v1/jobs", headers=headers).status_code == expected, headers
        linked = client.get("/docs", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert "/v1/ocr" in linked.text and "<script" not in linked.text


def test_keys_have_their_own_budgets_jobs_files_and_answers(monkeypatch):
    monkeypatch.setenv("NORTH", "n-1")
    monkeypatch.setenv("SOUTH", "s-1")
    Path("leanpage.toml").write_text(KEYS)

    def chat(client, text):
        body = {"model": "scripted", "messages": [{"role": "user", "content": text}], "max_tokens": 100}
        return client.post("/v1/chat/completions", json=body)

    with ScriptedServer(script=[" word" * 30]) as upstream:
        with serving(endpoint=upstream.url) as nobody:
            north, south = Client(nobody.url, "n-1"), Client(nobody.url, "s-1")
            assert [nobody.get(path).status_code for path in ("/health", "/metrics", "/v1/models")] == [200, 401, 401]
            assert refusal(Client(nobody.url, "n-").get("/v1/jobs")) == (401, "invalid_api_key")
            file, job = north.send_file("/v1/files", NOTE).json()["id"], north.submit(NOTE)
            assert north.ended(job)["status"] == "done"
            of_job = ("", "/events", "/result", "/pages/1", "/pages/1/picture")
            for path in (*(f"/v1/files/{file}{end}" for end in ("", "/content", "/url")), *(job + e for e in of_job)):
                assert (north.get(path).status_code, south.get(path).status_code) == (200, 404), path
            url = north.get(f"/v1/files/{file}/url").json()["url"]
            assert nobody.get(url).content == NOTE and nobody.get(url[:-4] + "beef").status_code == 404
            tries = [south.post("/v1/convert", json={"file_id": file}), south.post("/v1/convert", json={"url": url})]
            tries += [south.delete(job), south.post(f"{job}/cancel"), south.delete(f"/v1/files/{file}")]
            assert {response.status_code for response in tries} == {404}
            assert south.get("/v1/files").json()["data"] == south.get("/v1/jobs").json()["data"] == []

            answers = [chat(north, f"Question {number}") for number in range(8)]
            assert answers[0].is_success and refusal(answers[-1]) == (429, "insufficient_quota")
            assert "the key's daily budget of 400 tokens" in answers[-1].text and sum(upstream.billed) <= 400
            spent = upstream.billed
            assert chat(south, "Question 0").headers["X-Leanpage-Cache"] == "miss"
            usage = north.get("/v1/spending").json()["usage"]
            assert (usage["input_tokens"], usage["output_tokens"]) == spent
        with serving(endpoint=upstream.url) as again:
            assert refusal(chat(Client(again.url, "n-1"), "Another")) == (429, "insufficient_quota")


def test_no_local_file_is_read_for_a_client(tmp_path):
    (note := tmp_path / "note.pdf").write_bytes(NOTE)
    (schema := tmp_path / "schema.json").write_text(json.dumps({"properties": {"private": {"type": "string"}}}))
    (fields := tmp_path / "fields.txt").write_text("private")
    with ScriptedServer() as upstream, serving(endpoint=upstream.url, mode="fast") as client:
        answers = []
        for name in (str(note), note.as_uri(), "note.pdf", f"../../../../../../../..{note}"):
            answers += [client.post("/v1/convert", json={field: name}) for field in ("url", "file", "file_id")]
            answers += [client.post("/v1/ocr", json={"document": {"document_url": name}})]
            parts = ({"type": "image_url", "image_url": {"url": name}}, {"type": "file", "file": {"file_data": name}})
            for part in (*parts, {"type": "video_url", "video_url": {"url": name}}):
                bodies = ({"model": model, "messages": said(part)} for model in ("leanpage", "scripted"))
                answers += [client.post("/v1/chat/completions", json=body) for body in bodies]
        for wanted in (str(schema), "schema.json", {"$ref": schema.as_uri()}, {"$ref": "schema.json"}):
            answers += [client.post("/v1/extract", json={"url": data_url(NOTE), "schema": wanted})]
        assert {answer.status_code for answer in answers} == {400, 404} and not upstream.requests
        answers += [client.send_file("/v1/extract", NOTE, fields=name) for name in (f"@{fields}", "fields.txt")]
    assert not any("under the mat" in answer.text or "private" in answer.text for answer in answers)


def test_a_url_is_fetched_only_from_a_listed_host():
    with (
        web_site({"/note.pdf": NOTE}) as (other, asked_of_other),
        web_site(
            {"/a%20b.pdf": NOTE, "/in": "/a%20b.pdf", "/out": f"http://{other}/note.pdf", "/big": NOTE * 99}
        ) as site,
        serving({"fetch_hosts": site[0], "max_upload_mb": 0.05}, mode="fast") as client,
    ):
        listed = site[0]

        def convert(url):
            return client.post("/v1/convert", json={"url": url})

        assert convert(f"http://{listed}/a%20b.pdf").json()["source"] == "a b.pdf"
        assert "under the mat" in convert(f"http://{listed}/in").text
        assert refusal(convert(f"http://{listed}/big")) == (413, "too_large")
        for url in (f"http://{other}/note.pdf", f"http://{listed}/out", f"http://{listed}@{other}/note.pdf"):
            assert refusal(convert(url)) == (400, "url_not_allowed")
    assert asked_of_other == []


def test_uploads_are_limited_and_expire():
    limits = {"max_upload_mb": 0.01, "max_stored_mb": 0.015}
    with serving(limits) as client:
        assert client.send_file("/v1/files", bytes(10_000)).is_success
        endless = (bytes(2**16) for _ in range(64))  # with no length given
        for response in (
            client.send_file("/v1/files", bytes(10_001)),
            client.send_file("/v1/convert", bytes(3_000_000)),
            client.post("/v1/ocr", json={"document": {"document_url": data_url(bytes(10_001))}}),
            client.post("/v1/ocr", content=endless),
        ):
            assert refusal(response) == (413, "too_large")
        assert refusal(client.send_file("/v1/files", bytes(6000))) == (413, "storage_full")
    with serving({"keep_hours": 0.0003}, mode="fast") as client:
        file, job = client.send_file("/v1/files", NOTE).json()["id"], client.submit(NOTE)
        until(lambda: len(list(data_folder().glob("server/1/data/*"))) == 1)  # the first upload has a day
        assert (client.get(f"/v1/files/{file}").status_code, client.get(job).status_code) == (404, 404)


def test_a_key_sees_only_its_own_spending_unless_it_may_see_all(monkeypatch):
    for name in ("NORTH", "SOUTH", "OFFICE"):
        monkeypatch.setenv(name, name.lower())
    Path("leanpage.toml").write_text(KEYS + '[serve.keys.office]\nkey_env = "OFFICE"\nsees_all_spending = true\n')
    with ScriptedServer() as upstream, serving(endpoint=upstream.url, price_input="1 EUR") as client:
        with Client(client.url, "south") as south:
            south.openai().chat.completions.create(model="scripted", messages=said())
        for key, expected in (("south", sum(upstream.billed)), ("north", 0), ("office", sum(upstream.billed))):
            with Client(client.url, key) as one:
                assert (one.metric("tokens_total"), one.metric("cost_total") > 0) == (expected, expected > 0)
