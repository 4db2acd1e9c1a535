"""Finds where a value is printed on a page. Pure."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from leanpage.document.frames import on_page
from leanpage.document.geometry import Box
from leanpage.extraction.fields import Field, Type
from leanpage.extraction.normal import Conventions, Reading, amounts_in, currencies_in, dates_in
from leanpage.extraction.text import PageText, Phrase

_FIRST_SPACELESS = "\u0e00"  # from Thai on, scripts may have no spaces to show where a word ends


@dataclass(frozen=True, slots=True)
class Place:
    box: Box | None
    text: str
    alternatives: tuple[Any, ...] = ()  # what else this text may mean


class Finder:
    """Of several places with the value it takes the next after the last that it found, as answers follow the page."""

    def __init__(self, text: PageText, conventions: Conventions) -> None:
        self._text, self._conventions, self._top = text, conventions, 0.0
        self._indexes: dict[object, dict[Any, list[Place]]] = {}

    def place(self, printed: str, value: Any, field: Field) -> Place | None:
        if field.type in (Type.NUMBER, Type.INTEGER):
            places = self._index(amounts_in).get(Decimal(str(value)), [])
        elif field.type is Type.DATE:
            places = self._index(dates_in).get(value, [])
        else:
            places = next(filter(None, (list(order.places(printed)) for order in self._orders)), [])
            places = places or self._index(currencies_in).get(value, [])
        found = next((p for p in places if p.box and p.box.bottom > self._top), places[0] if places else None)
        if found and found.box:
            self._top = found.box.top
        return found

    def _index(self, read: Callable[[str, Conventions], Sequence[Reading]]) -> dict[Any, list[Place]]:
        if read not in self._indexes:
            index = self._indexes[read] = defaultdict(list)
            for phrase in self._text.phrases:
                for one in read(phrase.text, self._conventions):
                    box, meanings = (
                        on_page(phrase.page, phrase.part(one.start, one.end)),
                        (one.value, *one.alternatives),
                    )
                    for meaning in meanings:
                        others = tuple(other for other in meanings if other != meaning)
                        index[meaning].append(Place(box, phrase.text[one.start : one.end], others))
        return self._indexes[read]

    @cached_property
    def _orders(self) -> list["_Letters"]:
        """A value of several lines runs on either across the page, or down beside another column."""
        phrases, columns = self._text.phrases, list[list[Phrase]]()
        for phrase in phrases:
            above = next((column for column in reversed(columns) if _is_under(phrase, column[-1])), None)
            if above is None:
                columns.append(above := [])
            above.append(phrase)
        return [_Letters(phrases), _Letters([phrase for column in columns for phrase in column])]


def _is_under(phrase: Phrase, other: Phrase) -> bool:
    overlaps = phrase.box.left < other.box.right and other.box.left < phrase.box.right
    return overlaps and 0.5 * other.size < phrase.box.top - other.box.top < 2.5 * other.size


class _Letters:
    """Letters and digits alone, since readers differ in case, spaces and punctuation."""

    def __init__(self, phrases: Sequence[Phrase]) -> None:
        found = [(key, p, at) for p in phrases for at, char in enumerate(p.text) for key in _keys(char)]
        self._text, self._origins = "".join(key for key, _, _ in found), [(p, at) for _, p, at in found]

    def places(self, printed: str) -> Iterator[Place]:
        key, start = "".join(map(_keys, printed)), -1
        while key and (start := self._text.find(key, start + 1)) >= 0:
            origins = self._origins[start : start + len(key)]
            (first, begin), (last, end) = origins[0], origins[-1]
            if _runs_on(first.text[begin - 1 : begin + 1]) or _runs_on(last.text[end : end + 2]):
                continue
            spans = [
                (phrase, begin if phrase is first else 0, end + 1 if phrase is last else len(phrase.text))
                for phrase in dict.fromkeys(phrase for phrase, _ in origins)
            ]
            box = on_page(first.page, Box.around([phrase.part(left, right) for phrase, left, right in spans]))
            yield Place(box, " ".join(phrase.text[left:right] for phrase, left, right in spans))


def _keys(char: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", char).casefold()))


def _runs_on(pair: str) -> bool:
    """Whether two neighbours are of one word or number, of which a value cannot be just a part."""
    return len(pair) == 2 and (pair.isdigit() or (pair.isalpha() and max(pair) < _FIRST_SPACELESS))
