"""--to docx, xlsx, csv and txt, and folders that hold results."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import docx
import openpyxl
import pytest
from batches import numbered, outputs, put, run
from making import Pdf
from office import libreoffice, needs, written
from PIL import Image

import leanpage

DATA = Path(__file__).parents[1] / "data"
MARKDOWN = """# Mill

It holds 10<sup>3</sup> sacks,[^1] at **most**, ~~not~~ [here](https://example.org/a).

3. Oak
   - [x] Dry
4. Ash

<table>
<tr><th rowspan="2">Tree</th><th colspan="2">Size</th></tr>
<tr><td>12</td><td>7</td></tr>
</table>

[^1]: In May.
"""


def test_word_has_real_structure_and_reads_back_the_same():
    document = leanpage.convert(put("a.md", MARKDOWN.encode()))
    file = docx.Document(io.BytesIO(data := document.to_docx()))
    assert [one.style.name for one in file.paragraphs[:4]] == ["Heading 1", "Normal", *["List Paragraph"] * 2]
    assert data == document.to_docx() and file.paragraphs[2].text == "Oak"
    assert leanpage.convert(data).to_markdown() == MARKDOWN.replace("[x] ", "")  # the tick is its bullet


@pytest.mark.slow
def test_libreoffice_shows_the_markers_the_note_and_the_picture():
    needs("soffice", "pdftotext")
    clauses = "<ol type=a><li>Rent<li>Term</ol><ol start=9><li data-marker=4.2>Notice<li data-marker='(iv)'>Law</ol>"
    document = leanpage.convert(put("a.md", f"{clauses}\n\n{MARKDOWN}".encode()))
    pictured = Pdf().prose(72, 100).picture(Image.radial_gradient("L"), 72, 300, 272, 500).convert(mode="fast")
    document.pages[0].blocks += pictured.pages[0].blocks
    libreoffice([put("a.docx", document.to_docx())], "pdf", ".")
    text = " ".join(subprocess.check_output(["pdftotext", "-layout", "a.pdf", "-"], text=True).split())
    assert "a. Rent b. Term 4.2 Notice (iv) Law" in text and "3. Oak ☒ Dry 4. Ash" in text
    assert text.endswith("1 In May.") and b"/Image" in Path("a.pdf").read_bytes()


def test_text():
    assert leanpage.convert(put("a.md", MARKDOWN.encode())).to_text() == (
        "Mill\n\nIt holds 10³ sacks,[1] at most, [struck: not] here.\n\n3. Oak\n  [x] Dry\n4. Ash\n\n"
        "Tree\tSize\t\n\t12\t7\n\n[1] In May.\n"
    )


def table(*columns):
    return (
        "<table>" + "".join("<tr><th>" + "<td>".join(row) for row in zip(*columns, strict=True)) + "</table>"
    ).encode()


@pytest.mark.parametrize(
    ("printed", "values"),
    [
        (["1,234.50", "1,234", "(7.5)", "−3"], [1234.5, 1234, -7.5, -3]),
        (["1.234,50", "1.234", "1 234,5 €", "12,5 %"], [1234.5, 1234, 1234.5, 0.125]),
        (["1,234", "1.234", "12", "0.125"], [1234, 1.234, 12, 0.125]),
        (["1,234", "5,678", "12"], ["1,234", "5,678", 12]),
        (["007", "120"], ["007", "120"]),
        (["4915112345678", "1.2.3", "(2)", "12E3", "3-4"], ["4915112345678", "1.2.3", "(2)", "12E3", "3-4"]),
        (["=1+1", "@x", "{=A1}", "https://example.org"], ["=1+1", "@x", "{=A1}", "https://example.org"]),
    ],
)
def test_a_cell_is_a_number_only_beyond_doubt_and_never_a_formula(printed, values):
    sheet = openpyxl.load_workbook(io.BytesIO(leanpage.convert(table(printed, "x" * len(printed))).to_xlsx())).active
    assert [cell.value for cell in sheet["A"]] == values and {cell.data_type for cell in sheet["A"]} <= {"n", "s"}


def test_each_table_has_a_sheet_and_a_csv_file():
    source = put("a.md", MARKDOWN.encode() + b"\n" + table(["=1+1", "007"], ["1,200.50", "$5"]))
    files, _ = written(source, "xlsx", "csv")
    book = openpyxl.load_workbook(io.BytesIO(files[".xlsx"]))
    assert book.sheetnames == ["Table 1", "Table 2"] and set(map(str, book.active.merged_cells)) == {"A1:A2", "B1:C1"}
    assert book["Table 2"]["B2"].number_format == '"$"0'
    assert files["_files/table-2.csv"].decode() == '\ufeff"\'=1+1",1200.50\r\n"007\t","$5"\r\n'
    assert written(numbered(1), "xlsx", "csv")[1] == ["it has no tables to write to a spreadsheet"]


def test_only_pages_can_be_made_searchable():
    files, notes = written(source := put("a.txt", b"Shut."), "md", "pdf")
    assert list(files) == [".md"] and "only a PDF or a picture" in notes[0]
    with pytest.raises(leanpage.InputError, match="only a PDF or a picture"):
        written(source, "pdf")


@pytest.mark.slow
def test_a_folder_converted_into_itself_gains_no_inputs_and_loses_none():
    inputs = {"a.pdf": numbered(1), "a.txt": b"Beside.", "b.md": b"# Mill\n", "sub/c.csv": b"a,b\n1,2\n"}
    for name, data in inputs.items():
        put(f"in/{name}", data)
    arguments = ("in", "-o", "in", "--mode", "fast", "--to", "md,html,json,txt,docx,xlsx,csv,pdf")
    first, files = run(*arguments), outputs("in")
    assert first.status == 0 and inputs.items() <= files.items() and files["b.md.md"] == b"# Mill\n"
    put("in/b.md.edited.md", b"Mine")
    for again in (run(*arguments, "--force"), run("in", "-o", "other", "--mode", "fast")):
        assert again.files_read == ["a.pdf", "a.txt", "b.md", "c.csv"]
    assert outputs("in") == files | {"b.md.edited.md": b"Mine"}
    assert sorted(outputs("other")) == ["a.md", "a.txt.md", "b.md", "sub/c.md"]
    assert "only results of leanpage" in run("other/sub", "-o", "third").messages


@pytest.mark.slow
def test_a_saved_document_is_rendered_again_without_reading():
    shutil.copy(DATA / "document-v1.json", "old.json")
    put("a.pdf", Pdf().page().prose(72, 100).picture(Image.radial_gradient("L"), 72, 300, 272, 500).data())
    run("a.pdf", "-o", "first", "--to", "md,json", "--pages", "2", "--mode", "fast")
    Path("a.pdf").unlink()
    ran = run("first/a.json", "old.json", "-o", "out", "--to", "md,json", "--mode", "full", "--budget-tokens", "0")
    again = outputs()
    assert outputs("first").items() <= again.items() and len(outputs("first")) == 3 and "budget" not in ran.messages
    assert again["old.md"].decode().split("![")[0] == (DATA / "document-v1.md").read_text().split("<!-- figure")[0]
    assert leanpage.convert("old.json").to_markdown() == leanpage.Document.load("old.json").to_markdown()
    assert leanpage.convert("old.json").pages == leanpage.Document.load("old.json").pages
    assert json.loads(again["old.json"])["source"] == json.loads(Path("old.json").read_bytes())["source"]


def test_a_saved_document_cannot_pass_a_page_off_as_a_figure():
    with pytest.raises(leanpage.InputError, match="neither PNG nor JPEG"):
        leanpage.convert((DATA / "document-v1.json").read_bytes().replace(b"image/jpeg", b"text/html"))
