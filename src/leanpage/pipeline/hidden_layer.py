"""A scan's words beside those that an older OCR hid behind it. Pure policy."""

from collections.abc import Sequence
from dataclasses import replace

from leanpage.document.content import Origin, Word
from leanpage.document.spatial import BoxIndex
from leanpage.document.text import folded, similarity
from leanpage.ocr.decoding.lexicon import Lexicon

UNSURE, ALIKE = 0.9, 0.6  # the quality of our word, and the share of its letters that the other has
_AROUND = ".,;:!?()[]\"'“”‘’"


def better_of_both(seen: list[Word], hidden: Sequence[Word], lexicon: Lexicon) -> tuple[list[Word], int]:
    """The scan's words, mended by the hidden ones; and how many of those the page bears out.

    Where the two agree, the hidden word gives its accents. Where they differ, it is taken if ours is unsure and no
    word, and it is a word that looks much the same. Figures are always ours.
    """
    if not seen:
        return seen, 0
    index = BoxIndex(((word.box, word) for word in hidden), band=2 * seen[0].size)
    words, used = [], set()
    for word in seen:
        near = [other for other in index.touching(word.box.grown(word.size, 0.2 * word.size)) if other not in used]
        if twin := next((other for other in near if _same_word(word.text, other.text)), None):
            # Two readers seldom make the same mistake.
            quality = word.quality and 1 - (1 - word.quality) ** 2
            word = replace(word, text=_spelt_as(word.text, twin.text), origin=Origin.HIDDEN_LAYER, quality=quality)
        elif twin := next((other for other in near if _is_better(other, word, lexicon)), None):
            text = word.text.replace(word.text.strip(_AROUND), twin.text.strip(_AROUND))
            word = replace(word, text=text, origin=Origin.HIDDEN_LAYER, scripts=(), quality=UNSURE)
        used.add(twin)
        words.append(word)
    return words, len(used - {None})


def _is_better(hidden: Word, seen: Word, lexicon: Lexicon) -> bool:
    theirs, ours = hidden.text.strip(_AROUND), seen.text.strip(_AROUND)
    if (seen.quality or 0) >= UNSURE or seen.formula or not (theirs.isalpha() and ours.isalpha()):
        return False
    is_same_place = seen.box.overlap_x(hidden.box) > 0.6 * max(seen.box.width, hidden.box.width)
    return is_same_place and similarity(ours, theirs) >= ALIKE and lexicon.lists(theirs) and not lexicon.lists(ours)


def _spelt_as(seen: str, hidden: str) -> str:
    """An older OCR made that layer. It knew the language, and so the accents, but saw stops and capitals worse."""
    pairs = zip(seen, hidden, strict=True)
    return "".join(theirs if theirs.isalpha() and theirs.lower() != ours.lower() else ours for ours, theirs in pairs)


def _same_word(seen: str, hidden: str) -> bool:
    if seen == hidden:
        return True
    return len(seen) == len(hidden) and not any(map(str.isdigit, seen)) and folded(seen) == folded(hidden) != ""
