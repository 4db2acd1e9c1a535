"""Reads one page with the cheapest reader that can be trusted, region by region."""

from __future__ import annotations

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from leanpage.document.content import Origin, PageContent, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.model import TextLayer
from leanpage.document.pixels import Pixels
from leanpage.document.spatial import BoxIndex
from leanpage.languages.scripts import LATIN, MARKED_LATIN, script_of
from leanpage.ocr.tesseract_packs import accents_remark
from leanpage.options.groups import ReadingOptions
from leanpage.pipeline import trust
from leanpage.pipeline.fonts import check_fonts
from leanpage.pipeline.trust import Region
from leanpage.sources.protocol import MOST_RENDERED_PIXELS, SCAN_SCALE, SourcePage

if TYPE_CHECKING:
    from leanpage.ocr.reader import Ocr, Scan, View
    from leanpage.pipeline.flat_page import FlatPage

MIN_SCALE, PICTURE_SCALE, DRAWN_SCALE = 1.6, 2.4, 2.6  # pixels per point
DETECTION_SCALE = 1.25  # pixels per point, for the first look at a region
SHARP_LETTER_HEIGHT = 12  # pixels; OCR gains nothing from more
LARGE_PAGE = 1_100_000  # square points: more than A3
MAX_ILLEGIBLE = 0.4
MIN_RECOVERED = 0.4  # of the characters of a garbled font
SOUND_LAYER = 0.9  # the share of words on which hidden text and the scan agree
REMEMBERED_PICTURES = 8


@dataclass(slots=True)
class Rendering:
    area: Box
    scale: float
    pixels: Pixels


@dataclass(slots=True)
class PageReading:
    content: PageContent
    to_content: Affine = Affine()  # noqa: RUF009 - immutable; from the page as its source gives it
    turns: int = 0  # the quarter turns in `to_content`; the rest of it removes skew
    problems: list[str] = field(default_factory=list)  # these make the page degraded
    notes: list[str] = field(default_factory=list)
    handwritten: bool = False
    missed: float = 0.0  # how many words OCR is expected to have passed over
    resolution: float = 1.0  # the pixels to a unit of the page that OCR had
    languages: tuple[str, ...] = ()  # that the user named
    renderings: list[Rendering] = field(default_factory=list)  # kept to cut figures from
    flat: FlatPage | None = None  # if the page was flattened, this stands in for it, and `to_content` starts here
    text_layer: TextLayer | None = None


class PageReader:
    """Serves one document."""

    def __init__(self, options: ReadingOptions) -> None:
        self.options = options
        self._scans: OrderedDict[bytes, Scan] = OrderedDict()
        self._lock = threading.Lock()

    @cached_property
    def _ocr(self) -> Ocr:
        """Most pages need neither it nor OpenCV, which take longer to import than such a page takes to read."""
        from leanpage.ocr.reader import Ocr

        return Ocr(self.options.ocr_backend, self.options.lang, self.options.models_dir)

    def read(self, page: SourcePage) -> PageReading:
        reading = self._read_pixels(page) if page.is_only_pixels else self._read_layered(page)
        reading.languages = self.options.lang
        return reading

    def _read_pixels(self, page: SourcePage) -> PageReading:
        from leanpage.ocr.detection import letter_height

        for scale in page.pixel_scales:
            pixels = page.render(page.box, scale)
            if scale == page.pixel_scales[-1] or letter_height(pixels) >= SHARP_LETTER_HEIGHT:
                break
        return self._read_view(page, self._ocr.view(pixels), scale)

    def _read_view(self, page: SourcePage, view: View, scale: float) -> PageReading:
        from leanpage.pipeline.flat_page import FlatPage

        scan = self._ocr.read(view.pixels, Origin.SCAN, lines=view.lines)
        scan = self._ocr.as_print(scan, view.pixels, is_creased=bool(view.flat))
        to_page = Affine.scaling(1 / scale)
        content = PageContent(scan.width / scale, scan.height / scale, [word.moved(to_page) for word in scan.words])
        content.graphics.add(scan.graphics, to_page)
        content.fold = scan.fold and scan.fold / scale
        reading = PageReading(content, Affine.scaling(scale).then(scan.to_page).then(to_page), scan.turns)
        if view.watermark:  # layout sets it aside, as it does a typed one
            size, middle = content.width / 8, Box(*(content.box.center_x, content.box.center_y) * 2)
            box = middle.grown(content.width / 3, content.height / 3)
            content.words.append(Word(view.watermark, box, size, origin=Origin.SCAN, is_scanned=True, is_slanted=True))
        reading.flat = FlatPage(view.flat, page, scale) if view.flat else None
        _note_legibility(reading, scan, scale)
        return reading

    def _read_layered(self, page: SourcePage) -> PageReading:
        layer, checked = page.layer, check_fonts(page, lambda: self._ocr)
        typed = checked.trusted + _not_yet_printed(layer.fields, checked.trusted)
        pictures = trust.picture_regions([(image.box, image.pixels_per_point) for image in layer.images])
        graphics = replace(layer.graphics, pictures=[region.box for region in pictures])
        reading = PageReading(PageContent(page.box.width, page.box.height, list(typed), graphics))
        stamps = [Region(box, Origin.PICTURE) for box in layer.stamps]
        regions = [
            *filter(trust.may_hold_text, (*pictures, *stamps)),
            *trust.outline_regions(layer.outlines),
            *trust.word_regions(checked.garbled, Origin.GARBLED),
        ]
        regions = trust.disjoint([replace(region, box=region.box.clipped(page.box)) for region in regions])
        if trust.may_be_scan(regions, typed, page.box):
            regions = [region := replace(max(regions, key=lambda region: region.box.area), box=page.box)]
            if region.origin is Origin.PICTURE and not (typed or checked.garbled or layer.hidden or layer.filled):
                scale = _scale_for(region, whole=True)
                return self._read_view(page, self._ocr.view(page.render(page.box, scale)), scale)
        confirmed = sum(self._read_region(page, region, typed, checked.garbled, reading) for region in regions)
        recovered = _length(reading.content.words) - _length(typed)
        if recovered < MIN_RECOVERED * (_length(checked.garbled) - 20) and not reading.problems:
            reading.problems.append("a font is garbled, and OCR could not read its text")
        if checked.partly_garbled:
            reading.problems.append("a font is partly garbled, in a script that OCR cannot read")
        if dropped := len(layer.hidden) - confirmed:
            reading.notes.append(f"{dropped} hidden words were left out, because the page does not show them")
        scanned = sum(word.is_scanned for word in reading.content.words)
        if scanned and (checked.garbled or len(layer.hidden) > len(typed)):
            is_sound = not checked.garbled and confirmed >= SOUND_LAYER * max(scanned, len(layer.hidden))
            reading.text_layer = TextLayer.SOUND if is_sound else TextLayer.FAULTY
        return reading

    def _read_region(
        self, page: SourcePage, region: Region, typed: list[Word], garbled: list[Word], reading: PageReading
    ) -> int:
        """Add what OCR finds to the page. Returns the number of hidden words that it bears out."""
        area, whole = region.box, region.box == page.box
        scale = _scale_for(region, whole)
        pixels = page.render(area, scale)
        reading.renderings.append(Rendering(area, scale, pixels))
        to_pixels = Affine.scaling(scale, -area.left * scale, -area.top * scale)
        known = [word for word in typed if word.box.touches(area)]
        masks = [word.box.grown(0.25 * word.size, 0.1 * word.size) for word in known]
        masks += filter(area.touches, page.layer.filled)
        scan = self._scan(
            pixels, region.origin, list(map(to_pixels.box, masks)), None if whole else DETECTION_SCALE / scale
        )
        to_scan = to_pixels.then(scan.to_page)
        faulty = [word for word in garbled if area.holds_center(word.box)]
        if kept := _instead_of_unread(scan, faulty, "a font's faulty text was kept"):
            reading.content.words += kept
            return 0
        hidden = [_straightened(word, to_scan, scan.turns) for word in page.layer.hidden if area.holds_center(word.box)]
        is_scan = whole and (_length(scan.words) > _length(typed) or bool(hidden) or scan.illegible > MAX_ILLEGIBLE)
        printed = None
        if region.origin is Origin.PICTURE:
            printed = self._as_print(
                scan, pixels, [_straightened(word, to_scan, scan.turns) for word in known], is_scan
            )
        if is_scan or printed or region.origin is Origin.GARBLED:
            _note_legibility(reading, printed or scan, scale)
        words, confirmed = self._with_hidden_layer(printed or scan, hidden)
        if is_scan:
            to_page = Affine.scaling(1 / scale)
            _adopt_frame(reading, to_scan.then(to_page), scan.turns, keep_graphics=not printed)
            reading.content.fold = scan.fold and scan.fold / scale
        else:
            to_page = Affine.scaling(min(area.width / scan.width, area.height / scan.height), area.left, area.top)
        content = reading.content
        content.words += _not_yet_printed([word.moved(to_page) for word in words], content.words)
        if printed:
            content.graphics.pictures = [box for box in content.graphics.pictures if box.share_inside(area) < 0.9]
            content.graphics.add(printed.graphics, to_page)
        return confirmed

    def _with_hidden_layer(self, scan: Scan, hidden: list[Word]) -> tuple[list[Word], int]:
        from leanpage.pipeline.hidden_layer import better_of_both

        if kept := _instead_of_unread(scan, hidden, "the hidden text was kept unchecked"):
            return [replace(word, origin=Origin.UNCHECKED_LAYER) for word in kept], len(hidden)
        stated = "".join(word.text for word in hidden)
        if scan.illegible > MAX_ILLEGIBLE and hidden and not self._ocr.knows(stated):
            return [replace(word, origin=Origin.UNCHECKED_LAYER) for word in hidden], len(hidden)
        return better_of_both(scan.words, hidden, self._ocr.lexicon(scan.words)) if hidden else (scan.words, 0)

    def _as_print(self, scan: Scan, pixels: Pixels, known: list[Word], is_scan: bool) -> Scan | None:
        """The picture with its rules and artwork, if it shows print and is no mere figure."""
        area = scan.width * scan.height
        if not (is_scan or trust.may_be_print(scan.words, area)):
            return None
        scan = replace(scan, words=[replace(word, origin=Origin.SCAN) for word in scan.words])
        scan = self._ocr.as_print(scan, pixels, known)
        return scan if is_scan or trust.is_print(scan.words, scan.graphics, area) else None

    def _scan(self, pixels: Pixels, origin: Origin, known: list[Box], scale: float | None) -> Scan:
        """A logo that stands on every page is read once."""
        digest = hashlib.sha256(pixels.data)
        digest.update(repr((pixels.shape, origin, known)).encode())
        key = digest.digest()
        scan = self._scans.get(key) or self._ocr.read(pixels, origin, known, scale)
        with self._lock:
            self._scans[key] = scan
            self._scans.move_to_end(key)
            if len(self._scans) > REMEMBERED_PICTURES:
                self._scans.popitem(last=False)
        return scan


def _scale_for(region: Region, whole: bool) -> float:
    wanted = min(max(region.pixels_per_point or DRAWN_SCALE, MIN_SCALE), SCAN_SCALE if whole else PICTURE_SCALE)
    if region.box.area > LARGE_PAGE:  # a poster with print to match, or a scan stored at 72 dpi
        wanted = min(wanted, region.pixels_per_point or math.sqrt(DRAWN_SCALE**2 * LARGE_PAGE / region.box.area))
    return min(wanted, math.sqrt(MOST_RENDERED_PIXELS / region.box.area))


def _instead_of_unread(scan: Scan, stated: Sequence[Word], remark: str) -> list[Word]:
    """A doubtful text layer is better than no reading, if it is in the script that the page shows."""
    unread = [word for word in scan.words if word.recognition and not word.recognition.name]
    if not stated or _length(unread) <= MAX_ILLEGIBLE * _length(scan.words) or not (seen := unread[0].recognition):
        return []
    if script_of("".join(word.text for word in stated)) != (LATIN if seen.script == MARKED_LATIN else seen.script):
        return []
    return [replace(word, recognition=seen._replace(trouble=f"{remark}, as {seen.trouble}")) for word in stated]


def _length(words: Sequence[Word]) -> int:
    return sum(len(word.text) for word in words)


def _adopt_frame(reading: PageReading, frame: Affine, turns: int, keep_graphics: bool) -> None:
    """The page is turned and straightened as its scan was, and what was typed on it follows."""
    content = reading.content
    width, height = (content.height, content.width) if turns % 2 else (content.width, content.height)
    reading.content = PageContent(width, height, [_straightened(word, frame, turns) for word in content.words])
    reading.to_content, reading.turns = frame, turns
    if keep_graphics:
        reading.content.graphics.add(content.graphics, frame)


def _straightened(word: Word, frame: Affine, turns: int) -> Word:
    """Move a word without letting a slight rotation inflate its box."""
    x, y = frame.point(word.box.center_x, word.box.center_y)
    half_width, half_height = word.box.width * frame.scale / 2, word.box.height * frame.scale / 2
    if turns % 2:
        half_width, half_height = half_height, half_width
    box = Box(x - half_width, y - half_height, x + half_width, y + half_height)
    return replace(word, box=box, size=word.size * frame.scale, turns=(word.turns + turns) % 4)


def _not_yet_printed(words: Sequence[Word], printed: Sequence[Word]) -> list[Word]:
    """Leave out what the text layer already has: OCR's second reading of it, or a field that was also flattened."""
    if not words or not printed:
        return list(words)
    index = BoxIndex(((word.box, word) for word in printed), band=24)

    def is_printed(word: Word) -> bool:
        under = [other for other in index.touching(word.box) if other.box.overlap_y(word.box) > 0.4 * word.size]
        if word.origin is Origin.FORM_FIELD:
            return word.text in " ".join(other.text for other in under) and len(word.text) > 3
        return sum(other.box.clipped(word.box).area for other in under) > 0.5 * word.box.area

    return [word for word in words if not is_printed(word)]


def _note_legibility(reading: PageReading, scan: Scan, scale: float) -> None:
    reading.missed, reading.resolution = reading.missed + scan.missed, scale
    reading.handwritten |= scan.handwritten
    if remark := accents_remark(" ".join(word.text for word in scan.words if not word.recognition)):
        reading.notes += [remark] * (remark not in reading.notes)
