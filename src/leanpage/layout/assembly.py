"""Lines of words to one text with its marks, and to a block that says who read it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from leanpage.document.bidi import has_leftward_letters, reading_runs, reads_from_right
from leanpage.document.content import Formula, Origin, Word
from leanpage.document.geometry import Box
from leanpage.document.lexicon import Vocabulary
from leanpage.document.model import Block, Kind, Mark, MarkStyle, Reader
from leanpage.document.text import UNSPACED, line_joint, meet_at_wide_sign, with_digits_raised
from leanpage.layout.lines import Fragment


@dataclass(frozen=True, slots=True)
class Assembler:
    vocabulary: Vocabulary | None = None

    def text(
        self, lines: Iterable[Sequence[Word]], unfold: Callable[[Formula], bool] | None = None
    ) -> tuple[str, tuple[Mark, ...]]:
        """`unfold` picks the formulas that are given as the words they were made of."""
        pieces: list[str] = []
        spans: list[tuple[Word, int, int]] = []
        length = 0
        for line in _in_logical_order([_spelt_out(line, unfold) for line in lines]):
            before: Word | None = None
            for word in line:
                drop, joint = 0, ""
                if before:
                    joint = _space_between(before, word)
                elif pieces and (word.formula or spans[-1][0].formula):
                    joint = " "
                elif pieces and (stated := spans[-1][0].line_end) is not None:
                    joint = stated
                elif pieces:
                    start = " ".join(other.text for other in line[:3])
                    drop, joint = line_joint(pieces[-1], start, self.vocabulary)
                if drop:
                    pieces[-1] = pieces[-1][:-drop]
                    length -= drop
                    spans[-1] = (*spans[-1][:2], length)
                pieces += (joint, with_digits_raised(word.text, word.scripts) if word.scripts else word.text)
                length += len(joint) + len(word.text)
                spans.append((word, length - len(word.text), length))
                before = word
        return "".join(pieces), _marks(spans)

    def block(self, kind: Kind, lines: Sequence[Fragment]) -> Block:
        text, marks = self.text(line.words for line in lines)
        block = block_of(kind, text, [word for line in lines for word in line.words])
        block.marks = marks
        return block


def block_of(kind: Kind, text: str, words: Sequence[Word], box: Box | None = None) -> Block:
    """A block counts as OCR's if OCR read any of it, since that is the part that may be wrong."""
    origins = Counter(word.origin for word in words)
    origin = max(origins, key=lambda origin: (origin.reader is Reader.OCR, origins[origin]), default=None)
    scored = [(word.confidence, len(word.text)) for word in words if word.confidence is not None]
    confidence = round(sum(c * n for c, n in scored) / sum(n for _, n in scored), 3) if scored else None
    box = box or Box.around(word.box for word in words)
    return Block(
        kind, text, box, origin.reader if origin else Reader.TEXT, confidence, origin.reason if origin else None
    )


def _spelt_out(words: Sequence[Word], unfold: Callable[[Formula], bool] | None) -> Sequence[Word]:
    if not any(word.formula for word in words):
        return words
    spelt: list[Word] = []
    for word in words:
        if not (formula := word.formula):
            spelt.append(word)
        elif unfold and unfold(formula):
            spelt += formula.words
        else:
            mark = Mark(len(formula.before), len(formula.before) + len(formula.latex), MarkStyle.MATH)
            number = f" {formula.number}" if formula.number else ""
            spelt.append(replace(word, text=formula.before + formula.latex + formula.after + number, scripts=(mark,)))
    return spelt


def _with_broken_formulas_joined(marks: list[Mark]) -> list[Mark]:
    """Two formulas with only a space between them are one that the end of a line has cut."""
    joined: list[Mark] = []
    for mark in marks:
        if joined and joined[-1].style is mark.style is MarkStyle.MATH and mark.start - joined[-1].end == 1:
            joined[-1] = replace(joined[-1], end=mark.end)
        else:
            joined.append(mark)
    return joined


def _space_between(before: Word, word: Word) -> str:
    if before.text.isascii() and word.text.isascii():
        return " "
    gap = -before.box.overlap_x(word.box) / word.size
    fields = Origin.FORM_FIELD in (before.origin, word.origin)
    edges = before.text[-1], word.text[0]
    if meet_at_wide_sign(*edges):  # their ink leaves most of their square empty
        return "" if not fields and gap < (1.1 if word.is_scanned else 0.4) else " "
    # A text layer parts ideographs this close only for a printed space, but some print one after every character.
    widest = 0.15 if not word.is_scanned and len(before.text + word.text) > 3 else 0.4
    return "" if not fields and gap < widest and all(map(UNSPACED.match, edges)) else " "


def _in_logical_order(lines: list[Sequence[Word]]) -> list[Sequence[Word]]:
    """The lines of one paragraph share its direction."""
    words = [word for line in lines for word in line]
    mirrored = any(word.mirrored for word in words)
    if not mirrored and not has_leftward_letters("".join(word.text for word in words)):
        return lines
    lettered = any(any(map(str.isalpha, word.text)) for word in words)  # a row of figures is read from the left
    from_right = lettered and reads_from_right((word.text for word in words if not word.formula), mirrored)
    ordered: list[Sequence[Word]] = []
    for line in lines:
        shown = sorted(line, key=lambda word: -word.box.center_x if mirrored else word.box.center_x)
        runs = reading_runs([word.text for word in shown], from_right)
        ordered.append([shown[at] for numbers, _ in runs for at in numbers])
    return ordered


def _marks(spans: list[tuple[Word, int, int]]) -> tuple[Mark, ...]:
    marks = [mark.shifted(start) for word, start, end in spans for mark in word.scripts if start + mark.end <= end]
    marks = _with_broken_formulas_joined(marks)
    # Weight measured from pixels is good enough to find headings, but not to emphasise single words.
    keys = {
        MarkStyle.BOLD: [word.font.bold and not word.is_scanned for word, _, _ in spans],
        MarkStyle.ITALIC: [word.font.italic and not word.font.math for word, _, _ in spans],
        MarkStyle.STRUCK: [word.is_struck for word, _, _ in spans],
        MarkStyle.LINK: [word.link for word, _, _ in spans],
    }
    for style, values in keys.items():
        place = 0
        for value, run in groupby(values):  # type: ignore[call-overload]
            count = len(list(run))
            if value:
                url = value if style is MarkStyle.LINK else None
                marks.append(Mark(spans[place][1], spans[place + count - 1][2], style, url))
            place += count
    return tuple(sorted(marks, key=lambda mark: (mark.start, -mark.end)))
