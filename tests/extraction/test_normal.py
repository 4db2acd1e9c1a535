import datetime
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from hypothesis import given, settings
from hypothesis import strategies as st
from typed_papers import page_of

from leanpage.document.model import DocumentData
from leanpage.extraction.fields import Field, Type
from leanpage.extraction.normal import Conventions, amounts_in, conventions_of, currencies_in, dates_in, value_of
from leanpage.extraction.text import texts_of

NONE = Conventions()
LOCALES = (
    "en_US en_GB en_IN de_DE de_AT de_CH fr_FR fr_CA es_ES es_MX it_IT pt_BR nl_NL pl_PL cs_CZ sv_SE da_DK nb_NO fi_FI "
    "hu_HU ro_RO tr_TR ru_RU uk_UA bg_BG el_GR id_ID ms_MY vi_VN th_TH hi_IN he_IL ar_EG zh_CN zh_TW ja_JP ko_KR ca_ES"
)


def settled(text, *languages):
    return conventions_of(texts_of(DocumentData("typed", [page_of(text)])), languages)


def printed(text, readings):
    return [(text[reading.start : reading.end], reading.value) for reading in readings]


@pytest.mark.parametrize(
    ("text", "part", "value"),
    [
        ("Date:25/12/201808:13", "25/12/2018", "2018-12-25"),
        ("25/12/18 8:13 PM", "25/12/18", "2018-12-25"),
        ("18/01/2018-10:27", "18/01/2018", "2018-01-18"),
        ("2025-03-04T10:00:00Z", "2025-03-04", "2025-03-04"),
        ("vom 04.03.2025.", "04.03.2025", "2025-03-04"),
        ("12MAR18", "12MAR18", "2018-03-12"),
        ("Date12-Mar-2018", "12-Mar-2018", "2018-03-12"),
        ("DateMarch 3, 2025", "March 3, 2025", "2025-03-03"),
        ("Sept. 3rd, 2025", "Sept. 3rd, 2025", "2025-09-03"),
        ("the 2nd day of December, 2024", "2nd day of December, 2024", "2024-12-02"),
        ("le 1er août 2024", "1er août 2024", "2024-08-01"),
        ("3 DEZEMBER 2024", "3 DEZEMBER 2024", "2024-12-03"),
        ("12 AUG/AOÛT 1974", "12 AUG/AOÛT 1974", "1974-08-12"),
        ("14 III 2025", "14 III 2025", "2025-03-14"),
        ("31.12.74", "31.12.74", "1974-12-31"),
        ("开票日期：２０２５年０３月０４日", "２０２５年０３月０４日", "2025-03-04"),
        ("二〇二五年十二月二十一日", "二〇二五年十二月二十一日", "2025-12-21"),
        ("贰零贰伍年零叁月零壹拾日", "贰零贰伍年零叁月零壹拾日", "2025-03-10"),
        ("令和元年5月1日", "令和元年5月1日", "2019-05-01"),
        ("R7.3.4", "R7.3.4", "2025-03-04"),
        ("中華民國114年3月4日", "民國114年3月4日", "2025-03-04"),
        ("5 มี.ค. 2568", "5 มี.ค. 2568", "2025-03-05"),
        ("25/03/2568", "25/03/2568", "2025-03-25"),
        ("٢٥/٠٣/٢٠٢٥", "٢٥/٠٣/٢٠٢٥", "2025-03-25"),
        ("20250304", "20250304", "2025-03-04"),
    ],
)
def test_a_date_is_read_with_its_place(text, part, value):
    assert printed(text, dates_in(text, NONE)) == [(part, value)]


@pytest.mark.parametrize(
    "text",
    [
        "31/02/2025",
        "No. 20250304",
        "192.168.1.10",
        "01.42.68.53.00",
        "03-4162-2318",
        "3.50 - 12.00",
        "2 Mars 12.50",
        "12 x 1000",
        "2 SET 12",
        "March 2025",
        "Version 1.2.3",
    ],
)
def test_what_only_resembles_a_date_is_none(text):
    assert dates_in(text, NONE) == []


@pytest.mark.parametrize("locale", LOCALES.split())
def test_dates_and_amounts_are_read_as_each_locale_writes_them(locale):
    conventions = conventions_of([], (locale.replace("_", "-"),))
    for month in range(1, 13):
        day = datetime.date(2025, month, month + 5)
        for width, given_ in (("short", conventions), ("medium", conventions), ("long", NONE), ("full", NONE)):
            text = format_date(day, width, locale)
            assert [date.value for date in dates_in(text, given_)] == [day.isoformat()], text
    for amount in map(Decimal, ("0.05", "1234.50", "-1234567.89")):
        for form in ("standard", "accounting"):
            text = format_currency(amount, "EUR", locale=locale, format_type=form)
            assert [reading.value for reading in amounts_in(text, NONE)] == [amount], text
            assert [reading.value for reading in currencies_in(text, NONE)] == ["EUR"], text


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("12,34,567.00", ["1234567"]),
        ("CHF 1’234.50", ["1234.5"]),
        ("1 234,50 €", ["1234.5"]),
        ("Fr. 120.–", ["120"]),
        ("1.200,- €", ["1200"]),
        ("12.50-", ["-12.5"]),
        ("-$5.00", ["-5"]),
        ("RM-0.02", ["-0.02"]),
        ("($1,200)", ["-1200"]),
        ("▲1,500", ["-1500"]),
        ("VAT (19%)", ["19"]),
        ("Total - 12.00", ["12"]),
        ("10-12", ["10", "12"]),
        ("TOTAL12. 50", ["12.5"]),
        ("1.234.56", ["1234.56"]),
        ("CHANGE .65", ["0.65"]),
        ("0.125", ["0.125"]),
        ("￥１，２３４．５０", ["1234.5"]),
        ("١٬٢٣٤٫٥٠", ["1234.5"]),
        ("壹仟贰佰圆整", ["1200"]),
        ("人民币壹亿零叁万零伍拾圆零柒分", ["100030050.07"]),
        ("拾万元伍角", ["100000.5"]),
        ("负捌角", ["-0.8"]),
        ("1.5万元", ["15000"]),
        ("3万5000円", ["35000"]),
        ("三角形", []),
        ("25/12/2018 18:30 9.00", ["9"]),
        ("192.168.1.10", []),
    ],
)
def test_amounts(text, values):
    assert [reading.value for reading in amounts_in(text, NONE)] == list(map(Decimal, values))


@pytest.mark.parametrize(
    ("rest", "languages", "expected"),
    [
        ("", (), ("2025-04-03", "2025-03-04")),
        ("", ("en",), ("2025-04-03", "2025-03-04")),
        ("Total 12.00 USD", (), ("2025-04-03", "2025-03-04")),
        ("", ("en-US",), ("2025-03-04",)),
        ("", ("fr",), ("2025-04-03",)),
        ("Due 04/18/2025", ("fr",), ("2025-03-04",)),
        ("Due 18/04/2025", (), ("2025-04-03",)),
        ("Delivered March 4, 2025", (), ("2025-03-04",)),
        ("Portland, OR 97201", (), ("2025-03-04",)),
        ("Total £12.00", (), ("2025-04-03",)),
        ("Total 12,00", (), ("2025-04-03",)),
    ],
)
def test_day_and_month_are_settled_by_the_document_or_left_open(rest, languages, expected):
    (date,) = dates_in("03/04/2025", settled(f"Date 03/04/2025\n{rest}", *languages))
    assert (date.value, *date.alternatives) == expected


@pytest.mark.parametrize(
    ("rest", "languages", "expected"),
    [
        ("", (), ("1234", "1.234")),
        ("Section 1.2", (), ("1234", "1.234")),
        ("", ("de",), ("1234",)),
        ("", ("de-CH",), ("1.234",)),
        ("12,50", (), ("1234",)),
        ("12.50", ("de",), ("1.234",)),
        ("KWD 1.234", (), ("1.234",)),
        ("Rp 1.234", (), ("1234",)),
    ],
)
def test_the_decimal_mark_is_settled_by_the_document_or_left_open(rest, languages, expected):
    (amount,) = amounts_in("1.234", settled(f"1.234\n{rest}", *languages))
    assert (amount.value, *amount.alternatives) == tuple(map(Decimal, expected))


def test_a_space_groups_digits_only_where_the_document_does_so():
    assert [one.value for one in amounts_in("2 150,00", settled("12,00"))] == [2150]
    assert [one.value for one in amounts_in("2 150,00", settled("1.200,00"))] == [2, 150]


@pytest.mark.parametrize(
    ("text", "languages", "currency"),
    [
        ("$5.00", (), None),
        ("$5.00", ("en-AU",), "AUD"),
        ("$5.00\nAll prices in CAD", (), "CAD"),
        ("$5.00\nAustin, TX 78701", (), "USD"),
        ("¥500\n請求書", (), "JPY"),
        ("¥500.00\n价税合计", (), "CNY"),
        ("120,00 kr\nOrg.nr 912 345 678 MVA", (), "NOK"),
        ("KEDAI SDN BHD (12345-A)\nRM5.00", (), "MYR"),
        ("ALL PRICES\nTOP 10\nCUP 2.50", (), None),
        ("Currency: AED", (), "AED"),
    ],
)
def test_the_currency_is_settled_by_the_document_or_left_open(text, languages, currency):
    assert settled(text, *languages).currency == currency


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("  two\nlines ", Field("", Type.TEXT), "two lines"),
        (" ", Field("", Type.TEXT), None),
        ("1.234,50 €", Field("", Type.NUMBER), 1234.5),
        ("12 m2", Field("", Type.NUMBER), 12),
        ("19% 38.00", Field("", Type.NUMBER), 38.0),
        ("3 or 4", Field("", Type.NUMBER), None),
        ("2.00", Field("", Type.INTEGER), 2),
        ("2.50", Field("", Type.INTEGER), None),
        ("1,234", Field("", Type.INTEGER), 1234),
        ("4. März 2025", Field("", Type.DATE), "2025-03-04"),
        ("Sí", Field("", Type.BOOLEAN), True),
        ("否", Field("", Type.BOOLEAN), False),
        ("maybe", Field("", Type.BOOLEAN), None),
        ("CREDIT CARD", Field("", Type.TEXT, choices=("cash", "credit_card")), "credit_card"),
        ("€", Field("", Type.TEXT, choices=("EUR", "USD")), "EUR"),
        ("F", Field("", Type.TEXT, choices=("male", "female")), "female"),
        ("not paid", Field("", Type.TEXT, choices=("paid", "open")), None),
        ("cheque", Field("", Type.TEXT, choices=("cash", "card")), None),
        ("8 %", Field("", Type.INTEGER, choices=(7, 19)), None),
    ],
)
def test_one_printed_value_gets_the_type_of_its_field(text, field, value):
    reading = value_of(text, field, NONE)
    found = reading.value if reading else None
    assert (found, type(found)) == (value, type(value))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"0129.,-/' ()%$:年月日万元拾零〇٫\u202f²", "2025", "Mar", "000", "角"]), max_size=14))
def test_readings_of_any_text_lie_inside_it_and_apart(parts):
    text = "".join(parts)
    for read in (dates_in, amounts_in, currencies_in):
        edges = [edge for reading in read(text, NONE) for edge in (reading.start, reading.end)]
        assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
