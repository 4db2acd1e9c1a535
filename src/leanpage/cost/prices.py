"""What a call costs, in exact decimals. Pure. Currencies are names: none is converted or added to another."""

import math
import re
import unicodedata
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

PLACES = 15  # Money is counted in whole units of 10^-15, as Python's integers.
_UNITS: int = 10**PLACES
_LARGEST = Decimal(10**12)
_PLACES_TYPED = PLACES - 6  # so that a price per million is a whole number of units per token
_WIDE = Context(prec=60, rounding=ROUND_HALF_UP)  # the caller's own context may round at a few digits
_DIGITS_SHOWN = 3

# `$` and `¥` each stand for several currencies; the others need their code.
_SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "CNY", "元": "CNY", "RMB": "CNY", "円": "JPY"}
_SIGNS |= {"₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₫": "VND", "₪": "ILS", "฿": "THB", "R$": "BRL"}
_AMOUNT = re.compile(r"([^\d\s.,+-]*)\s*([+-]?[0-9.,]*[0-9][.,]?(?:[eE][+-]?[0-9]{1,3})?)\s*([^\d\s.,+-]*)")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}((,[0-9]{3}){2,}|(,[0-9]{3})+\.[0-9]+)")


@dataclass(frozen=True, slots=True)
class Price:
    currency: str = "USD"
    per_million_input: Decimal = Decimal(0)
    per_million_output: Decimal = Decimal(0)
    per_request: Decimal = Decimal(0)
    per_hour: Decimal = Decimal(0)

    def __post_init__(self) -> None:
        for rate in self._rates:
            _check(Decimal(str(rate)))

    @property
    def _rates(self) -> tuple[Decimal, ...]:
        return self.per_million_input, self.per_million_output, self.per_request, self.per_hour

    @property
    def is_free(self) -> bool:
        return not any(self._rates)

    def of(self, input_tokens: int, output_tokens: int, seconds: float | Decimal = 0, requests: int = 1) -> Decimal:
        """Exact, but for the share of an hour, which may recur and is rounded up at the 15th place."""
        if min(input_tokens, output_tokens, requests) < 0 or not 0 <= seconds < math.inf:
            raise ValueError("tokens, seconds and requests are finite and not negative")
        per_input, per_output, per_request, per_hour = (Fraction(str(rate)) for rate in self._rates)
        tokens = (per_input * input_tokens + per_output * output_tokens) / 1_000_000
        total = tokens + per_request * requests + per_hour * Fraction(str(seconds)) / 3600
        return from_units(math.ceil(total * _UNITS))


def to_units(money: Decimal) -> int:
    """Anything finer than a unit rounds up, so that a cost never becomes nothing."""
    return math.ceil(Fraction(money) * _UNITS)


def from_units(units: int) -> Decimal:
    whole, fraction = divmod(abs(units), _UNITS)
    return Decimal(f"{'-' if units < 0 else ''}{whole}.{fraction:0{PLACES}d}".rstrip("0").rstrip("."))


def parse_amount(value: object) -> tuple[Decimal, str | None]:
    """An amount as people type it, and its currency if it names one. Raises ValueError."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        raise ValueError(f"{value!r} is not an amount of money, such as 5, 0.10 or 5 EUR")
    if not isinstance(value, str):
        return _check(Decimal(str(value))), None  # through text: the float 0.1 means one tenth
    found = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", value).strip())
    if not found or (found[2].count(".") > 1 and "," not in found[2]):
        raise ValueError(f"{value!r} is not an amount of money, such as 5, 0.10 or 5 EUR")
    before, number, after = found.groups()
    if "," in number and not _GROUPED.fullmatch(number):
        raise ValueError(f"{value!r} is ambiguous: write a point for decimals and no commas, as in 1234 or 1.5")
    if before and after and before not in "$¥" and parse_currency(before) != parse_currency(after):
        raise ValueError(f"{value!r} names two currencies")
    return _check(Decimal(number.replace(",", ""))), parse_currency(after or before) if after or before else None


def parse_currency(name: str) -> str:
    """A three-letter code in capitals, from a code or a sign. Raises ValueError."""
    code = unicodedata.normalize("NFKC", name).strip().upper()
    if code in _SIGNS or re.fullmatch("[A-Z]{3}", code):
        return _SIGNS.get(code, code)
    raise ValueError(f"{name!r} is not a currency: give its three letters, such as EUR")


def format_money(amount: Decimal, currency: str | None = None, *, exact: bool = False) -> str:
    """For people: `1,234.50 USD`, `0.000123 EUR`. Small amounts keep three digits, and so never look free."""
    places = PLACES if exact else max(2, _DIGITS_SHOWN - 1 - amount.adjusted())
    whole, _, fraction = f"{_WIDE.quantize(amount, Decimal((0, (1,), -places))):,f}".partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(2, '0')} {currency or ''}".rstrip()


def _check(amount: Decimal) -> Decimal:
    if not amount.is_finite() or amount < 0:
        raise ValueError(f"{amount} is not an amount of money, which is zero or more")
    if amount >= _LARGEST:
        raise ValueError(f"{amount} is too large: amounts are below {_LARGEST:,}")
    if amount != _WIDE.quantize(amount, Decimal((0, (1,), -_PLACES_TYPED))):
        raise ValueError(f"{amount} has more than {_PLACES_TYPED} decimal places")
    return amount.copy_abs()
