"""Checkboxes that are typed as symbols or drawn as squares, and bullets that are drawn or stuck to a word."""

from dataclasses import replace

from leanpage.document.content import TICKED, UNTICKED, Graphics, Origin, Word
from leanpage.document.geometry import Box
from leanpage.document.spatial import BoxIndex, touching_groups
from leanpage.layout.patterns import BULLETS, CHECKBOXES, is_checkbox, is_marker

_TICKS = frozenset("xX✓✔✗✘×√")
INKED = 60  # of 255; a box that is filled this dark is ticked
MANY_SPECKS = 8
MAX_SHAPES = 3000  # more are the dots of a drawing


def with_marks_as_words(words: list[Word], graphics: Graphics, em: float) -> tuple[list[Word], Graphics]:
    """The words with those marks among them, and the graphics without the sides of the checkboxes."""
    # Word processors print a hollow bullet as an "o", in a font that they use for nothing else.
    lettered = {word.font.name for word in words if word.text != "o"}
    words = [word if word.font.name in lettered else replace(word, text="◦") for word in words]
    words = [part for word in words for part in _split_at_symbol(word)]
    small = [rule for rule in graphics.rules if max(rule.width, rule.height) < 1.9 * em]
    shapes = [
        box
        for box in (*graphics.drawings, *(fill.box for fill in graphics.fills))
        if max(box.width, box.height) < 1.9 * em
    ]
    fields = [word for word in words if word.origin is Origin.FORM_FIELD and is_checkbox(word.text)]
    if not (small or shapes or fields) or len(small) + len(shapes) > MAX_SHAPES:
        return words, graphics
    index = BoxIndex(((word.box, word) for word in words), band=2 * em)
    # A form prints an empty box under each of its widgets.
    dropped = {
        word
        for box in fields
        for word in index.touching(box.box)
        if word.text == UNTICKED and word.origin is not Origin.FORM_FIELD
    }
    added = []
    drawn = BoxIndex(((box, box) for box in (*small, *shapes, *graphics.drawings, *graphics.pictures)), band=2 * em)
    squares = [square for square in _squares(small, em) if not _is_in_code(square, drawn)]
    for square in squares:
        inside = [
            word
            for word in index.touching(square)
            if word.box.clipped(square).area > 0.25 * min(square.area, word.box.area)
        ]
        if (label := _label_of(square, index, 3 * em, both_sides=True)) and all(word.text in _TICKS for word in inside):
            ticked = inside or any(_is_tick(shape, square) for shape in graphics.drawings)
            ticked = ticked or any(
                max(color) < INKED and box.share_inside(square.grown(0.1 * em)) > 0.9 and box.area > 0.3 * square.area
                for box, color in graphics.fills
            )
            dropped.update(inside)
            added.append(_word_at(square, TICKED if ticked else UNTICKED, label))
    dots = {
        box
        for box in (*shapes, *small, *_rings(small, em))
        if 0.15 * em < box.height < 0.55 * em and 0.8 < box.width / box.height < 1.25
    }
    for dot in sorted(dots):
        label = _label_of(dot, index, 1.8 * em, both_sides=False)
        alone = not any(index.touching(dot._replace(left=dot.left - 1.5 * em))) and not any(
            dot.touches(word.box) for word in added[-50:]
        )
        if label and alone and not is_marker(label.text):
            added.append(_word_at(dot, "•", label))
    frames = BoxIndex(((square.grown(0.1 * em), square.grown(0.1 * em)) for square in squares), band=2 * em)
    sides = {rule for rule in small if any(rule.share_inside(frame) > 0.9 for frame in frames.touching(rule))}
    rules = [rule for rule in graphics.rules if rule not in sides]
    fills = [
        fill for fill in graphics.fills if not any(fill.box.share_inside(at) > 0.9 for at in frames.touching(fill.box))
    ]
    return [word for word in words if word not in dropped] + added, replace(graphics, rules=rules, fills=fills)


def _is_in_code(square: Box, shapes: BoxIndex[Box]) -> bool:
    """A QR code's corner is a square with a dot in it, among many more dots. On a scan they run together."""
    near = shapes.touching(square.grown(0.7 * square.width))
    specks = sum(not box.touches(square) and max(box.width, box.height) < 0.6 * square.width for box in near)
    is_whole = (2.5 < box.width / square.width < 9 and 0.8 < box.height / box.width < 1.25 for box in near)
    return specks >= MANY_SPECKS or any(is_whole)


def _is_tick(shape: Box, square: Box) -> bool:
    """A tick may swing well out of its box."""
    return 0.1 < shape.area / square.area < 4 and square.grown(0.1 * square.width).holds_center(shape)


def _split_at_symbol(word: Word) -> list[Word]:
    first = word.text[0]
    if first.isascii() or (first not in CHECKBOXES and first not in BULLETS):
        return [word]
    symbol, rest = CHECKBOXES.get(first, first), word.text[1:]
    if not rest:
        return [replace(word, text=symbol)]
    if not rest[0].isalpha():
        return [word]
    cut = word.box.left + min(0.7 * word.size, word.box.width / 2)
    return [
        replace(word, text=symbol, box=word.box._replace(right=cut), scripts=()),
        replace(word, text=rest, box=word.box._replace(left=cut), scripts=()),
    ]


def _squares(rules: list[Box], em: float) -> list[Box]:
    groups = ([rules[number] for number in group] for group in touching_groups(rules, 0.08 * em, 2 * em))
    boxes = (Box.around(sides) for sides in groups if len(sides) >= 4)
    return [box for box in boxes if 0.55 * em < box.height < 1.9 * em and 0.85 < box.width / box.height < 1.18]


def _rings(rules: list[Box], em: float) -> list[Box]:
    """A browser draws a hollow bullet in arcs so short that they pass for rules."""
    arcs = [rule for rule in rules if max(rule.width, rule.height) < 0.15 * em]
    groups = touching_groups(arcs, 0.01 * em, 2 * em)
    return [Box.around(arcs[number] for number in group) for group in groups if len(group) >= 8]


def _label_of(mark: Box, words: BoxIndex[Word], reach: float, both_sides: bool) -> Word | None:
    line = Box(mark.left - reach if both_sides else mark.right, mark.center_y, mark.right + reach, mark.center_y)
    beside = [word for word in words.touching(line) if not mark.holds_center(word.box)]
    return min(beside, key=lambda word: -word.box.overlap_x(mark), default=None)


def _word_at(box: Box, text: str, label: Word) -> Word:
    return replace(label, text=text, box=label.box._replace(left=box.left, right=box.right), scripts=(), link=None)
