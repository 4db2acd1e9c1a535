"""Takes a model's answer into the page's blocks, if it passes its checks. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from leanpage.document.geometry import Box
from leanpage.document.model import Block, Kind, Mark, MarkStyle, Reader, Table, Usage
from leanpage.document.text import with_span_replaced
from leanpage.layout.draft import Draft
from leanpage.layout.maths.finding import NUMBER
from leanpage.pipeline.regions.checking import formula_objection, text_objection
from leanpage.pipeline.regions.latex_cleanup import with_alphabets_of, with_named_matrices, with_rows_enclosed
from leanpage.pipeline.regions.other_scripts import troubled_script, unread_objection, with_stand_ins
from leanpage.pipeline.regions.restructuring import filled
from leanpage.pipeline.regions.routing import ModelRegion
from leanpage.pipeline.regions.table_doubts import table_doubts
from leanpage.vlm.profiles.profile import Piece, Profile, Task

_WHOLE = Box(0, 0, 1, 1)
_NUMBER_AT_END = re.compile(rf"(?:\\q?quad|\\ )+({NUMBER.pattern})$")


@dataclass(slots=True)
class Outcome:
    region: ModelRegion
    usage: Usage | None = None
    answer: Sequence[Piece] = ()  # empty if none was taken
    confidence: float | None = None
    objections: tuple[str, ...] = ()  # one for each attempt that was turned down
    fault: str | None = None  # why the last answer was no reading of the region at all
    declined: str | None = None  # why this model was not asked
    unanswered: str | None = None  # why it could not be


def guess_for(region: ModelRegion) -> list[Piece]:
    block = region.drafts[0].block
    if region.task is Task.TEXT:
        return [Piece(Kind.PARAGRAPH, with_stand_ins(draft.printed_text, draft.words)) for draft in region.drafts]
    if region.task is Task.TABLE:
        return [Piece(Kind.TABLE, block.text, _WHOLE, table=block.table)]
    text = block.text[slice(*region.span)] if region.span else " ".join(draft.printed_text for draft in region.drafts)
    return [Piece(Kind.FORMULA, block.text if block.kind is Kind.FORMULA else text, _WHOLE)]


def checked(region: ModelRegion, pieces: Sequence[Piece], profile: Profile) -> tuple[Sequence[Piece], str | None]:
    """The answer as it would be taken, and the objection to it if there is one."""
    if region.task is Task.TABLE:
        return _checked_table(region, [piece.table for piece in pieces if piece.table])
    if region.task is Task.TEXT:
        texts = [piece for piece in pieces if piece.text]
        said = " ".join(f"{piece.marker or ''} {piece.text}" for piece in texts)
        if texts and (script := troubled_script(region.words)):
            return texts, unread_objection(said, region.words, script)
        return texts, text_objection(said, region.words, profile.reads_handwriting) if texts else "it holds no text"
    if {piece.kind for piece in pieces} != {Kind.FORMULA}:
        return (), "it is no formula"
    rows = r"\\".join(piece.text for piece in pieces)
    text = rf"\begin{{gathered}}{rows}\end{{gathered}}" if len(pieces) > 1 else rows
    # The sentence's punctuation may have been in the picture.
    text = re.sub(r"(?<!\\right)(?<!\\)[.,;:]$", "", text) if region.span else text
    number = None if region.span else _NUMBER_AT_END.search(text)
    text = text[: number.start()] if number else text
    known = " ".join(word.formula.latex for word in region.words if word.formula)
    text = with_alphabets_of(known, with_rows_enclosed(with_named_matrices(text)))
    return [replace(pieces[0], text=text, marker=number and number[1])], formula_objection(text, region.words)


def _checked_table(region: ModelRegion, tables: list[Table]) -> tuple[Sequence[Piece], str | None]:
    block = region.drafts[0].block
    if len(tables) != 1 or block.table is None:
        return (), "it is not one table"
    if script := troubled_script(region.words):  # the page's words are no use for filling its cells
        whole = replace(tables[0], cells=[replace(cell, box=block.box) for cell in tables[0].cells])
        return [Piece(Kind.TABLE, whole.text(), table=whole)], unread_objection(whole.text(), region.words, script)
    if (table := filled(tables[0], region.words, block.page_box)) is None:
        return (), "its cells do not match the page's words"
    if sum(table_doubts(table).values()) >= sum(table_doubts(block.table).values()):
        return (), "it leaves the same doubt"
    return [Piece(Kind.TABLE, table.text(), table=table)], None


def with_outcomes(drafts: Sequence[Draft], outcomes: Sequence[Outcome]) -> list[Draft]:
    gone: set[Draft] = set()
    # From the back, so that replacing one span does not move the next.
    for outcome in sorted(outcomes, key=lambda outcome: outcome.region.span or (0, 0), reverse=True):
        region, first = outcome.region, outcome.region.drafts[0]
        if outcome.answer:
            _take(outcome, first)
            gone.update(region.drafts[1:])
        block = first.block
        block.usage = (block.usage or Usage()) + outcome.usage if outcome.usage else block.usage
        for draft in region.drafts if (fate := _fate(outcome)) else ():
            draft.block.notes.append(f"{region.reason}; {fate}")
    return [draft for draft in drafts if draft not in gone]


def _fate(outcome: Outcome) -> str | None:
    if outcome.declined:
        return f"no model was asked, as {outcome.declined}"
    steps = []
    if outcome.objections:
        steps.append(f"the model's answer was refused, as {', and then '.join(dict.fromkeys(outcome.objections))}")
    if outcome.unanswered:
        steps.append(f"no answer could be had: {outcome.unanswered}")
    end = "a second answer was taken" if outcome.answer else "the cheap reading stands"
    return "; ".join([*steps, end]) if steps else None


def _take(outcome: Outcome, draft: Draft) -> None:
    region, block, piece = outcome.region, draft.block, outcome.answer[0]
    box = Box.around(other.box for other in region.drafts)
    if region.span:
        block = with_span_replaced(block, region.span, piece.text, MarkStyle.MATH)
    elif piece.table and region.task is Task.TABLE:
        block = replace(block, text=piece.text, table=piece.table)
    elif region.task is Task.FORMULA:
        number = block.marker or piece.marker
        block, draft.style = Block(Kind.FORMULA, piece.text, box, Reader.MODEL, marker=number), None
    else:
        block = _as_text(block, outcome.answer, box, alone=len(region.drafts) == 1)
    earlier = [block.reason] if block.reader is Reader.MODEL and block.reason else []
    confidences = [value for value in (outcome.confidence, block.confidence if region.span else None) if value]
    block.confidence = round(min(confidences), 3) if confidences else None
    block.reader, block.reason = Reader.MODEL, "; ".join(dict.fromkeys([region.reason, *earlier]))
    draft.block = block
    if region.span:
        for word in region.words:
            word.quality = outcome.confidence
    else:  # the cheap reading is no longer the block's
        draft.words = []


def _as_text(block: Block, pieces: Sequence[Piece], box: Box, alone: bool) -> Block:
    text, marks = "", list[Mark]()
    for piece in pieces:
        marker = piece.marker if piece.marker != "•" and (text or not (alone and block.marker)) else None
        text += " " * bool(text) + (f"{marker} " if marker else "")
        marks += (mark.shifted(len(text)) for mark in piece.marks)
        text += " ".join(piece.text.split())
    kind, marker = (block.kind, block.marker) if alone else (Kind.PARAGRAPH, None)
    text = text if marks or not marker else text.removeprefix(marker).lstrip()
    return Block(kind, text, box, Reader.MODEL, marker=marker, marks=tuple(marks))
