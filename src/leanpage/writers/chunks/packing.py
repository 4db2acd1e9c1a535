"""Fills chunks with pieces, section by section. Pure."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from leanpage.document.model import Kind
from leanpage.writers.chunks.pieces import Group, Piece, measured, text_groups
from leanpage.writers.chunks.sizes import Size, cut, ending
from leanpage.writers.chunks.tables import table_groups
from leanpage.writers.inline import own_label
from leanpage.writers.notes import Notes
from leanpage.writers.passages import Text, captions_of

PATH_JOINT = " > "
_PATH_SHARE = 4  # the path takes at most this part of a chunk's tokens
_PROSE = (Kind.PARAGRAPH, Kind.LIST_ITEM)


class Chunk(NamedTuple):
    headings: list[str]
    path: str  # the headings, as far as they fit
    pieces: list[Piece]

    @property
    def text(self) -> str:
        return "\n\n".join(piece.text for piece in self.pieces if piece.text)

    @property
    def embedding_text(self) -> str:
        """Its own headings are in the path."""
        own = [
            piece for piece in self.pieces if piece.block.kind is not Kind.HEADING or piece.block.text not in self.path
        ]
        return "\n\n".join(filter(None, (self.path, self._replace(pieces=own).text)))


def packed(passages: Iterable[Text], notes: Notes, starts: set[int], size: Size) -> Iterator[Chunk]:
    """`starts` are the pages that follow a gap, over which no heading is known to hold."""
    names = {(note.places[0].page, note.block.text) for note in notes.values()}
    shown = (one for one in passages if not (own_label(one.block) and (one.places[0].page, one.block.text) in names))
    for headings, section in _sections(shown, starts):
        yield from _Packer(headings, notes, size).chunks(section)


def _sections(passages: Iterable[Text], starts: set[int]) -> Iterator[tuple[list[str], list[Text]]]:
    """A heading with nothing under it goes with the lower one that follows."""
    path, section, gaps = list[tuple[int, str]](), list[Text](), sorted(starts, reverse=True)
    for passage in passages:
        block, level, follows_gap = passage.block, passage.block.level or 1, False
        while gaps and gaps[-1] <= passage.places[0].page:
            follows_gap = bool(gaps.pop())
        goes_on = bool(section) and section[-1].block.kind is Kind.HEADING and path[-1][0] < level
        if section and (follows_gap or (block.kind is Kind.HEADING and not goes_on)):
            yield [title for _, title in path], section
            section = []
        path = [] if follows_gap else path
        if block.kind is Kind.HEADING:
            path = [*(entry for entry in path if entry[0] < level), (level, block.text)]
        section.append(passage)
    if section:
        yield [title for _, title in path], section


class _Packer:
    def __init__(self, headings: list[str], notes: Notes, size: Size) -> None:
        self._notes, self._size, self._chunk = notes, size, Chunk(headings, _path(headings, size), [])
        # In tokens, the limit holds for the text with its path too, since that is what an embedding model is given.
        self._room = size.limit - (size.measure(self._chunk.path + "\n\n") if size.is_in_tokens and headings else 0)
        self._used = 0

    def chunks(self, section: list[Text]) -> Iterator[Chunk]:
        for group in self._groups(section):
            is_whole = self._room >= measured(group, self._size) - self._size.measure("\n\n")
            for pieces in [group] if is_whole else ([piece] for piece in group):
                if not self._add(pieces):
                    yield from [self._chunk] * bool(self._chunk.text)
                    self._begin_next(pieces)
        yield from [self._chunk] * bool(self._chunk.text)

    def _groups(self, section: list[Text]) -> Iterator[Group]:
        captions, room, notes, size = captions_of(section), self._room, self._notes, self._size
        taken = set(captions.values())
        for at, passage in ((at, passage) for at, passage in enumerate(section) if at not in taken):
            # What follows a heading is cut short enough to stand with it.
            follows_heading = all(piece.block.kind is Kind.HEADING for piece in self._chunk.pieces)
            own = max(room - (self._used if follows_heading else 0), room // 2)
            groups = text_groups(section[captions[at]], notes, room, size) if at in captions else ()
            caption = [piece for group in groups for piece in group]
            if passage.block.table:
                yield from table_groups(passage, passage.block.table, caption, notes, own, size)
            elif caption:
                figure = [piece for group in text_groups(passage, notes, own, size) for piece in group]
                yield caption + figure if captions[at] < at else figure + caption
            else:
                own = min(own, max(room - size.overlap, room // 2)) if passage.block.kind in _PROSE else own
                yield from text_groups(passage, notes, own, size)

    def _add(self, pieces: Group) -> bool:
        """False if they do not fit. A note or a caption stands in a chunk once."""
        held = {
            (id(piece.block), piece.text)
            for piece in self._chunk.pieces
            if piece.block.kind in (Kind.FOOTNOTE, Kind.CAPTION)
        }
        pieces = [piece for piece in pieces if (id(piece.block), piece.text) not in held]
        longer, used = (
            self._chunk._replace(pieces=self._chunk.pieces + pieces),
            self._used + measured(pieces, self._size),
        )
        # A sum of counts is close to the count of the whole, so that is taken only near the limit.
        if used > 0.8 * self._room and not self._fits(longer):
            return False
        self._chunk, self._used = longer, used
        return True

    def _fits(self, chunk: Chunk) -> bool:
        texts = (chunk.text, chunk.embedding_text) if self._size.is_in_tokens else (chunk.text,)
        return all(self._size.measure(text) <= self._size.limit for text in texts)

    def _begin_next(self, pieces: Group) -> None:
        """With as much of the last chunk's end as is wanted and leaves room for them."""
        size, last = self._size, self._chunk.pieces
        room = min(size.overlap, self._room - measured(pieces, size)) if pieces[0].block.kind is not Kind.TABLE else 0
        repeated: Group = []
        for piece in reversed([piece for piece in last if piece.block.kind is not Kind.FOOTNOTE]):
            if piece.block.kind not in _PROSE or room <= 0 or not (text := ending(piece.text, room, size.measure)):
                break
            if text == piece.text or not repeated:
                repeated.insert(0, replace(piece, text=text))
            room = room - measured(repeated[:1], size) if text == piece.text else 0
        self._chunk = self._chunk._replace(pieces=repeated + pieces)
        if not self._fits(self._chunk):
            self._chunk = self._chunk._replace(pieces=pieces)
        self._used = measured(self._chunk.pieces, size)


def _path(headings: list[str], size: Size) -> str:
    """The outer headings give way first."""
    room = size.limit // _PATH_SHARE
    for start in range(len(headings)):
        if size.measure(path := PATH_JOINT.join(headings[start:])) <= room or not size.is_in_tokens:
            return path
    return next(cut(headings[-1], room, size.measure), "") if headings else ""
