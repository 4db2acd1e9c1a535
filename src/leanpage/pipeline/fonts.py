"""Checks doubtful fonts and words of a text layer against what the page shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from leanpage.document.content import Glyph, Origin, Word
from leanpage.document.geometry import Box
from leanpage.document.text import similarity
from leanpage.pipeline import spelling, trust
from leanpage.sources.pdf.fonts import is_pictorial
from leanpage.sources.pdf.words import LayerWord
from leanpage.sources.protocol import SourcePage

if TYPE_CHECKING:
    from leanpage.ocr.reader import Ocr

SAMPLES, SAMPLE_WORDS = 3, 8
SAMPLE_EM = 32  # pixels
MAX_REPAIRS = 200  # words a page


@dataclass(slots=True)
class CheckedText:
    trusted: list[Word] = field(default_factory=list)
    garbled: list[Word] = field(default_factory=list)
    partly_garbled: bool = False  # some trusted text has holes that OCR cannot fill


def check_fonts(page: SourcePage, ocr: Callable[[], Ocr]) -> CheckedText:
    by_font: defaultdict[str, list[LayerWord]] = defaultdict(list)
    for entry in page.layer.visible:
        by_font[entry.word.font.name].append(entry)
    visible = [entry.word for entry in page.layer.visible]
    maths = [at for at, word in enumerate(visible) if word.has_math_font]
    near_maths = {word for at in maths for word in visible[max(0, at - 1) : at + 2]}
    checked, trusted = CheckedText(), dict[Word, Word]()
    for entries in by_font.values():
        words, font = [entry.word for entry in entries], entries[0].word.font
        # A text font may serve only for the letters and signs of formulas, which are those of no language.
        in_formulas = bool(near_maths) and 2 * sum(word in near_maths for word in words) > len(words)
        if font.math or in_formulas or is_pictorial(font):
            trusted |= {word: word for word in words}
        elif spelling.is_misspelt([word.text for word in words]):
            checked.garbled += words
        elif not trust.font_suspicion(words, sum(entry.unmapped for entry in entries)) or _has_its_shapes(words, page):
            trusted |= _repaired(words, page, ocr)
        elif (verdict := _shows_its_text(words, page, ocr)) is False:
            checked.garbled += words
        else:
            trusted |= _repaired(words, page, ocr)
            checked.partly_garbled |= verdict is None and any(trust.MEANINGLESS.search(word.text) for word in words)
    # In the file's order, which keeps a formula's parts together.
    checked.trusted = [trusted[word] for word in visible if word in trusted]
    checked.partly_garbled |= any(spelling.has_hole(word.text) for word in checked.trusted)
    return checked


def _has_its_shapes(words: list[Word], page: SourcePage) -> bool:
    """Code and abbreviations look like no language either. This clears their fonts without OCR."""
    if not trust.is_plain_latin("".join(word.text for word in words)):
        return False
    glyphs: dict[str, Glyph] = {}
    for word in words:
        if not word.turns and not glyphs.keys() >= set(word.text):
            glyphs |= {glyph.text: glyph for glyph in page.glyphs(word) if glyph.font.name == word.font.name}
    return trust.heights_fit(list(glyphs.values()))


def _shows_its_text(words: list[Word], page: SourcePage, ocr: Callable[[], Ocr]) -> bool | None:
    """None if OCR can read neither the sample nor the script that the layer states."""
    runs = [[words[0]]]
    for before, word in pairwise(words):
        follows = abs(word.baseline - before.baseline) < 0.2 * word.size and before.box.touches(word.box, word.size)
        if not follows or len(runs[-1]) >= SAMPLE_WORDS:
            runs.append([])
        runs[-1].append(word)
    horizontal = [run for run in runs if not run[0].turns]
    samples = sorted(horizontal, key=lambda run: -sum(len(word.text) for word in run))[:SAMPLES]
    if not samples:
        return None
    stated = " ".join(word.text for run in samples for word in run)
    readings = _read_again(samples, page, ocr)
    seen = " ".join(text for text, _ in readings)
    if trust.agrees(stated, seen):
        return True
    # In a script that it lacks, OCR may be sure of a few signs or zeros.
    sure = sum(confidence for _, confidence in readings) > 0.9 * len(readings)
    legible = sure and 2 * sum(map(str.isalpha, seen)) > len(stated)
    return False if legible or ocr().knows(stated) else None


def _repaired(words: list[Word], page: SourcePage, ocr: Callable[[], Ocr]) -> dict[Word, Word]:
    """A sound font may still lack the meaning of a few glyphs, mostly ligatures: read those words again."""
    holed = [
        word
        for word in words
        if not word.text.isascii()
        and not (word.turns or word.has_math_font)
        and trust.MEANINGLESS.search(word.text)
        and any(map(str.isalpha, word.text))
    ][:MAX_REPAIRS]
    repairs = {}
    for word, (text, confidence) in zip(holed, _read_again([[word] for word in holed], page, ocr), strict=True):
        if similarity(trust.MEANINGLESS.sub("", word.text), text) >= 0.5:
            repairs[word] = replace(
                word, text=text, origin=Origin.GARBLED, confidence=confidence, scripts=(), is_scanned=True
            )
    return {word: repairs.get(word, word) for word in words}


def _read_again(runs: list[list[Word]], page: SourcePage, ocr: Callable[[], Ocr]) -> list[tuple[str, float]]:
    strips = []
    for run in runs:
        size = max(word.size for word in run)
        area = Box.around(word.box for word in run).grown(0.15 * size, 0.2 * size)
        strips.append(page.render(area, min(SAMPLE_EM / size, 4000 / area.width)))
    return ocr().read_strips(strips) if strips else []
