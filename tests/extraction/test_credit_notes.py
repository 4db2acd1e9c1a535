"""A credit note cannot be taken for an invoice."""

import pytest
from making import Pdf
from test_invoice_xml import CII, UBL, invoice, kinds

import leanpage


@pytest.mark.parametrize(
    "xml",
    [
        CII.replace("</ID>", "</ID><TypeCode>381</TypeCode>", 1),
        UBL.replace("</ID>", "</ID><InvoiceTypeCode>381</InvoiceTypeCode>", 1),
        UBL.replace("Invoiced", "Credited").replace("Invoice", "CreditNote"),
    ],
    ids=["CII 381", "UBL 381", "UBL CreditNote"],
)
def test_one_that_the_xml_states_has_negative_amounts(xml):
    extraction = leanpage.extract(invoice(xml), "invoice")
    data = extraction.data
    assert (data["net_total"], data["tax_total"], data["grand_total"]) == (-1000, -190, -1190)
    assert data["line_items"][0]["total"] == -1000
    assert kinds(extraction) == {("/grand_total", "credit_note")}


@pytest.mark.parametrize(
    ("title", "printed", "total", "is_credit"),
    [
        ("Credit Note", "238.00 CR", -238, True),
        ("Credit Note", "-238.00", -238, True),
        ("Gutschrift Nr. 17", "238.00", 238, True),
        ("Invoice", "238.00", 238, False),
        ("Ask us for a credit note", "238.00", 238, False),
    ],
)
def test_a_printed_one_is_flagged_and_has_the_sign_that_the_paper_gives(title, printed, total, is_credit):
    pdf = (
        Pdf().text(72, 130, title, 14, "Helvetica-Bold").text(330, 300, "Total").text(515, 300, printed, align="right")
    )
    extraction = leanpage.extract(pdf.data(), "total:number")
    assert extraction.data == {"total": total}
    assert (
        (("/total", "credit_note") in kinds(extraction)) == ("credit note" in "".join(extraction.review)) == is_credit
    )
