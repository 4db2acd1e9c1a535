"""The one way in to OCR."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from leanpage.document.content import Graphics, Origin, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.pixels import Pixels
from leanpage.document.spatial import BoxIndex
from leanpage.ocr import networks
from leanpage.ocr.detection import TextLine, detect_lines
from leanpage.ocr.lettering import measure, settle_styles
from leanpage.ocr.linework import find_linework
from leanpage.ocr.orientation import read_all, text_angle
from leanpage.ocr.recognition import LineReader, Reading

MIN_CONFIDENCE = 0.5
MIN_SHORT_CONFIDENCE = 0.8  # specks and artwork pass for a character or two
LEGIBLE_CONFIDENCE = 0.8
MIN_LABEL = 1.7  # lengths per height
MIN_UNREAD = 12  # lengths per height; less may be a fence or a ripple in a photograph
MIN_SKEW = math.radians(0.08)


@dataclass(frozen=True, slots=True)
class Scan:
    """What a picture holds, in pixels of the picture after it has been turned and straightened."""

    width: float
    height: float
    turns: int  # the quarter turns clockwise that stood it upright
    to_page: Affine  # from the picture as given
    words: list[Word] = field(default_factory=list)
    graphics: Graphics = field(default_factory=Graphics)
    illegible: float = 0.0  # the share of the detected text that could not be read well


@dataclass(frozen=True, slots=True)
class Ocr:
    """The networks load on first use, once in a process."""

    precision: str = "auto"

    def read(self, pixels: Pixels, origin: Origin, known: Sequence[Box] = (), scale: float | None = None) -> Scan:
        """Read the words outside the `known` boxes. For part of a page, `scale` sets the detector's resolution."""
        height, width = pixels.shape[:2]
        in_figure = scale is not None
        lines = detect_lines(networks.detector(self.precision), pixels, known, scale)
        # In a figure, specks with no line among them are the grain of a photograph.
        if not lines or (in_figure and all(line.length < MIN_LABEL * line.height for line in lines)):
            return Scan(width, height, 0, Affine())
        reader = LineReader(networks.recogniser(self.precision), pixels)
        long_lines = sum(line.length > 8 * line.height for line in lines)
        angle = text_angle(lines, reader) if long_lines >= 2 or not in_figure else 0.0
        turns = -round(angle / (math.pi / 2))
        skew = angle + turns * math.pi / 2
        to_page = Affine.quarter_turns(turns, width, height)
        if turns % 2:
            width, height = height, width
        if abs(skew) > MIN_SKEW:
            to_page = to_page.then(Affine.rotation(-skew, width / 2, height / 2))
        readings = read_all(lines, angle, reader)
        readings = readings if in_figure else reader.with_second_look(readings)
        kept = [reading for reading in readings if _is_text(reading, origin)]
        if not any(_is_writing(reading, in_figure) for reading in kept):
            kept = []
        words = settle_styles([measure(reading, to_page, origin) for reading in kept])
        return Scan(width, height, turns % 4, to_page, words, illegible=_illegible_share(readings))

    def with_linework(self, scan: Scan, pixels: Pixels, origin: Origin, known: Sequence[Word] = ()) -> Scan:
        """Find the rules, checkboxes and artwork around a scan's words, and around `known` ones in its frame."""
        graphics, boxes = find_linework(pixels, scan.to_page, scan.width, scan.height, [*scan.words, *known], origin)
        plumb = (rule for rule in graphics.rules if rule.height > rule.width)
        not_text = BoxIndex(((box, box) for box in (*plumb, *(word.box for word in boxes))), band=50)
        # The recogniser reads a rule as a bar, and a checkbox as one letter or another.
        words = [
            word
            for word in scan.words
            if len(word.text) > 1
            or not any(box.width > 0.5 * word.size or word.text in "|丨" for box in not_text.touching(word.box))
        ]
        return replace(scan, words=words + boxes, graphics=graphics)

    def read_strips(self, strips: Sequence[Pixels]) -> list[tuple[str, float]]:
        """The text and confidence of pictures that each show one level line."""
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


def _illegible_share(readings: list[Reading]) -> float:
    def is_illegible(reading: Reading) -> bool:
        # In a script that it lacks, the recogniser may read the digits and stops surely, and skip the rest.
        return (
            reading.confidence < LEGIBLE_CONFIDENCE
            or len(reading.text) < 0.4 * reading.line.length / reading.line.height
        )

    long = [reading for reading in readings if reading.line.length > 3 * reading.line.height]
    heights = [reading.line.height for reading in readings if reading.text.strip() and not is_illegible(reading)]
    dotted_line = 0.65 * median(heights) if heights else 0.0  # is lower than any print
    unread = [reading.line for reading in long if is_illegible(reading) and reading.line.height > dotted_line]
    if sum(line.length / line.height for line in unread) < MIN_UNREAD:
        return 0.0
    return sum(line.length for line in unread) / sum(reading.line.length for reading in long)
