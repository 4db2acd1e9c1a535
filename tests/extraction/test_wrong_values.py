"""Papers on which a plausible value is the wrong one."""

import dataclasses
import logging

import pytest
from making import Pdf
from typed_papers import page_of, read, values

import leanpage
from leanpage.document.model import Reader

RECEIPT = "^Lotus Mart Sdn Bhd\n{}\n40150 Klang\nTax invoice\nTotal   {} 12.50\nCash   20.00\nChange   7.50\n{}"
LEASE = """^LEASE AGREEMENT

This Lease Agreement is made on January 15, 2025 between Oakfield Properties LLC ("Landlord") and
Maria Delgado ("Tenant") for the premises located at 14 Birch Lane, Austin, TX 78701.
The lease begins on February 1, 2025 and ends on January 31, 2026."""


def extract(text, fields, reader=Reader.TEXT, confidence=None):
    page = page_of(text, reader=reader)
    page.lines = [dataclasses.replace(line, confidence=confidence) for line in page.lines]
    return leanpage.extract(leanpage.Document("typed", [page]), fields.split(","))


@pytest.mark.parametrize(
    ("printed", "currency", "foot", "reader", "street"),
    [
        ("12, Jálan Meranti", "RM", "", Reader.OCR, "12, Jalan Meranti"),
        ("12, JALAN SUNĠAI", "RM", "", Reader.OCR, "12, JALAN SUNGAI"),
        ("12, Jálan Meranti", "RM", "", Reader.TEXT, None),
        ("12, Jálan Meranti", "EUR", "", Reader.OCR, None),
        ("12, Jálan Meranti", "RM", "See you at Jálan", Reader.OCR, None),
        ("12, Jálan Meranti", "RM", "Merci, à bientôt", Reader.OCR, None),
        ("12, Jalan Café", "RM", "", Reader.OCR, None),
        ("12, Jalan Müller", "RM", "", Reader.OCR, None),
    ],
)
def test_an_accent_is_dropped_only_where_it_can_be_a_speck(printed, currency, foot, reader, street):
    found = values(RECEIPT.format(printed, currency, foot), "seller_address", reader=reader)
    assert found == {"seller_address": f"{street or printed}, 40150 Klang"}


@pytest.mark.parametrize(
    ("street", "confidence", "is_given"),
    [("12, Jalan Meranti", 0.98, True), ("12, Jalan Meranti", 0.8, False), ("12, Jalan Me:anti", 0.96, False)],
)
def test_an_illegible_address_is_null_and_its_reading_is_in_the_problem(street, confidence, is_given):
    extraction = extract(RECEIPT.format(street, "RM", ""), "seller_address", Reader.OCR, confidence)
    assert extraction.data == {"seller_address": f"{street}, 40150 Klang" if is_given else None}
    assert [street in problem["message"] for problem in extraction.problems] == ([] if is_given else [True])


def test_a_street_is_no_label_for_the_line_under_it():
    text = "^Harbor Tool LLC\n412 Dock Street\nTacoma, WA 98402\n\n"
    text += "Invoice 7\nBill to\nPine Inc.\n88 Alder Ave\nSalem, OR 97301"
    found = values(text, "vendor.address.street,customer.address.street")
    assert list(found.values()) == ["412 Dock Street", "88 Alder Ave"]


def test_a_blank_label_does_not_take_its_namesakes_value():
    form = "Name: Lena Okafor      Phone:\nAllergies: none\n\nNext of kin\nName: Sam Okafor      Phone: 555-201-8890"
    assert values(form, "phone") == {}
    assert values(form.replace("Phone:\n", "Phone: 555-201-1111\n"), "phone") == {"phone": "555-201-1111"}


def test_pairs_without_colons_side_by_side():
    assert values("Table 5     Covers 2", "table") == {"table": "5"}


def test_a_contract_has_a_date_but_no_seller_or_buyer():
    assert values(LEASE, "date:date,seller_name,buyer_name,premises") == {"date": "2025-01-15"}


def test_a_letter_has_an_addressee_and_a_signer():
    letter = (
        "Northgate Insurance plc\n1 Quay Street, Bristol BS1 4DJ\n\n\nTom Avery\n22 Elm Road\nBath BA1 2AB\n\n"
        "Dear Mr Avery,\n\nYours sincerely,\n\n\nHelen Marsh\nClaims Manager"
    )
    found = values(letter, "recipient,recipient_address,signed_by")
    assert list(found.values()) == ["Tom Avery", "22 Elm Road, Bath BA1 2AB", "Helen Marsh"]


def test_a_part_payment_is_the_amount_paid():
    bill = "Invoice\nTotal   $2,784.40\nPayments/Credits   -$1,000.00\nBalance Due   $1,784.40"
    assert values(bill, "amount_paid:number") == {"amount_paid": 1000}


def test_tax_by_rate_is_added_up():
    receipt = "Summe EUR   3,70\nMwSt    Netto    Steuer    Brutto\n"
    receipt += "A 7%    0,84     0,06      0,90\nB 19%   2,35     0,45      2,80"
    assert values(receipt, "total:number,tax:number,net:number") == {"total": 3.7, "tax": 0.51, "net": 3.19}


@pytest.mark.parametrize("wages", ["Wages: $ 48,000", "Austin, TX 78701\nWages: 48,000"])
def test_one_stray_comma_does_not_set_the_decimal_mark(wages):
    findings = read(f"{wages}\nBonus: 590,50", "wages:number,bonus:number")
    assert [found.value for found in findings.values.values()] == [48000, 590.5]
    assert [(problem.path, problem.kind) for problem in findings.problems] == [(("wages",), "ambiguous")]


def test_nobody_is_born_in_the_future():
    card = "Date of birth: 14.03.49\nExpiry date: 14.03.49"
    assert list(extract(card, "dob:date,expiry_date:date").data.values()) == ["1949-03-14", "2049-03-14"]


def test_full_width_figures_in_text_are_narrowed():
    extraction = extract("发票号码：ＭＹ－２０２５０３１", "invoice_number")
    assert extraction.data == {"invoice_number": "MY-2025031"}
    assert extraction.evidence["/invoice_number"]["text"] == "ＭＹ－２０２５０３１"


def test_a_value_in_a_very_wide_table_finds_its_head():
    heads = [f"k{chr(97 + n // 26)}{chr(97 + n % 26)}xyzq" for n in range(90)]
    heads[70] = "Weight"
    rows = ["".join(f"{cell:<10}" for cell in row) for row in (heads, range(100, 190))]
    assert values("\n".join(rows), "weight:number") == {"weight": 170}


def test_a_form_with_xfa_data_logs_nothing(caplog):
    pdf = Pdf().text(72, 72, "Total: 5.00")
    pdf.canvas.acroForm.textfield("x", name="note", x=72, y=600)
    pdf.canvas.acroForm.extras["XFA"] = "(data)"
    with caplog.at_level(logging.WARNING):
        assert leanpage.extract(pdf.data(), "total:number").data == {"total": 5}
    assert caplog.messages == []
