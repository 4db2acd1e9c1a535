"""Formats are known by their content, and a new one needs only its entry in a registry."""

import gzip
import json
from pathlib import Path

import pytest
from batches import numbered, outputs, put, run
from making import raw_pdf
from serving import command

import leanpage

ADDED = {"PYTHONPATH": str(Path(__file__).parents[1] / "support/added_formats")}
MEMO = b"MEMO\nThe mill is shut.\nOak\t12\fIt opens in May."
QUOTED = b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n%%EOF\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        b"Every such file starts with %PDF-1.7 and ends with a trailer.\n",
        b"%PDF-1.7 is how every such file starts.\n",
        b"Look for this line:\n%PDF-1.4\nIf it is missing, the file is broken.\n",
        b"# Notes\n\n```\n" + QUOTED + b"```\n\nThat is the least.\n",
    ],
)
def test_a_text_that_mentions_the_header_is_no_pdf(text):
    with pytest.raises(leanpage.InputError, match="not a document that leanpage reads"):
        leanpage.convert(text)
    put("in/notes.txt", text)
    put("in/a.pdf", numbered(1))
    assert (run("in", "-o", "out", "--mode", "fast").status, sorted(outputs())) == (0, ["a.md", "notes.md"])
    assert b"%PDF-1." in outputs()["notes.md"]


@pytest.mark.parametrize(
    "change",
    [
        lambda pdf: b"\xef\xbb\xbf\r\n" + pdf,
        lambda pdf: b"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\n\r\n" + pdf,
        lambda pdf: bytes(128) + pdf + bytes(300),
        lambda pdf: pdf.replace(b"%PDF-1.4\n", b"%PDF-1.4 Scanned\n"),
    ],
)
def test_a_pdf_with_something_around_its_header_is_still_one(change):
    pdf = raw_pdf(b"BT /F1 12 Tf 72 500 Td (The mill is shut.) Tj ET")
    assert change(pdf) != pdf and leanpage.convert(change(pdf), mode="fast").to_markdown() == "The mill is shut.\n"


def test_a_pdf_that_is_cut_after_its_header_is_called_damaged():
    with pytest.raises(leanpage.InputError, match="the PDF is cut short"):
        leanpage.convert(numbered(1)[:12])


def test_the_command_takes_an_added_source_and_writer():
    put("in/memo", MEMO)
    put("in/a.pdf", numbered(1))
    ran = run("in", "-o", "out", "--to", "gz,md,html,json,chunks", "--overlay", variables=ADDED)
    written = outputs()
    assert ran.status == 0 and gzip.decompress(written["a.txt.gz"]) == b"Sheet 1 holds this sentence.\n"
    assert gzip.decompress(written["memo.txt.gz"]) == b"The mill is shut.\nOak\t12\nIt opens in May.\n"
    block = json.loads(written["memo.json"])["pages"][1]["blocks"][0]
    assert (block["box"], block["locator"]) == (None, "line 1") and b"<th>Oak</th>" in written["memo.html"]
    chunk = json.loads(written["memo.chunks.jsonl"])
    assert (chunk["pages"], chunk["boxes"]) == ([1, 2], [])
    saved = leanpage.Document.load("out/memo.json")
    assert saved.to_markdown() == written["memo.md"].decode() and "| Oak | 12 |" in saved.to_markdown()
    assert leanpage.extract(saved, ["oak:number"], mode="fast").evidence["/oak"]["locator"] == "line 2, row 1, column 2"


@pytest.mark.slow
def test_the_server_takes_an_added_source_and_writer(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ADDED["PYTHONPATH"])
    with command("--mode", "fast", "--workers", "1") as (_, client):
        answer = client.send_file("/v1/convert", MEMO, "note", to="gz", pages="2")
        job = client.ended(client.submit(MEMO))
    assert (answer.headers["Content-Type"], gzip.decompress(answer.content)) == (
        "application/gzip",
        b"It opens in May.\n",
    )
    assert (job["status"], job["pages_done"]) == ("done", 2)
