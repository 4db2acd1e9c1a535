"""Layout's rules read from the left and from the top. Other text is mirrored or turned for them, and turned back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from leanpage.document.bidi import has_leftward_letters, reads_from_right
from leanpage.document.content import Formula, Graphics, PageContent, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.text import ends_sentence
from leanpage.layout.draft import Draft
from leanpage.layout.lines import Fragment

MIRROR = Affine(-1, 0, 0, 1, 0, 0)  # its own inverse


def mirrored_page(content: PageContent) -> tuple[PageContent, Affine]:
    frame = MIRROR._replace(e=content.width)
    graphics = Graphics()
    graphics.add(content.graphics, frame)
    return replace(content, words=[moved_word(word, frame) for word in content.words], graphics=graphics), frame


def part_of_page(content: PageContent, part: Box) -> tuple[PageContent, Affine]:
    """As a page of its own. What lies along its sides, such as the shadow of a fold, is left out."""
    frame, inner = Affine.scaling(1, -part.left, -part.top), part.grown(-0.03 * part.width, 0)

    def own(boxes: list[Box]) -> list[Box]:
        return [frame.box(box.clipped(part)) for box in boxes if box.overlap_x(inner) >= box.width / 4]

    graphics = Graphics(own(content.graphics.rules), [], own(content.graphics.drawings), own(content.graphics.pictures))
    middles = (min(max(word.box.center_x, 0), content.width - 1e-6) for word in content.words)
    words = [word.moved(frame) for word, x in zip(content.words, middles, strict=True) if part.left <= x < part.right]
    return PageContent(part.width, part.height, words, graphics), frame


def moved_word(word: Word, frame: Affine) -> Word:
    """By a mirroring or a quarter turn."""
    flips = frame.a * frame.d < 0 and word.turns % 2 == 0
    return replace(
        word,
        box=frame.box(word.box),
        turns=(word.turns + round(frame.b)) % 4,
        mirrored=word.mirrored != flips,
        formula=word.formula and _moved_formula(word.formula, frame),
    )


def _moved_formula(formula: Formula, frame: Affine) -> Formula:
    return replace(formula, box=frame.box(formula.box), words=[moved_word(word, frame) for word in formula.words])


def moved_drafts(drafts: list[Draft], frame: Affine) -> list[Draft]:
    for draft in drafts:
        draft.block.box = frame.box(draft.box)
        for cell in draft.block.table.cells if draft.block.table else ():
            cell.box = frame.box(cell.page_box)
        draft.words = [moved_word(word, frame) for word in draft.words]
        draft.formula = draft.formula and _moved_formula(draft.formula, frame)
        draft.from_right ^= frame.a * frame.d < 0
    return drafts


def each_in_its_direction(
    lines: Sequence[Fragment], drafts_of: Callable[[Sequence[Fragment], Box], list[Draft]]
) -> list[Draft]:
    """An English paragraph on an Arabic page, or the reverse, is mirrored once more, and with it its column's box."""
    column = Box.around(line.box for line in lines)
    if not lines[0].words[0].mirrored and not any(has_leftward_letters(line.text) for line in lines):
        return drafts_of(lines, column)
    drafts: list[Draft] = []
    for is_contrary, run in groupby(zip(lines, _contrary(lines), strict=True), lambda pair: pair[1]):
        members = [line for line, _ in run]
        if is_contrary:
            flipped = [Fragment([moved_word(word, MIRROR) for word in reversed(line.words)]) for line in members]
            drafts += moved_drafts(drafts_of(flipped, MIRROR.box(column)), MIRROR)
        else:
            drafts += drafts_of(members, column)
    return drafts


def _contrary(lines: Sequence[Fragment]) -> list[bool]:
    """A line that only goes on with a sentence keeps that sentence's direction, whatever its own letters."""
    mirrored = lines[0].words[0].mirrored
    found: list[bool] = []
    for above, line in zip([None, *lines], lines, strict=False):
        contrary = reads_from_right([line.text], mirrored) != mirrored
        if above and contrary != found[-1] and not ends_sentence(above.text):
            shift = line.box.right - above.box.right if found[-1] else line.box.left - above.box.left
            if abs(shift) < line.size < 0.1 * above.box.width and line.box.top - above.box.bottom < line.size:
                contrary = found[-1]
        found.append(contrary)
    return found
