"""The lines of a postal address."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from leanpage.extraction.index.cells import Cell, Span
from leanpage.extraction.index.names import (
    LEGAL_FORM,
    REGISTRATION,
    TRADE,
    address_likeness,
    foreign_start,
    has_postcode,
    is_country,
    small_words,
)
from leanpage.extraction.index.ocr_errors import corrected, without_speck

_MOST_LINES = 6
_MOST_SKIPPED = 6  # lines between a name and its address
_LEADING_LABEL = regex.compile(r"(?:[^:：\d]{3,25}|[\p{Han}\p{Hangul}]{2})[:：]")
_PUNCTUATION = " ,;-–(（"


class Address(NamedTuple):
    text: str
    lines: tuple[Span, ...]
    wholeness: float  # 1 with a street and a postcode


def address_from(start: Span, may_skip: bool = True) -> Address | None:
    """The address that begins at `start`, or a few lines below it."""
    lines = _lines(start)
    for skipped, line in enumerate(lines[: _MOST_SKIPPED + 1 if may_skip else 1]):
        first = _own_part(line)
        if first.text and (not may_skip or _opens(first, lines[skipped + 1 :])):
            spans = [first, *_continuation(first, line, lines[skipped + 1 :])]
            likeness = sum(map(address_likeness, spans))
            is_whole = any(has_postcode(span.text) for span in spans) and likeness > 1
            return Address(_joined(spans), tuple(spans), 1 if is_whole else 0.8 if likeness else 0.65)
    return None


def _lines(start: Span) -> list[Span]:
    lines, cell = [start], start.cell
    box = start.box if start.text else cell.box
    while len(lines) < _MOST_SKIPPED + _MOST_LINES and (lower := cell.below(box=box)):
        cell = _with_neighbours(lower)
        lines.append(cell.whole)
        box = box._replace(left=min(box.left, cell.box.left))
    return lines


def _with_neighbours(cell: Cell) -> Cell:
    """On a till roll, a row is one line however wide its spaces."""
    row = cell.row
    gaps = (right.box.left - left.box.right for left, right in pairwise(row))
    if len(row) == 1 or not cell.is_scanned or max(gaps) > 3 * cell.size:
        return cell
    return Cell([phrase for one in row for phrase in one.phrases], cell.rows, cell.row_number, 0)


def _own_part(line: Span) -> Span:
    label = _LEADING_LABEL.match(line.text)
    if label and any(term.name in ("address", "street") for term in line.part(0, label.end()).terms):
        line = line.part(label.end(), len(line.text))
    end = foreign_start(line)
    return (line if end is None else line.part(0, end)).trimmed(_PUNCTUATION)


def _opens(line: Span, rest: Sequence[Span]) -> bool:
    text = line.text
    if small_words(text) > 3 or _is_registration(text) or (LEGAL_FORM.search(text) and not has_postcode(text)):
        return False
    likeness = address_likeness(line)
    if likeness > 1 or (likeness and (regex.search(r"\d", text) or not TRADE.search(text))):
        return bool(regex.search(r"[\d,]", text) or any(map(address_likeness, rest[:1])))
    return bool(regex.search(r"\d.*,|,.*\d", text) and rest and address_likeness(rest[0]))


def _is_registration(text: str) -> bool:
    return sum(map(str.isalpha, REGISTRATION.sub("", text))) < 3 or bool(
        regex.search(r"\d{6,} ?-? ?[A-Z]\b|\d{7}", text) and not regex.search(r"\p{L}{3}.*,", text)
    )


def _continuation(first: Span, whole: Span, lines: Sequence[Span]) -> Iterator[Span]:
    last, is_closed = first, has_postcode(first.text)
    if foreign_start(whole) is not None and is_closed:
        return
    for number, line in enumerate(lines[: _MOST_LINES - 1]):
        part = _own_part(line)
        gap = line.cell.box.top - last.cell.box.bottom
        before = line.cell.before
        has_own_label = (
            before and before.text.endswith(":") and line.cell.box.left - before.box.right < 15 * before.size
        )
        if not part.text or gap > 1.4 * line.cell.size or has_own_label or _LEADING_LABEL.match(part.text):
            return
        if LEGAL_FORM.search(part.text) and not address_likeness(part):
            return
        is_code = bool(regex.fullmatch(r"\d{4,6}\.?", part.text)) and not is_closed
        if _is_registration(part.text) and not is_code and not has_postcode(part.text) and not is_country(part.text):
            return
        ahead = (_own_part(one).text for one in lines[number : number + 3])
        leads_on = not is_closed and any(has_postcode(text) or is_country(text) for text in ahead)
        if not (leads_on or is_code or _is_tail(part, last, is_closed)):
            return
        yield part
        if part.end < line.trimmed(_PUNCTUATION).end:
            return
        last, is_closed = part, is_closed or is_code or has_postcode(part.text)


def _is_tail(line: Span, last: Span, is_closed: bool) -> bool:
    """A town, a state or a country."""
    if is_country(line.text) or (address_likeness(line) and not is_closed):
        return True
    if is_country(last.text) or regex.search(r"[\d:@*=!]", line.text) or TRADE.search(line.text):
        return False
    is_alike = abs(line.cell.size - last.cell.size) < 0.3 * last.cell.size
    is_open = last.following.text.startswith(",") or not is_closed or has_postcode(last.text)
    is_wording = 2 * sum(term.is_known for term in line.terms) >= max(len(line.terms), 1)
    return is_alike and is_open and not is_wording and len(line.text.split()) <= 5 and line.text[0].isalpha()


def _joined(spans: Sequence[Span]) -> str:
    text = ", ".join(without_speck(corrected(span), span) for span in spans)
    return regex.sub(r"(?<=\p{Han}), (?=\p{Han}|\d+\p{Han})", "", regex.sub(r" ?[·•●|] ?", ", ", text))
