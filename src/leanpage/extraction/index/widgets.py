"""A PDF's text and choice fields, each with the print that names it."""

import re
from dataclasses import replace

from leanpage.document.geometry import Box
from leanpage.document.model import Widget
from leanpage.extraction.index.entries import Caption, Entry
from leanpage.extraction.index.form_page import FormPage, Piece, Slot

NEAR, FAR, STACKED = 4.0, 30.0, 1.2  # ems from a caption: beside a field, in a column of its own, and over or under it
COMB_GAP = 2.5  # ems between the parts of one number
_NUMBERED = re.compile(
    r"(?:[a-z]{1,2}|text|field|textfield|textbox|feld|textfeld|texte|champ|campo|check ?box|radio ?button|group|"
    r"dropdown|untitled|undefined|page|form|subform|topmostsubform)?[\W_\d]*",
    re.I,
)

Neighbours = dict[Slot, Piece | None]


def text_entries(form: FormPage) -> list[Entry]:
    slots = _joined_combs([slot for slot in form.slots if isinstance(slot.value, str)], form)
    beside = {slot: form.left_of(_first_line(slot.box, form), NEAR) for slot in slots}
    above = {slot: form.above(slot.box, STACKED) for slot in slots}
    under = {slot: form.below(slot.box, STACKED) for slot in slots}
    for slot in _captioned_below(slots, beside, above, under):
        above[slot] = None
    taken = {*beside.values(), *(piece for slot, piece in above.items() if not beside[slot])}
    after = {slot: form.right_of(slot.box, 1.5) for slot in slots}
    running_on = {piece for piece in after.values() if piece and not piece.text[0].isupper()}
    of_ticks = {form.right_of(slot.box, 2.5) for slot in form.slots if isinstance(slot.value, bool)} - {None}
    entries = []
    for slot in slots:
        left, top, below, right = beside[slot], above[slot], under[slot], after[slot]
        if left in of_ticks and not slot.value:  # "[ ] Other: ____" is first of all a tick
            left = None
        far = None if left or beside[slot] else form.left_of(_first_line(slot.box, form), FAR)
        places = (
            (left, 1.0),
            (top, 0.6 if left else 1.0),
            (None if below in taken else below, 0.6 if left else 0.9 if top else 1.0),
            (None if far in taken else far, 0.6 if top else 0.95),
        )
        captions = [
            Caption(_own_part(piece, piece in running_on, piece in of_ticks), weight)
            for piece, weight in places
            if piece
        ]
        if right and right.has_words:
            captions.append(Caption(_clauses(right)[0], 0.85 if right in running_on else 0.5))
        entry = Entry(form, slot.box, captions, str(slot.value).strip(), slot.evidence)
        entry.is_fixed = bool(entry.value) or not _is_written_over(slot.box, form)
        entries.append(with_widget(entry, slot.widget))
    return entries


def _is_written_over(box: Box, form: FormPage) -> bool:
    over = (piece for piece in form.index.touching(box) if piece.box.share_inside(box) > 0.6)
    return any(sign.isalnum() for piece in over for sign in piece.text)


def _own_part(piece: Piece, follows_field: bool, follows_tick: bool) -> str:
    """Of words that run on from one field to the next, each takes those at its own end."""
    if follows_field:
        return _clauses(piece)[-1]
    return piece.caption.partition(" (")[0].rpartition(". ")[2] if follows_tick else piece.caption


def _clauses(piece: Piece) -> list[str]:
    return [clause for clause in re.split(r"[(),;:]", piece.text) if any(map(str.isalpha, clause))] or [piece.text]


def _captioned_below(slots: list[Slot], beside: Neighbours, above: Neighbours, under: Neighbours) -> list[Slot]:
    """Words between two fields name the upper one if it has no others and the lower has words under it too."""
    lower = {piece: slot for slot, piece in above.items() if piece and not beside[slot]}
    found = []
    for first in (slot for slot in slots if not (beside[slot] or above[slot])):
        chain, slot = [], first
        while (piece := under[slot]) and piece in lower:
            chain.append(slot := lower[piece])
        found += chain if piece else []
    return found


def with_widget(entry: Entry, widget: Widget | None) -> Entry:
    """Adds what the widget says of itself. Most names are mere numbers."""
    if widget is None:
        return entry
    *parents, name = (re.sub(r"\[\d+\]$", "", part) for part in widget.name.split("."))
    told = [text for text in (widget.label, name) if text and not _NUMBERED.fullmatch(text)]
    groups = tuple(parent for parent in parents if not _NUMBERED.fullmatch(parent))
    is_clear = bool(told) or len(entry.captions) == 1
    captions = [*entry.captions, *map(Caption, told), *(Caption(group, 0.8) for group in groups[-1:] if not is_clear)]
    return replace(entry, captions=captions, names=(widget.name, name), groups=(*entry.groups, *groups))


def _first_line(box: Box, form: FormPage) -> Box:
    return box._replace(bottom=min(box.bottom, box.top + 2.5 * form.em))


def _joined_combs(slots: list[Slot], form: FormPage) -> list[Slot]:
    """A number or a date is often split over several fields, with a dash or a slash printed between them."""
    joined: list[Slot] = []
    last = None
    for slot in sorted(slots, key=lambda slot: (round(slot.box.top / 2), slot.box.left)):
        if last and (between := _separator(last, slot, form)) is not None:
            first = joined.pop()
            value = f"{first.value}{between}{slot.value}" if first.value or slot.value else ""
            stored = Box.around(box for box in (first.evidence.box, slot.evidence.box) if box)
            evidence = replace(first.evidence, box=stored, text=value)
            joined.append(Slot(Box.around((first.box, slot.box)), value, evidence, first.widget))
        else:
            joined.append(slot)
        last = slot
    return joined


def _separator(one: Slot, other: Slot, form: FormPage) -> str | None:
    gap = Box(one.box.right, one.box.center_y, other.box.left, one.box.center_y)
    if abs(one.box.center_y - other.box.center_y) > form.em / 4 or not -1 < gap.width < COMB_GAP * form.em:
        return None
    between = "".join(piece.text for piece in form.index.touching(gap))
    if between in ("-", "–", "—", "/", "."):
        return between if between in "/." else "-"
    is_comb = all(slot.box.width < 2.2 * form.em and len(str(slot.value)) < 2 for slot in (one, other))
    return "" if is_comb and not between else None
