"""Characters back to what the shaping engine set: glyphs, or the few glyphs that together stand for some text."""

import math
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache

from leanpage.document.bidi import has_leftward_letters
from leanpage.document.geometry import Affine, Box
from leanpage.sources.pdf import native
from leanpage.sources.pdf.characters import Characters, Run
from leanpage.sources.pdf.glyphs import UNKNOWN
from leanpage.sources.pdf.spans import SHAPED, Span, TextObjects
from leanpage.sources.pdf.words import Placed

LONG_SPAN = 2.5  # ems; no cluster is both wider and higher


@dataclass(slots=True, eq=False)
class Cluster:
    text: str  # in logical order
    run: Run
    places: list[int]  # of its characters; a space has none
    box: Box
    # Along and across its own line:
    start: float  # where the pen stood
    end: float
    middle: float  # of its ink
    baseline: float
    size: float
    angle: float
    stated: bool = False  # by an ActualText

    @property
    def is_space(self) -> bool:
        return not self.places

    @property
    def is_mark(self) -> bool:
        return bool(self.text) and unicodedata.category(self.text[0]) == "Mn"

    def as_space(self) -> "Cluster":
        return replace(self, text=" ", places=[])


def clusters_of(characters: Characters, placed: Placed, objects: TextObjects, frame: Affine) -> list[Cluster]:
    """In the order of the text objects, with the spaces among them."""
    by_object = _glyphs(characters, placed, frame)
    for index in characters.spaces:
        handle = native.char_object(characters.text_page, index)
        if glyphs := by_object.get(handle):
            point = frame.point(*native.origin(characters.text_page, index))
            glyphs.append((index, _space(point, glyphs[0][1])))
    clusters: list[Cluster] = []
    spanned: list[Cluster] = []
    span: Span | None = None
    for handle in objects.order:
        if objects.spans.get(handle) != span:
            clusters += _as_stated(spanned, span)
            spanned, span = [], objects.spans.get(handle)
        own = [cluster for _, cluster in sorted(by_object.get(handle, ()), key=lambda pair: pair[0])]
        if not own and handle in objects.blanks and (like := (spanned or clusters)[-1:]):
            own = [_space(frame.point(*objects.blanks[handle]), like[0])]
        (spanned if span else clusters).extend(own)
    return clusters + _as_stated(spanned, span)


def _glyphs(characters: Characters, placed: Placed, frame: Affine) -> dict[int, list[tuple[int, Cluster]]]:
    """Each object's glyphs with PDFium's numbers. The characters of one glyph have the same origin and ink."""
    runs = [characters.runs[number] for number in characters.run_numbers.tolist()]
    shaped_fonts = {run.font.name for run, text in zip(runs, characters.texts, strict=True) if SHAPED.match(text)}
    starts, ends, sizes, angles = (row.tolist() for row in (placed.start, placed.end, placed.size, placed.angle))
    found: dict[object, Cluster] = {}
    by_object: defaultdict[int, list[tuple[int, Cluster]]] = defaultdict(list)
    for place, (index, run, box) in enumerate(zip(characters.indices, runs, placed.boxes.tolist(), strict=True)):
        origin, ink = native.origin(characters.text_page, index), native.ink(characters.text_page, index)
        text = characters.texts[place]
        if run.font.name in shaped_fonts and characters.is_unmapped(place):
            text = UNKNOWN
        if glyph := found.get((run.handle, origin, ink)):
            glyph.text += text
            glyph.places.append(place)
            continue
        start, baseline = _along_and_across(frame.point(*origin), angles[place])
        middle = _along_and_across(frame.point(ink.center_x, ink.center_y), angles[place])[0]
        if run.invisible:  # it may be mirror writing, where the pen stands on the right
            start = starts[place]
        glyph = Cluster(
            text, run, [place], Box(*box), start, ends[place], middle, baseline, sizes[place], angles[place]
        )
        found[run.handle, origin, ink] = glyph
        by_object[run.handle].append((index, glyph))
    for glyph in found.values():
        if len(glyph.text) > 1 and has_leftward_letters(glyph.text):
            glyph.text = _ligature_in_order(glyph.text, native.text_font(glyph.run.handle))
    return by_object


def _along_and_across(point: tuple[float, float], angle: float) -> tuple[float, float]:
    (x, y), cos, sin = point, math.cos(angle), math.sin(angle)
    return x * cos + y * sin, y * cos - x * sin


def _space(point: tuple[float, float], like: Cluster) -> Cluster:
    start, baseline = _along_and_across(point, like.angle)
    return Cluster(" ", like.run, [], Box(*point, *point), start, start, start, baseline, like.size, like.angle)


def _ligature_in_order(text: str, font: int) -> str:
    """PDFium turns a glyph's letters around, unless it got them by spelling out a presentation form."""
    missing = native.letter_width(font, "\ufffe")
    forms = _ligatures().get(text, "")
    has_form = any(native.letter_width(font, form) != missing for form in forms)
    if has_form or (forms and all(native.letter_width(font, letter) == missing for letter in text)):
        return text
    letters = [char for char in text if unicodedata.category(char) != "Mn"]
    return "".join([*reversed(letters), *(char for char in text if char not in letters)])


@cache
def _ligatures() -> dict[str, str]:
    forms: defaultdict[str, str] = defaultdict(str)
    for form in map(chr, (*range(0xFB1D, 0xFDFD), *range(0xFEF5, 0xFEFD))):
        forms[unicodedata.normalize("NFKC", form).replace(" ", "")] += form
    return forms


def _as_stated(glyphs: list[Cluster], span: Span | None) -> list[Cluster]:
    """One cluster for all of a span's glyphs."""
    inked = [glyph for glyph in glyphs if not glyph.is_space]
    if not span or not inked:
        return glyphs
    main = max(inked, key=lambda glyph: glyph.end - glyph.start)
    box, places = Box.around(glyph.box for glyph in inked), [place for glyph in inked for place in glyph.places]
    across = [glyph.baseline for glyph in inked]
    if max(across) - min(across) > main.size and min(box.width, box.height) > LONG_SPAN * main.size:
        return glyphs  # the text of several lines has no one place
    start = min(glyph.start for glyph in inked if glyph.baseline == main.baseline)  # a mark's pen may stand anywhere
    end = max(glyph.end for glyph in inked)
    return [replace(main, text=span.text, places=places, box=box, start=start, end=end, stated=True)]
