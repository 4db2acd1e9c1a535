"""Headers and footers are left out, and content that stands near an edge is not."""

import pytest
from making import OTHER_PROSE, PROSE, Pdf, blocks, texts

BOLD = "Helvetica-Bold"


def with_body(pdf, top=130):
    for number in range(10):
        pdf.prose(72, top + 58 * number, (PROSE, OTHER_PROSE)[number % 2])
    return pdf


def test_a_single_page_loses_its_masthead_stamp_and_number():
    pdf = with_body(Pdf().text(72, 45, "Journal of Inland Waters, Vol. 12 (2019), pp. 33-41", 8))
    pdf.text(297, 800, "37", 9, align="centre")
    pdf.canvas.rotate(90)
    pdf.canvas.setFont("Helvetica", 7)
    pdf.canvas.drawString(250, -575, "Downloaded from https://example.org/waters on March 3, 2020")
    document = pdf.convert()
    assert set(document.to_markdown().strip().split("\n\n")) == {PROSE, OTHER_PROSE}
    assert all(text in document.to_markdown(include_headers_footers=True) for text in ("Vol. 12", "37", "Downloaded"))
    assert all(0.7 <= block.kind_confidence <= 1 for block in blocks(document) if block.is_furniture)


@pytest.mark.parametrize(
    "line",
    [
        "Total EUR 1,204.50",
        "Amount due: $75",
        "Summe 1.204,50 €",
        "Please pay to DE89 3704 0044 0532 0130 00 by May",
        "Signed: the harbour master",
    ],
)
def test_a_value_at_the_foot_stays(line):
    assert line in with_body(Pdf()).text(330, 795, line, 9).convert().to_markdown()


def test_a_price_on_every_page_is_furniture():
    pdf = Pdf()
    for _ in range(3):
        with_body(pdf).text(72, 800, "The Harbour Gazette, price $1.50", 8).page()
    assert "Gazette" not in pdf.convert().to_markdown()


def test_each_of_a_pile_of_invoices_keeps_its_title():
    pdf = Pdf()
    for number in range(2207, 2212):
        pdf.text(72, 60, f"Invoice No. {number}", 16, BOLD).prose(72, 130).text(297, 800, "Page 1 of 1", 8).page()
    document = pdf.convert()
    assert texts(document, "heading") == [f"Invoice No. {number}" for number in range(2207, 2212)]
    assert texts(document, "footer") == ["Page 1 of 1"] * 5


def test_a_heading_that_opens_a_few_pages_is_no_running_head():
    pdf = Pdf()
    for number in range(1, 13):
        if number % 4 == 0:
            pdf.text(72, 75, "Questions", 13, BOLD)
        with_body(pdf, 100).text(297, 800, str(number), 9).page()
    document = pdf.convert()
    assert texts(document, "heading") == ["Questions"] * 3
    assert texts(document, "footer") == [str(number) for number in range(1, 13)]


def test_running_heads_may_name_the_section():
    pdf = Pdf()
    for number, name in enumerate(("Mills", "Locks", "Weirs", "Ferries", "Bridges", "Harbours"), 41):
        with_body(pdf.text(72, 50, name, 9, "Times-Italic").text(522, 50, str(number), 9, align="right")).page()
    assert set(pdf.convert().to_markdown().strip().split("\n\n")) == {PROSE, OTHER_PROSE}
