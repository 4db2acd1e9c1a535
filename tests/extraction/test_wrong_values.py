"""Papers on which a plausible value is the wrong one."""

import dataclasses
import logging

import pytest
from making import Pdf
from typed_papers import page_of, read, values

import leanpage
from leanpage.document.model import Reader

RECEIPT = "^Lotus Mart Sdn Bhd\n{}\n40150 Klang\nTax invoice\nTotal   RM 12.50\nCash   20.00\nChange   7.50"
LEASE = """^LEASE AGREEMENT

This Lease Agreement is made on January 15, 2025 between Oakfield Properties LLC ("Landlord") and
Maria Delgado ("Tenant") for the premises located at 14 Birch Lane, Austin, TX 78701.
The lease begins on February 1, 2025 and ends on January 31, 2026."""


def extract(text, fields, reader=Reader.TEXT, confidence=None):
    page = page_of(text, reader=reader)
    page.lines = [dataclasses.replace(line, confidence=confidence) for line in page.lines]
    return leanpage.extract(leanpage.Document("typed", [page]), fields.split(","))


@pytest.mark.parametrize(
    ("street", "confidence", "is_listed"),
    [("12, Jalan Meranti", 0.999, False), ("12, Jalan Meranti", 0.9, True), ("12, Jalan Me:anti", 0.999, True)],
)
def test_an_address_that_may_be_misread_is_listed_for_review(street, confidence, is_listed):
    extraction = extract(RECEIPT.format(street), "seller_address", Reader.OCR, confidence)
    assert (extraction.data, bool(extraction.review)) == ({"seller_address": f"{street}, 40150 Klang"}, is_listed)


def test_what_was_handed_over_is_not_the_total():
    till = "^Corner Grocer\n\nTea    16.48\nHoney    3.50\nTOTAL    19.98\nAmount paid    20.00\nChange    0.02"
    assert values(till, "total:number,amount_paid:number,change:number") == {
        "total": 19.98,
        "amount_paid": 20,
        "change": 0.02,
    }


def test_an_exact_label_beats_a_similar_one():
    order = "Order confirmation\nCustomer order number:   PX-1180\nOrder number:   CF-40921\n\nTotal    94.00"
    assert values(order, "order_number") == {"order_number": "CF-40921"}


def test_a_referee_is_not_the_candidate():
    cv = "^Sample Candidate\ncandidate@example.org | 020 7946 0018\n\n^Experience\nPlanner, Acme Tools Ltd\n\n"
    cv += "^Referee\nName: Other Person\nEmail: other@example.com"
    assert values(cv, "name,email:email") == {"name": "Sample Candidate", "email": "candidate@example.org"}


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


def test_a_lease_has_a_date_and_premises_but_surely_no_seller_or_buyer():
    assert values(LEASE, "date:date,premises") == {"date": "2025-01-15", "premises": "14 Birch Lane, Austin, TX 78701"}
    assert [line.partition(":")[0] for line in extract(LEASE, "seller_name,buyer_name").review] == [
        "seller_name",
        "buyer_name",
    ]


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


@pytest.mark.parametrize("head", ["Invoice 1234", "Tax invoice   1234", "Receipt 1234", "Order: 1234"])
@pytest.mark.parametrize("total", ["500.00", "¥500"])
def test_a_papers_number_is_not_its_total(head, total):
    assert values(f"{head}\nTotal   {total}", "total:number") == {"total": 500}


def test_a_whole_total_out_of_its_column_is_no_part_of_the_last_name():
    bill = "Invoice 2041\n\nDesign work              1        $1,200\nTotal     $1,200"
    assert extract(bill, "items[].name,items[].total:number").data == {
        "items": [{"name": "Design work", "total": 1200}]
    }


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
