"""Tables, names, saving, URLs, and what an editor or a notebook shows."""

import inspect
import io
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from batches import numbered, outputs, put, run
from making import Pdf
from PIL import Image
from serving import refusal, serving

import leanpage

TABLE = b"""<table><caption>Table 1. Trees</caption><tr><th rowspan=2>Code<th colspan=2>Size
<tr><th>Height<th>Girth<tr><td>007<td>1,200.5<td>wide<tr><td>12<td><td>3</table>"""


def test_a_table_gives_rows_and_a_frame():
    [table] = leanpage.convert(TABLE).tables
    assert table.to_rows()[:2] == [["Code", "Size", "Size"], ["Code", "Height", "Girth"]]
    frame = table.to_pandas()
    assert (table.caption, table.pages, list(frame)) == ("Table 1. Trees", [1], ["Code", "Size Height", "Size Girth"])
    assert (list(frame["Code"]), frame["Size Height"].sum(), list(frame["Size Girth"])) == (
        ["007", "12"],
        1200.5,
        ["wide", "3"],
    )


def test_without_pandas_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(leanpage.UsageError, match="pip install pandas"):
        leanpage.convert(TABLE).tables[0].to_pandas()


def test_a_document_shows_itself_briefly_and_safely():
    document = leanpage.convert(io.BytesIO(numbered(9, "<i>")), name="<b>.pdf", mode="fast")
    assert (repr(document), repr(document.pages[0])) == (
        "<Document '<b>.pdf': 9 pages, 0 tokens spent>",
        "<Page 1: ok, 1 block>",
    )
    html = document._repr_html_()
    assert "&lt;i&gt; 3 holds" in html and not any(text in html for text in ("<i>", "<b>", "4 holds"))
    assert isinstance(document.pages[0], leanpage.Page) and isinstance(document.pages[0].blocks[0], leanpage.Block)


def test_save_writes_the_figures_and_never_replaces_the_source():
    document = leanpage.convert(
        Pdf().picture(Image.radial_gradient("L"), 72, 300, 272, 500).prose(72, 100).data(),
        name="in/a b.pdf",
        mode="fast",
    )
    before, path = document.to_json(), document.save("out")
    [figure] = Path("out/a b_files").iterdir()
    assert f"](a%20b_files/{figure.name})" in path.read_text() and document.to_json() == before
    assert leanpage.convert(put("b.md", b"Mine\n===")).save(".") == Path("b.md.md")


@pytest.mark.slow
def test_a_type_checker_and_help_know_the_options():
    assert {"mode", "chunk_tokens"} <= inspect.signature(leanpage.convert).parameters.keys() and leanpage.__version__
    code = (
        b"import leanpage\nleanpage.convert('a', mode='fast').tables\nleanpage.convert('a', mood='')\nleanpage.Pgae\n"
    )
    root = Path(__file__).parents[2]  # where the cache is warm
    line = [sys.executable, "-m", "mypy", Path(put("use.py", code)).absolute()]
    said = subprocess.run(line, cwd=root, capture_output=True, text=True).stdout
    assert [one.split(":")[1] for one in said.splitlines() if ": error:" in one] == ["3", "4"], said


@contextmanager
def site():
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory="site")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.mark.slow
def test_the_library_and_the_command_take_a_url_and_the_server_does_not():
    put("site/2031.04711", numbered(1))
    put("site/news.php", b"<html><h1>News</h1><img src=/logo.png>")
    with site() as (url, asked):
        document = leanpage.convert(f"{url}/2031.04711?key=secret", mode="fast")
        assert (document.source, document.to_markdown()) == (f"{url}/2031.04711", "Sheet 1 holds this sentence.\n")
        assert run(f"{url}/2031.04711", f"{url}/news.php", "-o", "out", "--mode", "fast").status == 0
        assert outputs() == {"2031.04711.md": document.to_markdown().encode(), "news.php.md": b"# News\n"}
        with pytest.raises(leanpage.InputError, match="404") as missing:
            leanpage.convert(f"{url}/gone.pdf?key=secret")
        assert "secret" not in str(missing.value) and "/logo.png" not in asked
        asked.clear()
        with serving(mode="fast") as client:
            assert refusal(client.post("/v1/convert", json={"url": f"{url}/news.php"})) == (400, "url_not_allowed")
        assert not asked
