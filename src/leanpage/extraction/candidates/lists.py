"""The ways in which lines of print may be a list."""

from collections.abc import Iterator, Sequence

import regex

from leanpage.extraction.candidates.candidate import Cues
from leanpage.extraction.index.cells import Cell, Span

Item = tuple[Span, ...]

_BULLET = regex.compile(r"(?:[-–•●▪◦*·]|\(?(?:\d{1,2}|[a-z])[.)]) +")
_ITEM = regex.compile(r"(?:\([^()]*\)|[^,;·•|、，；]|(?<=\d),(?=\d)|,(?= (?:Inc|LLC|Ltd|Jr|N\.A)\b))+")
_BETWEEN_SEMICOLONS = regex.compile(r"[^;；]+")
_LAST_AND = regex.compile(r"(?:^| )(?:and|und|et|y|&) ")


def lists_in(lines: Sequence[Sequence[Span]]) -> Iterator[tuple[list[Item], Cues]]:
    """With an item on each line or after each bullet, and with commas between the items."""
    bullets = [_has_bullet(line[0]) for line in lines]
    items: list[Item] = []
    for line, has_bullet in zip(lines, bullets, strict=True):
        lead = _BULLET.match(line[0].text)
        spans = (line[0].part(lead.end() if lead else 0, len(line[0].text)), *line[1:])
        if bullets[0] and not has_bullet:
            items[-1] += spans
        else:
            items += [(span,) for span in spans] if not has_bullet else [spans]
    parted = [] if bullets[0] else _parted([span for line in lines for span in line])
    if parted == items or not parted:
        yield items, {"bulleted": bullets[0], "unparted": 0}
    else:
        yield items, {"bulleted": 0, "unparted": max(len(parted) - 1, 0) / len(items)}
        yield parted, {"parted": len(parted) / len(lines)}


def _has_bullet(span: Span) -> bool:
    lead = span.preceding.text or (span.cell.before.text if span.cell.before else "")
    return bool(_BULLET.match(span.text) or _BULLET.fullmatch(f"{lead.strip()} "))


def _parted(spans: Sequence[Span]) -> list[Item]:
    first, last = spans[0], spans[-1]
    cells = list(dict.fromkeys(span.cell for span in spans))
    phrases = [phrase for cell in cells for phrase in cell.phrases]
    cell = first.cell if len(cells) == 1 else Cell(phrases, first.cell.rows, first.cell.row_number, first.cell.column)
    whole = Span(cell, first.start, len(cell.text) - len(last.following.text))
    pattern = _BETWEEN_SEMICOLONS if ";" in whole.text else _ITEM
    parts = [whole.part(*match.span()) for match in pattern.finditer(whole.text)]
    if parts and (joint := _LAST_AND.search(parts[-1].text)):
        parts[-1:] = [parts[-1].part(0, joint.start()), parts[-1].part(joint.end(), len(parts[-1].text))]
    return [(part,) for part in (part.trimmed(".。") for part in parts) if part.text]
