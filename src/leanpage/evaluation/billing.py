"""What a month of pages costs under each way of billing. Pure."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal

from leanpage.vlm.cost import Price

HOURS_A_MONTH = 730
# Round figures to show the reckoning with. They are no vendor's prices, and every output says so.
EXAMPLE = Price("USD", Decimal("0.10"), Decimal("0.40"), Decimal("0.001"), Decimal(1))


@dataclass(frozen=True, slots=True)
class Month:
    """A page is one request: its picture goes in, and its text comes out."""

    pages: int
    input_tokens: int
    output_tokens: int
    busy_hours: float
    costs: dict[str, Decimal]  # by the ways that have a price: token, request, gpu_hour
    gpu_all_month: Decimal | None  # for GPUs that are kept on, busy or not
    gpu_pays_from: int | None  # pages a month, from which one that is kept on is the cheapest; None if it never is

    @property
    def rented_hours(self) -> int:
        return max(math.ceil(self.busy_hours), 1)

    @property
    def cheapest(self) -> str | None:
        return min(self.costs, key=self.costs.__getitem__) if len(self.costs) > 1 else None


def text_price(price: Price, tokens: int) -> Decimal | None:
    """Text is what a model writes. With a price for input alone, it is taken for a prompt."""
    rate = price.per_million_output or price.per_million_input
    return Price(price.currency, per_million_output=rate).of(0, tokens) if rate else None


def month_of(pages: int, picture_tokens: int, text_tokens: float, price: Price, tokens_per_second: float) -> Month:
    """The tokens are those of one page."""
    written, is_prompt = round(text_tokens * pages), price.per_million_input and not price.per_million_output
    read, hours = 0 if is_prompt else picture_tokens * pages, written / tokens_per_second / 3600
    costs = {}
    if (of_text := text_price(price, written)) is not None:
        costs["token"] = of_text + replace(price, per_request=Decimal(0)).of(read, 0)
    if price.per_request:
        costs["request"] = price.per_request * pages
    if not price.per_hour:
        return Month(pages, read, written, hours, costs, None, None)
    one_gpu, pays_from = price.per_hour * HOURS_A_MONTH, None
    if costs and min(costs.values()):
        pays_from = math.ceil(one_gpu * pages / min(costs.values()))
        pays_from = pays_from if hours / pages * pays_from <= HOURS_A_MONTH else None
    costs["gpu_hour"] = price.per_hour * max(math.ceil(hours), 1)
    return Month(pages, read, written, hours, costs, one_gpu * max(math.ceil(hours / HOURS_A_MONTH), 1), pays_from)
