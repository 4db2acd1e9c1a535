import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typed_papers import page_of, read, values

from leanpage.document.model import Reader
from leanpage.extraction.findings import SURE

BILL = "number,date:date,seller,seller_address,buyer,currency,net:number,tax:number,total:number"
ESSAY = """^The Tides of the Northern Coast

The total length of the coast is 412 miles, and no. 3 of its bays lies along a street of
small houses, where the fishing company had its place until the harbour was closed.
Table 1
"""


def text(**more):
    return {"type": "string", **more}


def test_evidence_points_at_the_printed_value():
    page = "Invoice no: A-17\nTotal:    1.234,50 €"
    finding = read(page, "total:number").values["total",]
    line = page_of(page).lines[-1]
    assert (finding.value, finding.evidence.text, finding.evidence.page) == (1234.5, "1.234,50", 1)
    assert finding.evidence.box.left == line.box.left < finding.evidence.box.right < line.box.right


def test_what_is_no_bill_gives_no_bills_fields():
    assert values(ESSAY, BILL) == {}


def test_an_empty_document_gives_nothing():
    assert values("", BILL + ",title,authors[],city") == {}


def test_totals_that_add_up_are_surer_than_those_that_do_not():
    def confidence(total):
        page = f"Subtotal    100.00\nVAT    20.00\nTotal    {total}"
        return read(page, "total:number").values["total",].evidence.confidence

    assert confidence("150.00") < SURE <= confidence("120.00")


def test_the_rounded_total_is_the_last_word():
    page = "Total incl. tax    10.62\nRounding    -0.02\nTotal    10.60\nNet    10.02\nTax    0.60"
    assert values(page, "total:number") == {"total": 10.6}


def test_sums_under_the_rates_are_the_totals():
    page = "Net       VAT      Gross\n100.00    19.00    119.00\n50.00     3.50     53.50\n150.00    22.50    172.50"
    assert values(page, "net:number,tax:number,total:number") == {"net": 150, "tax": 22.5, "total": 172.5}


def test_misread_labels_and_names_are_mended():
    page = "N0RTH STORE LTD\n4 Mi11er Road\nLeeds LS1 4AP\nT0TAL    9.50\nChango    0.50"
    found = values(page, "company,address,total:number", reader=Reader.OCR)
    assert found == {"company": "NORTH STORE LTD", "address": "4 Miller Road, Leeds LS1 4AP", "total": 9.5}


def test_an_ambiguous_date_is_reported_until_a_language_settles_it():
    unsettled = read("Date: 03/04/2025", "date:date")
    assert [problem.kind for problem in unsettled.problems] == ["ambiguous"]
    assert unsettled.values["date",].evidence.confidence < SURE
    settled = read("Date: 03/04/2025", "date:date", languages=("en-US",))
    assert (settled.values["date",].value, settled.problems) == ("2025-03-04", [])


def test_rivals_make_a_value_unsure():
    alone, rivalled = (
        read(page, "room").values["room",].evidence.confidence for page in ("Room: 12", "Room: 12\nRoom: 14")
    )
    assert rivalled < SURE <= alone


def test_descriptions_find_what_names_would():
    page = """Mieter: Erika Mustermann
Mietbeginn: 01.09.2024
Kaution: 2.340,00 EUR
Zählernummer: 88-4120"""
    fields = {
        "f1": text(description="Full name of the tenant"),
        "f2": text(description="The date on which the lease starts", format="date"),
        "zz": {"type": "number", "description": "Amount of the security deposit, in euros"},
        "qq": text(description="Number of the electricity meter"),
        "f5": {"type": "number", "description": "Fee for keeping a pet"},
    }
    assert values(page, fields) == {"f1": "Erika Mustermann", "f2": "2024-09-01", "zz": 2340, "qq": "88-4120"}


@pytest.mark.parametrize(
    ("page", "choice"),
    [
        ("Zahlungsart: Bar", "cash"),
        ("Total    5.00\nVISA    5.00", "card"),
        ("Payment method: [ ] cash [ ] card", None),
        ("Payment method: voucher\nNo cash refunds", None),
    ],
)
def test_a_choice(page, choice):
    assert values(page, {"payment_method": text(enum=["cash", "card"])}).get("payment_method") == choice


def test_patterns_and_formats_find_values():
    page = "Case: see AB-1234 (open)\nOffice 1234\nhttps://example.org/a, or desk@example.org."
    fields = {
        "case": text(pattern=r"^[A-Z]{2}-\d{4}$"),
        "link": text(format="uri"),
        "contact": text(format="email"),
        "office": text(pattern="^[a-z]+$"),
    }
    assert values(page, fields) == {"case": "AB-1234", "link": "https://example.org/a", "contact": "desk@example.org"}


def test_a_pattern_that_never_ends_is_reported():
    findings = read("Code: " + "a" * 60 + "!", {"code": text(pattern="^(a|aa)+(?<!a)$")})
    assert (findings.values, [problem.kind for problem in findings.problems]) == ({}, ["invalid"])


def test_a_papers_front_matter():
    page = """^Tides and Their
^Tables

Erika Mustermann and John Doe
University of the Coast

Abstract
We measure the tides along the whole of the northern coast, and com-
pare them with the tables.

Keywords: tides, sea level"""
    assert values(page, "title,authors[],abstract,keywords[]") == {
        "title": "Tides and Their Tables",
        "authors.0": "Erika Mustermann",
        "authors.1": "John Doe",
        "abstract": "We measure the tides along the whole of the northern coast, and compare them with the tables.",
        "keywords.0": "tides",
        "keywords.1": "sea level",
    }


def test_arrays_of_scalars():
    page = """Allergies:
- Penicillin
- Tree nuts

Visits: 2 May 2024, 9 May 2024
Write to a@example.org or b@example.org

This deed is made between Acme Tools Ltd (the "Seller") and John Doe (the "Buyer") as follows."""
    found = values(page, "allergies[],visits[]:date,emails[],parties[],medicines[]")
    assert list(found.values()) == [
        *("Penicillin", "Tree nuts", "2024-05-02", "2024-05-09"),
        *("a@example.org", "b@example.org", "Acme Tools Ltd", "John Doe"),
    ]


@pytest.mark.parametrize(
    ("address", "parts"),
    [
        ("88 Elm Avenue\nConcord, NH 03301\nUSA", ["88 Elm Avenue", "Concord", "NH", "03301", "USA"]),
        ("Lindenweg 4\n79098 Freiburg", ["Lindenweg 4", "Freiburg", None, "79098", None]),
        ("200 High Road\nLondon N2 9AB", ["200 High Road", "London", None, "N2 9AB", None]),
        ("Via Roma, 8\n37121 Verona (VR)\nItalia", ["Via Roma, 8", "Verona", "VR", "37121", "Italia"]),
    ],
)
def test_an_address_in_parts(address, parts):
    names = [f"customer.address.{part}" for part in ("street", "city", "state", "postal_code", "country")]
    found = values(f"Bill to:\nOrchard Media Ltd\n{address}", ",".join(names))
    assert [found.get(name) for name in names] == parts


def test_a_vat_invoice_whose_upright_headings_were_missed():
    page = "名称：甲地贸易有限公司\n纳税人识别号：91440101MA59ABCD1X\n\n\n\n名称：乙地用品有限公司"
    assert values(page, "buyer,seller") == {"buyer": "甲地贸易有限公司", "seller": "乙地用品有限公司"}


PIECES = (  # noqa: SIM905
    "Total|Tax|Invoice|No.|Date|Bill to|Name|Address|Seller|Ltd|Keywords|Road 4|12345 Town|1.234,50|19%|0.00|-|:|,|(|)|"
    '€|01/02/2024|from|to|合|计|名称：|御中|a@example.org|("Tenant")|between|IBAN|ß|ﬁ|İ|٣|²|الإجمالي|...|_|•|\f'
).split("|")
EVERYTHING = (
    f"{BILL},due_date:date,iban,bic,vat_id,tax_rate:number,time,phone,email,buyer_address,seller_city,tenant,title,"
    "name,keywords[],authors[],parties[],dates[]:date,rent:integer,order_number,start_date,employer,delivery_address"
)


PAGES = st.lists(
    st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " ", "   ", "\n"])).map("".join), max_size=50
).map("".join)


@pytest.mark.parametrize(("has_encoders", "examples"), [(False, 45), (True, 15)])  # they more than double the time
def test_every_value_of_any_page_has_evidence_that_is_printed(has_encoders, examples):
    @settings(max_examples=examples)
    @given(PAGES, st.sampled_from([Reader.TEXT, Reader.OCR]))
    def check(page, reader):
        for finding in read(page, EVERYTHING, reader=reader, has_encoders=has_encoders).values.values():
            assert 0 < finding.evidence.confidence <= 1
            assert finding.evidence.text
            assert all(word in page for word in finding.evidence.text.split())

    check()
