"""A bill's summary by tax rate, where no row adds it up."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from leanpage.extraction.index.values import Value
from leanpage.extraction.invoices.guesses import Guess

HIGHEST_RATE = Decimal("0.35")
_SUMMED = 0.78  # under review, since the page does not print it


def summed_rates(amounts: Iterable[Value], total: Guess) -> tuple[Guess, Guess] | None:
    """The net and the tax of rows that each give net, tax and gross, if together they make the total."""
    by_row: defaultdict[tuple[int, int], list[Value]] = defaultdict(list)
    for amount in amounts:
        by_row[amount.span.cell.place[:2]].append(amount)
    rows = [sorted(row[-3:], key=lambda amount: amount.value) for row in by_row.values() if len(row) > 2]
    rates = [(net, tax) for tax, net, gross in rows if _is_taxed(net.value, tax.value, gross.value)]
    if len(rates) < 2 or sum(amount.value for rate in rates for amount in rate) != total.value:
        return None
    nets, taxes = zip(*rates, strict=True)
    return _sum_of(nets), _sum_of(taxes)


def _is_taxed(net: Decimal, tax: Decimal, gross: Decimal) -> bool:
    return net + tax == gross and 0 <= tax <= HIGHEST_RATE * net


def _sum_of(parts: tuple[Value, ...]) -> Guess:
    return Guess(sum(part.value for part in parts), tuple(part.span for part in parts), _SUMMED)
