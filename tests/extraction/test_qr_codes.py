import pytest
from batches import put, run
from making import Pdf, encoded
from making_files import qr_code, vat_invoice

import leanpage
from leanpage.extraction.embedded import read_file_data
from leanpage.extraction.normal import Conventions
from leanpage.extraction.schema import load_schema
from leanpage.extraction.text import texts_of

DIGITAL = "01,31,,25312000000123456789,1469.00,20250304,,9C2E"
SWISS = "\r\n".join(
    [
        *("SPC", "0200", "1", "CH4431999123000889012", "S", "Uhren Löwe AG", "Seeweg", "12", "2501", "Biel", "CH"),
        *[""] * 7,
        *("1949.75", "CHF", "K", "Harbour Books", "Marktgasse 28", "9400 Rorschach", "", "", "CH"),
        *("QRR", "210000000003139471430009017", "", "EPD", r"//S1/10/2025\/17/11/250304/40/2:10;0:30"),
    ]
)
EPC = "BCD\n002\n1\nSCT\nCOBADEFFXXX\nMöbel Süd GmbH\nDE89370400440532013000\nEUR690.5\n\nRF18539007547034"
VAT_INVOICE = {
    "invoice_code": None,
    "invoice_number": "25312000000123456789",
    "issue_date": "2025-03-04",
    "check_code": None,
    "buyer_name": "上海云杉贸易有限公司",
    "buyer_tax_id": "91350100M000100Y43",
    "seller_name": "杭州青石科技有限公司",
    "seller_tax_id": "91330106MA27XK3Q18",
    "net_total": 1300,
    "tax_total": 169,
    "grand_total": 1469,
    "line_items": [
        dict(zip(("name", "unit", "quantity", "unit_price", "total", "tax_rate", "tax"), row, strict=True))
        for row in (("*纸制品*打印纸", "箱", 10, 120, 1200, 13, 156), ("*文具*签字笔", "盒", 4, 25, 100, 13, 13))
    ],
}


def page_with(payload, *lines):
    return Pdf().lines(72, 72, lines).picture(qr_code(payload), 72, 600, 222, 750)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        (
            "01,10,031001900111,04567890,1300.00,20190304,12345678901234567890,A1B2,",
            {
                "invoice_code": "031001900111",
                "invoice_number": "04567890",
                "net_total": "1300.00",
                "grand_total": None,
                "issue_date": "2019-03-04",
                "check_code": "12345678901234567890",
            },
        ),
        (DIGITAL, {"invoice_code": None, "net_total": None, "grand_total": "1469.00", "currency": "CNY"}),
        (
            SWISS,
            {
                "iban": "CH4431999123000889012",
                "seller_name": "Uhren Löwe AG",
                "seller_address": "Seeweg 12, 2501 Biel, CH",
                "buyer_address": "Marktgasse 28, 9400 Rorschach, CH",
                "amount_due": "1949.75",
                "currency": "CHF",
                "payment_reference": "210000000003139471430009017",
                "invoice_number": "2025/17",
                "due_date": "2025-04-03",
            },
        ),
        (EPC, {"iban": "DE89370400440532013000", "bic": "COBADEFFXXX", "total": "690.5", "currency": "EUR"}),
        ("BCD\n002\n1\nSCT", {"iban": None}),
        ("https://shop.example/01,04", {"invoice_number": None}),
    ],
    ids=["Chinese", "fully digital", "Swiss", "EPC", "cut short", "link"],
)
def test_each_kind_of_code(payload, expected):
    extraction = leanpage.extract(page_with(payload).data(), list(expected))
    assert extraction.data == expected
    for evidence in extraction.evidence.values():
        left, top, right, bottom = evidence["box"]
        assert evidence["reader"] == "qr" and 72 < left < right < 222 and 600 < top < bottom < 750


@pytest.mark.slow
def test_a_photo_and_a_saved_document_give_their_codes():
    pdf = page_with(EPC, "Thank you for your order.")
    photo = encoded(pdf.image(110).rotate(4, 3, fillcolor="white"), "JPEG", quality=60)
    run(put("a.pdf", pdf.data()), "-o", "out", "--to", "json")  # which leaves the figure in a file of its own
    for source in (photo, leanpage.Document.from_json(pdf.convert().to_json()), "out/a.json"):
        assert leanpage.extract(source, ["iban"]).data == {"iban": "DE89370400440532013000"}


@pytest.mark.slow
def test_what_is_left_to_pay_is_not_the_total():
    pdf = page_with(EPC, "Total: 1,190.50 EUR", "Paid: 500.00 EUR", "Amount due: 690.50 EUR")
    extraction = leanpage.extract(pdf.data(), ["grand_total:number", "amount_due:number"])
    assert extraction.data == {"grand_total": 1190.5, "amount_due": 690.5}


@pytest.mark.slow
def test_pages_are_drawn_only_for_fields_that_a_code_can_give():
    document, drawn = page_with(EPC).page().text(72, 72, "Terms").convert(), []
    read_file_data(document, texts_of(document), load_schema(["colour", "surname"]).wanted, Conventions(), drawn.append)
    assert drawn == []
    read_file_data(document, texts_of(document), load_schema(["iban"]).wanted, Conventions(), drawn.append)
    assert drawn == [1, 2]


@pytest.mark.slow
def test_two_different_codes_are_a_problem():
    pdf = page_with(DIGITAL).page().picture(qr_code(DIGITAL.replace("6789", "0000")), 72, 72, 222, 222)
    (problem,) = leanpage.extract(pdf.data(), ["invoice_number"]).problems
    assert problem["kind"] == "ambiguous" and "25312000000123450000" in problem["message"]


@pytest.mark.slow
@pytest.mark.parametrize(("code", "has_headings"), [(DIGITAL, True), (None, False)])
def test_a_chinese_vat_invoice(code, has_headings):
    extraction = leanpage.extract(vat_invoice(code, has_headings).data(), "vat-invoice-cn")
    assert extraction.data == VAT_INVOICE
    assert extraction.problems == []
    assert extraction.evidence["/grand_total"]["reader"] == ("qr" if code else "text")


@pytest.mark.slow
def test_a_vat_invoice_that_was_altered_disagrees_with_its_code():
    extraction = leanpage.extract(vat_invoice(DIGITAL.replace("0304", "0104")).data(), "vat-invoice-cn")
    assert [(problem["path"], problem["kind"]) for problem in extraction.problems] == [("/issue_date", "mismatch")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("digit", "encoding", "name"),
    [(2, "latin-1", "Möbel Süd"), (3, "iso8859-2", "Łódź Meble"), (6, "iso8859-7", "Έπιπλα")],
)
def test_an_epc_code_is_read_in_the_character_set_that_it_names(digit, encoding, name):
    payload = EPC.replace("\n1\n", f"\n{digit}\n").replace("Möbel Süd GmbH", name).encode(encoding)
    assert leanpage.extract(page_with(payload, "Invoice").data(), ["seller_name"]).data == {"seller_name": name}
