"""Print that crosses the text or runs beside it, and is no part of its sentences: watermarks and line numbers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from leanpage.document.content import Origin, PageContent, Word
from leanpage.document.geometry import Box
from leanpage.document.model import Kind
from leanpage.document.spatial import BoxIndex
from leanpage.document.text import ends_sentence, starts_caseless
from leanpage.layout.assembly import block_of
from leanpage.layout.draft import Draft
from leanpage.layout.lines import runs_of
from leanpage.layout.patterns import runs_on

LARGE, VERY_LARGE = 1.8, 3.0
PALE = 150  # of 255
MAX_LARGE_WORDS = 50
MIN_NUMBERS = {1: 8, 5: 3, 10: 3}  # by the step from each to the next
PROSE_WORDS = 5  # in a line


def without_asides(content: PageContent, em: float) -> tuple[PageContent, list[Draft]]:
    """A watermark may say "void" or "paid", so it is furniture only if other pages repeat it."""
    groups = [(Kind.HEADER, numbers) for numbers in _line_numbers(content.words, em)]
    if watermark := _watermark_words(content.words, em):
        groups.append((Kind.PARAGRAPH, watermark))
    taken: set[Word] = set()
    drafts = []
    for kind, words in groups:
        if words := [word for word in words if word not in taken]:
            taken.update(words)
            drafts.append(
                Draft(block_of(kind, " ".join(word.text for word in words), words), is_aside=True, words=words)
            )
    return replace(content, words=[word for word in content.words if word not in taken]) if taken else content, drafts


def _watermark_words(words: Sequence[Word], em: float) -> list[Word]:
    """Slanted words that are large, or pale and over other text; and very large ones over other text."""
    odd = [word for word in words if word.is_slanted or (word.size > VERY_LARGE * em and len(word.text) > 2)]
    odd = [word for word in odd if word.origin is not Origin.PICTURE and not word.formula]
    if not odd:
        return []
    index = BoxIndex(((word.box, word) for word in words if not word.is_slanted), band=2 * em)

    def covered(word: Word) -> int:
        under = index.touching(word.box.grown(0, -0.15 * word.size))
        return sum(
            word.box.holds_center(other.box) and (word.is_slanted or other.size < word.size / 2) for other in under
        )

    alike: defaultdict[object, list[Word]] = defaultdict(list)
    for word in odd:
        alike[round(word.size), word.color, word.is_slanted].append(word)
    found: list[Word] = []
    for group in alike.values():
        first = group[0]
        is_over_text = sum(map(covered, group[:MAX_LARGE_WORDS])) >= 3
        is_large = first.size > LARGE * em
        if (is_large or (min(first.color) > PALE and is_over_text)) if first.is_slanted else is_over_text:
            found += group
    return found


def _line_numbers(words: Sequence[Word], em: float) -> list[list[Word]]:
    """Columns of numbers that count the lines of prose beside them, as in a pleading, a manuscript or a patent."""
    numbers = [word for word in words if word.text.isdecimal() and len(word.text) < 5 and not word.turns]
    if len(numbers) < min(MIN_NUMBERS.values()):
        return []
    numbers.sort(key=lambda word: word.box.center_x)
    columns = runs_of(numbers, lambda a, b: b.box.center_x - a.box.center_x > 0.6 * em)
    counts = [run for column in columns for step in MIN_NUMBERS for run in _counting(column, step, em)]
    if not counts:
        return []
    index = BoxIndex(((word.box, word) for word in words if not word.turns), band=2 * em)
    return [run for run in counts if _counts_lines(run, index, em)]


def _counting(column: list[Word], step: int, em: float) -> list[list[Word]]:
    """Other numbers may happen to stand in the same column, at the start of a line."""
    by_next: dict[int, list[Word]] = {}
    for word in sorted(column, key=lambda word: word.box.top) if len(column) >= MIN_NUMBERS[step] else ():
        if (number := int(word.text)) % step == 0:
            run = by_next.pop(number, [])
            if run and not 0.8 * step * em < word.box.top - run[-1].box.top < (3.5 * step + 8) * em:
                run = []
            run.append(word)
            by_next[number + step] = max(run, by_next.get(number + step, []), key=len)
    return [run for run in by_next.values() if len(run) >= MIN_NUMBERS[step]]


def _counts_lines(run: list[Word], index: BoxIndex[Word], em: float) -> bool:
    """The numbers of a table's rows or a list's items each start something new. These stand within sentences."""
    column, own = Box.around(word.box for word in run), set(run)
    if sum(word not in own for word in index.touching(column.grown(0.2 * em, 0))) > 0.1 * len(run):
        return False
    is_every_line = int(run[1].text) - int(run[0].text) == 1
    for left, right in ((column.right, column.right + 60 * em), (column.left - 60 * em, column.left)):
        strips = (Box(left, word.box.center_y - 0.2 * em, right, word.box.center_y + 0.2 * em) for word in run)
        rows = [
            sorted((w for w in index.touching(strip) if w not in own), key=lambda w: w.box.left) for strip in strips
        ]
        lines = [row for row in rows if row]
        prose = [row for row in lines if _is_prose(row, em, alone=is_every_line)]
        if not is_every_line and len(prose) >= max(2, 0.5 * len(run)):
            return True
        wrapped = sum(
            not ends_sentence(above[-1].text) and (runs_on(row[0].text) or starts_caseless(row[0].text))
            for above, row in pairwise(lines)
            if _is_prose(above, em, alone=True) and above[-1].box.right > max(r[-1].box.right for r in lines) - 8 * em
        )
        # Pleading paper counts its lines down the whole sheet, whether they are written on or not.
        has_blanks = len(run) >= 24 and run[0].text == "1" and 3 <= len(lines) < 0.9 * len(run)
        if is_every_line and (wrapped >= max(3, 0.25 * len(lines)) or (has_blanks and prose)):
            return True
    return False


def _is_prose(row: list[Word], em: float, alone: bool) -> bool:
    """Unless it must be `alone`, another column may stand on the same line."""
    parts = runs_of(row, lambda a, b: b.box.left - a.box.right > 1.5 * em)
    return (len(parts) == 1 or not alone) and any(
        sum(word.text.isalpha() for word in part) >= PROSE_WORDS or sum(len(word.text) for word in part) > 40
        for part in parts
    )
