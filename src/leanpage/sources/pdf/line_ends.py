"""Korean and Thai lines end at a space or within a word. Most writers print that space, and so tell which."""

import re
from collections.abc import Sequence
from itertools import pairwise

from leanpage.document.text import PHRASED
from leanpage.sources.pdf.characters import Characters
from leanpage.sources.pdf.words import LayerWord

MIN_SPACED_ENDS, MIN_SPACED_SHARE = 2, 0.2  # from which a page is taken to print them all
_CUT_ANYWHERE = re.compile(f"[\uac00-\ud7a3]|{PHRASED.pattern}")


def note_line_ends(words: Sequence[LayerWord], characters: Characters) -> None:
    if not _CUT_ANYWHERE.search("".join(characters.texts)):
        return
    spaced = {
        before.word: bool(characters.after_space[min(after.places)])
        for before, after in pairwise(words)
        if _CUT_ANYWHERE.match(before.word.text[-1])
        and _CUT_ANYWHERE.match(after.word.text)
        and before.word.font == after.word.font
        and after.word.box.top > before.word.box.center_y
        and after.word.box.left < before.word.box.center_x
    }
    if sum(spaced.values()) >= max(MIN_SPACED_ENDS, MIN_SPACED_SHARE * len(spaced)):
        for word, has_space in spaced.items():
            word.line_end = " " if has_space else ""
