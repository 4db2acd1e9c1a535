from decimal import Decimal, localcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanpage.options.money import parse_amount
from leanpage.vlm.cost import Price, format_money
from leanpage.vlm.cost.prices import from_units, to_units


def test_a_price_adds_tokens_requests_and_time_exactly():
    price = Price("EUR", Decimal("0.1"), Decimal("0.3"), Decimal("0.002"), Decimal("1.8"))
    assert price.of(1, 1, 0, requests=0) == Decimal("0.0000004")
    assert price.of(1_000_000, 2_000_000, 0.1, requests=3) == Decimal("0.70605")
    assert not price.is_free
    assert Price().is_free
    assert Price().of(10, 10, 10) == 0


def test_a_recurring_share_of_an_hour_rounds_up():
    assert Price(per_hour=Decimal(1)).of(0, 0, 1200) == Decimal("0.333333333333334")


def test_the_callers_decimal_context_changes_nothing():
    with localcontext(prec=3):
        cost = Price(per_million_input=Decimal("1.234567891")).of(987_654_321_987, 0, 0)
        shown = format_money(cost)
    assert cost == Decimal(1234567891 * 987_654_321_987).scaleb(-15)
    assert shown == "1,219,326.31"


@pytest.mark.parametrize("rate", ["-1", "NaN", "Infinity", "1e-10", "1e12"])
def test_a_rate_that_cannot_be_counted_is_refused(rate):
    with pytest.raises(ValueError, match=r"amount|places"):
        Price(per_request=Decimal(rate))


@pytest.mark.parametrize("usage", [(-1, 0, 0), (0, 0, -1), (0, 0, float("nan")), (0, 0, float("inf"))])
def test_impossible_usage_has_no_price(usage):
    with pytest.raises(ValueError, match="not negative"):
        Price().of(*usage)


@given(st.integers(-(10**40), 10**40))
def test_units_survive_being_money(units):
    assert to_units(from_units(units)) == units


@pytest.mark.parametrize(
    ("typed", "amount", "currency"),
    [
        ("5", "5", None),
        (" 0.10 ", "0.1", None),
        (".5", "0.5", None),
        (5, "5", None),
        (0.1, "0.1", None),
        (1e-7, "0.0000001", None),
        ("2e-3", "0.002", None),
        ("$5", "5", "USD"),
        ("5 EUR", "5", "EUR"),
        ("5eur", "5", "EUR"),
        ("chf 5", "5", "CHF"),
        ("5\u00a0€", "5", "EUR"),
        ("¥30", "30", "CNY"),
        ("￥３０", "30", "CNY"),
        ("¥30 JPY", "30", "JPY"),
        ("$5 CAD", "5", "CAD"),
        ("1,234.50", "1234.5", None),
        ("1,000,000 KRW", "1000000", "KRW"),
    ],
)
def test_amounts_as_people_type_them(typed, amount, currency):
    assert parse_amount(typed) == (Decimal(amount), currency)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        *((typed, "ambiguous") for typed in ("1,234", "1,5", "€1.234,50", "0,100")),
        *((typed, "not an amount") for typed in ("", "five", "-5", "1.2.3", "1 000", "nan", True, None, float("inf"))),
        ("5k", "not a currency"),
        ("5 dollars", "not a currency"),
        ("€5 USD", "two currencies"),
        ("1e999", "too large"),
        (0.1 + 0.2, "decimal places"),
    ],
)
def test_doubtful_amounts_are_refused(typed, message):
    with pytest.raises(ValueError, match=message):
        parse_amount(typed)


@given(st.text("0123456789.,eE+-$€ USD", max_size=12))
def test_any_text_is_an_amount_or_a_value_error(text):
    try:
        amount, _ = parse_amount(text)
    except ValueError:
        return
    assert from_units(to_units(amount)) == amount >= 0


@pytest.mark.parametrize(
    ("amount", "shown"),
    [("0", "0.00"), ("1234.5", "1,234.50"), ("0.1", "0.10"), ("0.00012345", "0.000123"), ("-2.005", "-2.01")],
)
def test_money_is_short_and_never_looks_free(amount, shown):
    assert format_money(Decimal(amount), "USD") == f"{shown} USD"
