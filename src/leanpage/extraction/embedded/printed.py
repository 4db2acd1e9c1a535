"""Finds where a page also prints what the file's data states."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from leanpage.document.frames import on_page
from leanpage.document.geometry import Box
from leanpage.extraction.concepts import Concept
from leanpage.extraction.embedded.statement import Fact, Facts, Value
from leanpage.extraction.meaning.senses import sense_of
from leanpage.extraction.meaning.terms import folded, terms_in
from leanpage.extraction.normal import Conventions, amounts_in, currencies_in, dates_in
from leanpage.extraction.text import PageText, Phrase

ITEM_ROWS = 4  # how far from an item's total the rest of it may stand
PLACES_TRIED = 12
_TOTALS = {Concept.NET_TOTAL, Concept.TAX_TOTAL, Concept.GRAND_TOTAL, Concept.AMOUNT_DUE, Concept.AMOUNT_PAID}
_ADDRESSES = {Concept.SELLER_ADDRESS, Concept.BUYER_ADDRESS}


class Spot(NamedTuple):
    row: int  # counted through the document
    box: Box  # on the straightened page
    text: str


class _Squeezed(NamedTuple):
    """A row's letters and digits, and where each stands."""

    text: str
    places: list[tuple[Phrase, int]]


class Print:
    """Is indexed only as far as it is asked."""

    def __init__(self, texts: list[PageText], conventions: Conventions) -> None:
        self._rows = [row for text in texts for row in text.rows]
        self._all = range(len(self._rows))
        self._conventions = conventions
        self._squeezed: dict[int, _Squeezed] = {}

    @property
    def is_empty(self) -> bool:
        return not self._rows

    @cached_property
    def text(self) -> str:
        return "\n".join(" ".join(phrase.text for phrase in row) for row in self._rows)

    def placed(self, concept: Concept, fact: Fact) -> Fact | None:
        """None if it is not printed."""
        if concept in _ADDRESSES:
            return self._address(fact)
        spots = self._spots(fact.value, self._all)
        if concept is Concept.CURRENCY and not spots:
            spots = list(self._currency_signs(str(fact.value)))[::-1]
        if concept in _TOTALS:
            spots.reverse()  # an item's amount may equal a total, and stands above it
        else:
            spots = [spot for spot in spots if self._rows[spot.row][0].page is self._rows[spots[0].row][0].page]
        best = max(spots[:PLACES_TRIED], key=lambda spot: self._is_labelled(spot, concept), default=None)
        return best and self._at(fact, best)

    def labels_another(self, concept: Concept, fact: Fact) -> bool:
        """Whether the page prints this total, and as another amount."""
        amounts = self._amounts.items() if concept in _TOTALS else ()
        labelled = {amount for amount, spots in amounts if self._is_labelled(spots[-1], concept)}
        return bool(labelled) and not any(
            self._is_labelled(spot, concept) for spot in self._spots(fact.value, self._all)
        )

    def placed_items(self, items: list[Facts]) -> list[Facts]:
        """Items are printed in their order, each with its total."""
        placed, first_row = [], 0
        for item in items:
            anchor = item.get(Concept.ITEM_TOTAL) or item[Concept.ITEM_QUANTITY]
            spots = self._spots(anchor.value, range(first_row, len(self._rows)), PLACES_TRIED)
            options = [(spot.row, self._item_near(item, spot.row, first_row)) for spot in spots]
            row, found = max(options, key=lambda option: len(option[1]), default=(first_row - 1, {}))
            placed.append(item | found)
            first_row = row + 1
        return placed

    def _item_near(self, item: Facts, row: int, first_row: int) -> Facts:
        rows = range(max(first_row, row - ITEM_ROWS), min(row + ITEM_ROWS + 1, len(self._rows)))
        found, taken = {}, set[Spot]()
        for concept, fact in reversed(item.items()):  # the total first, which stands furthest right
            spots = self._spots(fact.value, rows)
            if concept is Concept.ITEM_NAME and not spots:  # it is wrapped
                spots = [
                    spot._replace(text=fact.text) for spot in self._spots(re.split(r"(?<=\w\w)\W", fact.text)[0], rows)
                ]
            if free := [spot for spot in spots if spot not in taken]:
                taken.add(spot := min(free, key=lambda spot: (abs(spot.row - row), spot.row < row, -spot.box.right)))
                found[concept] = self._at(fact, spot)
        return found

    def _address(self, fact: Fact) -> Fact | None:
        street, *others = fact.text.split(", ")
        for first in self._spots(street, self._all, 1):
            rows = range(first.row, min(first.row + 2 * len(others) + 1, len(self._rows)))
            spots = [first]
            for line in (line for line in others if len(line) > 2):  # not the country's code
                near = [
                    spot for spot in self._spots(line, rows) if spot.box.touches(spots[-1].box, 2 * spot.box.height)
                ]
                spots += near[:1]
            whole = Spot(first.row, Box.around(spot.box for spot in spots), ", ".join(spot.text for spot in spots))
            return self._at(fact, whole)
        return None

    def _at(self, fact: Fact, spot: Spot) -> Fact:
        page = self._rows[spot.row][0].page
        return replace(fact, text=spot.text, page=page.number, box=on_page(page, spot.box))

    def _is_labelled(self, spot: Spot, concept: Concept) -> bool:
        labels = (phrase.text for phrase in self._rows[spot.row] if phrase.box.left < spot.box.left)
        senses = (sense_of(term.name for term in terms_in(label) if term.is_known) for label in labels)
        return any(sense and sense.concept is concept for sense in senses)

    def _spots(self, value: Value, rows: range, most: int | None = None) -> list[Spot]:
        if isinstance(value, str):
            wanted = "".join(filter(str.isalnum, folded(value)))
            return [spot for row in rows for spot in self._matches(wanted, row)][:most] if wanted else []
        # A credit note prints its sums with a sign or without.
        spots = self._dates.get(value, []) if isinstance(value, date) else self._amounts.get(abs(value), [])
        start, end = (bisect_left(spots, row, key=lambda spot: spot.row) for row in (rows.start, rows.stop))
        return spots[start : min(end, start + most) if most else end]

    def _matches(self, wanted: str, row: int) -> Iterator[Spot]:
        if row not in self._squeezed:
            self._squeezed[row] = _squeeze(self._rows[row])
        text, places = self._squeezed[row]
        for match in re.finditer(re.escape(wanted), text) if wanted in text else ():
            (first, start), (last, end) = places[match.start()], places[match.end() - 1]
            if _run_on(first.text[max(start - 1, 0) : start], wanted[0]) or _run_on(
                last.text[end + 1 :][:1], wanted[-1]
            ):
                continue
            phrases = list(dict.fromkeys(phrase for phrase, _ in places[match.start() : match.end()]))
            spans = [(one, start if one is first else 0, end + 1 if one is last else len(one.text)) for one in phrases]
            box = Box.around(phrase.part(left, right) for phrase, left, right in spans)
            yield Spot(row, box, " ".join(phrase.text[left:right] for phrase, left, right in spans))

    def _phrases(self) -> Iterator[tuple[int, Phrase]]:
        return ((number, phrase) for number, row in enumerate(self._rows) for phrase in row)

    def _currency_signs(self, code: str) -> Iterator[Spot]:
        for row, phrase in self._phrases():
            for reading in currencies_in(phrase.text, self._conventions):
                if code in (reading.value, *reading.alternatives):
                    yield _spot(row, phrase, reading.start, reading.end)

    @cached_property
    def _amounts(self) -> dict[Decimal, list[Spot]]:
        """In every way that each can be read, since the data says which is meant."""
        spots = defaultdict(list)
        for row, phrase in self._phrases():
            ways = (Conventions(), Conventions(groups_by_spaces=False))
            for reading in dict.fromkeys(reading for way in ways for reading in amounts_in(phrase.text, way)):
                for amount in (reading.value, *reading.alternatives):
                    spots[abs(amount)].append(_spot(row, phrase, reading.start, reading.end))
        return spots

    @cached_property
    def _dates(self) -> dict[date, list[Spot]]:
        spots = defaultdict(list)
        for row, phrase in self._phrases():
            for reading in dates_in(phrase.text, Conventions(languages=self._conventions.languages)):
                for day in (reading.value, *reading.alternatives):
                    spots[date.fromisoformat(str(day))].append(_spot(row, phrase, reading.start, reading.end))
        return spots


def _spot(row: int, phrase: Phrase, start: int, end: int) -> Spot:
    return Spot(row, phrase.part(start, end), phrase.text[start:end])


def _squeeze(row: list[Phrase]) -> _Squeezed:
    signs = [
        (plain, (phrase, at))
        for phrase in row
        for at, sign in enumerate(phrase.text)
        for plain in (sign.lower() if sign.isascii() else folded(sign))
        if plain.isalnum()
    ]
    return _Squeezed("".join(sign for sign, _ in signs), [place for _, place in signs])


def _run_on(neighbour: str, own: str) -> bool:
    """Whether a match is only part of a longer number or word."""
    return neighbour.isdigit() if own.isdigit() else own.isascii() and neighbour.isascii() and neighbour.isalpha()
