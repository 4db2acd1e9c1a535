"""Whether printed figures agree, given that each was rounded."""

from decimal import Decimal

CENT = Decimal("0.01")
_PRICE_ROUNDING_SHARE = Decimal("0.005")  # of the total: the most that a rounded unit price is taken to explain


def multiplies(quantity: Decimal, price: Decimal, total: Decimal) -> bool:
    """Signs do not count: credit notes put theirs on any of the three."""
    rounding = min(abs(quantity) * step_of(price) / 2, abs(total) * _PRICE_ROUNDING_SHARE)
    is_exact = quantity == quantity.to_integral_value() and step_of(price) >= step_of(total) > CENT
    slack = 0 if is_exact else rounding + step_of(total) * Decimal("0.99")
    return abs(abs(quantity * price) - abs(total)) <= slack


def step_of(amount: Decimal) -> Decimal:
    """One unit of its last printed place."""
    exponent = amount.as_tuple().exponent
    return Decimal(1).scaleb(min(exponent, 0) if isinstance(exponent, int) else 0)
