"""Files as LibreOffice writes them, in each format."""

import io
import json
import zipfile
from pathlib import Path

import docx
import pytest
from batches import outputs, put, run
from making import blocks, cells, texts
from office import PICTURED, needs, write_all

import leanpage
from leanpage.sources.flowing import limits, packages

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    needs("soffice")
    write_all(made := tmp_path_factory.mktemp("office"))
    return made


def converted(path, **options):
    return leanpage.convert(path, mode="fast", **options)


@pytest.mark.parametrize("ending", ["docx", "odt", "rtf", "doc"])
def test_a_text_keeps_its_structure_and_is_read_as_it_would_print(folder, ending):
    document = converted(folder / f"report.{ending}")
    power = "10³ tonnes of CO₂" if ending == "doc" else "10<sup>3</sup> tonnes of CO<sub>2</sub>"
    markdown = document.to_markdown()
    assert f"# Traffic\n\nThe quay holds {power}.[^1] See [the tides](https://example.org/tides).\n" in markdown
    assert "The fee is agreed and **final**, not ~~open~~.\n\n1. Moor\n   - Bow line\n2. Unload\n\n## Ships" in markdown
    assert '<tr><th>Ship</th><th colspan="2">Cargo</th></tr>' in markdown
    assert markdown.endswith(f"{PICTURED}\n\nInvoice number: HB-2031-77\n\n[^1]: Weighed in May.\n")
    assert document.notes == ["left out, as they would not print: comments, hidden text, tracked deletions"]
    assert texts(document, "header") == ["Port authority"] * (ending in ("docx", "odt"))
    [figure] = blocks(document, "figure")
    assert (figure.reader, figure.image.media_type, figure.locator) == ("ocr", "image/png", "figure 1")
    assert all(block.box is None and block.locator for block in blocks(document))


@pytest.mark.parametrize("ending", ["epub", "html"])
def test_a_book_and_a_web_page_keep_their_notes_and_raised_digits(folder, ending):
    markdown = converted(folder / f"report.{ending}").to_markdown()
    assert "10<sup>3</sup> tonnes of CO<sub>2</sub>.[^1] See" in markdown and "[^1]: Weighed in May." in markdown
    assert (PICTURED in markdown) == (ending == "epub")  # the web page only links to its picture


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_a_sheet_is_a_page_with_its_values_as_displayed(folder, ending):
    document = converted(folder / f"dues.{ending}")
    assert [(page.number, page.label, page.status) for page in document.pages] == [
        (1, "Dues 2031", "ok"),
        (3, "Empty", "blank"),
        (4, "Notices", "ok"),
    ]
    heading, title, ships, total = document.pages[0].blocks
    assert (heading.kind, title.text, title.locator) == ("heading", "Harbour dues", "'Dues 2031'!B2")
    assert cells(ships) == [
        ["Ship", "Arrived", "Due", "Share"],
        ["Tern", "2031-03-14", "1,234.50", "95%"],
        ["007", "2031-03-16", "66.00", "5%"],
    ]
    assert (ships.locator, cells(total)) == ("'Dues 2031'!B4:E7", [["Total due", "1,300.50"]])
    assert "hidden sheets" in document.notes[0] and "comments, hidden rows" in document.pages[0].notes[0]
    assert texts(document, "figure") == [PICTURED] * (ending != "xls")


@pytest.mark.parametrize("ending", ["pptx", "odp"])
def test_a_slide_is_a_page_with_its_notes(folder, ending):
    document = converted(folder / f"plans.{ending}")
    assert [(page.number, [block.text for block in page.blocks]) for page in document.pages] == [
        (1, ["Harbour plans", "Salt", "Coarse", "Speaker notes: Speak slowly."]),
        (2, ["The quay holds 103 tonnes", PICTURED]),
        (4, []),
        (5, ["Thanks"]),
    ]
    assert "10<sup>3</sup>" in document.to_markdown() and blocks(document)[2].locator == "slide 1, paragraph 3"
    assert texts(converted(folder / f"plans.{ending}", pages="3-5")) == ["Thanks"]


def test_evidence_and_chunks_point_at_a_cell_or_a_paragraph(folder):
    found = leanpage.extract(folder / "dues.xlsx", ["total_due:number"], mode="fast")
    evidence = found.evidence["/total_due"]
    assert (found.data["total_due"], evidence["page"], evidence["box"]) == (1300.5, 1, None)
    assert evidence["locator"] == "'Dues 2031'!C9" and not found.is_partial
    document = converted(folder / "report.docx")
    locator = leanpage.extract(document, ["invoice_number"], mode="fast").evidence["/invoice_number"]["locator"]
    assert [block.text for block in blocks(document) if block.locator == locator] == ["Invoice number: HB-2031-77"]
    assert {"page": 1, "locator": "'Dues 2031'!B4:E7"} in converted(folder / "dues.xls").to_chunks()[0]["locators"]


def test_a_file_is_known_by_its_content(folder):
    for name in ("report.docx", "report.doc", "report.rtf", "dues.ods", "report.html"):
        assert "Harbour" in converted((folder / name).read_bytes(), pages=1).to_markdown()
    assert "Traffic" in texts(converted(put("misnamed.doc", (folder / "report.rtf").read_bytes())))


def test_each_broken_file_gets_one_line_and_the_rest_are_converted(folder):
    names = ["report.docx", "report.doc", "report.rtf", "report.epub", "dues.xls", "dues.ods", "plans.pptx"]
    for name in names:
        put(f"in/{name}", (data := (folder / name).read_bytes())[: len(data) // 2])
    put("in/sound.txt", b"The mill is shut.")
    put("in/~$report.docx", b"\x06Editor")
    ran = run("in", "-o", "out", "--mode", "fast")
    lines = [line for line in ran.messages.splitlines() if line.startswith("in/")]
    assert (ran.status, list(outputs()), len(lines)) == (3, ["sound.md"], len(names))
    assert all("cut short" in line or "damaged" in line for line in lines), lines


def repacked(path, changes):
    file = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
        for name, data in ({name: source.read(name) for name in source.namelist()} | changes).items():
            copy.writestr(name, data)
    return file.getvalue()


def test_a_locked_file_says_so(folder):
    manifest = b"<manifest><file-entry><encryption-data/></file-entry></manifest>"
    word = bytearray((folder / "report.doc").read_bytes())
    word[word.index(b"\xec\xa5") + 11] |= 1
    container = (folder / "dues.xls").read_bytes()
    at, name = container.index("Workbook".encode("utf-16-le")), "EncryptedPackage\0".encode("utf-16-le")
    modern = container[:at] + name.ljust(64, b"\0") + bytes([len(name)]) + container[at + 65 :]
    for data in (repacked(folder / "report.odt", {"META-INF/manifest.xml": manifest}), bytes(word), modern):
        with pytest.raises(leanpage.InputError, match="locked with a password"):
            converted(data)


def test_limits_on_unpacked_size_and_cells(folder, monkeypatch):
    content = zipfile.ZipFile(folder / "dues.ods").read("content.xml").decode()
    repeated = content.replace("<table:table-row ", '<table:table-row table:number-rows-repeated="99999999" ', 2)
    with pytest.raises(leanpage.InputError, match=f"{limits.MAX_CELLS:,} cells"):
        converted(repacked(folder / "dues.ods", {"content.xml": repeated}))
    monkeypatch.setattr(packages, "MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(leanpage.InputError, match="unpacked, it is larger than the limit of 1 MB"):
        converted(repacked(folder / "report.docx", {"word/filler.xml": bytes(10**6)}))
    assert converted(repacked(folder / "plans.pptx", {"ppt/media/film.mp4": bytes(10**6)}), pages=1).pages


def test_an_entity_reads_no_other_file(folder):
    secret = Path(put("secret.txt", b"swordfish")).absolute().as_uri()
    content = zipfile.ZipFile(folder / "dues.ods").read("content.xml").decode().replace(">Tern<", ">Tern&x;<")
    content = content.replace("?>", f'?><!DOCTYPE d [<!ENTITY x SYSTEM "{secret}">]>', 1)
    markdown = converted(repacked(folder / "dues.ods", {"content.xml": content}), pages=1).to_markdown()
    assert "Tern" in markdown and "swordfish" not in markdown


def test_word_formulas_become_latex():
    file, space = docx.Document(), 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
    parts = "".join(f"<m:{part}><m:r><m:t>{text}</m:t></m:r></m:{part}>" for part, text in (("num", "a"), ("den", 2)))
    half = f"<m:oMath {space}><m:f>{parts}</m:f></m:oMath>"
    for text in ("", "Take "):
        file.add_paragraph(text)._p.append(docx.oxml.parse_xml(half))
    file.save("half.docx")
    document = converted("half.docx")
    assert document.to_markdown() == "$$\\frac{a}{2}$$\n\nTake $\\frac{a}{2}$\n"
    assert json.loads(document.to_json())["pages"][0]["blocks"][0]["box"] is None
