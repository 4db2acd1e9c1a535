"""Whom each cell is about: a heading such as "Bill to" or "Landlord" speaks for the lines under it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import regex

from leanpage.document.geometry import Box
from leanpage.extraction.index.cells import Cell, Span
from leanpage.extraction.meaning.terms import is_unspaced, terms_in

ROLES = frozenset(
    """
    seller buyer recipient sender delivery tenant landlord employee employer patient doctor insured insurer applicant
    owner guest passenger student vehicle property contact
    """.split()  # noqa: SIM905
)
_BESIDE_ROLES = frozenset(("name", "address", "company", "invoice", "bill", "item", "payment", "person", "date"))
_MERE = frozenset(("details", "information", "info", "angaben", "coordonnees", "dati", "datos", "dados", "信", "息"))
_BY_PREPOSITION = regex.compile(
    r"(?i)(?:(?P<seller>from|von|de|da|van)|(?P<buyer>to|an|à|para|aan|spett\.?(?:le|abile)?))\s*(?::|$)"
)
_MOST_ROWS, _WIDEST_GAP, _WIDTH = 12, 2.6, 20  # of a section; the last two in ems
_CHINESE_NAME = regex.compile(r"(?:[购销] )?(?:名 ?)?称 ?[:：]")


@dataclass(frozen=True, slots=True)
class Section:
    roles: frozenset[str]
    heading: Span | None  # None if it is printed upright beside the cells
    cells: list[Cell]  # under or beside the heading


def sections_of(cells: Sequence[Cell], roles: frozenset[str]) -> list[Section]:
    """Of one page."""
    headings = {cell: heading for cell in cells if (heading := _heading(cell, roles))}
    sections = [Section(its, span, list(_members(cell, headings))) for cell, (its, span) in headings.items()]
    return sections + (list(_upright(cells)) or list(_by_order(cells)))


def _heading(cell: Cell, roles: frozenset[str]) -> tuple[frozenset[str], Span] | None:
    if match := _BY_PREPOSITION.match(cell.text):
        is_word = ":" in match[0] or (match[0][0].isupper() and len(match[0]) > 2) or match[0] == "To"
        return (frozenset([match.lastgroup or ""]), Span(cell, 0, match.end())) if is_word else None
    label = Span(cell, 0, len(regex.split("[:：]", cell.text)[0]))
    if (
        label.end > 45
        or (label.end == len(cell.text) and cell.text[0].islower())
        or regex.search(r"\d", label.text.lstrip("0123456789"))
    ):
        return None
    terms = [term for term in label.terms if term.name not in _MERE]
    names = {term.name for term in terms if term.is_known or term.name in roles}
    if names == {"bill", "address"} or names == {"invoice", "address"}:
        return frozenset(["buyer"]), label
    strangers = len({term.name for term in terms} - names)
    # "Supplier Ltd" is a name, and "Delivery date" a label.
    if not names & roles or names - roles - _BESIDE_ROLES or "date" in names or strangers > (len(names) > 1):
        return None
    if "company" in names and label.end == len(cell.text) and "name" not in names:
        return None
    is_elsewhere = "delivery" in names or {"item", "recipient"} <= names or {"payment", "recipient"} <= names
    return frozenset(["delivery"] if is_elsewhere else names & roles), label


def _members(heading: Cell, headings: dict[Cell, tuple[frozenset[str], Span]]) -> Iterator[Cell]:
    em = heading.size
    rivals = [cell.box.left for cell in heading.row if cell in headings and cell.box.left > heading.box.left]
    left = heading.box.left - 2 * em
    right = min(rivals) - em if rivals else max(heading.box.right, heading.box.left + _WIDTH * em)
    bottom = heading.box.bottom
    for row in heading.rows[heading.row_number : heading.row_number + _MOST_ROWS]:
        inside = [
            cell
            for cell in row
            if cell is not heading and (left <= cell.box.left < right or cell.box.overlap_x(heading.box) > 0)
        ]
        if not inside:
            continue
        if any(cell in headings for cell in inside) or inside[0].box.top - bottom > _WIDEST_GAP * em:
            return
        bottom = inside[0].box.bottom
        yield from inside


def _upright(cells: Sequence[Cell]) -> Iterator[Section]:
    """Chinese forms print a party's heading downwards, left of its box."""
    taken: set[Cell] = set()
    for cell in cells:
        if cell in taken or not is_unspaced(cell.text[0]):
            continue
        stack = [cell]
        if len(cell.text) == 1:
            while len(stack) < 6 and (lower := stack[-1].below(box=cell.box)) and len(lower.text) == 1:
                stack.append(lower)
        box = Box.around(one.box for one in stack)
        if box.height < 1.8 * box.width:
            continue
        taken.update(stack)
        if roles := ROLES & {term.name for term in terms_in("".join(one.text for one in stack))}:
            em = box.width
            reach = Box(box.right, box.top - em, box.right + 0.3 * cell.page.width, box.bottom + em)
            near = cell.rows[max(cell.row_number - 3, 0) : cell.row_number + _MOST_ROWS]
            members = [
                one
                for row in near
                for one in row
                if reach.left - em / 2 < one.box.left < reach.right and reach.top < one.box.center_y < reach.bottom
            ]
            yield Section(roles, None, members)


def _by_order(cells: Sequence[Cell]) -> Iterator[Section]:
    """Where OCR has missed those headings: a Chinese VAT invoice names the buyer first, and the seller second."""
    names = [cell for cell in cells if _CHINESE_NAME.match(cell.text)]
    for role, cell in zip(("buyer", "seller"), names if len(names) == 2 else (), strict=False):
        yield Section(frozenset([role]), None, [cell, *islice(cell.downwards(), 3)])
