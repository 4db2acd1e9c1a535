"""The rows that head a table, and the columns that they open."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import regex

from leanpage.document.geometry import Box
from leanpage.extraction.tables.rows import Piece, Row
from leanpage.extraction.tables.words import Role, role_of, terms_of

_LONGEST_HEADING = 60
_MOST_ROWS = 3  # above the main row of a header, and below it
_LINE_PITCH, _INTERLEAVED_PITCH = 1.6, 0.9  # ems
_ROWS_SAMPLED = 8
_VALUE = regex.compile(r"\d[.,]\d\d(?!\d* ?%)|\d[./-]\d+[./-]\d|\d{5}|^\W*(?!(?:19|20)\d\d$)\d[\d\W]*$")
# Headings that are set so close that they make one phrase, and cannot be one heading.
_NEIGHBOURS = {
    Role.QUANTITY: (Role.NAME, Role.CODE, Role.UNIT, Role.PRICE, Role.TOTAL, Role.TAX, Role.TAX_RATE, Role.DISCOUNT),
    Role.NAME: (Role.QUANTITY,),
    Role.PRICE: (Role.QUANTITY, Role.DISCOUNT),
    Role.UNIT: (Role.QUANTITY,),
    Role.POSITION: (Role.CODE, Role.QUANTITY),
    Role.DISCOUNT: (Role.QUANTITY, Role.TAX),
    Role.TAX_RATE: (Role.TOTAL, Role.PRICE),
}


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    box: Box  # of the heading, or of its cell

    @cached_property
    def role(self) -> Role | None:
        return role_of(self.heading)


@dataclass(frozen=True)
class Section:
    """A header, and every row from it to the next header of its kind."""

    columns: list[Column]
    rows: list[Row]


def sections_of(rows: list[Row], is_header: Callable[[list[Column]], bool]) -> list[Section]:
    found: list[tuple[int, int, list[Column]]] = []
    at = 0
    while at < len(rows):
        if _may_head(rows[at]) and len(_headings(rows[at], [])) > 1:
            start, end = _extent(rows, at, found[-1][1] if found else 0)
            columns = _columns(rows[start:end], rows[end : end + _ROWS_SAMPLED])
            if is_header(columns):
                found.append((start, end, columns))
                at = end - 1
        at += 1
    starts = [start for start, _, _ in found[1:]] + [len(rows)]
    return [Section(columns, rows[end:start]) for (_, end, columns), start in zip(found, starts, strict=False)]


def _may_head(row: Row) -> bool:
    return all(len(phrase.text) <= _LONGEST_HEADING and not _VALUE.search(phrase.text) for phrase in row.phrases)


def _extent(rows: list[Row], main: int, first: int) -> tuple[int, int]:
    start, end = main, main + 1
    while start > max(first, main - _MOST_ROWS) and _joins(rows[start - 1], rows[main], rows[start - 1], rows[start]):
        start -= 1
    while end < min(len(rows), main + 2 + _MOST_ROWS) and _joins(rows[end], rows[main], rows[end - 1], rows[end]):
        end += 1
    return start, end


def _joins(row: Row, main: Row, upper: Row, lower: Row) -> bool:
    pitch = upper.pitch_to(lower)
    if pitch > _LINE_PITCH or not _may_head(row) or row.text.endswith(":"):
        return False
    if any(sum(phrase.box.overlap_x(other.box) > 0 for other in main.phrases) > 1 for phrase in row.phrases):
        return False  # a title, or a heading over several columns
    if pitch < _INTERLEAVED_PITCH or (row.is_bold and main.is_bold and len(row.phrases) > 1):
        return True
    if main.band and row.band == main.band and (row.is_bold or not main.is_bold):
        return True
    terms = [terms_of(phrase.text) for phrase in row.phrases]
    is_known = sum(len(known) >= max(len(others), 1) or not others for known, others in terms) * 2 > len(terms)
    if len(terms) > 1:
        return is_known
    # A lone phrase under the heading of names is more likely the first thing sold.
    (phrase,) = row.phrases
    above = [other for other in main.phrases if role_of(other.text) is Role.NAME or other is main.phrases[0]]
    is_under_names = any(other.box.left - other.box.width < phrase.box.left < other.box.right for other in above)
    return is_known and not is_under_names and any(other.box.overlap_x(phrase.box) > 0 for other in main.phrases)


def _columns(header: list[Row], body: list[Row]) -> list[Column]:
    stacks: list[list[Piece]] = []
    for piece in sorted((piece for row in header for piece in _headings(row, body)), key=lambda piece: piece.box.left):
        last = Box.around(one.box for one in stacks[-1]) if stacks else None
        if last and last.overlap_x(piece.box) > 0.3 * min(last.width, piece.box.width):
            stacks[-1].append(piece)
        else:
            stacks.append([piece])
    columns = []
    for stack in stacks:
        heading = " ".join(piece.text for piece in sorted(stack, key=lambda piece: piece.box.top))
        columns.append(Column(regex.sub(r"(?<=\p{L})- (?=\p{Ll})", "", heading), Box.around(p.box for p in stack)))
    cells = [cell for row in header for cell in row.cells]
    return [_in_its_cell(column, columns, cells) for column in columns]


def _in_its_cell(column: Column, columns: list[Column], cells: list[Box]) -> Column:
    for cell in cells:
        if [other for other in columns if cell.overlap_x(other.box) > 0] == [column]:
            return replace(column, box=Box.around((cell, column.box)))
    return column


def _headings(row: Row, body: list[Row]) -> list[Piece]:
    return [piece for phrase in row.phrases for piece in _parted(Piece.of(phrase), body)]


def _parted(whole: Piece, body: list[Row]) -> Iterator[Piece]:
    if not (words := whole.words()):
        return
    heading, is_parted = words[0], False
    for word in words[1:]:
        role, next_role = role_of(heading.text), role_of(word.text)
        is_next = next_role in _NEIGHBOURS.get(role, ()) if role and not terms_of(heading.text)[1] else False
        is_next |= role in (Role.CODE, Role.POSITION) and "description" in terms_of(word.text)[0]
        is_next |= is_parted and role in (Role.PRICE, Role.DISCOUNT) and next_role is Role.TOTAL  # alone, one heading
        if is_next or _body_parts(heading.box, word.through(words[-1]).box, word.box, body):
            yield heading
            heading, is_parted = word, True
        else:
            heading = heading.through(word)
    yield heading


def _body_parts(left: Box, rest: Box, word: Box, body: list[Row]) -> bool:
    """Whether rows have one phrase under the left words and another that starts under the next."""
    votes = 0
    for at, row in enumerate(body):
        for one, other in pairwise(row.phrases):
            are_values = all(regex.search(r"[\d\p{Ll}]|\p{L}{4}|\p{Han}", phrase.text) for phrase in (one, other))
            is_under_left = one.box.overlap_x(left) > 0 >= one.box.overlap_x(rest)
            is_under_word = other.box.overlap_x(word) > 0 >= other.box.overlap_x(left)
            is_sign = any(role_of(phrase.text) is Role.TOTAL and len(phrase.text) <= 3 for phrase in (one, other))
            votes += (2 if at < 2 else 1) * (are_values and is_under_left and is_under_word and not is_sign)
    return votes >= 2
