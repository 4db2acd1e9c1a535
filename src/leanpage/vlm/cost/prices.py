"""What a call costs, in exact decimals. Pure. Currencies are names: none is converted or added to another."""

import math
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from leanpage.options.money import TYPED_PLACES, checked_amount

# Money is counted in whole units of 10^-15, so that a price per million is a whole number of units per token.
PLACES = TYPED_PLACES + 6
_UNITS: int = 10**PLACES
_WIDE = Context(prec=60, rounding=ROUND_HALF_UP)  # the caller's own context may round at a few digits
_DIGITS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Price:
    currency: str = "USD"
    per_million_input: Decimal = Decimal(0)
    per_million_output: Decimal = Decimal(0)
    per_request: Decimal = Decimal(0)
    per_hour: Decimal = Decimal(0)

    def __post_init__(self) -> None:
        for rate in self._rates:
            checked_amount(Decimal(str(rate)))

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


def format_money(amount: Decimal, currency: str | None = None, *, exact: bool = False) -> str:
    """For people: `1,234.50 USD`, `0.000123 EUR`. Small amounts keep three digits, and so never look free."""
    places = PLACES if exact else max(2, _DIGITS_SHOWN - 1 - amount.adjusted())
    whole, _, fraction = f"{_WIDE.quantize(amount, Decimal((0, (1,), -places))):,f}".partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(2, '0')} {currency or ''}".rstrip()
