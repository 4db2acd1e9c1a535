"""`--mode full`: the model reads the whole page, as its makers intend. The cheap reading only drafts and stands in."""

from collections.abc import Sequence
from dataclasses import replace

from leanpage.conversion.hard.checking import unknown_numbers
from leanpage.conversion.hard.crops import crop, padded
from leanpage.conversion.reading import PageReading
from leanpage.document.geometry import Box
from leanpage.document.model import Block, Kind, Reader, Usage
from leanpage.errors import ModelError
from leanpage.inference.asking import Model, Question
from leanpage.layout.draft import Draft
from leanpage.profiles.profile import Piece, Task
from leanpage.sources.pdf.file import PdfPage
from leanpage.sources.pictures import PicturePage

REASON = "the whole page was sent"
NUMBERS_SHOWN = 5


def read_whole(drafts: list[Draft], page: PdfPage | PicturePage, reading: PageReading, model: Model) -> list[Draft]:
    """`drafts` is not empty, since a blank page is never sent."""
    area = reading.content.box
    frame = model.profile.frame(Task.PAGE, area.width, area.height, 0, False)
    picture = padded(crop(page, reading.to_content, area, frame.scale), frame)
    try:
        [reply] = model.ask([Question(Task.PAGE, picture, frame, [_as_piece(draft, area) for draft in drafts])])
    except ModelError as error:
        reading.problems.append(f"the page keeps its cheap reading: {error}")
        return drafts
    pieces, fault = reply.pieces, reply.fault
    if not fault and reading.content.words and not any(piece.text or piece.kind is Kind.FIGURE for piece in pieces):
        fault = "it was empty"
    if fault:
        reading.problems.append(f"the model's answer was refused, as {fault}; the page keeps its cheap reading")
        drafts[0].block.usage = reply.usage
        drafts[0].block.notes.append(f"{REASON}; the model's answer was refused, as {fault}; the cheap reading stands")
        return drafts
    cheap = " ".join(draft.printed_text for draft in drafts)
    blocks = [_as_block(piece, area, reply.confidence, cheap) for piece in pieces]
    _share_out(reply.usage, blocks)
    return [Draft(block) for block in blocks]


def _as_piece(draft: Draft, area: Box) -> Piece:
    block, (left, top, right, bottom) = draft.block, draft.box
    box = Box(left / area.width, top / area.height, right / area.width, bottom / area.height)
    return Piece(block.kind, block.text if draft.formula else draft.printed_text, box, table=block.table)


def _as_block(piece: Piece, area: Box, confidence: float | None, cheap: str) -> Block:
    left, top, right, bottom = piece.box or (0, 0, 1, 1)
    box = Box(left * area.width, top * area.height, right * area.width, bottom * area.height)
    table = replace(piece.table, cells=[replace(cell, box=box) for cell in piece.table.cells]) if piece.table else None
    block = Block(piece.kind, piece.text, box, Reader.MODEL, confidence and round(confidence, 3), REASON)
    block.level, block.marker, block.marks, block.table = piece.level, piece.marker, piece.marks, table
    if piece.kind is not Kind.FORMULA and (numbers := unknown_numbers(piece.text, cheap)):
        block.notes.append(f"the cheap reading does not have {', '.join(numbers[:NUMBERS_SHOWN])}")
    return block


def _share_out(usage: Usage, blocks: Sequence[Block]) -> None:
    """By length, and so that the shares add up."""
    total, done, given = sum(len(block.text) + 1 for block in blocks), 0, Usage()
    for block in blocks:
        done += len(block.text) + 1
        due = Usage(usage.input_tokens * done // total, usage.output_tokens * done // total)
        block.usage, given = Usage(due.input_tokens - given.input_tokens, due.output_tokens - given.output_tokens), due
