"""An invoice's arithmetic: quantity times price, the sum of the lines, and net plus tax."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

from leanpage.document.frames import straightened
from leanpage.extraction.concepts import Concept
from leanpage.extraction.fields import Path, Wanted
from leanpage.extraction.findings import Findings, Problem
from leanpage.extraction.invoices.arithmetic import CENT, multiplies
from leanpage.extraction.invoices.members import line_concepts, members_of
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.normal import Conventions
from leanpage.extraction.tables.rows import Figure, Piece, figures_in
from leanpage.extraction.tables.words import terms_of
from leanpage.extraction.text import PageText

_ROUNDING = 2 * CENT  # of a tax that is rounded for each rate
_COINS = (Decimal("0.05"), Decimal("0.1"), Decimal(1))  # to which cash totals are rounded
_PRICED_PER = (10, 12, 100, 1000)
_MOST_ADJUSTMENTS, _MOST_COMBINED = 10, 3  # with more, some combination would explain any difference
_LINE_REACH = (2, 12)  # ems above and below a line's total, in which its discounts are printed
_ADJUSTING = frozenset(("discount", "fee", "delivery", "tip", "rounding", "deposit", "deduction", "insurance"))
_TOTALS = (Concept.NET_TOTAL, Concept.TAX_TOTAL, Concept.GRAND_TOTAL)


class Outcome(NamedTuple):
    paths: tuple[Path, ...]  # the values that it confirms, or casts doubt on
    problem: Problem | None = None


class Sums:
    """A difference that discounts or charges may explain gives no outcome: it is neither proof nor fault."""

    def __init__(
        self, findings: Findings, wanted: list[Wanted], texts: Sequence[PageText], conventions: Conventions
    ) -> None:
        self._findings, self._wanted, self._conventions = findings, wanted, conventions
        self._texts = {text.page.number: text for text in texts}
        self._amounts = {path: amount for path in findings.values if (amount := self._amount(path)) is not None}
        concepts = {one.path: meaning_of(one) for one in wanted if one.path in self._amounts}
        self._totals = {concept: path for path, concept in reversed(concepts.items()) if concept in _TOTALS}
        self._extras = [self._amounts[path] for path, concept in concepts.items() if concept is None]

    def outcomes(self) -> Iterator[Outcome]:
        yield from self._net_plus_tax()
        for array in self._wanted:
            if concepts := line_concepts(array):
                lines = self._lines(array, concepts)
                for line, others in lines:
                    yield from self._quantity_times_price(line, others)
                yield from self._sum_of_lines(array.path, [line for line, _ in lines])

    def _amount(self, path: Path) -> Decimal | None:
        value = self._findings.values[path].value
        if isinstance(value, int | float) and not isinstance(value, bool) and Decimal(str(value)).is_finite():
            amount = Decimal(str(value))
            return amount if isinstance(value, int) else amount + 0 * CENT  # 4.5 was printed as 4.50
        return None

    def _net_plus_tax(self) -> Iterator[Outcome]:
        if len(self._totals) < len(_TOTALS):
            return
        paths = tuple(self._totals[concept] for concept in _TOTALS)
        net, tax, gross = (self._amounts[path] for path in paths)
        difference = gross - net - tax
        if abs(difference) <= _ROUNDING or _is_cash_rounding(difference, gross):
            yield Outcome(paths)
        elif net != gross and not _explains(self._adjustments, difference):  # a subtotal may include the tax
            message = f"net {net} plus tax {tax} is {net + tax}, but the total is {gross}"
            yield Outcome(paths, Problem(paths[-1], "mismatch", message))

    def _lines(self, array: Wanted, meanings: list[Concept | None]) -> list[tuple[dict[Concept, Path], list[Decimal]]]:
        """Each line's amounts by their concepts, and its others, such as a discount."""
        concepts = {member.path: concept for member, concept in zip(members_of(array), meanings, strict=True)}
        depth = len(array.path)
        lines: dict[str | int, tuple[dict[Concept, Path], list[Decimal]]] = defaultdict(lambda: ({}, []))
        for path in self._findings.values:
            if len(path) > depth and path[:depth] == array.path:
                line, others = lines[path[depth]]
                concept = concepts.get(path[depth + 1 :])
                if path in self._amounts and concept:
                    line.setdefault(concept, path)
                if path in self._amounts and concept in (None, Concept.ITEM_TAX, Concept.ITEM_TAX_RATE):
                    others.append(self._amounts[path])
        return list(lines.values())

    def _quantity_times_price(self, line: dict[Concept, Path], others: list[Decimal]) -> Iterator[Outcome]:
        paths = tuple(line[c] for c in (Concept.ITEM_QUANTITY, Concept.ITEM_PRICE, Concept.ITEM_TOTAL) if c in line)
        if len(paths) < 3:
            return
        quantity, price, total = (self._amounts[path] for path in paths)
        if multiplies(quantity, price, total):
            yield Outcome(paths)
            return
        if not total or any(multiplies(quantity / per, price, total) for per in _PRICED_PER):
            return  # a gift, or a price for a hundred
        if self._findings.values[paths[-1]].evidence.reader == "xml":
            return  # its allowances are not on the page
        near = self._figures_near(paths)
        rates = [*others, *(figure.value for figure in near), *self._tax_rates]
        amounts = [*others, *(figure.value for figure in near if not figure.is_rate)]
        difference = abs(total) - abs(quantity * price)
        is_explained = _explains([a for a in amounts if a < 0] or amounts, difference, 2) or any(
            multiplies(quantity, price + sign * amount, total) for amount in amounts for sign in (1, -1)
        )
        if not is_explained and not any(multiplies(quantity * factor, price, total) for factor in _factors(rates)):
            message = f"{quantity} × {price} is {quantity * price:.2f}, but the line's total is {total}"
            yield Outcome(paths, Problem(paths[-1], "mismatch", message))

    def _sum_of_lines(self, array: Path, lines: list[dict[Concept, Path]]) -> Iterator[Outcome]:
        paths = [line[Concept.ITEM_TOTAL] for line in lines if Concept.ITEM_TOTAL in line]
        totals = {concept: self._amounts[path] for concept, path in self._totals.items()}
        tax = totals.pop(Concept.TAX_TOTAL, None)
        if not paths or len(paths) < len(lines) or not totals:
            return
        if self._findings.values[paths[0]].evidence.reader == "xml":  # it states their sum, and is held to that
            return
        added = sum((self._amounts[path] for path in paths), Decimal(0))
        slack = max(_ROUNDING, CENT * len(paths) / 2)
        for concept, total in totals.items():
            if abs(abs(total) - abs(added)) <= slack or _is_cash_rounding(total - added, total):
                yield Outcome((*paths, self._totals[concept]))
                return
        differences = [total - added for total in totals.values()]
        if Concept.GRAND_TOTAL in totals and tax is not None:
            differences.append(totals[Concept.GRAND_TOTAL] - tax - added)
        is_taxed = Concept.NET_TOTAL not in totals and tax is None  # the tax then stands between, and is not wanted
        adjustments = self._adjustments + (self._labelled(frozenset(("tax",))) if is_taxed else [])
        if (is_taxed and not self._texts and differences[0] > 0) or any(
            _explains(adjustments, difference, slack=max(slack, _COINS[0] * is_taxed)) for difference in differences
        ):
            return
        total = totals.get(Concept.NET_TOTAL, next(iter(totals.values())))
        name = "net total" if Concept.NET_TOTAL in totals else "total"
        yield Outcome(
            tuple(paths), Problem(array, "mismatch", f"the lines add up to {added}, but the {name} is {total}")
        )

    @cached_property
    def _adjustments(self) -> list[Decimal]:
        return self._extras + self._labelled(_ADJUSTING)

    @cached_property
    def _tax_rates(self) -> list[Decimal]:
        """Those printed, and the one that the totals imply."""
        rates = {one.value for terms, figures in self._rows if "tax" in terms for one in figures if one.is_rate}
        net, tax, gross = (self._amounts.get(self._totals.get(concept, ()), 0 * CENT) for concept in _TOTALS)
        if tax and (base := net or gross - tax):
            rates.add(round(100 * tax / base, 1) if abs(tax) < abs(base) else Decimal(0))
        return sorted(rates)

    def _labelled(self, labels: frozenset[str]) -> list[Decimal]:
        """The amount that ends each row with such a label. Those at the document's end come first."""
        rows = (figures for terms, figures in reversed(self._rows) if terms & labels)
        last = ([figure.value for figure in figures if not figure.is_rate and figure.value] for figures in rows)
        return [amount for values in last for amount in _ending(values)]

    @cached_property
    def _rows(self) -> list[tuple[frozenset[str], list[Figure]]]:
        rows = (row for text in self._texts.values() for row in text.rows)
        labelled = ((terms_of(" ".join(phrase.text for phrase in row))[0], row) for row in rows)
        return [
            (terms, [figure for phrase in row for figure in figures_in(Piece.of(phrase), self._conventions)])
            for terms, row in labelled
            if terms & _ADJUSTING or "tax" in terms
        ]

    def _figures_near(self, paths: tuple[Path, ...]) -> list[Figure]:
        """Those of the line's own row, and of rows below it that speak of a discount or a charge."""
        evidence = self._findings.values[paths[-1]].evidence
        if not evidence.box or not (text := self._texts.get(evidence.page or 0)):
            return []
        box = straightened(text.page, evidence.box)
        own = {abs(self._amounts[path]) for path in paths}
        figures = []
        is_adjusting = False
        for row in text.rows:
            down = (row[0].box.center_y - box.center_y) / max(row[0].size, 1.0)
            if -_LINE_REACH[0] < down < _LINE_REACH[1]:
                is_adjusting |= bool(terms_of(" ".join(phrase.text for phrase in row))[0] & _ADJUSTING)
                if is_adjusting or abs(down) < 1:
                    figures += [one for phrase in row for one in figures_in(Piece.of(phrase), self._conventions)]
        return [figure for figure in figures if figure.is_rate or abs(figure.value) not in own]


def _ending(values: list[Decimal]) -> list[Decimal]:
    """A tax rate may follow the amount."""
    return [value for value in values if value.as_tuple().exponent != 0][-1:] or values[-1:]


def _is_cash_rounding(difference: Decimal, total: Decimal) -> bool:
    has_cents = (total - difference) % 1 != 0
    return has_cents and any(total % coin == 0 and abs(difference) <= coin * Decimal("0.8") for coin in _COINS)


def _explains(
    adjustments: Iterable[Decimal], difference: Decimal, most: int = _MOST_COMBINED, slack: Decimal = _ROUNDING
) -> bool:
    """A discount is printed with a minus or without, so each may count either way."""
    amounts = [0 * CENT, *list(dict.fromkeys(abs(amount) for amount in adjustments))[:_MOST_ADJUSTMENTS]]
    return any(
        abs(sum(sign * amount for sign, amount in zip(signs, chosen, strict=True)) - difference) <= slack
        for count in range(1, most + 1)
        for chosen in combinations(amounts, count)
        for signs in product((1, -1), repeat=count)
    )


def _factors(rates: list[Decimal]) -> Iterator[Decimal]:
    """Of a discount, of a tax that only the price or only the total includes, and of both."""
    shares = list(dict.fromkeys(abs(rate) / 100 for rate in rates if 0 < abs(rate) < 100))[:_MOST_ADJUSTMENTS]
    for discount, tax in product([Decimal(0), *shares], repeat=2):
        yield from ((1 - discount) * (1 + tax), (1 - discount) / (1 + tax))
