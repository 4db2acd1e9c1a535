"""Any table that a schema describes: its members are matched to the headings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from leanpage.extraction.encoders.running import Encoders
from leanpage.extraction.fields import Field, Type, Wanted
from leanpage.extraction.normal import Conventions, dates_in
from leanpage.extraction.normal.dates import without_year
from leanpage.extraction.tables.cells import Cells, cells_of
from leanpage.extraction.tables.filling import Filler, text_of
from leanpage.extraction.tables.grouping import Entry, entries_of
from leanpage.extraction.tables.headers import Column, Section, sections_of
from leanpage.extraction.tables.matching import matched
from leanpage.extraction.tables.rows import Piece, Row, is_wordy
from leanpage.extraction.tables.words import Role, is_carry_over, is_summary, side_named, terms_of

_WIDEST_GAP = 4.5  # ems between two rows
_WRAPPED_PITCH, _LINE_PITCH = 1.55, 1.8
_CLEARLY_LESS = 0.85
_SURE, _LIKELY, _GUESSED = 0.9, 0.75, 0.6
_GOOD_LIKENESS = 0.5
_MOST = 0.6  # of the columns, or of a column's cells
_NUMBERS = (Type.NUMBER, Type.INTEGER)

Shape = tuple[tuple[Column | None, bool], ...]  # a row's columns, and whether figures stand in each


@dataclass(frozen=True)
class _Table:
    columns: list[Column]
    places: dict[int, tuple[Column, float]]  # by each member's place, its column and the confidence
    entries: list[Entry]


def fill_from_table(rows: list[Row], members: list[Wanted], filler: Filler, encoders: Encoders | None) -> None:
    def is_header(columns: list[Column]) -> bool:
        scores = [score for _, score in matched(members, columns).values()]
        if {side_named(column.heading) for column in columns} >= {1, -1}:  # together they are an amount
            scores += [1.0 for member in members if _is_signed_amount(member.field)]
        is_form = sum(column.heading.endswith((":", "：")) for column in columns) * 2 >= len(columns)
        return not is_form and len(scores) >= min(2, len(members)) and max(scores, default=0) >= _GOOD_LIKENESS

    sections = sections_of(rows, is_header)
    tables = [table for section in sections if (table := _table(section, members, filler, encoders)).entries]
    if not tables:
        return
    best = max(tables, key=lambda table: (round(sum(sure for _, sure in table.places.values())), len(table.entries)))
    if 2 * len(best.places) < min(len(members), len(best.columns)):
        return
    known = [date.value for row in rows[:200] for date in dates_in(row.text, filler.conventions)]
    for table in tables:
        if table.places.keys() == best.places.keys() and len(table.columns) == len(best.columns):
            _fill(table, members, known, filler)


def _table(section: Section, members: list[Wanted], filler: Filler, encoders: Encoders | None) -> _Table:
    columns, conventions = section.columns, filler.conventions
    places = {
        at: (column, _SURE if score >= _GOOD_LIKENESS else _LIKELY)
        for at, (column, score) in matched(members, columns, encoders).items()
    }
    of_numbers = [column for at, (column, _) in places.items() if members[at].field.type in _NUMBERS]
    of_numbers += [column for column in columns if side_named(column.heading)]
    entries = []
    rows = (cells_of(row, columns, conventions) for row in section.rows)
    for run, anchors in _runs(rows, columns, of_numbers):
        entries += entries_of(run, anchors, partial(_is_named, of_numbers), partial(_opens, columns[0], of_numbers))
    entries = [entry for entry in entries if filler.is_own(entry.anchor.row)]
    return _Table(columns, places | _by_type(members, columns, places, entries, conventions), entries)


def _runs(
    rows: Iterator[Cells], columns: list[Column], of_numbers: list[Column]
) -> Iterator[tuple[list[Cells], list[int]]]:
    """Stretches of rows, with their anchors. After a sum, a gap or a page's end, a row must look like an earlier."""
    run: list[Cells] = []
    anchors: list[int] = []
    shapes: set[Shape] = set()
    is_open, above = True, None
    last_page = left_page = 0  # where the table was left by a gap, what looks like it is another table
    for row in rows:
        shape = tuple((cell.column, cell.is_figures) for cell in row.cells)
        is_prose = _is_prose(row, columns)
        is_far = above is not None and above.page == row.row.page and above.pitch_to(row.row) > _WIDEST_GAP
        is_skipped = is_prose or _is_aside(row, columns[0]) or (row.row.is_furniture and shape not in shapes)
        if is_skipped or is_far or (above is not None and above.page != row.row.page):
            yield run, anchors
            run, anchors, is_open = [], [], not shapes
        if is_far and row.row.page == last_page:
            left_page = last_page
        above = row.row
        if is_skipped:
            continue
        if _is_anchor(row, run[max(anchors[-1] - 1, 0) :] if anchors else [], columns, of_numbers):
            is_open = is_open or (_resembles(shape, shapes) and left_page < row.row.page <= last_page + 1)
            if not is_open:
                run = []
                continue
            shapes.add(shape)
            anchors.append(len(run))
            last_page = row.row.page
        run.append(row)
    yield run, anchors


def _resembles(shape: Shape, shapes: set[Shape]) -> bool:
    """A first credit among debits differs in one column."""
    return shape in shapes or any(
        len(set(shape) & set(other)) >= max(len(other) - 1, len(shape) - 1, 2) for other in shapes
    )


def _is_prose(row: Cells, columns: list[Column]) -> bool:
    crossed = max((sum(cell.piece.box.overlap_x(c.box) > 0 for c in columns) for cell in row.cells), default=0)
    return crossed > 2 or (crossed == 2 and len(row.cells) == 1 and row.row.text.endswith((".", "。")))


def _is_aside(row: Cells, first: Column) -> bool:
    """A sum or a balance, which is no entry."""
    label = next((cell.piece.text for cell in row.cells if cell.is_name), "")
    if not label or not any(cell.figures for cell in row.cells):
        return False
    terms, others = terms_of(label)
    if any(cell.piece.text[0].isdigit() for cell in row.under(first)):  # a sum has no date, though a balance may
        return is_carry_over(label) or ("balance" in terms and not others and is_summary(label))
    opens_with_total = not row.under(first) and "total" in terms_of(label.split()[0])[0]
    is_sum = is_summary(label) and bool(terms & {"total", "subtotal", "balance", "gross", "net"})
    return is_carry_over(label) or is_sum or opens_with_total


def _is_anchor(row: Cells, earlier: list[Cells], columns: list[Column], of_numbers: list[Column]) -> bool:
    """`earlier` are the rows from the one above the last anchor."""
    filled = {cell.column for cell in row.cells}
    if any(cell.is_figures and len(cell.figures) == 1 and cell.column in of_numbers for cell in row.cells):
        return True
    if len(filled) < max(2, _MOST * len(columns)) or columns[0] not in filled:
        return False
    if of_numbers and not filled & set(of_numbers):
        return False
    if not earlier:
        return True
    if row.row.band and earlier[-1].row.band:
        return row.row.band != earlier[-1].row.band
    pitch = earlier[-1].row.pitch_to(row.row)
    is_closer = len(earlier) > 1 and pitch < _CLEARLY_LESS * earlier[0].row.pitch_to(earlier[1].row)
    goes_on = row.cells[0].piece.text[0].islower() and not earlier[-1].cells[0].piece.text[0].islower()
    return not (pitch < _WRAPPED_PITCH and (is_closer or goes_on) and not any(c.is_figures for c in row.cells))


def _is_named(of_numbers: list[Column], row: Cells) -> bool:
    return any(is_wordy(cell.piece.text) and cell.column not in of_numbers for cell in row.cells)


def _opens(first: Column, of_numbers: list[Column], row: Cells, previous: Cells | None, anchor: Cells) -> bool:
    if row.shares_cell_with(anchor, previous):
        return True
    # A statement may give the date on an entry's first line, and the amount on its last.
    starts_with_date = any(cell.piece.text[0].isdigit() for cell in row.under(first))
    return starts_with_date and first not in of_numbers and not anchor.under(first)


def _by_type(
    members: list[Wanted],
    columns: list[Column],
    places: dict[int, tuple[Column, float]],
    entries: list[Entry],
    conventions: Conventions,
) -> dict[int, tuple[Column, float]]:
    """Where one member and one column of a type are left, and the heading does not forbid it, they are a pair."""
    taken = {column for column, _ in places.values()}
    first_text = next((at for at, member in enumerate(members) if member.field.type is Type.TEXT), None)
    has_no_name = first_text is not None and first_text not in places
    free: dict[Type, list[Column]] = {}
    for column in columns:
        cells = [cell for entry in entries[:30] for cell in entry.anchor.under(column)]
        may_name = has_no_name and (column is columns[0] or column.role is Role.NAME)
        if column not in taken and cells and (may_name or not terms_of(column.heading)[0]):
            dates = sum(bool(dates_in(cell.piece.text, conventions)) for cell in cells) > _MOST * len(cells)
            figures = sum(cell.is_figures for cell in cells) > _MOST * len(cells)
            free.setdefault(Type.DATE if dates else Type.NUMBER if figures else Type.TEXT, []).append(column)
    left: dict[Type, list[int]] = {}
    for at, member in enumerate(members):
        if at not in places:
            left.setdefault(Type.NUMBER if member.field.type in _NUMBERS else member.field.type, []).append(at)
    return {ats[0]: (free[t][0], _GUESSED) for t, ats in left.items() if len(ats) == len(free.get(t, ())) == 1}


def _fill(table: _Table, members: list[Wanted], known: list[str], filler: Filler) -> None:
    sides = [column for column in table.columns if side_named(column.heading)]
    last_date: list[Piece] = []
    asked = side_named(" ".join(map(str, filler.path))) if len(sides) == 2 else 0  # such as "deposits"
    own = [column for column in sides if side_named(column.heading) == asked]
    for entry in table.entries:
        if own and not any(figure.value for cell in entry.anchor.under(own[0]) for figure in cell.figures):
            continue
        for at, member in enumerate(members):
            column, confidence = table.places.get(at, (None, 0.0))
            if own and _is_signed_amount(member.field):
                filler.read(member, [cell.piece for cell in entry.anchor.under(own[0])], _SURE)
            elif len(sides) == 2 and _is_signed_amount(member.field):
                _fill_signed(member, entry, sides, filler)
            elif column and member.field.type is Type.DATE:
                pieces = _pieces(entry, column)
                if column is table.columns[0]:  # a day's later entries often leave it out
                    confidence, pieces = (confidence, pieces) if pieces else (_LIKELY, last_date)
                    last_date = pieces
                _fill_date(member, pieces, confidence, known, filler)
            elif column and (pieces := _pieces(entry, column)):
                on_anchor = [cell.piece for cell in entry.anchor.under(column)]
                pieces = on_anchor if member.field.type in _NUMBERS and on_anchor else pieces
                if not filler.read(member, pieces, confidence) and any(map(str.isalnum, text_of(pieces))):
                    filler.refuse(member, pieces)
        filler.next_item()


def _pieces(entry: Entry, column: Column) -> list[Piece]:
    """Lines under the anchor count as long as they follow as a cell's lines do. A bold one opens the next group."""
    at = entry.rows.index(entry.anchor)
    rows = entry.rows[: at + 1]
    for above, row in pairwise(entry.rows[at:]):
        if above.row.pitch_to(row.row) > _LINE_PITCH or (row.row.is_bold and not entry.anchor.row.phrases[0].line.bold):
            break
        rows.append(row)
    return [cell.piece for row in rows for cell in row.under(column)]


def _is_signed_amount(field: Field) -> bool:
    named, told = terms_of(field.name)[0], terms_of(f"{field.title} {field.description}")[0]
    is_one_side = bool(named & {"debit", "credit"}) or (not named and len(told & {"debit", "credit"}) == 1)
    is_one_side &= "negative" not in field.description.lower()
    return field.type in _NUMBERS and "amount" in named | told and "balance" not in named | told and not is_one_side


def _fill_signed(member: Wanted, entry: Entry, sides: list[Column], filler: Filler) -> None:
    for column in sides:
        for figure in (figure for cell in entry.anchor.under(column) for figure in cell.figures if figure.value):
            filler.put_amount(
                member, [figure.piece], tuple(side_named(column.heading) * abs(v) for v in figure.values), _SURE
            )
            return


def _fill_date(member: Wanted, pieces: list[Piece], confidence: float, known: list[str], filler: Filler) -> None:
    if not pieces or filler.read(member, pieces[:1], confidence) or filler.read(member, pieces, confidence):
        return
    if reading := without_year(text_of(pieces[:1]), known, filler.conventions):
        filler.put(member, pieces[:1], (reading.value, *reading.alternatives), confidence)
