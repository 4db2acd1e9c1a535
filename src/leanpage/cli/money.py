"""Prices, budgets and usage in words."""

from decimal import Decimal
from typing import TYPE_CHECKING

from leanpage.document.model import Usage

if TYPE_CHECKING:
    from leanpage.options import Options
    from leanpage.vlm.cost import Spend


def money(amount: Decimal | float, currency: str | None, exact: bool = False) -> str:
    from leanpage.vlm.cost.prices import format_money

    return format_money(Decimal(str(amount)), currency, exact=exact)


def spent(usage: Usage) -> str:
    """To end a summary with."""
    tokens = usage.input_tokens + usage.output_tokens
    paid = f", with {tokens:,} model tokens" if tokens else ""
    cost = f" for {money(usage.cost, usage.currency)}" if tokens and usage.currency else ""
    return paid + cost + (f", and {usage.cached_tokens:,} tokens from the cache" if usage.cached_tokens else "")


def terms(options: "Options") -> str:
    """What a run with a served model is about to pay, and up to where."""
    from leanpage.vlm.settings import limits_of, price_of

    price, rates, limits = price_of(options.cost), [], []
    if price:
        units = {
            "a million input tokens": price.per_million_input,
            "a million output tokens": price.per_million_output,
            "a request": price.per_request,
            "an hour": price.per_hour,
        }
        rates = [f"{money(rate, price.currency, exact=True)} {unit}" for unit, rate in units.items() if rate]
    for limit in limits_of(options.cost):
        limits += [f"{limit.tokens:,} tokens a {limit.period}"] if limit.tokens is not None else []
        currency = price.currency if price else limit.currency
        limits += [f"{money(limit.money, currency, exact=True)} a {limit.period}"] if limit.money is not None else []
    return f"price: {', '.join(rates) or ('free' if price else 'not set')}; budget: {', '.join(limits) or 'none'}"


def what_is_left(options: "Options", earlier: "Spend") -> str:
    """Of the budget of a run that is resumed."""
    from leanpage.vlm.settings import limits_of, price_of

    price, limit = price_of(options.cost), next(one for one in limits_of(options.cost) if one.period == "run")
    said = f"resuming a run that has spent {earlier.tokens:,} tokens"
    said += f" for {money(earlier.cost, price.currency)}" if price and earlier.cost else ""
    left = [f"{max(limit.tokens - earlier.tokens, 0):,} tokens"] if limit.tokens is not None else []
    if price and limit.money is not None:
        left.append(money(max(limit.money - earlier.cost, Decimal(0)), price.currency))
    return said + (f"; of its budget, {' and '.join(left)} are left" if left else "")
