"""Rules, checkboxes and artwork, from the pixels of a straightened page that its words leave over."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.content import ASCENT, TICKED, UNTICKED, Graphics, Origin, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.pixels import Pixels
from leanpage.document.spatial import BoxIndex
from leanpage.ocr.detection import resized
from leanpage.ocr.unread_ink import smeared_words, stray_words

WORKING_EM = 18.0  # pixels; the page is scaled so that its usual print has about this size
SMALL_EM, MAX_ENLARGEMENT = 13.0, 3.0
CREASE = 205  # the grey of most creases on an evenly lit page is lighter
MAX_WORKING_PIXELS = 9_000_000
EDGE = 9  # grey levels across an edge, after smoothing along it
ARTWORK_EDGE, RIDGE = 26, 40
MIN_HORIZONTAL_RULE, MIN_VERTICAL_RULE = 2.0, 1.15  # ems
MAX_STRAYS = 200
PHOTO_DENSITY = 0.1  # the share of a region's pixels that lie on an edge

Plane = NDArray[Any]


class Stray(NamedTuple):
    """Ink the size of a character that belongs to no line. The detector can miss a lone digit in a table."""

    box: Box  # as a word's
    strip: Pixels


class _Square(NamedTuple):
    box: Box
    tick: str
    is_overshot: bool  # by its tick


class Linework(NamedTuple):
    graphics: Graphics
    signs: list[Word]  # checkboxes and dashes
    strays: list[Stray]
    stray_words: float  # about how many words the ink would make that looks like text, and was not read
    smeared_words: float  # the same for lines that are too blurred to have letters


def find_linework(
    pixels: Pixels, to_page: Affine, page: Box, words: Sequence[Word], origin: Origin, is_creased: bool = False
) -> Linework:
    """Boxes are in the frame of the page. On a page that `is_creased`, only ink counts, and shading does not."""
    width, height = page.width, page.height
    size = median(word.size for word in words) if words else max(width, height) / 80
    scale = min(
        WORKING_EM / size, MAX_ENLARGEMENT if size < SMALL_EM else 1.0, (MAX_WORKING_PIXELS / (width * height)) ** 0.5
    )
    gray = straightened(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)), to_page, page, scale)
    gray = np.where(gray < CREASE, gray, 255).astype(np.uint8) if is_creased else gray
    em, back = max(size * scale, 6.0), Affine.scaling(1 / scale)
    text = np.zeros_like(gray)
    for word in words:
        left, top, right, bottom = (max(0, round(edge * scale)) for edge in word.box.grown(0.12 * word.size))
        text[top:bottom, left:right] = 255
    find = _wavy_rules if is_creased else _rules
    horizontal, horizontal_boxes = find(gray, text, round(MIN_HORIZONTAL_RULE * em), em)
    vertical, vertical_boxes = find(cv2.transpose(gray), cv2.transpose(text), round(MIN_VERTICAL_RULE * em), em)
    rules = horizontal_boxes + [Box(box.top, box.left, box.bottom, box.right) for box in vertical_boxes]
    explained: Plane = cv2.dilate(horizontal | cv2.transpose(vertical) | text, np.ones((7, 7), np.uint8))
    drawings, pictures = _artwork(gray, explained, em)
    if is_creased:
        drawings, pictures = (
            [box for box in found if _is_inked(gray, explained, box)] for found in (drawings, pictures)
        )
    ink: Plane = cv2.adaptiveThreshold(
        gray, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, round(2 * em) | 1, 25
    )
    drawings += _dots(ink & ~explained, em)
    strays = [Stray(back.box(box), strip) for box, strip in _strays(gray, ink & ~explained, text, em)]
    squares = [square for square in _checkboxes(ink, em) if not _is_in_code(square.box, drawings + pictures, ink)]
    ticks = [square._replace(box=back.box(square.box)) for square in squares]
    checkboxes = _beside_labels(ticks, words, size, origin)
    rules = [rule for rule in rules if not any(rule.share_inside(picture.grown(em / 3)) > 0.6 for picture in pictures)]
    dashes = [back.box(box) for box in (() if is_creased else _dashes(ink, explained, text, em))]
    graphics = Graphics()
    graphics.add(Graphics(rules=rules, drawings=drawings, pictures=pictures), back)
    taken = [*graphics.drawings, *graphics.pictures, *(word.box for word in checkboxes)]
    clear = [stray for stray in strays[:MAX_STRAYS] if not any(box.touches(stray.box) for box in taken)]
    dashes = [dash for dash in dashes[:MAX_STRAYS] if not any(box.touches(dash) for box in taken)]
    signs = checkboxes + [Word("−", dash, size, origin=origin, is_scanned=True) for dash in dashes]
    for box in pictures if words else ():  # small print in a photograph is no loss
        text[int(box.top) : int(box.bottom), int(box.left) : int(box.right)] = 255
    smeared = max(smeared_words(gray, text, times * em) for times in ((1,) if words else (1, 2, 3)))
    return Linework(graphics, signs, clear, stray_words(ink & ~explained, pictures, em), smeared)


def straightened(pixels: Plane, to_page: Affine, page: Box, scale: float) -> Plane:
    """The page that `to_page` leads to, at `scale` pixels for each of its own."""
    if (shrunk := min(scale, 1)) < 1:
        pixels = resized(pixels, max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))
    from_pixels = Affine.scaling(1 / shrunk, 0.5 / shrunk, 0.5 / shrunk)
    a, b, c, d, e, f = from_pixels.then(to_page).then(Affine.scaling(scale, -0.5, -0.5))
    size = (max(1, round(page.width * scale)), max(1, round(page.height * scale)))
    method = cv2.INTER_LINEAR if scale < 1 else cv2.INTER_CUBIC
    return cv2.warpAffine(pixels, np.array([[a, c, e], [b, d, f]]), size, None, method, cv2.BORDER_REPLICATE)


def _wavy_rules(gray: Plane, text: Plane, length: int, em: float) -> tuple[Plane, list[Box]]:
    """Thin dark lines that run roughly horizontally. A gap in one is bridged, since light may have washed it out."""
    ridges = cv2.morphologyEx(cv2.blur(gray, (5, 1)), cv2.MORPH_BLACKHAT, np.ones((round(0.4 * em) | 1, 1), np.uint8))
    thin = cv2.threshold(ridges, RIDGE, 255, cv2.THRESH_BINARY)[1]
    found = cv2.morphologyEx(
        cv2.dilate(thin, np.ones((3, 1), np.uint8)), cv2.MORPH_OPEN, np.ones((1, length | 1), np.uint8)
    )
    clear = cv2.erode(text, np.ones((round(0.4 * em) | 1, 1), np.uint8))
    found = cv2.morphologyEx(cv2.subtract(found, clear), cv2.MORPH_CLOSE, np.ones((3, round(2 * em) | 1), np.uint8))
    return _long_spots(found, text, em, 0.06, 1.5 * length)


def _rules(gray: Plane, text: Plane, length: int, em: float) -> tuple[Plane, list[Box]]:
    """Horizontal edges that run unbroken for `length`: the sides of lines, and of shaded cells."""
    smooth = cv2.blur(gray, (5, 1))
    found = np.zeros_like(gray)
    for upper, lower in ((smooth[:-2], smooth[2:]), (smooth[2:], smooth[:-2])):
        if upper.size:
            edge = cv2.threshold(cv2.subtract(upper, lower), EDGE, 255, cv2.THRESH_BINARY)[1]
            found[1:-1] |= cv2.morphologyEx(edge, cv2.MORPH_OPEN, np.ones((1, length | 1), np.uint8))
    found = np.asarray(cv2.morphologyEx(found, cv2.MORPH_CLOSE, np.ones((3, 5), np.uint8)))
    return _long_spots(found, text, em, 0.02, 0)


def _long_spots(found: Plane, text: Plane, em: float, slope: float, length: float) -> tuple[Plane, list[Box]]:
    boxes, kept = [], np.zeros_like(found)
    for contour in cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        window = (slice(top, top + height), slice(left, left + width))
        in_text = np.count_nonzero(text[window] & found[window]) / cv2.countNonZero(found[window])
        thin = cv2.countNonZero(found[window]) / width < 0.7 * em and height < 0.7 * em + slope * width
        if thin and width > length and in_text < (0.5 if width < 3 * em else 0.85):
            middle = top + height / 2
            boxes.append(Box(left, middle - 0.5, left + width, middle + 0.5))
            kept[window] |= found[window]
    return kept, boxes


def _artwork(gray: Plane, explained: Plane, em: float) -> tuple[list[Box], list[Box]]:
    """Boxes around the edges that are neither text nor rules: sparse ones are drawings, dense ones photographs."""
    gradient = cv2.morphologyEx(cv2.blur(gray, (3, 3)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edges = cv2.threshold(gradient, ARTWORK_EDGE, 255, cv2.THRESH_BINARY)[1] & ~explained
    edges |= _shadows(gray, explained, em)
    reach = round(0.6 * em) | 1
    joined = cv2.dilate(edges, np.ones((reach, reach), np.uint8))
    page = Box(0, 0, gray.shape[1], gray.shape[0])
    drawings, pictures = [], []
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        box = Box(left, top, left + width, top + height).grown(-(reach // 2))
        if min(box.width, box.height) < 1.6 * em:
            continue
        density = cv2.countNonZero(edges[top : top + height, left : left + width]) / (width * height)
        if density > PHOTO_DENSITY and min(box.width, box.height) > 4 * em:
            pictures.append(box)
        elif box.area < 0.6 * page.area and box.share_inside(page.grown(-0.4 * em)) > 0.999:  # not the paper's edge
            drawings.append(box)
    return drawings, pictures


def _is_inked(gray: Plane, explained: Plane, box: Box) -> bool:
    window = slice(int(box.top), int(box.bottom)), slice(int(box.left), int(box.right))
    return bool(np.mean((gray[window] < 120) & (explained[window] == 0)) > 0.02)


def _shadows(gray: Plane, explained: Plane, em: float) -> Plane:
    """The black parts of a photograph have no edges. Black that reaches the page's rim is the scanner's lid."""
    black = cv2.threshold(gray, 50, 255, cv2.THRESH_BINARY_INV)[1] & ~explained
    solid = cv2.morphologyEx(black, cv2.MORPH_OPEN, np.ones((round(3 * em), round(3 * em)), np.uint8))
    for contour in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if min(left, top, gray.shape[1] - left - width, gray.shape[0] - top - height) < em:
            cv2.drawContours(solid, [contour], 0, (0,), -1)
    return solid


def _dots(ink: Plane, em: float) -> list[Box]:
    """Solid, round spots, which the line detector passes over. Layout takes those before a line for bullets."""
    dots = []
    for contour in cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if (
            0.2 * em < height < 0.55 * em
            and abs(width - height) <= 1
            and ink[top : top + height, left : left + width].mean() > 0.7
        ):
            dots.append(Box(left, top, left + height, top + height))
    return dots


def _strays(gray: Plane, ink: Plane, text: Plane, em: float) -> Iterator[tuple[Box, Pixels]]:
    """Lone marks as tall as a short word, on a row that has text."""
    written_rows = np.asarray(text.any(axis=1))
    joined = cv2.dilate(ink, np.ones((1, round(0.3 * em) | 1), np.uint8))
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if 0.45 * em < height < 0.95 * em and width < 4 * em and written_rows[top : top + height].all():
            margin = round(max(0.25 * em, (1.2 * em - height) / 2))
            strip = gray[max(0, top - margin) : top + height + margin, max(0, left - margin) : left + width + margin]
            line_top = top + height - ASCENT * em
            yield Box(left + 0.1 * em, line_top, left + width - 0.1 * em, line_top + em), np.dstack([strip] * 3)


def _dashes(ink: Plane, explained: Plane, text: Plane, em: float) -> Iterator[Box]:
    """The detector passes over a lone minus. It stands clear, half way up a row of text and in a column of it."""
    written_rows, reach = np.asarray(text.any(axis=1)), round(0.35 * em)
    loose: Plane = ink & ~explained
    ink = loose | (ink & text)  # a cell's rules may be close
    for contour in cv2.findContours(loose, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if max(0.4 * em, 2.5 * height) < width < 1.1 * em and height < 0.2 * em and min(left, top) > 2 * reach:
            rows = slice(top - reach, top + height + reach)
            around = ink[rows, left - 2 * reach : left + width + 2 * reach]
            column = text[max(top - round(2.5 * em), 0) : top + round(2.5 * em), left : left + width]
            if (
                column.any()
                and written_rows[rows].all()
                and 0.6 * width * height < np.count_nonzero(around) <= width * height
            ):
                yield Box(left, top - 0.5 * em, left + width, top + 0.5 * em)


def _checkboxes(ink: Plane, em: float) -> list[_Square]:
    """Small squares with four inked sides and inked corners, which no letter has."""
    side = np.ones((1, round(0.6 * em) | 1), np.uint8)
    frames = cv2.bitwise_or(cv2.morphologyEx(ink, cv2.MORPH_OPEN, side), cv2.morphologyEx(ink, cv2.MORPH_OPEN, side.T))
    found = []
    for contour in cv2.findContours(frames, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if not (0.65 * em < min(width, height) and max(width, height) < min(2.1 * em, 1.2 * min(width, height))):
            continue
        box, square = Box(left, top, left + width, top + height), 0.9 * (width - 1) * (height - 1)
        if (area := cv2.contourArea(contour, oriented=True)) > 0:  # outer contours are negative
            if cv2.contourArea(cv2.convexHull(contour)) < square or not _is_lone_hole(box, frames, em):
                continue
        elif -area < square:
            continue
        inset = max(2, round(0.22 * width))
        inside = (slice(top + inset, top + height - inset), slice(left + inset, left + width - inset))
        if ink[inside].size and (share := float(ink[inside].mean())) < 0.9 and frames[inside].mean() < 0.5:
            found.append(_Square(box, TICKED, area > 0) if share > 0.12 else _Square(box, UNTICKED, False))
    index: BoxIndex[Box] = BoxIndex((), 2 * em)
    distinct = []
    for one in sorted(found, key=lambda one: -one.box.area):  # a clean square is found from both sides
        if not any(other.holds_center(one.box) for other in index.touching(one.box)):
            index.add(one.box, one.box)
            distinct.append(one)
    return distinct


def _is_in_code(square: Box, artwork: list[Box], ink: Plane) -> bool:
    """The corner of a QR code lies in a larger square that is about half ink."""
    return any(
        box.holds_center(square)
        and box.width > 2.5 * square.width
        and 0.75 < box.height / box.width < 1.33
        and ink[int(box.top) : int(box.bottom), int(box.left) : int(box.right)].mean() > 0.3
        for box in artwork
    )


def _is_lone_hole(hole: Box, frames: Plane, em: float) -> bool:
    """A square with a tick that overshoots it, or that stands on a rule, is whole only from the inside.

    It is larger than a letter's hole, and unlike a table's cell it has at most one side that runs on.
    """
    left, top, right, bottom = map(int, hole)
    wall, reach = round(0.2 * em), round(0.9 * em)
    if hole.width < 0.85 * em or min(left, top) < reach:
        return False
    horizontal = (frames[y - wall : y + wall, left - reach : right + reach].max(axis=0) for y in (top, bottom))
    vertical = (frames[top - reach : bottom + reach, x - wall : x + wall].max(axis=1) for x in (left, right))
    return sum(bool(side[:reach].all() or side[-reach:].all()) for side in (*horizontal, *vertical)) < 2


def _only_reaches_over(word: Word, square: Box) -> bool:
    """A tick that touches its label is taken into the label's box, and no Latin letter has so large a square hole."""
    starts_there = square.left - word.box.left < square.width / 2 and word.box.width > 2 * square.width
    return starts_there and word.size < 2.5 * square.height and word.text[0].isascii() and word.text[0].isalnum()


def _beside_labels(ticks: list[_Square], words: Sequence[Word], size: float, origin: Origin) -> list[Word]:
    """A square is a checkbox if text stands on its line or just above it, and it is not itself a letter of a word."""
    if not ticks:
        return []
    index = BoxIndex(((word.box, word) for word in words), 2 * size)
    found = []
    for box, tick, is_overshot in ticks:
        under = [word for word in index.touching(box) if word.box.holds_center(box)]
        owners = (word for word in under if len(word.text) > 1 or word.size > 2 * size)
        if any(not (is_overshot and _only_reaches_over(word, box)) for word in owners):
            continue
        beside = (word for word in index.touching(box.grown(6 * size, 0)) if word.box.overlap_y(box) > 0.4 * size)
        if any(beside) or index.touching(box._replace(top=box.top - size, bottom=box.top - 0.2 * size)):
            left = min([box.left, *(word.box.left - 1 for word in under)])
            line = Box(left, box.center_y - size / 2, box.right, box.center_y + size / 2)
            found.append(Word(tick, line, size, origin=origin))
    return found
