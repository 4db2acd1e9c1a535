"""Which reader a part of a page can be trusted to. Pure policy, which `reading` and `fonts` carry out.

- Visible text in a sound font is used as it is. Form fields and typed notes become words in their place.
- Of a font with unmapped glyphs, unlikely letter frequencies or stray signs, OCR reads three samples, unless the
  heights of its glyphs bear their letters out. If OCR disagrees, or the font's words break their script's spelling, the
  font's regions go to OCR. So does a word with a lost glyph.
- Text that is covered, clipped or coloured like its ground is hidden if drawing it changes no pixel. It is kept word by
  word where OCR sees the same, and else dropped with a note. Over a scan in a script that no recogniser has, it is
  kept, and the page is degraded.
- In a picture, or among many small outlines, OCR reads what typed text does not cover. Paragraphs and tables join the
  page, and anything else is a figure with labels.
- Pixels that make up the page are turned and deskewed, and typed text follows. A photo without any is flattened.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from string import ascii_lowercase

from leanpage.document.content import Glyph, Graphics, Origin, Word
from leanpage.document.geometry import Box
from leanpage.document.spatial import clusters, touching_groups
from leanpage.document.text import similarity

# These nine make over half of the letters of most text in the Latin alphabet, and far fewer once it is
# shifted or shuffled. A false alarm costs only the reading of a sample.
COMMON_LETTERS, MIN_COMMON_SHARE = frozenset("etaoinsrl"), 0.5
MIN_LETTERS = 10
MAX_ODD_WORDS = 0.3
MIN_AGREEMENT = 0.6
# Whether a character's ink rises above the small letters, and whether it hangs below the line.
SHAPES = {
    **dict.fromkeys("acemnorsuvwxz", (False, False)),
    **dict.fromkeys("bdhkl0123456789ABCDEFGHIKLMNOPRSTUVWXYZ", (True, False)),
    **dict.fromkeys("gpqy", (False, True)),
}
SHAPE_STEP = 0.08  # ems, by which a tall letter is higher than any small one, and a hanging one lower
MIN_PLAIN_SHARE = 0.6  # of letters and digits among all characters
MIN_SHAPES = 7  # different characters; a wrong map gives each the right shape less than half of the time
MIN_PICTURE_WIDTH, MIN_PICTURE_HEIGHT = 24.0, 8.0  # points; no word fits in less
MIN_OUTLINE_SEGMENTS, MIN_LETTER_SEGMENTS = 120, 15
MAX_REGIONS = 12  # more are read as one
SCAN_COVER = 0.5  # of the page
MAX_TYPED_COVER = 0.06

MEANINGLESS = re.compile("[\ufffd\ue000-\uf8ff\U000f0000-\U0010ffff]")
_ODD_WORD = re.compile(
    r"[a-z][A-Z]+[a-z]+[A-Z]|[A-Za-z][\\^`{|}~#$%*<=>@\[\]]+[A-Za-z]|[¡-¿×÷][^\W\d]*[¡-¿×÷]|[À-ÿ]{4}"
)


@dataclass(frozen=True, slots=True)
class Region:
    """Part of a page that goes to OCR."""

    box: Box
    origin: Origin
    pixels_per_point: float = 0.0  # of the picture in it, if there is one


def font_suspicion(words: Sequence[Word], unmapped: int) -> str | None:
    """Why the text set in one font may not be what the page shows. OCR of a sample then settles it."""
    text = "".join(word.text for word in words)
    if all(len(word.text) < 2 for word in words) and len(set(text)) < 4:  # bullets
        return None
    if unmapped > 0.2 * len(words) or len(MEANINGLESS.findall(text)) > 0.2 * len(text):
        return "its characters have no Unicode meaning"
    counts = Counter(text.lower())
    letters = sum(count for char, count in counts.items() if char.isalpha())
    latin = sum(counts[char] for char in ascii_lowercase)
    if (
        latin >= max(MIN_LETTERS, 0.6 * letters)
        and sum(counts[char] for char in COMMON_LETTERS) < MIN_COMMON_SHARE * latin
    ):
        return "its letters are not those of a language"
    if len(text) >= MIN_LETTERS and sum(bool(_ODD_WORD.search(word.text)) for word in words) > MAX_ODD_WORDS * len(
        words
    ):
        return "its words mix letters and signs"
    signs = [
        count for char, count in counts.items() if unicodedata.category(char)[0] in "PS" and char not in "._–—·…•*"
    ]
    if sum(signs) > 0.4 * len(text) and len(signs) > 3:
        return "it is mostly signs"
    return "its words mix scripts, or use rare characters" if not text.isascii() and _has_stray_scripts(words) else None


def _has_stray_scripts(words: Sequence[Word]) -> bool:
    sample = [word.text for word in words[:60]]
    scripts = [{unicodedata.name(char, "?").split()[0] for char in text if char.isalpha()} for text in sample]
    east_asian = {"CJK", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "HANGUL", "FULLWIDTH", "IDEOGRAPHIC"}
    if sum(len(found) > 1 and not found & east_asian for found in scripts) > MAX_ODD_WORDS * len(sample):
        return True
    ideographs = [char for char in "".join(sample) if "\u3400" <= char <= "\u9fff"]
    # Each of these national standards starts with the few thousand characters of everyday use.
    common = sum(
        b"\xb0" <= char.encode("gb2312", "ignore") < b"\xd8" or b"\xa4" <= char.encode("big5", "ignore") < b"\xc7"
        for char in ideographs
    )
    return len(ideographs) >= MIN_LETTERS and common < 0.6 * len(ideographs)


def is_plain_latin(text: str) -> bool:
    """Whether the heights of its glyphs can speak for it: a font may map its Latin letters alone rightly."""
    others = sum(not char.isascii() and unicodedata.category(char) not in ("Pd", "Pi", "Pf") for char in text)
    letters = sum(char.isascii() and char.isalnum() for char in text)
    return not others and letters >= MIN_PLAIN_SHARE * len(text)


def heights_fit(glyphs: Sequence[Glyph]) -> bool:
    """Whether each of these different characters is as high and as low as the letter that it is said to be."""
    judged = [(glyph, *SHAPES[glyph.text]) for glyph in glyphs if glyph.text in SHAPES]
    small = [glyph for glyph, is_tall, hangs in judged if not (is_tall or hangs)]
    # Capitals and digits are all alike in this, so without both kinds one character could stand for another.
    if len(judged) < MIN_SHAPES or not 0 < len(small) < len(judged):
        return False
    top = median((glyph.baseline - glyph.box.top) / glyph.size for glyph in small) + SHAPE_STEP
    return all(
        (glyph.baseline - glyph.box.top > top * glyph.size) == is_tall
        and (glyph.box.bottom - glyph.baseline > SHAPE_STEP * glyph.size) == hangs
        for glyph, is_tall, hangs in judged
    )


def agrees(stated: str, seen: str) -> bool:
    stated, seen = ("".join(text.casefold().split()) for text in (stated, seen))
    return similarity(stated, seen) >= MIN_AGREEMENT


def picture_regions(pictures: Sequence[tuple[Box, float]]) -> list[Region]:
    """Pictures, with those that touch made one: writers cut scans into strips, and stack them in layers."""
    boxes = [box for box, _ in pictures]
    groups = touching_groups(boxes, 0.6, 50) if len(boxes) < 500 else clusters(boxes, 4)
    return [
        Region(
            Box.around(boxes[number] for number in group), Origin.PICTURE, max(pictures[number][1] for number in group)
        )
        for group in groups
    ]


def may_hold_text(region: Region) -> bool:
    return (
        max(region.box.width, region.box.height) >= MIN_PICTURE_WIDTH
        and min(region.box.width, region.box.height) >= MIN_PICTURE_HEIGHT
    )


def outline_regions(outlines: Sequence[tuple[Box, int]]) -> list[Region]:
    """Where many small, intricate shapes stand together, they may be letters."""
    shapes = [(box, count) for box, count in outlines if count >= MIN_LETTER_SEGMENTS]
    regions = []
    for group in clusters([box for box, _ in shapes], 14):
        if sum(shapes[number][1] for number in group) >= MIN_OUTLINE_SEGMENTS:
            regions.append(Region(Box.around(shapes[number][0] for number in group).grown(8, 4), Origin.OUTLINES))
    return regions


def word_regions(words: Sequence[Word], origin: Origin) -> list[Region]:
    groups = clusters([word.box for word in words], 30)
    return [Region(Box.around(words[number].box for number in group).grown(6), origin) for group in groups]


def disjoint(regions: Sequence[Region]) -> list[Region]:
    """Merge regions that overlap, so that nothing is read twice. The larger one gives its origin."""
    merged: list[Region] = []
    if len(regions) > MAX_REGIONS:
        return [_union(regions)]
    for region in regions:
        while overlapping := [other for other in merged if other.box.clipped(region.box).area > 0]:
            merged = [other for other in merged if other not in overlapping]
            region = _union([region, *overlapping])
        merged.append(region)
    return merged


def _union(regions: Sequence[Region]) -> Region:
    largest = max(regions, key=lambda region: region.box.area)
    return replace(largest, box=Box.around(region.box for region in regions))


def may_be_scan(regions: Sequence[Region], trusted: Sequence[Word], page: Box) -> bool:
    """Pixels make the page, and at most a footer, a stamp or a few entries are typed on it."""
    covered = sum(region.box.area for region in regions)
    typed = sum(word.box.area for word in trusted)
    return bool(regions) and (not trusted or (covered > SCAN_COVER * page.area and typed < MAX_TYPED_COVER * covered))


def text_cover(words: Sequence[Word], area: float) -> float:
    return sum(word.box.area for word in words) / area if area else 0.0


def may_be_print(words: Sequence[Word], area: float) -> bool:
    return len(words) >= 9 and text_cover(words, area) > 0.045


def is_print(words: Sequence[Word], graphics: Graphics, area: float) -> bool:
    """Whether a picture shows paragraphs or a table, to be laid out like the rest, rather than a figure with labels."""
    artwork = sum(box.area for box in (*graphics.drawings, *graphics.pictures)) / area
    cover = text_cover(words, area)
    if artwork > 0.08:
        return False
    if cover > 0.16 or not (graphics.rules or artwork):
        return True
    # A table's text lies among its rules. A chart's lies around them.
    mesh = Box.around(graphics.rules or [Box(0, 0, 0, 0)])
    enclosed = sum(mesh.holds_center(word.box) for word in words) / len(words)
    return len(graphics.rules) >= 3 and (cover > 0.1 or (enclosed > 0.9 and artwork < 0.01))
