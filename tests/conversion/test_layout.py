"""Structure, from typed pages and from scans of the same pages."""

import pytest
import sample
from making import OTHER_PROSE, PROSE, Pdf, blocks, texts

import leanpage

BOLD = "Helvetica-Bold"


@pytest.fixture(params=["typed", "scanned"])
def read(request):
    return Pdf.convert if request.param == "typed" else Pdf.convert_scan


def outline(document):
    return [(block.level, block.text) for block in blocks(document, "heading")]


@pytest.mark.slow
def test_columns_are_read_one_after_the_other_between_what_spans_them(read):
    closing = (
        "Both reports were read aloud at the yearly meeting of the council and were accepted without a single change."
    )
    pdf = Pdf().text(297, 130, "Notes on the river and its bridge", 18, BOLD, "centre")
    pdf.prose(72, 170, width=215).prose(307, 170, OTHER_PROSE, width=215).prose(72, 290, closing)
    assert texts(read(pdf)) == ["Notes on the river and its bridge", PROSE, OTHER_PROSE, closing]


@pytest.mark.slow
def test_an_indent_starts_a_paragraph(read):
    pdf = Pdf().lines(
        72, 200, ["The first paragraph runs on for more than one line of the page, and", "then it stops short."]
    )
    pdf.text(90, 227.5, "The second one is indented and also runs over the end of its").text(
        72, 241, "line before it ends."
    )
    assert [text.split()[1] for text in texts(read(pdf))] == ["first", "second"]


def test_hyphens_go_only_where_the_line_break_made_them():
    lines = [
        "A well-known rule of inter-",
        "national trade binds the Anglo-",
        "French firms, as is well-",
        "known by now.",
    ]
    expected = "A well-known rule of international trade binds the Anglo-French firms, as is well-known by now."
    assert texts(Pdf().lines(72, 200, lines).convert()) == [expected]


def test_a_paragraph_cut_by_a_page_is_joined_in_markdown_but_not_in_json():
    pdf = Pdf().lines(
        72,
        600,
        [
            "The engineer walks the whole length of the bridge and taps",
            "each stone with a small hammer before the water be-",
        ],
    )
    document = pdf.page().lines(72, 200, ["gins to rise again in the autumn."]).convert()
    assert "the water begins to rise" in document.to_markdown()
    assert [block.continues for block in blocks(document)] == [False, True]


def test_heading_levels_hold_over_the_whole_document():
    pdf = Pdf().text(72, 150, "The valley", 22, BOLD).text(72, 200, "Water", 16, BOLD).prose(72, 225).page()
    pdf.text(72, 150, "Mills", 13, BOLD).prose(72, 172).page().text(72, 150, "Stone", 16, BOLD).prose(72, 175)
    assert outline(pdf.convert()) == [(1, "The valley"), (2, "Water"), (3, "Mills"), (2, "Stone")]


@pytest.mark.slow
def test_numbering_sets_the_level_where_the_type_is_the_same(read):
    pdf = Pdf()
    for number, title in enumerate(["1 Water", "1.1 Mills", "1.1.1 Wheels", "2 Stone"]):
        pdf.text(72, 150 + 95 * number, title, 12, BOLD).prose(72, 170 + 95 * number)
    assert outline(read(pdf)) == [(1, "1 Water"), (2, "1.1 Mills"), (3, "1.1.1 Wheels"), (1, "2 Stone")]


def test_bookmarks_set_the_level_where_nothing_else_does():
    pdf = Pdf()
    for level, title in enumerate(["Water", "Mills"]):
        pdf.text(72, 150, title, 14, BOLD).prose(72, 175).canvas.bookmarkPage(title)
        pdf.canvas.addOutlineEntry(title, title, level)
        pdf.page()
    assert outline(pdf.convert()) == [(1, "Water"), (2, "Mills")]


def test_a_bold_lead_in_is_no_heading():
    pdf = (
        Pdf()
        .prose(72, 150)
        .text(72, 220, "Warning.", font="Times-Bold")
        .text(120, 220, "The ladder is wet and may slip.")
    )
    assert outline(pdf.prose(72, 250).convert()) == []


@pytest.mark.slow
def test_lists_nest_and_their_items_wrap(read):
    pdf = Pdf().prose(72, 150)
    items = [
        (72, "1.", "Inspect the bridge"),
        (92, "•", "Tap each stone"),
        (92, "•", "Mark the loose ones"),
        (72, "2.", "Write the report, and send it to the council before the"),
    ]
    for number, (x, marker, text) in enumerate(items):
        pdf.text(x, 220 + 16 * number, marker).text(x + 16, 220 + 16 * number, text)
    assert read(pdf.text(88, 282, "end of the month")).to_markdown().split("\n\n")[1] == (
        "1. Inspect the bridge\n   - Tap each stone\n   - Mark the loose ones\n"
        "2. Write the report, and send it to the council before the end of the month\n"
    )


@pytest.mark.slow
def test_drawn_checkboxes_are_read(read):
    pdf = Pdf().prose(72, 150).rectangle(72, 220, 82, 230).text(90, 229, "Bridge inspected")
    pdf.rule(73, 221, 81, 229).rule(73, 229, 81, 221).rectangle(72, 240, 82, 250).text(90, 249, "Stones replaced")
    assert read(pdf).to_markdown().endswith("- [x] Bridge inspected\n- [ ] Stones replaced\n")


def test_code_keeps_its_lines_and_indentation():
    pdf = (
        Pdf()
        .prose(72, 150)
        .lines(
            72,
            220,
            ["def area(r):", "    if r < 0:", "        return 0", "", "    return 3.14 * r * r"],
            10,
            font="Courier",
        )
    )
    assert (
        "```\ndef area(r):\n    if r < 0:\n        return 0\n\n    return 3.14 * r * r\n```"
        in pdf.convert().to_markdown()
    )


def test_a_typewritten_page_is_not_code():
    assert [block.kind for block in blocks(Pdf().prose(72, 150, font="Courier").convert())] == ["paragraph"]


@pytest.mark.slow
def test_footnotes_and_captions_are_labelled(read):
    pdf = (
        Pdf()
        .prose(72, 150)
        .prose(72, 210, OTHER_PROSE)
        .text(72, 280, "Figure 2. The old mill")
        .text(72, 320, "Figure 2 shows the mill in winter.")
    )
    document = read(pdf.rule(72, 700, 200, 700).text(72, 712, "1 Measured along the towpath.", 8))
    assert texts(document, "caption") == ["Figure 2. The old mill"]
    assert texts(document, "footnote") == ["1 Measured along the towpath."]


def test_headers_and_footers_are_labelled_and_shown_on_request():
    pdf = Pdf()
    for number in (1, 2, 3):
        pdf.text(72, 45, "Valley Council Minutes").prose(72, 150).text(
            297, 805, f"Page {number} of 3", align="centre"
        ).page()
    document = pdf.convert()
    assert [block.kind for block in document.pages[1].blocks] == ["header", "paragraph", "footer"]
    assert document.to_markdown() == "\n\n".join([PROSE] * 3) + "\n"
    assert pdf.convert(include_headers_footers=True).to_markdown().count("Valley Council Minutes") == 3


def test_what_stands_once_in_the_margin_stays_in_the_text():
    pdf = Pdf()
    for number in ("20417", "20418"):
        pdf.text(72, 45, f"Invoice number {number}").prose(72, 150).text(72, 800, f"Total due: {number[2:]}.00").page()
    markdown = pdf.convert().to_markdown()
    assert all(text in markdown for text in ("20417", "20418", "417.00", "418.00"))


def test_a_contents_page_is_neither_a_table_nor_headings():
    pdf = Pdf().text(72, 150, "Contents", 18, BOLD)
    for number, (title, page) in enumerate([("Water", 3), ("Mills", 9), ("Stone", 14), ("Bridges", 22), ("Index", 31)]):
        pdf.text(72, 190 + 20 * number, title).text(500, 190 + 20 * number, str(page), align="right")
    assert pdf.convert().to_markdown() == "# Contents\n\nWater 3\n\nMills 9\n\nStone 14\n\nBridges 22\n\nIndex 31\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report.pdf", "scan.jpg"])
def test_the_demo_gives_its_structure(tmp_path, name):
    sample.write_report(tmp_path / "report.pdf")
    sample.write_scan(tmp_path / "report.pdf", tmp_path / "scan.jpg")
    document = leanpage.convert(tmp_path / name)
    assert " ".join(block.kind for block in blocks(document)) == (
        "heading heading paragraph caption figure heading list_item list_item list_item list_item "
        "heading paragraph caption table paragraph footer"
    )
    assert '<th rowspan="2">Variety</th><th colspan="2">Harvest in tonnes</th>' in document.to_markdown()
    assert "April May June July" in texts(document, "figure")[0]


def test_a_total_at_the_foot_of_a_page_is_no_page_number():
    pdf = Pdf().prose(72, 690).text(72, 742, "Crates in all").text(500, 742, "45")
    assert pdf.convert().to_markdown().endswith("Crates in all\n\n45\n")


def test_a_footer_may_change_only_in_step_with_the_pages():
    pdf = Pdf()
    for number, carried in ((7, 120), (8, 455), (9, 610)):
        pdf.text(72, 75, f"The bridge inspection handbook, sheet {number}").prose(72, 150)
        pdf.text(72, 760, f"Amount carried over to the next sheet {carried}").page()
    assert [block.kind for block in pdf.convert().pages[1].blocks] == ["header", "paragraph", "paragraph"]
