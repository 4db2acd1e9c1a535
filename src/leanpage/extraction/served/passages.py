"""The rows of print that are sent to a model, as text. Pure."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from leanpage.extraction.findings import Lead
from leanpage.extraction.text import PageText

_FOR_A_FIELD, _LEAST, _MOST = 700, 2500, 9000  # characters
_AROUND = 2  # rows
_HEAD_ROWS = 8  # of a page, which have a table's title and the heads of its columns


def passages_for(leads: Sequence[Sequence[Lead]], texts: Sequence[PageText]) -> tuple[tuple[PageText, ...], str]:
    """Each field's best lead, then each one's next, and so on while there is room. Also gives their pages."""
    pages = {text.page.number: text for text in texts}
    room, chosen = min(max(_FOR_A_FIELD * len(leads), _LEAST), _MOST), set[tuple[int, int]]()
    in_turn = (lead for some in zip_longest(*leads) for lead in some if lead and lead.page in pages)
    opening = ((text.page.number, row) for text in texts for row in range(len(text.rows)))
    for page, row in chain((place for lead in in_turn for place in _rows_of(lead, pages[lead.page])), opening):
        if (page, row) not in chosen:
            chosen.add((page, row))
            if (room := room - len(_written(pages[page], row))) < 0:
                break
    lines, last = [], (0, 0)
    for page, row in sorted(chosen):
        lines += [f"[page {page}]"] if page != last[0] else ["…"] * (row > last[1] + 1)
        lines.append(_written(pages[page], row))
        last = page, row
    return tuple(pages[number] for number in sorted({page for page, _ in chosen})), "\n".join(lines)


def whole_page(text: PageText) -> str:
    return "\n".join(_written(text, row) for row in range(len(text.rows)))


def _rows_of(lead: Lead, text: PageText) -> Iterator[tuple[int, int]]:
    own = [at for at, row in enumerate(text.rows) if any(lead.top <= one.box.center_y <= lead.bottom for one in row)]
    if own:
        around = range(max(own[0] - _AROUND, 0), min(own[-1] + _AROUND + 1, len(text.rows)))
        head = range(min(_HEAD_ROWS, own[0]) if len(text.rows[own[0]]) > 2 else 0)
        yield from ((lead.page, row) for row in (*own, *around, *head))


def _written(text: PageText, row: int) -> str:
    return " | ".join(phrase.text for phrase in text.rows[row])
