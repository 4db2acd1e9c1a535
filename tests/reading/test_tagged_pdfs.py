"""What a PDF says of itself: its tags, page labels, bookmarks and metadata."""

import base64

import pytest
from browsing import launched
from making import OTHER_PROSE, PROSE, Pdf, blocks, cells, encoded, texts
from PIL import Image

import leanpage

BOLD = "Helvetica-Bold"


@pytest.fixture(scope="module")
def printed():
    with launched("chromium") as browser:

        def convert(html, tagged=True):
            page = browser.new_page()
            page.set_content(f"<body style='margin:25mm;font:11pt serif'>{html}")
            return leanpage.convert(page.pdf(format="A4", tagged=tagged), mode="fast")

        yield convert


@pytest.mark.slow
def test_tags_give_the_levels_that_the_type_does_not_show(printed):
    headings = [(1, "Water"), (2, "Mills"), (3, "Wheels"), (2, "Locks")]
    html = "".join(f"<h{level} style='font-size:13pt'>{text}</h{level}><p>{PROSE}</p>" for level, text in headings)
    assert [(block.level, block.text) for block in blocks(printed(html), "heading")] == headings
    assert {block.level for block in blocks(printed(html, tagged=False), "heading")} == {1}


@pytest.mark.slow
def test_tags_give_a_table_without_rules_its_spans(printed):
    (table,) = blocks(
        printed(
            "<table><tr><th rowspan=2>Mill<th colspan=2>Output<tr><th>Flour<th>Bran"
            "<tr><td>Upper<br>Weir<td>12<td>3<tr><td>Lower<td>40<td>9</table>"
        ),
        "table",
    )
    assert cells(table) == [["Mill", "Output"], ["Flour", "Bran"], ["Upper Weir", "12", "3"], ["Lower", "40", "9"]]
    assert [(cell.row_span, cell.column_span) for cell in table.table.cells[:2]] == [(2, 1), (1, 2)]
    assert table.table.header_rows == 2


@pytest.mark.slow
def test_tags_that_contradict_the_page_do_not_set_the_order(printed):
    html = f"<div style='display:flex;flex-direction:column-reverse'><p>{OTHER_PROSE}</p><p>{PROSE}</p></div>"
    assert texts(printed(html)) == [PROSE, OTHER_PROSE]


@pytest.mark.slow
def test_a_figure_keeps_its_alternative_text(printed):
    picture = base64.b64encode(encoded(Image.radial_gradient("L"))).decode()
    document = printed(f"<p>{PROSE}</p><img alt='A wheel --> [turning]' src='data:image/png;base64,{picture}'>")
    assert [block.description for block in blocks(document, "figure")] == ["A wheel --> [turning]"]
    assert document.to_markdown().count("-->") == 1 and "A wheel" in document.to_markdown()
    assert 'alt="A wheel --&gt; [turning]"' in document.to_html()


def test_page_labels_and_metadata_are_kept():
    pdf = Pdf(invariant=True)
    pdf.canvas.setTitle("Flüsse & Mühlen")
    pdf.canvas.setAuthor("The harbour office")
    pdf.canvas.addPageLabel(0, "ROMAN_LOWER")
    pdf.canvas.addPageLabel(2, "ARABIC", 3)
    for _ in range(3):
        pdf.prose(72, 200).page()
    document = leanpage.Document.from_json(pdf.convert().to_json())
    assert [page.label for page in document.pages] == ["i", "ii", None]
    metadata = document.metadata
    assert (metadata.title, metadata.author, metadata.date) == ("Flüsse & Mühlen", "The harbour office", "2000-01-01")


def test_bookmarks_that_name_only_the_chapters_leave_a_sound_tree():
    pdf = Pdf()
    for number, title in enumerate(("Water", "Stone"), 1):
        pdf.canvas.bookmarkPage(title)
        pdf.canvas.addOutlineEntry(title, title)
        pdf.text(72, 150, f"Chapter {number}", 18, BOLD).text(72, 190, title, 24, BOLD).prose(72, 240)
        pdf.text(72, 320, f"{number}.1 Sources", 14, BOLD).prose(72, 345, OTHER_PROSE)
        pdf.text(72, 420, "In winter", 11, BOLD).prose(72, 440).page()
    assert [(block.level, block.text) for block in blocks(pdf.convert(), "heading")] == [
        *((1, "Chapter 1 Water"), (2, "1.1 Sources"), (3, "In winter")),
        *((1, "Chapter 2 Stone"), (2, "2.1 Sources"), (3, "In winter")),
    ]
