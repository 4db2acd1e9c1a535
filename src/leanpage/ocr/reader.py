"""The one way in to OCR."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np

from leanpage.document.content import ASCENT, Graphics, Origin, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.pixels import Pixels
from leanpage.document.spatial import BoxIndex
from leanpage.ocr import networks
from leanpage.ocr.detection import TextLine, detect_lines, if_on_its_side
from leanpage.ocr.foreign import read_script
from leanpage.ocr.handwriting import is_handwritten, is_paper_ruling, is_printed, written_words
from leanpage.ocr.installed import InstalledRecognisers
from leanpage.ocr.leaders import Leader, without_leaders
from leanpage.ocr.lettering import SAME_FOREIGN_SIZE, measure, measure_foreign, settle_styles
from leanpage.ocr.linework import find_linework
from leanpage.ocr.orientation import read_all, text_angle
from leanpage.ocr.recognition import LineReader, Reading
from leanpage.ocr.sorting import sorted_by_script

MIN_CONFIDENCE = 0.5
MIN_SHORT_CONFIDENCE = 0.8  # specks and artwork pass for a character or two
MIN_STRAY_CONFIDENCE = 0.97
LEGIBLE_CONFIDENCE, SURE_CONFIDENCE = 0.8, 0.9
MIN_LABEL = 1.7  # lengths per height
MIN_UNREAD = 12  # lengths per height; less may be a fence or a ripple in a photograph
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


@dataclass(frozen=True, slots=True)
class _Lines:
    lines: list[TextLine]
    angle: float  # in which the text runs
    reader: LineReader | None
    in_figure: bool

    def read_once(self, named_scripts: Collection[str]) -> tuple[list[Reading], _ByScript]:
        """The bundled recogniser's own lines, and those in other scripts."""
        groups = sorted_by_script(read_all(self.lines, self.angle, self.reader) if self.reader else [], named_scripts)
        return groups[None], {script: readings for script, readings in groups.items() if script}

    def with_second_look(self, readings: list[Reading]) -> list[Reading]:
        return self.reader.with_second_look(readings) if self.reader and not self.in_figure else readings


class Ocr:
    """The networks load on first use, once in a process."""

    def __init__(self, precision: str = "auto", languages: tuple[str, ...] = (), models_folder: Path | None = None):
        self.precision, self.installed = precision, InstalledRecognisers(precision, languages, models_folder)

    def read(self, pixels: Pixels, origin: Origin, known: Sequence[Box] = (), scale: float | None = None) -> Scan:
        """Read the words outside the `known` boxes. For part of a page, `scale` sets the detector's resolution."""
        in_figure = scale is not None
        found = self._find_lines(pixels, known, scale)
        turns = -round(found.angle / (math.pi / 2)) % 4
        upright = Affine.quarter_turns(turns, pixels.shape[1], pixels.shape[0])
        if turns:  # the detector, too, does better on upright text
            pixels, known = np.ascontiguousarray(np.rot90(pixels, -turns)), [upright.box(box) for box in known]
            found = self._find_lines(pixels, known, scale, math.remainder(found.angle, math.pi / 2))
        height, width = pixels.shape[:2]
        deskew = Affine.rotation(-found.angle, width / 2, height / 2) if abs(found.angle) > MIN_SKEW else Affine()
        scan = Scan(width, height, turns, upright.then(deskew))
        readings, foreign = found.read_once(self.installed.named)
        if found.reader and is_handwritten(readings):
            words, others = self._foreign_words(foreign, found.reader, deskew, origin)
            words += _handwritten_words(readings + others, found.reader, deskew, origin)
            return replace(scan, words=words, illegible=_illegible_share(readings, foreign), handwritten=True)
        readings, leaders = found.with_second_look(readings), list[Leader]()
        every = [*readings, *chain(*foreign.values())]
        if sum(".." in reading.text or "…" in reading.text for reading in every) >= 2:
            cleaned, leaders = without_leaders(pixels, float(np.percentile([one.line.height for one in every], 70)))
            if leaders:
                found = self._find_lines(cleaned, known, scale, found.angle)
                readings, foreign = found.read_once(self.installed.named)
                readings = found.with_second_look(readings)
        words, others = self._foreign_words(foreign, found.reader, deskew, origin)
        readings += others
        kept = [reading for reading in readings if _is_text(reading, origin)]
        if not words and not any(_is_writing(reading, in_figure) for reading in kept):
            kept = []
        words += settle_styles([measure(reading, deskew, origin) for reading in kept])
        words += _leader_words(leaders, deskew, words, origin)
        return replace(scan, words=words, illegible=_illegible_share(readings, foreign))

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
        self, pixels: Pixels, known: Sequence[Box], scale: float | None, angle: float | None = None
    ) -> _Lines:
        in_figure = scale is not None
        lines = detect_lines(networks.detector(self.precision), pixels, known, scale)
        if angle is None and not in_figure and not known:
            lines = if_on_its_side(networks.detector(self.precision), pixels, lines)
        # In a figure, specks with no line among them are the grain of a photograph.
        if not lines or (in_figure and all(line.length < MIN_LABEL * line.height for line in lines)):
            return _Lines([], 0.0, None, in_figure)
        reader = LineReader(networks.recogniser(self.precision), pixels)
        if angle is None:
            only_labels = in_figure and sum(line.length > 8 * line.height for line in lines) < 2
            angle = 0.0 if only_labels else text_angle(lines, reader)
        return _Lines(lines, angle, reader, in_figure)

    def with_linework(self, scan: Scan, pixels: Pixels, origin: Origin, known: Sequence[Word] = ()) -> Scan:
        """Find the rules, checkboxes and artwork around a scan's words, and around `known` ones in its frame."""
        graphics, boxes, strays = find_linework(
            pixels, scan.to_page, scan.width, scan.height, [*scan.words, *known], origin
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
            if text.isdecimal() and confidence > MIN_STRAY_CONFIDENCE:
                words.append(
                    Word(text, stray.box, stray.box.height, origin=origin, confidence=confidence, is_scanned=True)
                )
        return replace(scan, words=words + boxes, graphics=graphics)

    def read_strips(self, strips: Sequence[Pixels]) -> list[tuple[str, float]]:
        """The text and confidence of pictures that each show one horizontal line."""
        found = []
        for strip in strips:
            height, width = strip.shape[:2]
            reader = LineReader(networks.recogniser(self.precision), strip)
            (reading,) = reader.read([TextLine(width / 2, height / 2, width, height, 0.0)])
            found.append((reading.text.strip(), reading.confidence))
        return found

    def knows(self, text: str) -> bool:
        """Whether the recogniser has most of these letters."""
        alphabet = set(networks.recogniser(self.precision).alphabet)
        letters = [char for char in text if char.isalpha()]
        return 2 * sum(char in alphabet for char in letters) >= len(letters)


def _handwritten_words(readings: list[Reading], reader: LineReader, to_page: Affine, origin: Origin) -> list[Word]:
    printed = {reading.line: reading for reading in readings if is_printed(reading)}
    written = reader.as_handwriting([reading for reading in readings if reading.line not in printed])
    words = written_words([reading for reading in written if _is_text(reading, origin)], to_page, origin)
    return words + settle_styles([measure(reading, to_page, origin) for reading in printed.values()])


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
