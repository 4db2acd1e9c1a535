"""The footnotes that a document's text cites, for formats that put a note beside its mark."""

from collections.abc import Iterable, Mapping

from leanpage.document.model import Mark, MarkStyle, Page
from leanpage.writers.inline import note_name, own_label
from leanpage.writers.passages import Place, Text

Notes = Mapping[str, Text]  # by their names


def cited_notes(pages: Iterable[Page], include_furniture: bool) -> Notes:
    """One that only a note or a hidden header cites is not among them, and so stays in its place."""
    notes, cited = dict[str, Text](), set[str]()
    for number, block in ((page.number, block) for page in pages for block in page.blocks):
        if label := own_label(block):
            notes.setdefault(note_name(label), Text(block, [Place(number, block.box, block.locator)], []))
        elif include_furniture or not block.is_furniture:
            cited.update(
                cited_by(mark for text in (block.table.cells if block.table else [block]) for mark in text.marks)
            )
    return {name: note for name, note in notes.items() if name in cited}


def cited_by(marks: Iterable[Mark]) -> list[str]:
    return list(dict.fromkeys(note_name(mark) for mark in marks if mark.style is MarkStyle.FOOTNOTE))
