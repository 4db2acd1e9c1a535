"""A bill's net, tax and gross totals, chosen together: labels propose them, and arithmetic decides."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations, product

from leanpage.extraction.concepts import Concept
from leanpage.extraction.index import shapes
from leanpage.extraction.index.cells import Cell, is_prose
from leanpage.extraction.index.document import DocumentIndex, known
from leanpage.extraction.index.nearest import Side, strangers_in
from leanpage.extraction.index.values import Value
from leanpage.extraction.invoices.guesses import Guess, best_of
from leanpage.extraction.invoices.naming import cached_sense
from leanpage.extraction.invoices.tax_rates import HIGHEST_RATE, summed_rates
from leanpage.extraction.meaning.terms import Term

NET, TAX, GROSS, DUE = Concept.NET_TOTAL, Concept.TAX_TOTAL, Concept.GRAND_TOTAL, Concept.AMOUNT_DUE
_CENT = Decimal("0.011")
_ROUNDING = Decimal("0.051")  # to the smallest coin
_SHORTLIST = 8
_PAPERS = frozenset(("invoice", "receipt", "bill", "order"))
_PAYMENTS = frozenset(("cash", "card", "paid", "payment", "received", "credit", "debit"))
_ADJUSTMENTS = frozenset(("tax", "fee", "tip", "delivery", "rounding", "discount"))
_LEAST_WORTH = 1.1  # of the labels of three amounts together; below it, their adding up is taken for chance


@dataclass(eq=False)
class _Amount:
    candidate: Value
    row: frozenset[str]  # the known terms of the label before it
    is_alone: bool  # in its row
    scores: defaultdict[Concept, float] = field(default_factory=lambda: defaultdict(float))

    @property
    def value(self) -> Decimal:
        return Decimal(self.candidate.value)

    @property
    def is_payment(self) -> bool:
        return bool(self.row & _PAYMENTS) and not self.row & {"change", "due", "tax", "discount", "fee", "quantity"}


def totals_of(index: DocumentIndex) -> dict[Concept, list[Guess]]:
    amounts = _amounts(index)
    _weigh_columns(amounts)
    _weigh_sizes(amounts)
    _weigh_sums(amounts)
    _weigh_payments(amounts)
    summed = _weigh_tax(amounts)
    _weigh_rounding(amounts)
    guesses = {
        role: [Guess.of(amount.candidate, amount.scores[role]) for amount in amounts if amount.scores[role] > 0]
        for role in (NET, TAX, GROSS, DUE)
    }
    if summed:
        guesses[TAX] = [summed]
    total = best_of(guesses[GROSS])
    if total and (sums := summed_rates((amount.candidate for amount in amounts), total)):
        for role, whole in zip((NET, TAX), sums, strict=True):
            printed = [one.scored(max(one.score, whole.score)) for one in guesses[role] if one.value == whole.value]
            guesses[role] = printed or [whole]
    guesses[Concept.AMOUNT_PAID] = _paid(amounts, guesses)
    if not any(guess.score > 0.6 for guess in guesses[DUE]):
        guesses[DUE] += [guess.scored(min(guess.score, 1.0) * 0.75) for guess in guesses[GROSS]]
    return guesses


def _amounts(index: DocumentIndex) -> list[_Amount]:
    numbers = [number for number in index.numbers if not number.is_percentage and not _is_code(number)]
    with_cents = [number for number in numbers if _has_cents(number)]
    uses_cents = len(with_cents) >= 3
    in_row: defaultdict[tuple[int, int], list[Value]] = defaultdict(list)
    for number in with_cents if uses_cents else numbers:
        in_row[number.span.cell.place[:2]].append(number)
    values = {place: {one.value for one in row} for place, row in in_row.items()}
    is_item = {place: _is_item(row) for place, row in {c.place[:2]: c.row for c in index.cells}.items()}
    amounts = []
    for number in numbers:
        before, above = number.label(Side.BEFORE), number.label(Side.ABOVE)
        row = in_row[place := number.span.cell.place[:2]]
        is_own = before is not None and (before.weight > 0.9 or row == [number])
        own = before if is_own else above if row == [number] and above and above.weight > 0.9 else None
        amount = _Amount(
            number,
            known(own.terms) if own else frozenset(),
            len(values.get(place, ())) < 2 or (is_own and number is row[-1]),
        )
        is_money = _has_cents(number) or (not uses_cents and index.is_bill and not is_prose(number.span.cell))
        _read_labels(amount, 1.0 if is_money else 0.5, is_item[place])
        amounts.append(amount)
    return amounts


def _is_code(number: Value) -> bool:
    text = number.span.text
    if not text.isdecimal():
        return False
    label = number.label(Side.BEFORE)
    names = known(label.terms) - {"tax"} if label else frozenset()
    numbers_the_paper = bool(names) and names <= _PAPERS and not shapes.MONEY.search(number.span.cell.text)
    return numbers_the_paper or len(text) > 9 or text[:-1].startswith("0")


def _paid(amounts: list[_Amount], totals: dict[Concept, list[Guess]]) -> list[Guess]:
    """What a label calls paid. With no such label, a bill that is settled was paid in full."""
    stated = [one for one in amounts if "paid" in one.row and one.row <= {"paid", "amount", "total"}]
    if stated:
        return [Guess.of(one.candidate, 0.9) for one in stated]
    due, gross = (best_of(totals[role]) for role in (DUE, GROSS))
    if due and gross and due.score > 0.6 and 0 < due.value < gross.value - _ROUNDING:
        part = gross.value - due.value
        return [
            Guess(part, (one.candidate.span,), 0.85) for one in amounts if one.is_payment and abs(one.value) == part
        ]
    is_settled = any(one.is_payment for one in amounts) or not any(guess.score > 0.6 for guess in totals[DUE])
    return [guess.scored(min(guess.score, 1.0) * 0.75) for guess in totals[GROSS]] if is_settled else []


def _has_cents(number: Value) -> bool:
    return bool(number.value.as_tuple().exponent == -2) or not number.span.text[-1].isdecimal()


def _read_labels(amount: _Amount, weight: float, is_item: bool) -> None:
    before, above = amount.candidate.label(Side.BEFORE), amount.candidate.label(Side.ABOVE)
    readings: list[tuple[tuple[Term, ...], float]] = []
    if before:
        readings.append((before.terms, max(before.weight, 0.85) if amount.is_alone else min(before.weight, 0.6)))
    if above:
        readings.append((above.terms, above.weight * (0.6 if is_item else 0.95)))
    if before and not amount.is_alone and known(before.terms) & {"total", "subtotal"}:
        for role in (NET, TAX):
            amount.scores[role] = 0.25 * weight
        if above and known(above.terms) & {"tax", "net", "gross"}:
            readings.append((before.terms + above.terms, 0.8))
    for terms, its_weight in readings:
        for role, score in _roles(terms).items():
            score *= its_weight * weight * (0.75 if is_prose(amount.candidate.span.cell) else 1)
            amount.scores[role] = max(amount.scores[role], score)


def _is_item(row: list[Cell]) -> bool:
    """Under a column's head stands one line of many, unless the row holds only figures."""
    figures = sum(cell.text[-1].isdecimal() for cell in row)
    return any(sum(map(str.isalpha, cell.text)) > 5 for cell in row) and (figures > 1 or len(row) == 2)


def _roles(terms: tuple[Term, ...]) -> dict[Concept, float]:
    weight = 0.85 ** min(strangers_in(terms), 5)
    return {role: score * weight for role, score in _roles_named(known(terms) - {"currency"}).items()}


def _roles_named(names: frozenset[str]) -> dict[Concept, float]:
    if {"with", "tax"} <= names <= {"with", "tax", "rate", "bill", "price"}:  # "incl. 19% VAT" states the tax
        return {TAX: 0.7, GROSS: 0.4}
    if "due" in names and names & {"total", "amount"}:  # "Amount due by 1 May"
        names -= {"date"}
    if {"total", "rounding"} <= names:
        names = names - {"rounding", "with"} | {"final"}
    if "tax" in names and names & {"basic", "net"} and "with" not in names:
        names = names - {"basic"} | {"without"}
    sense = cached_sense(names) or cached_sense(names - {"order", "item", "your", "our"} | {"amount"})
    if not names or sense is None:
        return {}
    if sense.concept is GROSS and sense.is_vague:
        return {GROSS: 0.78 if names & {"total", "gross"} else 0.5 if "amount" in names else 0.0, NET: 0.2}
    if sense.concept is GROSS:
        score = 0.55 if names == {"gross", "price"} else 0.88 if names & {"final", "gross", "with"} else 0.8
        return {GROSS: score, TAX: 0.4 * ("with" in names), DUE: 0.9 * ("due" in names)}
    if sense.concept is Concept.AMOUNT_PAID:
        return {GROSS: 0.5}
    if sense.concept is DUE:
        return {DUE: 0.92, GROSS: 0.55 if "balance" in names else 0.8}
    if sense.concept is NET:
        return {NET: 0.9} if "without" in names else {NET: 0.85 if "net" in names else 0.7, GROSS: 0.5}
    if sense.concept is TAX:
        return {TAX: 0.9 if "total" in names else 0.8}
    return {TAX: 0.3} if sense.concept is Concept.TAX_RATE else {}


def _weigh_columns(amounts: list[_Amount]) -> None:
    """A figure that sums those over it, one for each tax rate, is the total that the column's head names."""
    by_cell = {amount.candidate.span.cell: amount for amount in amounts}
    for amount in (amount for amount in amounts if any(amount.scores.values())):
        parts, cell = list[_Amount](), amount.candidate.span.cell
        while len(parts) < _SHORTLIST and (upper := cell.above()) and upper in by_cell and not by_cell[upper].is_alone:
            parts.append(by_cell[cell := upper])
        if len(parts) > 1 and sum(part.value for part in parts) == amount.value:
            for role in (NET, TAX, GROSS):
                amount.scores[role] = max(one.scores[role] for one in (amount, *parts))
                for part in parts:
                    part.scores[role] *= 0.5


def _shortlist(amounts: list[_Amount], role: Concept) -> list[_Amount]:
    best: dict[Decimal, _Amount] = {}
    for amount in sorted(amounts, key=lambda amount: -amount.scores[role]):
        if amount.scores[role] > 0 and len(best) < _SHORTLIST:
            best.setdefault(amount.value, amount)
    return list(best.values())


def _weigh_sizes(amounts: list[_Amount]) -> None:
    """The gross total is the largest of the totals, and tax a small share of it."""
    totals = [abs(amount.value) for amount in amounts if amount.scores[GROSS] >= 0.6]
    if not (largest := max(totals, default=0)):
        return
    usual = sorted(totals)[len(totals) // 2]
    for amount in amounts:
        size = abs(amount.value)
        if size == 0 or size < HIGHEST_RATE * usual:
            amount.scores[GROSS] *= 0.5
        elif size == largest and amount.scores[GROSS] >= 0.6:
            amount.scores[GROSS] += 0.04
        if size > HIGHEST_RATE * largest:
            amount.scores[TAX] *= 0.4


def _weigh_sums(amounts: list[_Amount]) -> None:
    """A total that the rows under it add to is only a step on the way to the next."""
    start, sums = None, set[Decimal]()
    for amount in (amount for amount in amounts if amount.row and amount.is_alone):
        if amount.scores[GROSS] >= 0.4 or amount.scores[NET] >= 0.5:
            if start and start.value != amount.value and any(abs(one - amount.value) < _CENT for one in sums):
                amount.scores[GROSS] = max(amount.scores[GROSS], start.scores[GROSS]) + 0.12 * (
                    "without" not in amount.row
                )
                start.scores[GROSS] *= 0.8
            start, sums = amount, {amount.value}
        elif amount.row & _ADJUSTMENTS and len(sums) < 100:
            signs = (-1,) if "discount" in amount.row else (1, -1) if "rounding" in amount.row else (1,)
            sums |= {one + sign * abs(amount.value) for one in sums for sign in signs}


def _weigh_payments(amounts: list[_Amount]) -> None:
    """What was handed over, less the change, is what was owed."""
    payments = [amount for amount in amounts if amount.is_payment and amount.value][-_SHORTLIST:]
    changes = [amount for amount in amounts if "change" in amount.row and amount.value][-_SHORTLIST:]
    owed = {abs(paid.value) - abs(change.value) for paid, change in product(payments, changes)}
    handed = {abs(paid.value) for paid in payments} - owed if changes else set()
    exact = set() if changes else {abs(paid.value) for paid in payments}
    for amount in amounts:
        if amount.value in owed and amount.value > 0 and "change" not in amount.row:
            amount.scores[GROSS] = max(amount.scores[GROSS], 0.35) + 0.3
        elif amount.is_payment and abs(amount.value) in handed:
            amount.scores[GROSS] = 0.0
        elif amount.value in exact and amount.scores[GROSS] > 0.3 and not amount.is_payment:
            amount.scores[GROSS] += 0.15
        elif amount.is_payment and not changes and amount.value > 0 and amount.row & {"cash", "card"}:
            amount.scores[GROSS] = max(amount.scores[GROSS], 0.45)


def _weigh_tax(amounts: list[_Amount]) -> Guess | None:
    """Raises the best three for which net and tax make gross. Gives the tax if only its parts are printed."""
    nets, taxes, grosses = (_shortlist(amounts, role) for role in (NET, TAX, GROSS))
    by_value: defaultdict[Decimal, list[_Amount]] = defaultdict(list)
    for amount in amounts:
        by_value[amount.value].append(amount)

    def printed(value: Decimal, role: Concept) -> list[_Amount]:
        near = (one for step in ("0", "0.01", "-0.01") for one in by_value.get(value + Decimal(step), ()))
        best = max(near, key=lambda one: one.scores[role] + 0.1 * (one.value == value), default=None)
        return [best] if best else []

    trios: list[tuple[_Amount, tuple[_Amount, ...], _Amount]] = []
    rates = _parts_of_tax(amounts, taxes)
    for net, gross in product(nets, grosses):
        trios += [(net, (tax,), gross) for tax in printed(gross.value - net.value, TAX)]
        trios += [
            (net, parts, gross)
            for count in (2, 3)
            for parts in combinations(rates, count)
            if net.value + sum(part.value for part in parts) == gross.value and gross.value - net.value not in by_value
        ]
    for tax in taxes:
        trios += [(net, (tax,), gross) for gross in grosses for net in printed(gross.value - tax.value, NET)]
        trios += [(net, (tax,), gross) for net in nets for gross in printed(net.value + tax.value, GROSS)]
    best = max(trios, key=_worth, default=None)
    if best is None or _worth(best) < _LEAST_WORTH:
        _doubt_unequal(nets, taxes, grosses)
        return None
    net, parts, gross = best
    for amount, role, least in ((net, NET, 0.65), (parts[0], TAX, 0.65), (gross, GROSS, 0.55)):
        amount.scores[role] = max(amount.scores[role], least) + (0.25 if parts[0].value else 0.1)
    if len(parts) == 1:
        return None
    return Guess(sum(part.value for part in parts), tuple(part.candidate.span for part in parts), 0.78)


def _parts_of_tax(amounts: list[_Amount], taxes: list[_Amount]) -> list[_Amount]:
    """Two equal halves, such as India's central and state tax, are both among them."""
    parts = []
    for tax in (tax for tax in taxes if tax.value):
        at = amounts.index(tax)
        parts += [one for one in amounts[at : at + 4] if one.value == tax.value and one.scores[TAX]][:2]
    return parts[:_SHORTLIST]


def _worth(trio: tuple[_Amount, tuple[_Amount, ...], _Amount]) -> float:
    net, parts, gross = trio
    tax, tax_score = sum(part.value for part in parts), min(part.scores[TAX] for part in parts)
    if not net.value or not 0 <= tax / net.value <= HIGHEST_RATE or (not tax and not tax_score):
        return 0.0
    return net.scores[NET] + tax_score + gross.scores[GROSS] - (0.0 if tax else 0.5)


def _doubt_unequal(nets: list[_Amount], taxes: list[_Amount], grosses: list[_Amount]) -> None:
    """Where prices include tax, the subtotal is no net total. Any other three that do not add up are all in doubt."""
    if not (nets and taxes and grosses and taxes[0].value and taxes[0].scores[TAX] > 0.4):
        return
    if nets[0].value == grosses[0].value:
        nets[0].scores[NET] *= 0.4
    elif nets[0].scores[NET] > 0.6:
        for amount, role in ((nets[0], NET), (taxes[0], TAX), (grosses[0], GROSS)):
            amount.scores[role] *= 0.9


def _weigh_rounding(amounts: list[_Amount]) -> None:
    """A total that follows the best one and differs by a rounding is the last word."""
    best = max(amounts, key=lambda amount: amount.scores[GROSS], default=None)
    if best is None or best.value % Decimal("0.05") == 0:
        return
    at = amounts.index(best)
    for amount in amounts[at + 1 : at + 8]:
        is_rounded = 0 < abs(amount.value - best.value) < _ROUNDING and amount.value % Decimal("0.05") == 0
        if is_rounded and (amount.scores[GROSS] > 0.3 or "rounding" in amount.row):
            amount.scores[GROSS], best.scores[GROSS] = best.scores[GROSS], 0.6 * best.scores[GROSS]
            return
