"""A page's lines as they were printed, which its blocks no longer show."""

from leanpage.document.bidi import has_leftward_letters, reading_runs, reads_from_right
from leanpage.document.content import Graphics, PageContent, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.mesh import Mesh
from leanpage.document.model import Line, Reader
from leanpage.document.text import with_digits_raised
from leanpage.layout import lines as layout
from leanpage.layout.checkboxes import with_marks_as_words
from leanpage.layout.patterns import is_checkbox


def printed_lines(content: PageContent, to_upright: Affine | Mesh) -> list[Line]:
    lines = []
    for turns in range(4):
        words = [word for word in content.words if word.turns == turns and not word.is_struck]
        if not words:
            continue
        em, level = layout.usual_size(words), Affine.quarter_turns(-turns, 0, 0)
        words = [word.moved(level) for word in words] if turns else _with_drawn_checkboxes(words, content.graphics, em)
        for row in layout.rows_of(layout.fragments_of(words, em)):
            lines += [_line(one, to_upright.box(level.inverse().box(one.box)), turns) for one in row]
    return lines


def _with_drawn_checkboxes(words: list[Word], graphics: Graphics, em: float) -> list[Word]:
    if sum(max(rule.width, rule.height) < 2 * em for rule in graphics.rules) < 4:
        return words
    marked, rest = with_marks_as_words(words, graphics, em)
    return marked if len(rest.rules) < len(graphics.rules) and any(is_checkbox(one.text) for one in marked) else words


def _line(fragment: layout.Fragment, on_page: Box, turns: int) -> Line:
    box, words = fragment.box, fragment.words
    parts = [with_digits_raised(word.text, word.scripts) for word in words]
    text, sides = " ".join(parts), [(word.box.left, word.box.right) for word in words]
    if has_leftward_letters(text):
        order = [number for run, _ in reading_runs(parts, reads_from_right(parts)) for number in run]
        text = " ".join(parts[number] for number in order)
        sides = [sides[n][::-1] if has_leftward_letters(parts[n]) else sides[n] for n in order]
    edges = [round((x - box.left) / (box.width or 1), 3) for pair in sides for x in pair]
    if text.count(" ") >= len(words):  # a word with spaces of its own
        edges = [edges[0], edges[-1]]
    confidences = [word.confidence for word in words if word.confidence is not None]
    return Line(
        text,
        Box(*(round(float(edge), 2) for edge in on_page)),
        Reader.OCR if any(word.is_scanned for word in words) else Reader.TEXT,
        round(float(fragment.size), 2),
        tuple(map(float, edges)),
        round(float(min(confidences)), 3) if confidences else None,
        all(word.font.bold for word in words),
        turns or None,
    )
