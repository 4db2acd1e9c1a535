"""Ruby: the small kana or bopomofo over ideographs that say how to read them. They go after those, in brackets."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import accumulate

from leanpage.document.content import Word
from leanpage.document.spatial import BoxIndex
from leanpage.document.text import UNSPACED, visual_length

MAX_SIZE = 0.66  # of the text under it
MAX_GAP = 0.45  # ems of that text
_READING = re.compile("[\u3041-\u30fc\u3105-\u312f ]+")
_IDEOGRAPH = re.compile("[\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")


def with_ruby_inline(words: list[Word], em: float) -> list[Word]:
    small = [word for word in words if not word.text.isascii() and _READING.fullmatch(word.text)]
    if not small:
        return words
    index = BoxIndex(((word.box, word) for word in words if UNSPACED.search(word.text)), band=2 * em)
    readings: defaultdict[Word, dict[int, str]] = defaultdict(dict)
    moved = set()
    for ruby in sorted(small, key=lambda word: word.box.left):
        below = ruby.box._replace(top=ruby.box.bottom, bottom=ruby.box.bottom + MAX_GAP * ruby.size / MAX_SIZE)
        bases = (word for word in index.touching(below) if ruby.size < MAX_SIZE * word.size and not word.scripts)
        base = max(bases, key=lambda word: word.box.overlap_x(ruby.box), default=None)
        if base and ruby.box.center_y < base.box.top and (end := _end_under(ruby, base)):
            readings[base][end] = readings[base].get(end, "") + ruby.text.replace(" ", "")
            moved.add(ruby)
    return [_annotated(word, readings[word]) if word in readings else word for word in words if word not in moved]


def _end_under(ruby: Word, base: Word) -> int:
    """Where in the base's text the ideographs under the ruby end; 0 if there are none."""
    widths = list(accumulate(map(visual_length, base.text), initial=0))
    edges = [base.box.left + base.box.width * width / widths[-1] for width in widths]
    shares = {
        at + 1: min(edges[at + 1], ruby.box.right) - max(edges[at], ruby.box.left)
        for at, char in enumerate(base.text)
        if _IDEOGRAPH.match(char)
    }
    most = max(shares.values(), default=0)
    return max(end for end, share in shares.items() if share >= 0.45 * most) if most > 0 else 0


def _annotated(word: Word, readings: dict[int, str]) -> Word:
    parts = (f"{char}（{readings[end]}）" if end in readings else char for end, char in enumerate(word.text, 1))
    return replace(word, text="".join(parts))
