"""Checkboxes with their labels, and the choices that several of them make up."""

import re
from collections import defaultdict
from dataclasses import replace

from leanpage.document.geometry import Box
from leanpage.document.spatial import Groups
from leanpage.extraction.index.entries import Caption, Entry
from leanpage.extraction.index.form_page import FormPage, Piece, Slot
from leanpage.extraction.index.widgets import FAR, with_widget

BESIDE, STACKED, NEXT_OPTION = 2.5, 2.0, 14.0  # ems


def tick_entries(form: FormPage) -> list[Entry]:
    """One for each checkbox, and one for each choice."""
    slots = [slot for slot in form.slots if isinstance(slot.value, bool)]
    labels = _labels(slots, form)
    entries = []
    for group in _groups(slots, labels, form):
        question = _question(group, labels, form)
        is_choice = len(group) > 1
        options = [_option(slot, labels[slot], question, is_choice, form) for slot in group]
        entries += options
        if is_choice:
            entries.append(_choice(group, options, question))
    return entries


def _labels(slots: list[Slot], form: FormPage) -> dict[Slot, Piece | None]:
    """A label follows its box, unless the last box of the row has none after it."""
    labels: dict[Slot, Piece | None] = {}
    precedes: set[Piece] = set()
    for slot in sorted(slots, key=lambda slot: -slot.box.left):
        right = form.right_of(slot.box, BESIDE)
        if right and right not in precedes and not re.match(r"[$€£¥]", right.text):
            labels[slot] = right
        elif left := form.left_of(slot.box, BESIDE * 2):
            labels[slot] = left
            precedes.add(left)
        else:
            labels[slot] = form.above(slot.box.grown(form.em, 0), STACKED) or form.left_of(slot.box, FAR)
    return labels


def _extent(slot: Slot, label: Piece | None) -> Box:
    return Box.around((slot.box, label.box)) if label and label.box.overlap_y(slot.box) > 0 else slot.box


def _groups(slots: list[Slot], labels: dict[Slot, Piece | None], form: FormPage) -> list[list[Slot]]:
    """Those that share a name, that follow each other in a row, or that stand in a column under one question."""
    groups, numbers, named = Groups(len(slots)), {slot: number for number, slot in enumerate(slots)}, dict[str, int]()
    all_labels = set(labels.values())
    for slot, number in numbers.items():
        if slot.widget and slot.widget.name:
            groups.join(number, named.setdefault(re.sub(r"\[\d+\]$", "", slot.widget.name), number))
        extent = _extent(slot, labels[slot])
        before = form.left_of(extent, FAR)
        if before and before not in all_labels and not _is_beside_too(before, extent, form):
            continue  # it has a question of its own
        row = extent._replace(left=extent.left - 2 * NEXT_OPTION * form.em).grown(0, -extent.height / 3)
        column = Box(slot.box.left, slot.box.top - STACKED * form.em, slot.box.right, slot.box.top)
        for area in (row, column):
            others = [other for other in form.slot_index.touching(area) if other in numbers and other is not slot]
            if others:
                nearest = max(others, key=lambda other: other.box.left if area is row else other.box.top)
                label = labels[nearest]
                if not (label and label.text.endswith((":", "：", "?")) and label.box.left > nearest.box.left):
                    groups.join(number, numbers[nearest])
                break
    members = defaultdict(list)
    for slot, number in numbers.items():
        members[groups.find(number)].append(slot)
    return list(members.values())


def _is_beside_too(piece: Piece, extent: Box, form: FormPage) -> bool:
    """Whether the words are a later line of a question that began beside an earlier option."""
    return piece is not piece.paragraph[0] and any(
        isinstance(slot.value, bool) and slot.box.center_y < extent.top
        for slot in form.slot_index.touching(extent._replace(top=piece.paragraph[0].box.center_y))
    )


def _question(group: list[Slot], labels: dict[Slot, Piece | None], form: FormPage) -> str:
    extents = [_extent(slot, labels[slot]) for slot in group]
    top = min(extent.center_y for extent in extents)
    first = min((extent for extent in extents if extent.center_y < top + form.em / 2), key=lambda box: box.left)
    piece = form.left_of(first, FAR) or form.above(first.grown(form.em, 0), STACKED)
    return piece.caption if piece and piece not in {labels[slot] for slot in group} else ""


def _option(slot: Slot, label: Piece | None, question: str, is_choice: bool, form: FormPage) -> Entry:
    captions = [Caption(label.caption)] if label else []
    widget = slot.widget
    if widget and widget.option and not widget.option.isdecimal() and (is_choice and not label):
        captions.append(Caption(widget.option))
    entry = Entry(form, slot.box, captions, slot.value, slot.evidence, groups=(question,), is_fixed=True)
    return with_widget(entry, widget)


def _choice(group: list[Slot], options: list[Entry], question: str) -> Entry:
    ticked = [option for option in options if option.value]
    box = Box.around(slot.box for slot in group)
    value = "\n".join(option.label for option in ticked)
    evidence = replace((ticked or options)[0].evidence, text=" ".join(f"[x] {option.label}" for option in ticked))
    choice = Entry(options[0].form, box, [Caption(question)] if question else [], value, evidence, options=options)
    choice.is_fixed = True
    names = {slot.widget and re.sub(r"\[\d+\]$", "", slot.widget.name) for slot in group}
    if len(names) > 1 or not (widget := group[0].widget):
        return choice
    for option in options:  # the name that all share belongs to the choice
        option.names, option.captions = (), option.captions[:1]
    return with_widget(choice, widget)
