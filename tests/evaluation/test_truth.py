"""Truth as people save it, and which document it belongs to."""

import json
from pathlib import Path

import pytest

from leanpage.evaluation.pairing import paired

TEXT = "Grüße from the mill, 12 €"


def pair(documents, files, truth="truth", encoding=None):
    for name, content in files.items():
        path = Path("truth", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    samples, problems = paired({name: Path(name) for name in documents}, Path(truth), encoding)
    return {sample.name: sample.truth for sample in samples}, [(one.kind, one.file) for one in problems]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", TEXT.replace(" ", "\r\n").encode("utf-8-sig")),
        ("A.TXT", TEXT.encode("utf-16")),
        ("a.gt.txt", TEXT),
        ("a.pdf.md", f"# {TEXT}"),
        ("a.txt", f"# {TEXT}"),
        pytest.param("a.md", f"{TEXT} ![](data:image/png;base64,{'A' * 4_000_000})", id="picture"),
        ("a.htm", f'<meta charset="windows-1252"><p>{TEXT}'.encode("cp1252")),
        ("a.json", json.dumps({"text": TEXT})),
        ("all.json", json.dumps({"a.pdf": TEXT})),
        ("all.jsonl", json.dumps({"image": "scans/a.pdf", "markdown": f"*{TEXT}*"})),
        ("all.csv", f'file,text\na.pdf,"{TEXT}"\n'),
    ],
)
def test_a_transcript_in_any_form(name, content):
    found, problems = pair(["a.pdf"], {name: content})
    assert (found["a.pdf"].content.text, problems) == (TEXT, [])


def test_a_legacy_encoding_is_named_and_never_guessed():
    files = {"a.txt": TEXT.encode("cp1252"), "b.txt": TEXT}
    assert pair(["a.pdf", "b.pdf"], files)[1] == [("bad_truth", "a.txt")]
    found, _ = pair(["a.pdf", "b.pdf"], files, encoding="cp1252")
    assert [truth.content.text for truth in found.values()] == [TEXT, TEXT]


@pytest.mark.parametrize(
    "sheet",
    [
        'file,shop,total\n007.pdf,"Mill, Ltd",9\n008.pdf,Forge,\n',
        "Receipts of May;;\r\n;;\r\nshop;Datei;total\r\nMill, Ltd;007;9\r\n\r\nForge;008.PDF\r\n",
        "sep=;\nfile;shop;total;\n7;Mill, Ltd;9;\n8;Forge;;\n",
        "\tshop\ttotal\nC:\\scans\\007.pdf\t Mill, Ltd \t9\nC:\\scans\\008.pdf\tForge\t\n",
        '"file","shop","total","review","reasons"\n"007.pdf","Mill, Ltd",9,"no",""\n"008.pdf","Forge","","yes","x"\n',
    ],
)
def test_a_spreadsheet_of_fields(sheet):
    found, problems = pair(["007.pdf", "008.pdf"], {"labels.csv": sheet}, "truth/labels.csv")
    assert [truth.fields for truth in found.values()] == [
        {"shop": "Mill, Ltd", "total": "9"},
        {"shop": "Forge", "total": None},
    ]
    assert not problems


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "field,value\nshop,Mill\ntotal,9\n"),
        ("a.csv", "shop,total\nMill,9\n"),
        ("a.json", '```json\n{"shop": "Mill", "total": "9"}\n```\n'),
        ("a.json", '{"shop": "Mill", // checked\n "total": "9",}'),
        ("a.json", '{"schema_version": 1, "data": {"shop": "Mill", "total": "9"}, "evidence": {}}'),
    ],
)
def test_one_documents_fields(name, content):
    assert pair(["a.pdf"], {name: content})[0]["a.pdf"].fields == {"shop": "Mill", "total": "9"}


def test_what_is_left_over_on_either_side_is_reported():
    documents = ["x/a.pdf", "y/a.pdf", "y/b.pdf", "y/b.png", "c.pdf", "d.pdf", "e.pdf"]
    files = {
        "x/a.md": "x",
        "a.md": "?",
        "b.md": "b",
        "b.txt": "old",
        "c.json": "{",
        "d.docx": "",
        "z.md": "z",
        ".a.md": "",
    }
    found, problems = pair(documents, files | {"rows.csv": "file,total\nx/a.pdf,1\ngone.pdf,2\n"})
    assert {name: truth.content.text for name, truth in found.items()} == {
        "x/a.pdf": "x",
        "y/b.pdf": "b",
        "y/b.png": "b",
    }
    assert found["x/a.pdf"].fields == {"total": "1"}
    assert set(problems) == {
        *(("bad_truth", name) for name in ("a.md", "c.json", "d.docx")),
        *(("no_file", name) for name in ("z.md", "rows.csv, row 'gone.pdf'")),
        *(("no_truth", name) for name in ("y/a.pdf", "e.pdf")),
        ("note", "b.txt"),
    }


def test_truth_is_not_taken_from_a_namesake_in_another_folder():
    assert pair(["x/a.pdf"], {"y/a.md": "y"}) == ({}, [("no_file", "y/a.md"), ("no_truth", "x/a.pdf")])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", "[" * 100_000),
        ("a.json", '{"total": 1, "total": 2}'),
        ("a.json", "[1, 2]"),
        ("a.md", "x" * 1_000_001),
        ("a.md", "<table>" + "<tr><td><td><td>" * 10_001),
        ("rows.csv", "file,shop\na.pdf,Mill, Ltd\n"),
        ("rows.csv", "file,total,total\na.pdf,1,2\n"),
    ],
    ids=range(7),
)
def test_unusable_truth_is_refused(name, content):
    found, problems = pair(["a.pdf"], {name: content})
    assert not found
    assert problems[0] == ("bad_truth", name)
