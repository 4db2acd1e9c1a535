"""Arrays of scalars."""

from collections.abc import Iterator
from itertools import islice, takewhile

import regex

from leanpage.extraction.fields import Field, Type
from leanpage.extraction.page import shapes
from leanpage.extraction.page.anything import guesses_for, shape_of
from leanpage.extraction.page.cells import Cell, Span
from leanpage.extraction.page.choices import choice_in
from leanpage.extraction.page.choosing import LEAST, Guess, ranked
from leanpage.extraction.page.front import authors
from leanpage.extraction.page.index import DocumentIndex
from leanpage.extraction.page.pairs import Pair, is_label, lines_of, pairs_for
from leanpage.extraction.page.query import Query
from leanpage.extraction.page.sentences import parties_defined

_BULLET = regex.compile(r"(?:[-–•●▪◦*·]|\(?(?:\d{1,2}|[a-z])[.)]) +")
_ITEM = regex.compile(r"(?:\([^()]*\)|[^,;·•、，；]|(?<=\d),(?=\d))+")
_BETWEEN_SEMICOLONS = regex.compile(r"[^;；]+")
_LAST_AND = regex.compile(r" (?:and|und|et|y|&) ")
_MOST_ITEMS = 200  # under one label


def items_for(item: Field, query: Query, index: DocumentIndex) -> list[Guess]:
    if (shape := shape_of(item, query)) and item.type is Type.TEXT:
        guesses = ranked(guesses_for(item, query, index))
        if shape not in (shapes.PHONE, shapes.BIC) and not any(guess.score > 0.7 for guess in guesses[1:]):
            guesses = ranked(Guess.of(one, 0.8) for one in index.shaped(shape))
        return _in_order([guess for guess in guesses if guess.score >= LEAST])
    pair = max(pairs_for(query, index), key=lambda pair: pair.score, default=None)
    if pair and pair.score >= LEAST and (items := list(_listed(pair, item, index))):
        return items
    if "author" in query.names:
        return authors(index)
    if query.head & {"parti", "party"}:
        return list(parties_defined(index))
    if item.type is Type.DATE and query.weighty <= {"date", "document"}:
        return _in_order(ranked(Guess.of(date, 0.8) for date in index.dates))
    if item.type is Type.TEXT:
        return []
    return _in_order([guess for guess in ranked(guesses_for(item, query, index)) if guess.score >= 0.6])


def _in_order(guesses: list[Guess]) -> list[Guess]:
    return sorted(guesses, key=lambda guess: (guess.spans[0].cell.place, guess.spans[0].start))


def _listed(pair: Pair, item: Field, index: DocumentIndex) -> Iterator[Guess]:
    score = 0.9 * pair.score
    if item.type is not Type.TEXT:
        find = index.dates_in if item.type is Type.DATE else index.numbers_in
        for line in _lines(pair):
            inside = (one for one in find(line.cell) if line.start <= one.span.start < line.end)
            yield from (Guess.of(one, score) for one in inside)
        return
    for span in _entries(pair):
        value = choice_in(span, item, index) if item.choices else span.text
        if value is not None:
            yield Guess(value, (span,), score)


def _lines(pair: Pair) -> list[Span]:
    first = pair.value
    if first.cell.row_number == pair.label.cell.row_number:
        return lines_of(pair)
    lower = takewhile(lambda cell: not is_label(cell) and cell.is_bold == first.cell.is_bold, first.cell.downwards(1.1))
    return [first, *(cell.whole for cell in islice(lower, _MOST_ITEMS))]


def _entries(pair: Pair) -> list[Span]:
    lines = _lines(pair)
    if _BULLET.match(lines[0].text):
        return _bulleted(lines)
    if len(lines) > 1 and not regex.search("[,;·、，]", lines[0].text):
        return lines
    whole = _as_one(lines)
    parts = [
        whole.part(*match.span())
        for match in (_BETWEEN_SEMICOLONS if ";" in whole.text else _ITEM).finditer(whole.text)
    ]
    if parts and (last := _LAST_AND.search(parts[-1].text)):
        parts[-1:] = [parts[-1].part(0, last.start()), parts[-1].part(last.end(), len(parts[-1].text))]
    return [part for part in (part.trimmed(".。") for part in parts) if part.text]


def _bulleted(lines: list[Span]) -> list[Span]:
    entries: list[list[Span]] = []
    for line in lines:
        if bullet := _BULLET.match(line.text):
            entries.append([line.part(bullet.end(), len(line.text))])
        elif line.box.left > lines[0].box.left + 0.3 * line.cell.size:
            entries[-1].append(line)
        else:
            break
    return [_as_one(entry) for entry in entries]


def _as_one(lines: list[Span]) -> Span:
    first = lines[0].cell
    if len(lines) == 1:
        return lines[0]
    cell = Cell([phrase for line in lines for phrase in line.cell.phrases], first.rows, first.row_number, first.column)
    return Span(cell, lines[0].start, len(cell.text))
