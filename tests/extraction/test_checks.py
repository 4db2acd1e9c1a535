import pytest
from typed_papers import page_of

from leanpage.document.model import DocumentData
from leanpage.extraction.checks import cross_checked
from leanpage.extraction.fields import Field, Type, wanted_in
from leanpage.extraction.findings import SURE, Evidence, Finding, Findings, Problem
from leanpage.extraction.normal import Conventions
from leanpage.extraction.tables.arrays import read_arrays
from leanpage.extraction.text import texts_of

BEFORE = 0.7
LINE = Field(
    "", Type.OBJECT, members=tuple(Field(n, Type.NUMBER) for n in ("quantity", "unit_price", "discount", "total"))
)
WANTED = wanted_in(
    Field(
        "",
        Type.OBJECT,
        members=(
            *(Field(name, Type.NUMBER) for name in ("net_total", "tax_total", "grand_total", "shipping")),
            *(Field(name, Type.TEXT) for name in ("iban", "seller_vat_id", "invoice_number")),
            *(Field(name, Type.DATE) for name in ("issue_date", "due_date")),
            Field("line_items", Type.ARRAY, item=LINE),
        ),
    )
)


def findings_of(lines=(), **values):
    paths = {(name,): value for name, value in values.items()}
    paths |= {("line_items", at, name): value for at, line in enumerate(lines) for name, value in line.items()}
    return Findings({path: Finding(v, Evidence(1, None, str(v), "ocr", BEFORE)) for path, v in paths.items()})


def texts(printed):
    return texts_of(DocumentData("typed", [page_of(printed)]))


def verdict(printed="", **values):
    checked = cross_checked(findings_of(**values), WANTED, texts(printed))
    confidences = [finding.evidence.confidence for finding in checked.values.values()]
    if checked.problems:
        assert min(confidences) < BEFORE
        return checked.problems[0].kind
    return "confirmed" if max(confidences) >= SURE else "open"


@pytest.mark.parametrize(
    ("net", "tax", "gross", "printed", "expected"),
    [
        (100.0, 19.0, 119.0, "", "confirmed"),
        (-100.0, -19.0, -119.0, "", "confirmed"),
        (51.42, 3.11, 54.5, "", "confirmed"),
        (847.9, 152.62, 1001, "", "confirmed"),
        (100.0, 19.0, 179.0, "", "mismatch"),
        (100.0, 19.0, 119.5, "", "mismatch"),
        (100.0, 19.0, 124.0, "Shipping   5.00", "open"),
        (100.0, 19.0, 114.0, "Rabatt 10%   10,00\nVersand   5,00", "open"),
        (100.0, 19.0, 179.0, "Shipping   5.00", "mismatch"),
        (119.0, 19.0, 119.0, "", "open"),
    ],
)
def test_net_plus_tax_is_gross(net, tax, gross, printed, expected):
    assert verdict(printed, net_total=net, tax_total=tax, grand_total=gross) == expected


def test_a_wanted_charge_explains_a_difference():
    assert verdict(net_total=100.0, tax_total=19.0, grand_total=124.0, shipping=5.0) == "open"


@pytest.mark.parametrize(
    ("totals", "printed", "expected"),
    [
        ({"net_total": 30.0}, "", "confirmed"),
        ({"grand_total": 30.0}, "", "confirmed"),
        ({"net_total": 45.0}, "", "mismatch"),
        ({"net_total": 27.0}, "Discount   -3.00", "open"),
        ({"grand_total": 36.0}, "VAT 20%   6.00", "open"),
        ({"grand_total": 96.0}, "VAT 20%   6.00", "mismatch"),
        ({"grand_total": 36.0, "tax_total": 6.0}, "", "open"),
    ],
)
def test_lines_sum_to_the_total(totals, printed, expected):
    assert verdict(printed, lines=[{"total": 10.0}, {"total": 20.0}], **totals) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ((3, 3.33, None, 10.0), "confirmed"),
        ((3, 10.0, None, -30.0), "confirmed"),
        ((3, 10.0, None, 80.0), "mismatch"),
        ((3, 10.0, None, 27.0), "mismatch"),
        ((3, 10.0, 10, 27.0), "open"),
        ((3, 10.0, 4.0, 26.0), "open"),
        ((500, 4.0, None, 20.0), "open"),
    ],
)
def test_quantity_times_price(line, expected):
    named = {member.name: value for member, value in zip(LINE.members, line, strict=True) if value is not None}
    assert verdict(lines=[named]) == expected


@pytest.mark.parametrize(("total", "problems"), [("27.00", 0), ("21.00", 1)])
def test_a_discount_that_is_printed_in_the_row_explains_its_total(total, problems):
    page = texts(f"Item    Qty   Price   Rem.   Total\nValve   3     10.00   10%    {total}")
    findings = read_arrays(page, WANTED, Conventions(), None)
    findings.values.pop(("line_items", 0, "discount"))
    assert len(cross_checked(findings, WANTED, page).problems) == problems


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"iban": "DE89 3704 0044 0532 0130 00"}, "confirmed"),
        ({"iban": "DE89 3704 0044 0532 0130 01"}, "check_digit"),
        ({"iban": "DE89 3704"}, "check_digit"),
        ({"seller_vat_id": "DE136695976"}, "confirmed"),
        ({"seller_vat_id": "DE136695977"}, "check_digit"),
        ({"invoice_number": "DE136695977"}, "open"),
        ({"issue_date": "2025-03-04", "due_date": "2025-03-04"}, "open"),
        ({"issue_date": "2025-04-03", "due_date": "2025-03-18"}, "mismatch"),
    ],
)
def test_check_digits_and_dates(values, expected):
    assert verdict(**values) == expected


def test_the_findings_given_stay_as_they_are_and_an_ambiguous_value_stays_unsure():
    findings = findings_of(net_total=1000, tax_total=200, grand_total=1200)
    findings.problems.append(Problem(("net_total",), "ambiguous", "may be 1.0"))
    checked = cross_checked(findings, WANTED)
    assert {finding.evidence.confidence for finding in findings.values.values()} == {BEFORE}
    assert [finding.evidence.confidence >= SURE for finding in checked.values.values()] == [False, True, True]
