"""A block as pieces that each fit a chunk, with the footnotes that they cite."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from leanpage.document.model import Block, Kind, Mark, MarkStyle
from leanpage.writers.chunks.sizes import Size, cut
from leanpage.writers.inline import own_label
from leanpage.writers.markdown import to_markdown
from leanpage.writers.notes import Notes, cited_by
from leanpage.writers.passages import Place, Text


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    block: Block
    places: Sequence[Place]


Group = list[Piece]  # they go into one chunk if they can


def meaningful(marks: tuple[Mark, ...]) -> tuple[Mark, ...]:
    """Emphasis and links are noise to an index, and could not be cut in the middle."""
    kept = (MarkStyle.MATH, MarkStyle.STRUCK, MarkStyle.FOOTNOTE, MarkStyle.SUPERSCRIPT, MarkStyle.SUBSCRIPT)
    return marks and tuple(mark for mark in marks if mark.style in kept)


def markdown_of(passage: Text) -> str:
    block = replace(passage.block, marks=meaningful(passage.block.marks))
    if block.kind is Kind.FIGURE:
        block = replace(block, kind=Kind.PARAGRAPH, text="\n".join(filter(None, (block.description, block.text))))
    return to_markdown([replace(passage, block=block)]).strip()


def pieces_of(passage: Text, room: int, size: Size) -> Group:
    """A figure without text is still one."""
    texts = list(cut(markdown_of(passage), room, size.measure)) or [""] * (passage.block.kind is Kind.FIGURE)
    return [Piece(text, passage.block, passage.places) for text in texts]


def note_pieces(names: Iterable[str], notes: Notes, room: int, size: Size) -> Group:
    return [piece for name in names if name in notes for piece in pieces_of(notes[name], room, size)]


def measured(group: Group, size: Size) -> int:
    """With the gap after each."""
    return sum(size.measure(piece.text + "\n\n") for piece in group if piece.text)


def text_groups(passage: Text, notes: Notes, room: int, size: Size) -> Iterator[Group]:
    """The text is cut shorter to leave room for its notes, but not to less than half."""
    names = [name for name in cited_by(passage.block.marks) if name in notes]
    if passage.block.kind is Kind.FOOTNOTE and own_label(passage.block):
        names = []
    own_room = max(room - measured(note_pieces(names, notes, room, size), size), room // 2)
    pieces = pieces_of(passage, own_room, size)
    unplaced = [name for name in names if not any(f"[^{name}]" in piece.text for piece in pieces)]
    for piece in pieces:
        cited = [name for name in names if f"[^{name}]" in piece.text] + unplaced * (piece is pieces[-1])
        yield [piece, *note_pieces(cited, notes, room, size)]
