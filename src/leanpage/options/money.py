"""Amounts of money and currencies, as people type them."""

import re
import unicodedata
from decimal import Context, Decimal

TYPED_PLACES = 9
_LARGEST = Decimal(10**12)
_WIDE = Context(prec=60)  # the caller's own context may round at a few digits

# `$` and `¥` each stand for several currencies; the others need their code.
_SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "CNY", "元": "CNY", "RMB": "CNY", "円": "JPY"}
_SIGNS |= {"₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₫": "VND", "₪": "ILS", "฿": "THB", "R$": "BRL"}
_AMOUNT = re.compile(r"([^\d\s.,+-]*)\s*([+-]?[0-9.,]*[0-9][.,]?(?:[eE][+-]?[0-9]{1,3})?)\s*([^\d\s.,+-]*)")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}((,[0-9]{3}){2,}|(,[0-9]{3})+\.[0-9]+)")

Amount = tuple[Decimal, str | None]  # and its currency, if it names one


def parse_amount(value: object) -> Amount:
    """An amount as people type it, and its currency if it names one. Raises ValueError."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        raise ValueError(f"{value!r} is not an amount of money, such as 5, 0.10 or 5 EUR")
    if not isinstance(value, str):
        return checked_amount(Decimal(str(value))), None  # through text: the float 0.1 means one tenth
    found = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", value).strip())
    if not found or (found[2].count(".") > 1 and "," not in found[2]):
        raise ValueError(f"{value!r} is not an amount of money, such as 5, 0.10 or 5 EUR")
    before, number, after = found.groups()
    if "," in number and not _GROUPED.fullmatch(number):
        raise ValueError(f"{value!r} is ambiguous: write a point for decimals and no commas, as in 1234 or 1.5")
    if before and after and before not in "$¥" and parse_currency(before) != parse_currency(after):
        raise ValueError(f"{value!r} names two currencies")
    return checked_amount(Decimal(number.replace(",", ""))), parse_currency(
        after or before
    ) if after or before else None


def parse_currency(name: str) -> str:
    """A three-letter code in capitals, from a code or a sign. Raises ValueError."""
    code = unicodedata.normalize("NFKC", name).strip().upper()
    if code in _SIGNS or re.fullmatch("[A-Z]{3}", code):
        return _SIGNS.get(code, code)
    raise ValueError(f"{name!r} is not a currency: give its three letters, such as EUR")


def checked_amount(amount: Decimal) -> Decimal:
    if not amount.is_finite() or amount < 0:
        raise ValueError(f"{amount} is not an amount of money, which is zero or more")
    if amount >= _LARGEST:
        raise ValueError(f"{amount} is too large: amounts are below {_LARGEST:,}")
    if amount != _WIDE.quantize(amount, Decimal((0, (1,), -TYPED_PLACES))):
        raise ValueError(f"{amount} has more than {TYPED_PLACES} decimal places")
    return amount.copy_abs()
