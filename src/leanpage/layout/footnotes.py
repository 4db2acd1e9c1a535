"""Ties each footnote to its marks in the text of its page."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from leanpage.document.model import Kind, Mark, MarkStyle
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.patterns import NOTE_LABEL, note_label

_TAKES_A_POWER = re.compile(r"(?:(?<![^\W\d_])(?:[^\W\d_]|[kcmdµ]m|ft)|[×x·] ?10|[-−])$")  # m², x², ×10³, s⁻¹


def link_footnotes(page: PageDraft, names: Counter[str]) -> None:
    """`names` counts the labels of the document so far, since they may start afresh on each page."""
    if not (notes := [draft for draft in page.drafts if draft.block.kind is Kind.FOOTNOTE]):
        return
    marks: defaultdict[str, list[tuple[Draft, Mark]]] = defaultdict(list)
    for draft in (draft for draft in page.drafts if draft not in notes and not draft.block.is_furniture):
        for label, mark in draft.raised_labels():
            if not _TAKES_A_POWER.search(draft.block.text, max(0, mark.start - 8), mark.start):
                marks[label].append((draft, mark))
    for note in notes:
        if (found := NOTE_LABEL.match(note.block.text)) and (label := note_label(note.block.text) or "") in marks:
            name = label if label.isdecimal() else "note"
            names[name] += 1
            url = f"#{name}" if names[name] == 1 else f"#{name}-{names[name]}"
            for draft, mark in (*marks.pop(label), (note, Mark(0, found.end(), MarkStyle.FOOTNOTE))):
                draft.block.marks = (*draft.block.marks, replace(mark, url=url))
