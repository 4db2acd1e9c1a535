"""Which model to ask, and what may be spent on it: the options, checked against each other and made exact."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Self
from urllib.parse import urlsplit

from leanpage.errors import UsageError
from leanpage.options.groups import CostOptions, Options, VlmOptions
from leanpage.options.money import Amount
from leanpage.options.resolving import KEY_VARIABLE, PRICES, SETTINGS_FILE
from leanpage.vlm.cost import Limit, Price
from leanpage.vlm.profiles.profile import Profile


@dataclass(frozen=True, slots=True)
class ModelSettings:
    model: str | None
    endpoints: tuple[str, ...] = field(repr=False)
    api_key: str | None = field(repr=False)
    profiles: Mapping[str, Profile]  # the user's own
    precision: str
    concurrency: int
    timeout_seconds: float
    price: Price | None  # None if the user has named none
    tokens_per_second: float  # to estimate a price by the hour
    limits: tuple[Limit, ...]
    caches: bool
    redis_url: str | None = field(repr=False)
    tag: str
    image_scale: float = 1.0
    weight_bits: int = 8

    @classmethod
    def of(cls, options: Options) -> Self:
        """Raises UsageError for options that contradict one another."""
        vlm, cost = options.vlm, options.cost
        price, limits = price_of(cost), limits_of(cost)
        if vlm.endpoint and price is None and any(limit.money for limit in limits):
            raise UsageError(
                "a budget in money needs a price: set --price-input and --price-output, or --budget-tokens"
            )
        return cls(
            model=vlm.model,
            endpoints=vlm.endpoint,
            api_key=_api_key(vlm),
            profiles=profiles_of(vlm),
            precision=options.reading.ocr_precision,
            concurrency=vlm.concurrency,
            timeout_seconds=vlm.timeout,
            price=price,
            tokens_per_second=cost.tokens_per_second,
            limits=limits,
            caches=not cost.no_cache,
            redis_url=cost.redis_url,
            tag=cost.tag,
            image_scale=vlm.image_scale,
            weight_bits=vlm.weight_bits,
        )


def price_of(cost: CostOptions) -> Price | None:
    rates: list[Amount | None] = [getattr(cost, name) for name in PRICES]
    named = {currency for currency in (cost.currency, *(rate[1] for rate in rates if rate)) if currency}
    if len(named) > 1:
        raise UsageError(f"the prices are in {' and '.join(sorted(named))}, and currencies are not converted")
    # A price without a currency is in that of the budget, or else in dollars.
    budgets = (budget[1] for budget in (cost.budget, cost.budget_day, cost.budget_month) if budget and budget[1])
    currency = next(iter(named), None) or next(budgets, "USD")
    return Price(currency, *(rate[0] if rate else Decimal(0) for rate in rates)) if any(rates) else None


def limits_of(cost: CostOptions) -> tuple[Limit, ...]:
    return (
        Limit("run", cost.budget_tokens, *cost.budget or ()),
        Limit("day", cost.budget_tokens_day, *cost.budget_day or ()),
        Limit("month", cost.budget_tokens_month, *cost.budget_month or ()),
    )


def profiles_of(vlm: VlmOptions) -> dict[str, Profile]:
    """The user's own. Raises UsageError."""
    if not vlm.profiles:
        return {}
    from leanpage.vlm.profiles.choosing import built_in
    from leanpage.vlm.profiles.user import user_profile

    try:  # a table with a built-in profile's name adds to that profile
        return {
            name: user_profile(name, {"based_on": name, **table} if name in built_in() else table)
            for name, table in vlm.profiles.items()
        }
    except ValueError as error:
        raise UsageError(f"{SETTINGS_FILE}: {error}") from None


def _api_key(vlm: VlmOptions) -> str | None:
    """OpenAI's own variable is read for OpenAI alone, lest that key be sent to someone else's server."""
    if vlm.api_key_env and vlm.endpoint and not os.environ.get(vlm.api_key_env):
        raise UsageError("the variable that api-key-env names is not set")  # a key may have been given in its place
    is_openai = {urlsplit(url).hostname for url in vlm.endpoint} == {"api.openai.com"}
    names = [vlm.api_key_env] if vlm.api_key_env else [KEY_VARIABLE, *(["OPENAI_API_KEY"] if is_openai else [])]
    return next((key for name in names if (key := os.environ.get(name, "").strip())), None)
