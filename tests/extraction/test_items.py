from dataclasses import replace
from textwrap import dedent

import pytest
from typed_papers import page_of

from leanpage.document.model import DocumentData
from leanpage.extraction.fields import Field, Type, wanted_in
from leanpage.extraction.normal import conventions_of
from leanpage.extraction.tables.arrays import read_arrays
from leanpage.extraction.text import texts_of


def text(name, description=""):
    return Field(name, Type.TEXT, description=description)


def number(name, description=""):
    return Field(name, Type.NUMBER, description=description)


LINE = (text("name"), number("quantity"), number("unit_price"), number("total", "Line total before tax"))
BOOKING = (Field("date", Type.DATE), text("description"), number("amount"), number("balance"))


def found(printed, members=LINE, array="line_items"):
    return read([page_of(page, at) for at, page in enumerate(dedent(printed).split("<page>"), 1)], members, array)


def read(pages, members, array):
    texts = texts_of(DocumentData("typed", pages))
    whole = Field("", Type.OBJECT, members=(Field(array, Type.ARRAY, item=Field("", Type.OBJECT, members=members)),))
    return read_arrays(texts, wanted_in(whole), conventions_of(texts, ()), None)


def rows(printed, members=LINE, array="line_items"):
    values = {path[1:]: finding.value for path, finding in found(printed, members, array).values.items()}
    count = len({index for index, _ in values})
    return [tuple(values.get((index, member.name)) for member in members) for index in range(count)]


@pytest.mark.parametrize(
    ("header", "summary"),
    [
        ("Description              Qty      Rate           Amount", "Subtotal"),
        ("Désignation              Qté      P.U. HT        Montant HT", "Total HT"),
        ("Nazwa towaru             Ilość    Cena netto     Wartość", "Razem"),
        ("Nimike                   Määrä    À-hinta        Summa", "Yhteensä"),
        ("品名                     数量     単価           金額", "小計"),
        ("货物或应税劳务名称       数量     单价           金额", "合计"),
        ("Lýsing                   Magn     Verð           Upphæð", "Samtals"),
        ("", "Samtals"),
    ],
)
def test_line_items_in_any_language_end_at_their_sum(header, summary):
    printed = f"""
{header}
Oak shelf                2        40,00          80,00
Wall bracket             10       2,50           25,00
{summary:<20}                             105,00
19 %                                             19,95
"""
    assert rows(printed) == [("Oak shelf", 2, 40, 80), ("Wall bracket", 10, 2.5, 25)]


def test_a_wrapped_name_is_whole_and_particulars_are_left_out():
    assert rows("""
    Pos  Description                   Qty   Price    Total
    1    Standing desk with two        1     450.00   450.00
         motors
         Colour: grey
    2    Tax advice                    2     90.00    180.00
    3    Total Care polish             1     6.00     6.00
         Subtotal                                     636.00
    """) == [
        ("Standing desk with two motors", 1, 450, 450),
        ("Tax advice", 2, 90, 180),
        ("Total Care polish", 1, 6, 6),
    ]


@pytest.mark.parametrize("header", ["Bezeichnung     Menge   Preis    Betrag", ""])
def test_a_list_goes_on_over_the_page_without_its_carry_over(header):
    assert rows(f"""
    Bezeichnung     Menge   Preis    Betrag
    Schrauben       10      1,00     10,00
    Muttern         10      0,50     5,00
    Übertrag                         15,00
    <page>
    Rechnung Nr.                     4711
    {header}
    Übertrag                         15,00
    Transport       1       20,00    20,00
    Summe netto                      35,00
    """) == [("Schrauben", 10, 1, 10), ("Muttern", 10, 0.5, 5), ("Transport", 1, 20, 20)]


def test_sections_with_their_own_sums_and_headers_make_one_list():
    assert rows("""
    Service         Hours   Rate     Amount
    Fitting         2       50.00    100.00
    Subtotal                         100.00

    Description     Qty     Unit price   Total
    Valve           3       10.00        30.00
    Subtotal                             30.00

    Total                                130.00
    """) == [("Fitting", 2, 50, 100), ("Valve", 3, 10, 30)]


def test_a_duplicate_in_the_same_file_is_read_once():
    page = "Item     Qty   Price   Total\nValve    3     10.00   30.00\nTotal                  30.00\n"
    assert rows(f"{page}<page>{page}") == [("Valve", 3, 10, 30)]


def test_members_are_told_by_their_descriptions_and_take_net_or_gross_columns():
    printed = """
    SKU      Item     Qty     Unit price   Discount   Net      VAT %   VAT amount   Gross
    A-100    Valve    3 pcs   10.00        10%        27.00    20      5.40         32.40
    """
    members = (
        text("f1", "Article number"),
        text("f2", "Unit of measure"),
        number("f3", "Quantity"),
        number("f4", "Unit price"),
        number("f5", "Discount"),
        number("f6", "Tax rate"),
        number("f7", "Tax amount"),
        number("f8", "Line total including tax"),
        number("f9", "Line total before tax"),
    )
    assert rows(printed, members) == [("A-100", "pcs", 3, 10, 10, 20, 5.4, 32.4, 27)]


def test_what_is_not_printed_is_absent():
    assert rows("""
    Description               Amount
    Annual accounts           1,200.00
    Tax services              300.00
    Total                     1,500.00
    """) == [("Annual accounts", None, None, 1200), ("Tax services", None, None, 300)]


def test_a_delivery_note_has_quantities_only():
    printed = "Article        Quantity\nOak shelf      2\nBracket        10"
    assert rows(printed) == [("Oak shelf", 2, None, None), ("Bracket", 10, None, None)]


def test_a_discount_between_lines_lowers_the_line_above():
    assert rows("""
    Description     Qty   Price    Total
    Valve           3     10.00    30.00
    Discount 10%                   -3.00
    Pipe            1     5.00     5.00
    Subtotal                       32.00
    """) == [("Valve", 3, 10, 27), ("Pipe", 1, 5, 5)]


@pytest.mark.parametrize(
    "lines",
    [
        "Milk 1L\n  2 x 1.20          2.40 A\nRye bread\n  1 x 3.10          3.10 A",
        "  2 x 1.20          2.40 A\nMilk 1L\n  1 x 3.10          3.10 A\nRye bread",
        "Milk 1L             2.40 A\n  2 x 1.20\nRye bread           3.10 A\n  1 x 3.10",
        "  2 x 1.20\nMilk 1L             2.40 A\n  1 x 3.10\nRye bread           3.10 A",
        "2 Milk 1L @1.20     2.40\n1 Rye bread @3.10   3.10",
    ],
)
def test_a_till_prints_quantities_on_any_side_of_the_name(lines):
    printed = f"Corner Shop\nTel 555 0100\n\n{lines}\nTOTAL               5.50\nCASH                10.00"
    assert rows(printed) == [("Milk 1L", 2, 1.2, 2.4), ("Rye bread", 1, 3.1, 3.1)]


def test_a_till_without_cents():
    assert rows("""
    やまだ商店
    TEL 03-1234-5678

    おにぎり            ¥150
    緑茶                ¥150
    弁当                ¥300
    合計                ¥600
    お預り              ¥1,000
    """) == [("おにぎり", None, None, 150), ("緑茶", None, None, 150), ("弁当", None, None, 300)]


def test_a_document_without_a_list_has_no_items():
    assert not rows("""
    Invoice number            4711
    Net                       100.00
    VAT 20%                   20.00
    Total                     120.00

    VAT rate     Net amount   VAT amount
    20%          100.00       20.00
    """)


def test_evidence_shows_the_cell_and_only_proven_lines_are_sure():
    printed = "Item     Qty   Price   Total\nValve    3     10.00   {}\nTotal                  30.00"
    right, wrong = (
        found(printed.format(total)).values["line_items", 0, "total"].evidence for total in ("30.00", "80.00")
    )
    assert (right.page, right.text, tuple(right.box)) == (1, "30.00", (155, 53, 180, 63))
    assert wrong.confidence < 0.8 < right.confidence


def test_multiplying_out_settles_a_quantity_and_else_it_is_reported():
    printed = "Item     Qty     Price   Total\nSand     1.500   2       {}"
    assert rows(printed.format("3")) == [("Sand", 1.5, 2, 3)]
    assert [(problem.path[-1], problem.kind) for problem in found(printed.format("7")).problems] == [
        ("quantity", "ambiguous")
    ]


def test_a_statement_gives_signed_amounts_and_whole_dates():
    printed = """
    Statement 15 December 2024 to 14 January 2025

    Date      Details               Paid out   Paid in    Balance
    15 Dec    Balance brought forward                     1,000.00
    30 Dec    Card payment          12.50
              Corner Shop
              Direct debit water    30.00                 957.50
    02 Jan    Salary                           2,000.00   2,957.50
              Closing balance                             2,957.50
    """
    assert rows(printed, BOOKING, "transactions") == [
        ("2024-12-30", "Card payment Corner Shop", -12.5, None),
        ("2024-12-30", "Direct debit water", -30, 957.5),
        ("2025-01-02", "Salary", 2000, 2957.5),
    ]
    sides = (Field("date", Type.DATE), number("debit"), number("credit"))
    assert [row[1:] for row in rows(printed, sides, "transactions")] == [(12.5, None), (30, None), (None, 2000)]


def test_an_english_schema_reads_a_german_statement_over_two_pages():
    printed = """
    Buchungstag   Wertstellung   Buchungstext     Betrag       Saldo
    03.03.2025    04.03.2025     Miete März       -900,00      100,00
    <page>
    14.03.2025    14.03.2025     Gehalt           2.500,00     2.600,00
    """
    assert rows(printed, BOOKING, "transactions") == [
        ("2025-03-03", "Miete März", -900, 100),
        ("2025-03-14", "Gehalt", 2500, 2600),
    ]


@pytest.mark.parametrize(
    "header",
    [
        "Test            Result     Units     Reference range",
        "Untersuchung    Ergebnis   Einheit   Referenzbereich",
        "检验项目        结果       单位      参考范围",
    ],
)
def test_lab_results(header):
    printed = f"""
{header}
Haemoglobin     13.5       g/dL      12.0 - 16.0
Total protein   71         g/L       60 - 80
Nitrite         negative             negative

These results were released by the laboratory and are valid without a signature.
"""
    members = (text("test_name"), text("value", "Measured result"), text("unit"), text("reference_range"))
    assert rows(printed, members, "results") == [
        ("Haemoglobin", "13.5", "g/dL", "12.0 - 16.0"),
        ("Total protein", "71", "g/L", "60 - 80"),
        ("Nitrite", "negative", None, "negative"),
    ]


def test_the_table_that_the_schema_describes_is_chosen_and_no_other():
    printed = """
    Course          Credits   Grade
    Algebra         5         A
    Botany          3         B+





    Name            Role          Email
    Reception       Enquiries     desk@example.org
    """
    assert rows(printed, (text("course"), number("credits"), text("grade")), "courses") == [
        ("Algebra", 5, "A"),
        ("Botany", 3, "B+"),
    ]
    assert rows(printed, (text("name"), text("email")), "contacts") == [("Reception", "desk@example.org")]
    assert rows(printed, (text("drug"), text("dose")), "medicines") == []


def test_members_whose_names_say_nothing_are_taken_in_the_usual_order():
    printed = "Item     Price   Qty   Total\nValve    10.00   3     30.00"
    members = (text("f1"), number("f2"), number("f3"), number("f4", "Line total before tax"))
    assert rows(printed, members, "f0") == [("Valve", 3, 10, 30)]
    assert rows(printed, (text("name"), number("quantity"), number("calories"), number("total"))) == [
        ("Valve", 3, None, 30)
    ]


def test_a_chinese_vat_invoice():
    printed = """
项目名称            规格型号  单 位  数 量   单 价        金 额    税率/征收率   税 额
*纸制品*打印纸      A4        箱     2       88.495575    176.99   13%           23.01
*运输服务*运费                                            50.00    9%            4.50
合 计                                                     ¥226.99                ¥27.51
价税合计（大写）    贰佰伍拾肆圆伍角                      （小写）¥254.50
"""
    members = (*LINE, text("unit"), number("tax_rate"), number("tax"), text("model"))
    assert rows(printed, members) == [
        ("*纸制品*打印纸", 2, 88.495575, 176.99, "箱", 13, 23.01, "A4"),
        ("*运输服务*运费", None, None, 50, None, 9, 4.5, None),
    ]


def test_figures_centred_beside_their_names():
    lines = [
        (0, "Description                Qty   Price    Total"),
        (2, "Supply and fitting of"),
        (2.5, "                           1     900.00   900.00"),
        (3, "Boiler"),
        (4, "Removal of the old unit"),
        (5, "Including its pipes and    2     40.00    80.00"),
        (6, "Flue"),
        (7, "Travel                     1     20.00    20.00"),
    ]
    page = page_of("")
    for row, printed in lines:
        page.lines += [
            replace(line, box=line.box._replace(top=13 * row, bottom=13 * row + 10)) for line in page_of(printed).lines
        ]
    values = read([page], (text("description"), number("total")), "line_items").values
    assert [finding.value for finding in values.values()] == [
        *("Supply and fitting of Boiler", 900),
        *("Removal of the old unit Including its pipes and Flue", 80),
        *("Travel", 20),
    ]


def test_a_statements_period_settles_its_dates_and_its_sums_are_no_entries():
    printed = """
    Period March 1, 2025 to March 31, 2025

    Date     Description         Withdrawals   Deposits
    03/04    Total Fuel card     40.00
    03/09    Balance transfer                  100.00
             Total of postings   40.00         100.00

    Page 1                                     Tel 555 0100
    """
    assert rows(printed, BOOKING[:3], "transactions") == [
        ("2025-03-04", "Total Fuel card", -40),
        ("2025-03-09", "Balance transfer", 100),
    ]


def test_a_bound_is_not_passed_off_as_a_number():
    findings = found("Test     Result   Unit\nCRP      < 5      mg/L", (text("test"), number("result")), "results")
    assert list(findings.values) == [("results", 0, "test")]
    assert [(problem.path, problem.kind) for problem in findings.problems] == [(("results", 0, "result"), "invalid")]
