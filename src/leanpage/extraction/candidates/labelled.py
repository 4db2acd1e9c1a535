"""Values that stand beside, under or over a label."""

from collections.abc import Iterator, Sequence

import regex

from leanpage.extraction.candidates.candidate import Candidate, Cues, text_of
from leanpage.extraction.candidates.extents import Extent, Surroundings
from leanpage.extraction.candidates.lists import lists_in
from leanpage.extraction.candidates.typed import about_value, values_in
from leanpage.extraction.fields import Type
from leanpage.extraction.index import shapes
from leanpage.extraction.index.address_parts import PARTS, part_of
from leanpage.extraction.index.addresses import Address, address_from
from leanpage.extraction.index.cells import Cell, Span, is_prose, runs_on
from leanpage.extraction.index.document import DocumentIndex
from leanpage.extraction.index.labels import Label
from leanpage.extraction.index.ocr_errors import corrected
from leanpage.extraction.meaning.kinds import Kind
from leanpage.extraction.meaning.periods import Period, agreement, period_in
from leanpage.extraction.meaning.query import Query
from leanpage.extraction.normal import value_of

_SEGMENT = regex.compile(r"(?:(?! [-–—] | at |,(?! (?:Inc|LLC|Ltd|L\.P|N\.A|Jr)\b) | ?\()[^|·•;])+")
_NOTHING = regex.compile(r"(?i)\W*n/a\W*")
_MOST_VALUES, _MOST_SEGMENTS = 10, 3


def labelled(places: Sequence[Label], query: Query, index: DocumentIndex, around: Surroundings) -> Iterator[Candidate]:
    """`places` are those of one label."""
    for order, label in enumerate(places):
        cell = label.span.cell
        extents, shared = around.of(label)
        shared = shared | {
            "label_order": order,
            "label_places": len(places),
            "label_size": cell.size / index.em_at(cell),
        }
        shared["label_in_prose"] = is_prose(cell) + runs_on(cell)
        found = [Candidate(None, (label.span,), {"blank": 1})]
        found += (one for extent in extents for one in _in_extent(extent, query, index))
        for one in found:
            one.cues, one.label, one.section = shared | one.cues, label.text, index.section_of(cell)
            yield one


def segments_of(span: Span) -> list[Span]:
    """The parts of a line such as "Planner, Acme Ltd | Leeds"."""
    parts = (span.part(*match.span()).trimmed(",-–—()") for match in _SEGMENT.finditer(span.text))
    return [
        part.part(3, len(part.text)) if part.text.startswith("at ") else part for part in parts if len(part.text) > 1
    ]


def of_address(address: Address | None, query: Query) -> Iterator[Candidate]:
    """The whole, or the part that the field asks for."""
    if address and (parts := PARTS & query.bags[0].terms) and not {"address", "street"} <= query.bags[0].terms:
        if spans := part_of(address.lines, min(parts)):
            yield Candidate(", ".join(map(corrected, spans)), spans, {"address_part": address.wholeness})
    elif address and query.kind is Kind.ADDRESS:
        yield Candidate(address.text, address.lines, {"address": address.wholeness})


def _in_extent(extent: Extent, query: Query, index: DocumentIndex) -> Iterator[Candidate]:
    spans, cues, field = extent.spans, extent.cues, query.field
    text = text_of(spans, ", " if query.kind is Kind.ADDRESS else " ")
    if shapes.TICK.search(text) or _NOTHING.fullmatch(text):
        return
    if query.is_list:
        yield from _lists(extent, query, index)
        return
    if field.type is Type.BOOLEAN:
        if reading := value_of(text, field, index.conventions):
            yield Candidate(reading.value, spans, cues)
    elif field.type is Type.TEXT:
        yield Candidate(text, spans, cues)
    if not extent.is_longest:
        if (
            field.type is Type.TEXT
            and query.kind
            and len(spans) == len(extent.lines) <= _MOST_SEGMENTS
            and len(spans) > 1
        ):
            yield from _segments(spans[-1], cues | {"skipped_lines": len(spans) - 1})
        return
    yield from _typed(spans if "is_right" in cues else spans[:2], cues, query, index)
    if field.type is Type.TEXT and not field.choices:
        yield from (one for one in _segments(spans[0], cues) if one.spans != spans[:1])
        for one in (
            of_address(address_from(spans[0]), query) if query.kind in (Kind.ADDRESS, Kind.PLACE, Kind.CODE) else ()
        ):
            one.cues |= cues | {"skipped_lines": max(one.spans[0].cell.row_number - spans[0].cell.row_number, 0)}
            yield one


def _segments(span: Span, cues: Cues) -> Iterator[Candidate]:
    parts = segments_of(span)
    for order, part in enumerate(parts[:_MOST_SEGMENTS]):
        yield Candidate(part.text, (part,), cues | {"segment": order, "segments": len(parts)})


def _typed(spans: Sequence[Span], cues: Cues, query: Query, index: DocumentIndex) -> Iterator[Candidate]:
    values = [(at, one) for at, span in enumerate(spans) for one in values_in(span, query, index.conventions)]
    periods = {cell: period for span in spans[:1] for cell in span.cell.row if (period := _period_over(cell, index))}
    asked = period_in(" ".join(query.wordings), index.conventions) if periods else None
    if asked and asked.months == 0 and "end" in spans[0].cell.row[0].names:  # "Cash at the end of the period"
        asked = asked._replace(months=None)
    for order, (at, one) in enumerate(values[:_MOST_VALUES]):
        span, column = one.span, index.column_of(one.span.cell)
        between = [*(piece.text for piece in spans[:at]), spans[at].text[: span.start - spans[at].start]]
        own: Cues = {
            "order": order,
            "later": len(values) - order - 1,
            "letters_between": sum(map(str.isalpha, "".join(between))),
            "letters_after": sum(map(str.isalpha, spans[at].text[span.end - spans[at].start :])),
            "pieces_between": at,
        }
        if asked and (period := periods.get(span.cell)) and (period.end or period.months):
            if (fit := agreement(asked, period, list(periods.values()))) is None:
                continue
            own["period"] = fit
        qualifier = one.implied or (column.text if column and column.count > 1 else between[-1][-30:])
        yield Candidate(one.value, (span,), cues | own | about_value(one), "", qualifier, alternatives=one.alternatives)


def _period_over(cell: Cell, index: DocumentIndex) -> Period | None:
    column = index.column_of(cell)
    return period_in(column.text, index.conventions) if column and column.text else None


def _lists(extent: Extent, query: Query, index: DocumentIndex) -> Iterator[Candidate]:
    typed = [one for span in extent.spans for one in values_in(span, query, index.conventions)]
    if typed:
        items = tuple(Candidate(one.value, (one.span,), {}, alternatives=one.alternatives) for one in typed)
        yield Candidate([], extent.spans, extent.cues | {"typed": 1}, items=items)
    for found, cues in lists_in(extent.lines) if query.field.type is Type.TEXT else ():
        yield Candidate(
            [], extent.spans, extent.cues | cues, items=tuple(Candidate(text_of(one), one, {}) for one in found)
        )
