"""Which way a picture's text runs. The recogniser, which reads nothing upside down, and the spotter judge that."""

import math
from collections.abc import Sequence
from statistics import fmean, median

import numpy as np

from leanpage.document.pixels import Pixels
from leanpage.document.text import UNSPACED
from leanpage.ocr.recognition import LineReader, Reading
from leanpage.ocr.script_spotting import TURNED
from leanpage.ocr.text_line import TextLine

LONG = 3.0  # lengths per height, from which a line's own angle can be trusted
TALL, SQUARISH = 1.4, 1.9  # between these, a box may hold one upright character or a short label on its side
ALIGNED = math.radians(20)
SAMPLE_LINES = 6
ROUGH = math.radians(3)
MIN_BEND = 0.15  # line heights; less comes from tall letters
SURE = 0.95
FOREIGN, FOREIGN_LEAD = 0.8, 0.25  # the share of upright letters in another script
LEAST_FOREIGN_LENGTH = 6.0  # line heights; a scrap of a QR code or a drawing can look like any script
VERTICAL = 0.7
MOST, NEARLY_ALL = 0.65, 0.93


def text_angle(lines: Sequence[TextLine], reader: LineReader) -> float:
    """The direction of the page's horizontal lines, in radians clockwise."""
    long = [line for line in lines if line.length > LONG * line.height]
    long = long or [line for line in lines if line.length > SQUARISH * line.height]
    if not long:
        return 0.0
    angles, lengths = np.array([line.angle for line in long]), np.array([line.length for line in long])
    # Doubling the angles makes a line and its reverse count alike.
    rough = math.atan2(lengths @ np.sin(2 * angles), lengths @ np.cos(2 * angles)) / 2
    offsets = (angles - rough + math.pi / 2) % math.pi - math.pi / 2
    order = np.argsort(offsets)
    weight = np.cumsum(lengths[order] ** 2)
    angle = rough + float(offsets[order][np.searchsorted(weight, weight[-1] / 2)])
    along = sorted((line for line in long if abs(_offset(line, angle)) < ALIGNED), key=lambda line: -line.length)
    # A map's labels run every way, and a chart's often slant while it stands upright.
    steep = abs((angle + math.pi / 4) % (math.pi / 2) - math.pi / 4) > ALIGNED
    if sum(line.length for line in along) < (NEARLY_ALL if steep else MOST) * lengths.sum():
        return 0.0
    sample = [aligned(line, angle) for line in along[:: max(1, len(along) // (2 * SAMPLE_LINES))][:SAMPLE_LINES]]
    if _is_backwards(sample, angle, reader):
        angle, sample = angle + math.pi, [line.reversed() for line in sample]
    # The recogniser also reads a column of ideographs, each of which then lies on its side.
    sure = [reading for reading in reader.read(sample) if reading.confidence > SURE]
    text = "".join(reading.text for reading in sure)
    is_vertical = 2 * len(UNSPACED.findall(text)) > max(len(text), 8) and _turned_share(sure) > VERTICAL
    return angle - math.pi / 2 if is_vertical else angle


def checked_by_ink(angle: float, lines: Sequence[TextLine], pixels: Pixels) -> float:
    """Short lines give their angle only roughly. Where the rows of ink are sharper without it, there is no skew."""
    if not 0 < abs(angle) < ROUGH or sum(line.length > 20 * line.height for line in lines) >= SAMPLE_LINES:
        return angle
    step = math.ceil(pixels.shape[1] / 600)
    gray = pixels[:, ::step, 1].astype(np.int16)
    ys, xs = np.nonzero(abs(np.diff(gray, axis=0)) > 24)
    if not len(ys):
        return angle
    rows = ((ys - step * xs * math.tan(turn)).round().astype(int) for turn in (0, angle))
    level, turned = (np.square(np.bincount(one - one.min()), dtype=float).sum() for one in rows)
    return 0.0 if level > turned else angle


def _is_backwards(sample: Sequence[TextLine], angle: float, reader: LineReader) -> bool:
    forwards = reader.read(sample)
    # Digits and a few letters read well either way up; a sure run of many letters does not.
    sure = [reading for reading in forwards if reading.confidence > SURE]
    is_read = 2 * len(sure) > len(sample) and sum(char.isalpha() for reading in sure for char in reading.text) >= 12
    if (is_read and _turned_share(forwards) < 0.5) or _foreign_share(forwards) > FOREIGN:
        return False
    backwards = reader.read([line.reversed() for line in sample])
    ahead, behind = (sum(reading.evidence for reading in readings) for readings in (forwards, backwards))
    if len(UNSPACED.findall("".join(reading.text for reading in sure))) >= 12 and ahead > 2 * behind:
        return False  # columns of ideographs
    # In a script that it lacks, the recogniser is no judge.
    lead = _foreign_share(backwards) - _foreign_share(forwards)
    is_text = sum(line.length / line.height for line in sample) >= LEAST_FOREIGN_LENGTH
    if is_text and abs(lead) > FOREIGN_LEAD and _foreign_share(backwards if lead > 0 else forwards) > 0.5:
        return lead > 0
    # Pages mostly come upright, and in an unknown script neither direction reads well.
    margin = 1.0 + 0.25 * abs(ahead) if abs(angle) < math.pi / 4 else 0.0
    sure_enough = margin == 0 or np.mean([reading.confidence for reading in backwards]) > 0.8
    return bool(behind > ahead + margin and sure_enough)


def _turned_share(readings: Sequence[Reading]) -> float:
    return fmean(reading.sighting.share(TURNED) if reading.sighting else 0 for reading in readings)


def _foreign_share(readings: Sequence[Reading]) -> float:
    return fmean(reading.sighting.foreign_share if reading.sighting else 0 for reading in readings)


def aligned(line: TextLine, angle: float) -> TextLine:
    """The line as it would be read on a page whose text runs at `angle`."""
    if abs(_offset(line, angle)) > math.pi / 4:
        line = line.crosswise()
    offset = _offset(line, angle)
    trusted = line.length > 2 * LONG * line.height or (line.length > 1.5 * line.height and abs(offset) > ALIGNED / 2)
    line = line.reversed() if math.cos(line.angle - angle) < 0 else line
    is_bent = trusted and line.bend and max(line.bend) - min(line.bend) > MIN_BEND * line.height
    return line._replace(angle=angle + offset * trusted, bend=line.bend if is_bent else ())


def read_all(lines: Sequence[TextLine], angle: float, reader: LineReader) -> list[Reading]:
    """Read every line. One that stands across the rest, such as an axis label, is tried both ways."""
    usual = median([line.height for line in lines if line.is_long] or [0])
    horizontal = [_with_room(aligned(line, angle), usual) for line in lines]
    squarish = [line for line in horizontal if line.height < SQUARISH * line.length]
    best = dict(zip(squarish, reader.read(squarish), strict=True))
    # Most such labels run upwards, so the other way is tried only if that fails.
    for turn in (-1, 1):
        tall = [
            line
            for line in horizontal
            if line.height > TALL * line.length and not (line in best and best[line].confidence > SURE)
        ]
        turned = [line.crosswise() if turn > 0 else line.crosswise().reversed() for line in tall]
        for line, reading in zip(tall, reader.read(turned), strict=True):
            if line not in best or reading.evidence > best[line].evidence + 0.2:
                best[line] = reading
    return [best[line] for line in horizontal]


def _with_room(line: TextLine, usual: float) -> TextLine:
    """A lone digit gets a tight box. Enlarged to fill its strip, it looks like a small letter."""
    room = usual - line.height
    is_tight = line.length < 2 * line.height and 0 < room < 0.45 * usual
    return line._replace(length=line.length + room, height=usual) if is_tight else line


def _offset(line: TextLine, angle: float) -> float:
    return (line.angle - angle + math.pi / 2) % math.pi - math.pi / 2
