"""Fields that no rule knows: in prose, in tables of periods, under captions, and in several tables."""

import pytest
from typed_papers import document_of, values

import leanpage

CONTRACT = """^Storage Agreement

This Storage Agreement is entered into on the 9th day of September, 2021, by and between Northwind
Warehousing, Inc., a Nevada corporation (the "Operator"), and Tailspin Toys LLC (the "Depositor").

1. The Depositor shall collect any damaged goods within ten (10) days of being told of them.

2. Records of the goods shall be kept for seven years, and may be inspected by either party.

3. This Agreement shall stay in force for three (3) years from the date first written above.

4. This Agreement shall be construed under the laws of Ohio, whatever court may hear a dispute."""
RESULTS = """Statement of earnings
                              Three months ended        Nine months ended
                              2022        2023          2022         2023
Revenue                       4,310       4,920         12,400       14,150
Other revenue, net            12          15            40           44
Operating loss                (210)       (95)          (700)        (330)"""
STATEMENT = """Statement for March 2031

^Money in
Date          Description          Amount
2031-03-03    Market takings       640.00
2031-03-14    Refund               112.45

^Money out
Date          Description          Amount
2031-03-05    Clay                 295.60

^Fees
Date          Description          Amount
2031-03-31    Account fee          5.00"""


def described(description, type_="string"):
    return {"type": type_, "description": description}


def amounts(text, *arrays):
    fields = [f"{array}[].{member}" for array in arrays for member in ("description", "amount:number")]
    data = leanpage.extract(document_of(text), fields).data
    return [[item["amount"] for item in data[array] or ()] for array in arrays]


def test_values_in_prose_are_found_by_meaning():
    fields = {
        "f1": described("State whose law governs"),
        "f2": described('How long the contract lasts, such as "6 months"'),
        "f3": described("The day on which it was made") | {"format": "date"},
        "f4": described("Names of the parties", "array") | {"items": {"type": "string"}},
        "f5": described("Price of one pallet", "number"),
    }
    assert values(CONTRACT, fields) == {
        "f1": "Ohio",
        "f2": "3 years",
        "f3": "2021-09-09",
        "f4.0": "Northwind Warehousing, Inc.",
        "f4.1": "Tailspin Toys LLC",
    }


@pytest.mark.parametrize(
    ("description", "value"),
    [
        ("Revenue for the latest three months", 4920),
        ("Revenue for the quarter", 4920),
        ("Revenue for the nine months of 2022", 12400),
        ("Operating loss for the previous three months", -210),
    ],
)
def test_a_column_is_chosen_by_its_period(description, value):
    assert values(RESULTS, {"f1": described(description, "number")}) == {"f1": value}


def test_captions_under_their_lines():
    signed = (
        "Signed for the buyer:\n\n\nSample Person\nPrinted name\n\nFinance Director\nJob title\n\n14 July 2031\nDate"
    )
    assert list(values(signed, "printed_name,job_title,date:date").values()) == [
        "Sample Person",
        "Finance Director",
        "2031-07-14",
    ]


def test_each_array_takes_the_table_under_its_title():
    assert amounts(STATEMENT, "deposits", "withdrawals") == [[640, 112.45], [295.6]]
    assert amounts(STATEMENT, "fees") == [[5]]


def test_each_array_takes_its_own_side_of_one_table():
    table = "Date          Description     Debit      Credit\n2031-03-03    Takings                    640.00\n"
    table += "2031-03-05    Clay            295.60"
    assert amounts(table, "deposits", "withdrawals", "transactions") == [[640], [295.6], [640, -295.6]]


@pytest.mark.parametrize(("debit", "signed"), [(" DR", [-178.3, 1500]), ("", [178.3, -1500])])
def test_marked_amounts_get_their_signs(debit, signed):
    table = f"Date          Description     Amount\n2031-04-04    Purchase        178.30{debit}\n"
    assert amounts(table + "2031-04-18    Transfer        1,500.00 CR", "transactions") == [signed]


def test_an_overdrawn_balance_is_negative():
    statement = document_of("Opening balance    87.20 DR\nClosing balance    1,234.50 CR")
    data = leanpage.extract(statement, ["opening_balance:number", "closing_balance:number"]).data
    assert list(data.values()) == [-87.2, 1234.5]


def test_review_counts_items_as_the_data_does():
    table = (
        "Date          Description     Amount\n2031-04-04    Purchase        17.30\n2031-04-05    Purchase        9.99"
    )
    schema = ["rows[].description", "rows[].amount:number"]
    extraction = leanpage.extract(document_of(table), schema, review_below=1)
    listed = [line.partition(":")[0] for line in extraction.review]
    assert listed == [f"rows[{at}].{name}" for at, item in enumerate(extraction.data["rows"]) for name in item] != []
