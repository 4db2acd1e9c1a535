"""Print whose look changes its meaning."""

import re

import pytest
from making import HEIGHT, OTHER_PROSE, PROSE, Pdf, blocks, texts
from reportlab.graphics import renderPDF
from reportlab.graphics.barcode.qr import QrCodeWidget
from reportlab.graphics.shapes import Drawing
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase.pdfmetrics import stringWidth

import leanpage


def width(text, size=11):
    return stringWidth(text, "Times-Roman", size)


def with_note(pdf, label, sentence="The fee for each crate is $75", note="Payable when the boat is unloaded."):
    pdf.prose(72, 150).text(72, 220, sentence).text(72 + width(sentence), 216, label, 7)
    pdf.prose(72, 250, OTHER_PROSE).rule(72, 735, 200, 735)
    return pdf.text(72, 747, label, 6).text(77, 750, note, 8)


def test_struck_words_are_marked_and_underlined_ones_are_not():
    pdf = Pdf().prose(72, 150).text(72, 220, "The rent is 900 950 euros, due monthly.")
    start, due = 72 + width("The rent is "), 72 + width("The rent is 900 950 euros, ")
    document = pdf.rule(start, 217, start + width("900"), 217).rule(due, 222, due + width("due"), 222).convert()
    assert document.to_markdown().endswith("The rent is ~~900~~ 950 euros, due monthly.\n")
    assert re.search(r"<(s|del)>900</\1>", document.to_html())
    assert "~~900~~ 950" in document.to_chunks()[-1]["text"]


def test_a_footnote_is_tied_to_its_mark_and_never_joins_an_amount():
    document = with_note(Pdf(), "2").convert()
    assert "is $75[^2]\n" in document.to_markdown()
    assert document.to_markdown().endswith("[^2]: Payable when the boat is unloaded.\n")
    outputs = (document.to_markdown(), document.to_html(), *texts(document), *(c["text"] for c in document.to_chunks()))
    assert not any("$752" in output for output in outputs)
    assert leanpage.Document.from_json(document.to_json()).to_markdown() == document.to_markdown()


def test_footnotes_that_count_afresh_on_each_page_keep_apart():
    pdf = with_note(with_note(Pdf(), "1").page(), "1", "The toll is paid at the lock", "Except on Sundays.")
    assert re.findall(r"\[\^([\w-]+)\]", pdf.convert().to_markdown()) == ["1", "1", "1-2", "1-2"]


def test_a_power_is_no_footnote_mark():
    assert "40 m<sup>2</sup>" in with_note(Pdf(), "2", "The floor of the mill covers 40 m").convert().to_markdown()


def test_a_watermark_stays_out_of_the_sentences_and_is_not_lost():
    pdf = Pdf().prose(72, 380).prose(72, 440, OTHER_PROSE)
    pdf.canvas.setFillGray(0.8)
    pdf.canvas.rotate(40)
    pdf.canvas.setFont("Helvetica-Bold", 70)
    pdf.canvas.drawString(380, 110, "VOID")
    assert texts(pdf.convert()) == [PROSE, OTHER_PROSE, "VOID"]


def test_line_numbers_stay_out_of_the_sentences():
    text = " ".join([PROSE, OTHER_PROSE] * 2)
    pdf, lines = Pdf(), simpleSplit(text, "Times-Roman", 11, 400)
    for number, line in enumerate(lines, 1):
        pdf.text(60, 120 + 22 * number, str(number), align="right").text(90, 120 + 22 * number, line)
    assert pdf.convert().to_markdown().split() == text.split()


def test_the_numbers_of_a_tables_rows_are_no_line_numbers():
    rows = [("No.", "Cargo", "Tons"), *((str(number), "Oak timber", str(7 * number)) for number in range(1, 13))]
    assert "| 12 | Oak timber | 84 |" in Pdf().table(rows, rules="none").convert().to_markdown()


def test_spaced_letters_make_words():
    pdf = Pdf().prose(72, 180)
    pdf.canvas.setFont("Helvetica-Bold", 13)
    pdf.canvas.drawString(72, HEIGHT - 150, "RIVER TRADE", charSpace=6)
    assert texts(pdf.convert()) == ["RIVER TRADE", PROSE]


@pytest.mark.parametrize(
    ("initial", "rest", "start"),
    [("T", "he river", "The river"), ("A", "river", "A river"), ("I", "n May it", "In May")],
)
def test_a_drop_cap_starts_its_paragraph(initial, rest, start):
    lines = [f"{rest} rises in the northern hills and runs for", "ninety miles before it meets the sea, where the"]
    pdf = (
        Pdf()
        .text(72, 214, initial, 32)
        .lines(74 + width(initial, 32), 200, lines)
        .text(72, 227.5, "boats wait for the tide.")
    )
    (text,) = texts(pdf.convert())
    assert text.startswith(start) and text.endswith("where the boats wait for the tide.")


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [("long-", "term", "long-term"), ("har-", "bour", "harbour"), ("up-", "stream", "upstream")],
)
def test_a_compound_keeps_its_hyphen_at_the_end_of_a_line(first, second, joined):
    lines = [f"The council has asked for a report on the state of the {first}", f"{second} works that it has paid for."]
    assert f" {joined} works" in Pdf().lines(72, 200, lines).convert().to_markdown()


def test_an_accent_that_is_drawn_apart_joins_its_letter():
    pdf = Pdf().prose(72, 150).text(72, 220, "They met at the cafe by the quay.")
    assert "café by" in pdf.text(72.6 + width("They met at the caf"), 220, "´").convert().to_markdown()


def test_a_tick_that_is_drawn_as_a_path_ticks_its_box():
    pdf = Pdf().prose(72, 150)
    for y, label in ((230, "By boat"), (255, "By road")):
        pdf.rectangle(72, y - 9, 82, y + 1).text(90, y, label)
    path = pdf.canvas.beginPath()
    path.moveTo(74, HEIGHT - 226)
    path.lineTo(77, HEIGHT - 230)
    path.lineTo(84, HEIGHT - 219)
    pdf.canvas.drawPath(path)
    assert pdf.convert().to_markdown().endswith("- [x] By boat\n- [ ] By road\n")


@pytest.mark.slow
@pytest.mark.parametrize("size", [40, 60, 80])
@pytest.mark.parametrize("read", [Pdf.convert, Pdf.convert_scan])
def test_the_corner_of_a_qr_code_is_no_checkbox(read, size):
    pdf, drawing = Pdf().prose(72, 150), Drawing(size, size)
    drawing.add(QrCodeWidget("https://example.org/pay/4711", barWidth=size, barHeight=size, barBorder=0))
    renderPDF.draw(drawing, pdf.canvas, 72, HEIGHT - 230 - size)
    document = read(pdf.text(80 + size, 240, "Scan this code to pay the toll"))
    assert "Scan this code to pay the toll" in document.to_markdown()
    assert not [block for block in blocks(document) if {"[x]", "[ ]"} & {block.marker, block.text[:3]}]
