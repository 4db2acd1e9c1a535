"""The one way in to OCR."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np

from leanpage.document.content import ASCENT, Graphics, Origin, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.pixels import Pixels
from leanpage.document.spatial import BoxIndex
from leanpage.ocr import networks
from leanpage.ocr.decoding.lexicon import Lexicon
from leanpage.ocr.decoding.revising import revised
from leanpage.ocr.detection import detect_lines, if_on_its_side
from leanpage.ocr.foreign import read_script
from leanpage.ocr.handwriting import is_handwritten, is_paper_ruling, is_printed, written_words
from leanpage.ocr.installed import InstalledRecognisers
from leanpage.ocr.leaders import Leader, without_leaders
from leanpage.ocr.lettering import SAME_FOREIGN_SIZE, measure, measure_foreign, settle_styles
from leanpage.ocr.linework import find_linework, straightened
from leanpage.ocr.maths.formulas import may_hold_maths, with_formulas_lifted
from leanpage.ocr.orientation import checked_by_ink, read_all, text_angle
from leanpage.ocr.photo.flattening import Flat, flattened
from leanpage.ocr.photo.light import evenly_lit, is_dim, usual_height
from leanpage.ocr.photo.spread import fold_of, parted
from leanpage.ocr.quality import missed_words, rate_words
from leanpage.ocr.recognition import LineReader, Reading
from leanpage.ocr.sorting import sorted_by_script, without_repeats
from leanpage.ocr.text_line import TextLine
from leanpage.ocr.underprint import without_show_through, without_watermark

MIN_CONFIDENCE = 0.5
MIN_SHORT_CONFIDENCE = 0.8  # specks and artwork pass for a character or two
MIN_STRAY_CONFIDENCE = 0.97
LEGIBLE_CONFIDENCE, SURE_CONFIDENCE = 0.8, 0.9
MIN_LABEL = 1.7  # lengths per height
MIN_UNREAD = 12  # lengths per height; less may be a fence or a ripple in a photograph
SPARSE, WORD_LENGTH = 0.7, 2.2  # the fewest letters that a line has to a height, and the heights of a word
WATERMARK_SIDE = 480  # pixels
MIN_SKEW = math.radians(0.08)

_ByScript = dict[str, list[Reading]]


@dataclass(frozen=True, slots=True)
class Scan:
    """What a picture holds, in pixels of the picture after it has been turned and straightened."""

    width: float
    height: float
    turns: int  # the quarter turns clockwise that stood it upright
    to_page: Affine  # from the picture as given
    words: list[Word] = field(default_factory=list)
    graphics: Graphics = field(default_factory=Graphics)
    illegible: float = 0.0  # the share of the detected text that could not be read well, known scripts aside
    handwritten: bool = False  # most of the text is
    shows_through: bool = False  # the other side of the sheet does
    fold: float | None = None  # between two facing pages
    unread: float = 0.0  # about how many words the lines hold that gave no text
    missed: float = 0.0  # how many words the picture is expected to have beyond those that were read


@dataclass(frozen=True, slots=True)
class View:
    """A whole page as OCR reads it best."""

    pixels: Pixels
    lines: list[TextLine]
    flat: Flat | None = None
    watermark: str = ""  # what it said


@dataclass(frozen=True, slots=True)
class _Lines:
    lines: list[TextLine]
    angle: float  # in which the text runs
    reader: LineReader | None
    known: Sequence[Box]
    scale: float | None

    @property
    def in_figure(self) -> bool:
        return self.scale is not None

    def read_once(self, named_scripts: Collection[str]) -> tuple[list[Reading], _ByScript, bool]:
        """The bundled recogniser's own lines, those in other scripts, and whether the other side shows through."""
        readings = read_all(self.lines, self.angle, self.reader) if self.reader else []
        front = without_show_through(readings, self.reader) if self.reader and not self.in_figure else readings
        groups = sorted_by_script(without_repeats(front), named_scripts)
        return groups[None], {script: own for script, own in groups.items() if script}, len(front) < len(readings)

    def with_second_look(self, readings: list[Reading]) -> list[Reading]:
        return self.reader.with_second_look(readings) if self.reader and not self.in_figure else readings


class Ocr:
    """The networks load on first use, once in a process."""

    def __init__(self, backend: str = "auto", languages: tuple[str, ...] = (), models_folder: Path | None = None):
        self.backend, self.installed = backend, InstalledRecognisers(backend, languages, models_folder)

    def view(self, pixels: Pixels) -> View:
        """Evenly lit and flat, if it is not."""
        detect = partial(detect_lines, networks.detector(self.backend))
        lit, lines = pixels, detect(pixels)
        if is_dim(pixels, lines):
            brighter = evenly_lit(pixels, usual_height(lines, pixels))
            lit, lines = max((brighter, detect(brighter)), (lit, lines), key=lambda pair: _amount(pair[1]))
        if flat := flattened(pixels, lines, detect):
            return View(flat.lit, flat.lines, flat)
        if parts := without_watermark(lit, lines):
            return View(parts[0], detect(parts[0]), watermark=self._watermark_text(parts[1]))
        return View(lit, lines)

    def _watermark_text(self, pixels: Pixels) -> str:
        lines = detect_lines(networks.detector(self.backend), pixels, scale=WATERMARK_SIDE / max(pixels.shape))
        lines = [line._replace(bend=()) for line in lines if line.is_long and line.height > max(pixels.shape) / 30]
        reader = LineReader(networks.recogniser(self.backend), pixels)
        best = (max(reader.read([line, line.reversed()]), key=lambda one: one.evidence) for line in lines)
        return " ".join(
            dict.fromkeys(one.text for one in best if one.confidence > SURE_CONFIDENCE and len(one.text) > 2)
        )

    def read(
        self,
        pixels: Pixels,
        origin: Origin,
        known: Sequence[Box] = (),
        scale: float | None = None,
        lines: list[TextLine] | None = None,
    ) -> Scan:
        """Read the words outside the `known` boxes. For part of a page, `scale` sets the detector's resolution."""
        in_figure = scale is not None
        found = self._find_lines(pixels, known, scale, lines=lines)
        turns = -round(found.angle / (math.pi / 2)) % 4
        upright = Affine.quarter_turns(turns, pixels.shape[1], pixels.shape[0])
        if turns:  # the detector, too, does better on upright text
            pixels, known = np.ascontiguousarray(np.rot90(pixels, -turns)), [upright.box(box) for box in known]
            found = self._find_lines(pixels, known, scale, math.remainder(found.angle, math.pi / 2))
        height, width = pixels.shape[:2]
        deskew = Affine.rotation(-found.angle, width / 2, height / 2) if abs(found.angle) > MIN_SKEW else Affine()
        if fold := None if in_figure else fold_of(pixels, found.lines, deskew):
            found = replace(found, lines=parted(found.lines, fold, deskew))
        scan = Scan(width, height, turns, upright.then(deskew), fold=fold)
        return self._with_words(scan, found, pixels, deskew, origin)

    def _with_words(self, scan: Scan, found: _Lines, pixels: Pixels, deskew: Affine, origin: Origin) -> Scan:
        readings, foreign, shows_through = found.read_once(self.installed.named)
        scan = replace(scan, shows_through=shows_through)
        if found.reader and is_handwritten(readings):
            words, others = self._foreign_words(foreign, found.reader, deskew, origin)
            words += self._handwritten_words(readings + others, found.reader, deskew, origin)
            return self._rated(replace(scan, handwritten=True), words, readings, foreign)
        readings, leaders = found.with_second_look(readings), list[Leader]()
        every = [*readings, *chain(*foreign.values())]
        if sum(".." in reading.text or "…" in reading.text for reading in every) >= 2:
            cleaned, leaders = without_leaders(pixels, float(np.percentile([one.line.height for one in every], 70)))
            if leaders:
                found = self._find_lines(cleaned, found.known, found.scale, found.angle)
                readings, foreign, _ = found.read_once(self.installed.named)
                readings = found.with_second_look(readings)
        words, others = self._foreign_words(foreign, found.reader, deskew, origin)
        readings = self._revised(readings + others)
        kept = [reading for reading in readings if _is_text(reading, origin)]
        if not words and not any(_is_writing(reading, found.in_figure) for reading in kept):
            kept = []
        words += settle_styles([measure(reading, deskew, origin) for reading in kept])
        words += _leader_words(leaders, deskew, words, origin)
        return self._rated(scan, words, readings, foreign)

    def _rated(self, scan: Scan, words: list[Word], readings: list[Reading], foreign: _ByScript) -> Scan:
        rate_words(words, self.lexicon(words), scan.handwritten)
        unread = _unread_words(readings)
        return replace(scan, words=words, illegible=_illegible_share(readings, foreign), unread=unread, missed=unread)

    def lexicon(self, words: Sequence[Word]) -> Lexicon:
        return Lexicon.of(" ".join(word.text for word in words), self.installed.languages)

    def _revised(self, readings: list[Reading]) -> list[Reading]:
        return revised(readings, networks.recogniser(self.backend), self.installed.languages) if readings else []

    def _handwritten_words(
        self, readings: list[Reading], reader: LineReader, to_page: Affine, origin: Origin
    ) -> list[Word]:
        printed = {reading.line: reading for reading in readings if is_printed(reading)}
        written = self._revised(reader.as_handwriting([reading for reading in readings if reading.line not in printed]))
        words = written_words([reading for reading in written if _is_text(reading, origin)], to_page, origin)
        return words + settle_styles([measure(one, to_page, origin) for one in self._revised([*printed.values()])])

    def _foreign_words(
        self, foreign: _ByScript, reader: LineReader | None, to_page: Affine, origin: Origin
    ) -> tuple[list[Word], list[Reading]]:
        """Also the lines that were not foreign after all."""
        words, others = [], []
        for script, readings in foreign.items():
            assert reader  # it found them
            lines, returned = read_script(script, readings, reader, self.installed)
            others += returned
            measured = [measure_foreign(line, reader.pixels, to_page, origin) for line in lines]
            words += settle_styles(measured, SAME_FOREIGN_SIZE)
        return words, others

    def _find_lines(
        self,
        pixels: Pixels,
        known: Sequence[Box],
        scale: float | None,
        angle: float | None = None,
        lines: list[TextLine] | None = None,
    ) -> _Lines:
        in_figure = scale is not None
        if lines is None:
            lines = detect_lines(networks.detector(self.backend), pixels, known, scale)
        if angle is None and not in_figure and not known:
            lines = if_on_its_side(networks.detector(self.backend), pixels, lines)
        # In a figure, specks with no line among them are the grain of a photograph.
        if not lines or (in_figure and all(line.length < MIN_LABEL * line.height for line in lines)):
            return _Lines([], 0.0, None, known, scale)
        reader = LineReader(networks.recogniser(self.backend), pixels)
        if angle is None:
            only_labels = in_figure and sum(line.length > 8 * line.height for line in lines) < 2
            angle = 0.0 if only_labels else checked_by_ink(text_angle(lines, reader), lines, pixels)
        return _Lines(lines, angle, reader, known, scale)

    def as_print(self, scan: Scan, pixels: Pixels, known: Sequence[Word] = (), is_creased: bool = False) -> Scan:
        """With its formulas, and the rules, checkboxes and artwork around its words and the `known` ones."""
        origin, page, to_page = Origin.SCAN, Box(0, 0, scan.width, scan.height), scan.to_page
        if not scan.handwritten and may_hold_maths(scan.words):
            straight = straightened(pixels, to_page, page, 1)
            formulas, rest = with_formulas_lifted(straight, scan.words, networks.recogniser(self.backend))
            if formulas:
                scan, pixels, to_page = self._around_formulas(scan, formulas, rest, known), rest, Affine()
        graphics, boxes, strays, stray_words, smeared_words = find_linework(
            pixels, to_page, page, [*scan.words, *known], origin, is_creased
        )
        if scan.handwritten and is_paper_ruling(graphics.rules, scan.words):
            graphics = replace(graphics, rules=[])
        vertical = (rule for rule in graphics.rules if rule.height > rule.width)
        not_text = BoxIndex(((box, box) for box in (*vertical, *(word.box for word in boxes))), band=50)
        # The recogniser reads a rule as a bar, and a checkbox as one letter or another.
        words = [
            word
            for word in scan.words
            if len(word.text) > 1
            or not any(box.width > 0.5 * word.size or word.text in "|丨" for box in not_text.touching(word.box))
        ]
        for stray, (text, confidence) in zip(strays, self.read_strips([stray.strip for stray in strays]), strict=True):
            if confidence > MIN_STRAY_CONFIDENCE and (
                text.isdecimal() or (text.isascii() and sum(map(str.isalnum, text)) > 1)
            ):
                words.append(
                    Word(text, stray.box, stray.box.height, origin=origin, confidence=confidence, is_scanned=True)
                )
        if scan.shows_through:  # that is what the rest of the ink is
            stray_words = smeared_words = 0
        missed = missed_words(scan.words, max(scan.unread, smeared_words), stray_words)
        return replace(scan, words=words + boxes, graphics=graphics, missed=missed)

    def _around_formulas(self, scan: Scan, formulas: list[Word], rest: Pixels, known: Sequence[Word]) -> Scan:
        """The rows that they stood in are read again from `rest`, which is the straight page without them."""
        inks = [word.formula.box for word in formulas if word.formula]

        def is_beside(box: Box) -> bool:
            return any(box.overlap_y(ink) > 0.3 * min(box.height, ink.height) for ink in inks)

        found = self._find_lines(rest, [word.box for word in known], None, 0.0)
        lines = [line for line in found.lines if is_beside(line.box)]
        again = self._with_words(scan, replace(found, lines=lines), rest, Affine(), Origin.SCAN)
        taken = BoxIndex(((box, box) for box in (*inks, *(line.box for line in lines))), band=50)
        kept = [word for word in scan.words if not any(box.holds_center(word.box) for box in taken.touching(word.box))]
        usual = median(word.size for word in scan.words)
        for word in (*again.words, *formulas):  # a few words say little of their size
            word.size = usual if abs(word.size / usual - 1) < 0.15 else word.size
        return replace(scan, words=kept + again.words + formulas, unread=again.unread)

    def read_strips(self, strips: Sequence[Pixels]) -> list[tuple[str, float]]:
        """The text and confidence of pictures that each show one horizontal line."""
        found = []
        for strip in strips:
            height, width = strip.shape[:2]
            reader = LineReader(networks.recogniser(self.backend), strip)
            (reading,) = reader.read([TextLine(width / 2, height / 2, width, height, 0.0)])
            found.append((reading.text.strip(), reading.confidence))
        return found

    def knows(self, text: str) -> bool:
        """Whether the recogniser has most of these letters."""
        alphabet = set(networks.recogniser(self.backend).alphabet)
        letters = [char for char in text if char.isalpha()]
        return 2 * sum(char in alphabet for char in letters) >= len(letters)


def _amount(lines: Sequence[TextLine]) -> float:
    return sum(line.length for line in lines if line.is_long)


def _leader_words(leaders: list[Leader], to_page: Affine, words: list[Word], origin: Origin) -> list[Word]:
    """Leaders go back in as dots, as a text layer has them."""
    size = median(word.size for word in words) if words else 0.0
    found = []
    for box, dots in leaders if words else ():
        line = to_page.box(box)
        top = line.center_y - 0.9 * ASCENT * size
        found.append(
            Word(
                "." * dots,
                Box(line.left, top, line.right, top + size),
                size,
                origin=origin,
                confidence=1.0,
                is_scanned=True,
            )
        )
    return found


def _is_text(reading: Reading, origin: Origin) -> bool:
    text = reading.text.strip()
    if len(text) == 1 and not text.isdigit() and origin in (Origin.PICTURE, Origin.OUTLINES):
        return reading.confidence > 0.97
    return reading.confidence >= (MIN_CONFIDENCE if len(text) > 2 else MIN_SHORT_CONFIDENCE)


def _is_writing(reading: Reading, in_figure: bool) -> bool:
    """Any shape resembles some character. A picture holds text only if it has more, or a page's number."""
    if in_figure:
        return len(reading.text) > 1 and reading.confidence > LEGIBLE_CONFIDENCE
    return len(reading.text) > 1 or reading.text.isdigit()


def _unread_words(readings: Sequence[Reading]) -> float:
    """In lines that were given up, or that have far fewer letters than room."""
    heights = [reading.line.height for reading in readings if reading.confidence > SURE_CONFIDENCE]
    dotted_line = 0.65 * median(heights) if heights else 0.0
    room = sum(
        max(SPARSE * one.line.length / one.line.height - len(one.text) * (one.confidence >= MIN_CONFIDENCE), 0) / SPARSE
        for one in readings
        if one.line.length > 3 * one.line.height > 3 * dotted_line
    )
    return room / WORD_LENGTH if room > MIN_UNREAD else 0.0


def _illegible_share(readings: list[Reading], foreign: _ByScript) -> float:
    def is_illegible(reading: Reading) -> bool:
        # In a script that it lacks, the recogniser may read the digits and stops surely, and skip the rest.
        return (
            reading.confidence < SURE_CONFIDENCE or len(reading.text) < 0.4 * reading.line.length / reading.line.height
        )

    long = [reading for reading in readings if reading.line.length > 3 * reading.line.height]
    heights = [reading.line.height for reading in readings if reading.text.strip() and not is_illegible(reading)]
    dotted_line = 0.65 * median(heights) if heights else 0.0  # is lower than any print
    unread = [reading.line for reading in long if is_illegible(reading) and reading.line.height > dotted_line]
    if sum(line.length / line.height for line in unread) < MIN_UNREAD:
        return 0.0
    return sum(line.length for line in unread) / sum(
        line.length for line in {one.line for one in chain(long, *foreign.values())}
    )
