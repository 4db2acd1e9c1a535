"""Scanned text that no recogniser could read, or read well: what a model is to expect, and what is left. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from leanpage.document.content import UNREAD, Origin, Word
from leanpage.document.model import Block, Kind, Mark, Reader
from leanpage.languages.clues import USUAL_LANGUAGE
from leanpage.languages.scripts import LATIN, MARKED_LATIN, letters_by_script, script_of, some_letter_of
from leanpage.layout.draft import Draft

MIN_LENGTH, MAX_LENGTH = 0.35, 2.5  # of an answer, to the number of letters that the lines have room for
MIN_IN_SCRIPT = 0.25  # of its letters
MOSTLY_UNREAD = 0.8
_UNREAD_RUN = re.compile(f"{UNREAD}(?:[ \n]?{UNREAD})*")


def script_among(words: Sequence[Word]) -> str | None:
    """That of most of the words, read or not."""
    lengths = Counter[str | None]()
    for word in words:
        lengths[word.recognition and word.recognition.script] += len(word.text)
    script = max(lengths, key=lengths.__getitem__, default=None)
    return script or script_of("".join(word.text for word in words if not word.formula))


def troubled_script(words: Sequence[Word]) -> str | None:
    """That of the words that were left unread, or read badly."""
    troubled = [word for word in words if word.recognition and word.recognition.trouble]
    return script_among(troubled) if troubled else None


def with_stand_ins(text: str, words: Sequence[Word]) -> str:
    """Letters of the right script where none were read, so that the answer is given the tokens that it will need."""
    script = troubled_script(words) if UNREAD in text else None
    return text.replace(UNREAD, some_letter_of(script)) if script else text


def unread_objection(answer: str, words: Sequence[Word], script: str) -> str | None:
    """With no reading to compare it to, an answer must at least have the script and about the length."""
    letters, room = letters_by_script(answer), sum(len(word.text) for word in words)
    unread = sum(len(word.text) for word in words if word.recognition and word.recognition.trouble)
    if letters[LATIN if script == MARKED_LATIN else script] <= MIN_IN_SCRIPT * letters.total() * unread / room:
        return "it is not in the region's script"
    if len(answer) < MIN_LENGTH * room:
        return "it leaves out part of the region"
    return "it says more than the region holds" if len(answer) > MAX_LENGTH * room + 10 else None


def settle_scripts(drafts: Sequence[Draft]) -> tuple[list[str], list[str]]:
    """Finish the blocks that no model took over. Returns the page's problems, and its notes."""
    problems, notes = list[str](), list[str]()
    for draft in drafts:
        words = [word for word in draft.words if word.recognition]
        if not words or draft.block.reader is Reader.MODEL:
            continue
        readers = sorted({word.recognition.name for word in words if word.recognition and word.recognition.name})
        if readers:
            draft.block.reason = f"{draft.block.reason}, read by {' and '.join(readers)}"
        for word in words:
            if word.recognition and word.recognition.trouble:  # a figure still shows its labels
                (notes if word.origin is Origin.PICTURE else problems).append(word.recognition.trouble)
        if UNREAD in draft.block.text:
            _shorten_unread(draft)
    return list(dict.fromkeys(problems)), [note for note in dict.fromkeys(notes) if note not in problems]


def _shorten_unread(draft: Draft) -> None:
    """One sign stands for each unread stretch. A block with little else is kept as a picture."""
    block = draft.block
    if block.table:
        cells = [replace(cell, text=_UNREAD_RUN.sub(UNREAD, cell.text), marks=()) for cell in block.table.cells]
        block.table = replace(block.table, cells=cells)
    is_unread = block.text.count(UNREAD) > MOSTLY_UNREAD * len(block.text.replace(" ", ""))
    block.text, block.marks = _UNREAD_RUN.sub(UNREAD, block.text), tuple[Mark, ...]()
    if is_unread and not block.table:
        language = USUAL_LANGUAGE.get(script_among(draft.words) or "")
        labels = "\n".join(filter(None, map(str.strip, block.text.split(UNREAD))))
        draft.block = Block(Kind.FIGURE, labels, draft.box.grown(0.3 * draft.words[0].size), Reader.OCR)
        draft.block.reason, draft.block.language = "text that could not be read", language
        draft.block.usage, draft.block.notes, draft.style, draft.in_margin = block.usage, block.notes, None, False
