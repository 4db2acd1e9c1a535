"""`--mode full`: the model reads the whole page, as its makers intend. The cheap reading checks it, and stands in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from leanpage.document.geometry import Box
from leanpage.document.model import Block, Kind, Reader, Usage
from leanpage.document.text import folded
from leanpage.errors import ModelError
from leanpage.languages.scripts import HAN, script_name
from leanpage.layout.draft import Draft
from leanpage.pipeline.quality import missed_share, quality_of
from leanpage.pipeline.regions.checking import unknown_numbers
from leanpage.pipeline.regions.open_page import OpenPage
from leanpage.pipeline.regions.other_scripts import script_among, troubled_script, with_stand_ins
from leanpage.vlm.counting import own_count
from leanpage.vlm.likeness import Reference, left_out
from leanpage.vlm.profiles.profile import Piece, Profile, Task
from leanpage.vlm.questions import Brief, Forecast, Place, Question, Reply, forecast

if TYPE_CHECKING:
    from leanpage.vlm.model import ModelClient

REASON = "the whole page was sent"
MAX_MISSED = 0.15  # of a page's words
NUMBERS_SHOWN = 5
TELLING_LETTERS = 24


def is_beyond_regions(page: OpenPage, profile: Profile) -> bool:
    """OCR missed so much that its blocks do not say where the text is, and this model reads better than it does."""
    missed = missed_share(page.reading)
    words = page.reading.content.words
    is_poor = missed > MAX_MISSED and (1 - missed) * quality_of(words) < page.min_quality
    return (
        profile.reads_handwriting and is_poor and not troubled_script(words)
    )  # those answers have checks of their own


def page_brief(page: OpenPage, profile: Profile) -> Brief:
    area = page.box
    frame = profile.frame(Task.PAGE, area.width, area.height, 0, False)
    size = math.ceil(area.width * frame.scale), math.ceil(area.height * frame.scale)
    is_partial = bool(page.reading.problems or page.reading.missed) or any(
        draft.block.kind is Kind.FIGURE or draft.block.reader is Reader.OCR for draft in page.drafts
    )
    return Brief(Task.PAGE, frame, size, [_as_piece(draft, area) for draft in page.drafts], is_partial=is_partial)


def page_forecast(page: OpenPage, profile: Profile, is_sent: bool) -> Forecast:
    """A page that is only priced for comparison is not worth the time that a tokenizer takes to load."""
    return forecast(profile, page_brief(page, profile), own_count(profile) if is_sent else None)


def read_whole(page: OpenPage, model: ModelClient, place: Place) -> list[Draft]:
    try:
        brief = page_brief(page, model.profile())
        words = [word for draft in _body(page.drafts) for word in draft.words]
        brief = replace(brief, reference=Reference.of(words, is_partial=brief.is_partial))
        [reply] = model.ask([Question(brief, page.picture(page.box, brief.frame.scale))], place)
    except ModelError as error:
        reply = Reply(Usage(), unanswered=str(error))
    if not reply.pieces:
        why = reply.unanswered or f"the model's answer was refused, as {reply.fault}"
        page.reading.problems.append(f"the page keeps its cheap reading: {why}")
        first = page.drafts[0].block
        first.usage, first.notes = reply.usage, [*first.notes, f"{REASON}; {why}; the cheap reading stands"]
        return page.drafts
    cheap = " ".join(draft.printed_text for draft in page.drafts)
    blocks = [_as_block(piece, _box_of(piece, page), reply.confidence, cheap) for piece in reply.pieces]
    if model.profile().reads_handwriting:  # it outreads OCR, so what OCR could not read is read now
        page.reading.notes += (f"the answer could not be checked: {problem}" for problem in page.reading.problems)
        page.reading.problems.clear()
        page.reading.missed = 0
    words, profile = page.reading.content.words, model.profile()
    for script in {script_among(words), troubled_script(words)} - {HAN}:
        if script and not profile.reads(script):
            page.reading.problems.append(f"{profile.name} is not made for {script_name(script)} text; try --mode auto")
    if missing := left_out([draft.words for draft in _body(page.drafts)], reply.pieces):
        page.reading.problems.append(f'the model\'s answer leaves out "{missing}"')
    _share_out(reply.usage, blocks)
    return list(map(Draft, blocks))


def _body(drafts: Sequence[Draft]) -> list[Draft]:
    """Models are told to leave out margins, and do not read the labels of figures."""
    return [draft for draft in drafts if not draft.in_margin and draft.block.kind is not Kind.FIGURE]


def _as_piece(draft: Draft, area: Box) -> Piece:
    block, (left, top, right, bottom) = draft.block, draft.box
    box = Box(left / area.width, top / area.height, right / area.width, bottom / area.height)
    text = block.text if draft.formula else with_stand_ins(draft.printed_text, draft.words)
    return Piece(block.kind, text, box, table=block.table)


def _box_of(piece: Piece, page: OpenPage) -> Box:
    """Where a model gives no boxes, that of the blocks which the cheap reading has with the same text."""
    area, said = page.box, folded(piece.text)
    if piece.box:
        left, top, right, bottom = piece.box
        return Box(left * area.width, top * area.height, right * area.width, bottom * area.height)
    known = [(folded(draft.block.text), draft.box) for draft in page.drafts] if said else []
    within = [box for text, box in known if len(text) >= TELLING_LETTERS and text[:TELLING_LETTERS] in said]
    around = [box for text, box in sorted(known, key=lambda pair: len(pair[0])) if said[:TELLING_LETTERS] in text]
    return Box.around(within or around[:1] or [area])


def _as_block(piece: Piece, box: Box, confidence: float | None, cheap: str) -> Block:
    table = replace(piece.table, cells=[replace(cell, box=box) for cell in piece.table.cells]) if piece.table else None
    block = Block(piece.kind, piece.text, box, Reader.MODEL, confidence and round(confidence, 3), REASON)
    block.level, block.marker, block.marks, block.table = piece.level, piece.marker, piece.marks, table
    if piece.kind is not Kind.FORMULA and (numbers := unknown_numbers(piece.text, cheap)):
        block.notes.append(f"the cheap reading does not have {', '.join(numbers[:NUMBERS_SHOWN])}")
    return block


def _share_out(usage: Usage, blocks: Sequence[Block]) -> None:
    """By length. The last block gets what rounding leaves, so that the shares add up."""
    lengths = [len(block.text) + 1 for block in blocks]
    total = sum(lengths)

    def shares(whole: int) -> list[int]:
        most = [whole * length // total for length in lengths[:-1]]
        return [*most, whole - sum(most)]

    from leanpage.vlm.cost.prices import from_units, to_units

    amounts = usage.input_tokens, usage.output_tokens, to_units(Decimal(str(usage.cost))), usage.cached_tokens or 0
    for block, read, written, units, cached in zip(blocks, *map(shares, amounts), strict=True):
        block.usage = Usage(read, written, float(from_units(units)) or 0, usage.currency, cached or None)
