"""The lines of one zone to paragraphs, list items and code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise
from statistics import median

from leanpage.document.geometry import Box
from leanpage.document.model import Kind
from leanpage.document.text import PHRASED, UNSPACED, ends_sentence, starts_caseless
from leanpage.layout.assembly import Assembler, block_of
from leanpage.layout.draft import Draft
from leanpage.layout.frames import each_in_its_direction
from leanpage.layout.lines import Fragment, Style, style_of
from leanpage.layout.maths.displays import display_drafts, is_display
from leanpage.layout.patterns import (
    LEADER,
    is_bullet,
    is_caption,
    is_checkbox,
    is_marker,
    is_page_number,
    is_source_note,
    runs_on,
    section_number,
)

PARAGRAPH_GAP = 0.3  # beyond the usual leading
INDENT = 0.6
MEASURING_ERROR = 0.36
FULL_LINE = 14  # a shorter line is more likely a title or a cell than a wrapped one
UNSPACED_WORD, PHRASED_WORD = 1.5, 5  # the widest that a line must take whole, where no space shows the words
_LABEL = re.compile(r"[A-ZÀ-Ý][\w .\-/]{0,28}: ")
CODE_SIGNS = frozenset("{}()[]=;<>_#$\\")


@dataclass(frozen=True, slots=True)
class Setting:
    """How a page's running text is set."""

    body: Style
    leading: float  # from baseline to baseline, in ems
    assembler: Assembler


def usual_leading(columns: Sequence[Sequence[Fragment]]) -> float:
    """Measured where a sentence runs on, so that a page of one-line paragraphs does not set it."""
    widths = [max((line.box.width for line in lines), default=0) for lines in columns]
    steps = [
        ((b.baseline - a.baseline) / a.size, _is_wrapped(a, b, width))
        for lines, width in zip(columns, widths, strict=True)
        for a, b in pairwise(lines)
        if abs(a.size - b.size) < 0.1 * a.size
    ]
    steps = [(step, flowing) for step, flowing in steps if 0.8 < step < 3.2]
    flowing_steps = [step for step, flowing in steps if flowing]
    if len(flowing_steps) >= 2:
        return median(flowing_steps)
    return min(median(step for step, _ in steps), 1.6) if steps else 1.25


def _is_wrapped(above: Fragment, line: Fragment, column_width: float) -> bool:
    if starts_caseless(line.text) and not ends_sentence(above.text):
        return above.box.width > max(FULL_LINE * above.size, 0.85 * column_width)
    return runs_on(line.text) and above.length > 20


def paragraphs_of(lines: Sequence[Fragment], setting: Setting) -> list[Draft]:
    return each_in_its_direction(lines, partial(_paragraphs, setting)) if lines else []


def _paragraphs(setting: Setting, lines: Sequence[Fragment], column: Box) -> list[Draft]:
    drafts: list[Draft] = []
    for displayed, run in groupby(range(len(lines)), lambda at: is_display(lines, at, column, setting.leading)):
        members = [lines[at] for at in run]
        drafts += display_drafts(members) if displayed else _text_drafts(members, column, setting)
    return drafts


def _text_drafts(lines: Sequence[Fragment], column: Box, setting: Setting) -> list[Draft]:
    groups = [[lines[0]]]
    for at in range(1, len(lines)):
        near = lines[max(0, at - 4) : at + 3]
        following = lines[at + 1] if at + 1 < len(lines) else None
        if _starts_block(groups[-1], lines[at], following, _measure(near, column), setting):
            groups.append([])
        groups[-1].append(lines[at])
    return [_draft(group, column, setting) for group in groups]


def _measure(near: Sequence[Fragment], column: Box) -> Box:
    """The width that lines are wrapped to: the column's, unless several nearby end together, as beside a picture."""
    box = Box.around(line.box for line in near)
    flush = sum(box.right - line.box.right < 2 * line.size for line in near)
    return box if flush >= 3 or any(runs_on(line.text) for line in near) else column


def _starts_block(
    group: list[Fragment], line: Fragment, following: Fragment | None, measure: Box, setting: Setting
) -> bool:
    above = group[-1]
    size = max(above.size, line.size)
    step = (line.baseline - above.baseline) / size
    if _is_code(above, setting) and _is_code(line, setting):
        return step > 2 * setting.leading + PARAGRAPH_GAP
    if line.box.overlap_x(above.box) < 0 or _is_entry(above) or _is_spaced(group, line, following, setting):
        return True
    centred = (
        abs(line.box.center_x - above.box.center_x) < 0.4 * size and abs(line.box.left - above.box.left) > 0.4 * size
    )
    room = measure.right - above.box.right + (above.box.left - measure.left) * centred
    ended_early = room > _first_word_width(line) + 1.2 * size
    ended = ends_sentence(above.text)
    if _changes_style(above, line, ended_early or ended):
        return True
    if is_caption(line.text) or is_source_note(line.text):
        return ended or ended_early or above.style != line.style
    is_justified = starts_caseless(line.text) and not ended and room < 0.3 * size and _is_evenly_spread(above, line)
    if (_is_spread(above) or _is_spread(line)) and not runs_on(line.text) and not is_justified:
        return True
    both_labelled = len(group) == 1 and _LABEL.match(above.text) and _LABEL.match(line.text)
    if both_labelled or _opens_item(line, group, ended or ended_early):
        return True
    if ended_early and line.box.left - above.box.left > 4 * size and not centred:  # a displayed formula, or a signature
        return True
    if runs_on(line.text) and not ended:
        return False
    shift = (line.box.left - above.box.left) / size
    hangs = len(group) == 1 and (_marker(above) is not None or not (ended or ended_early))
    if not centred and ((shift > INDENT and not hangs) or (shift < -INDENT and (len(group) > 1 or ended_early))):
        # Text also shifts where it flows around a picture.
        return ended or ended_early or (shift < 0 and shift > -4)
    large = above.size > 1.15 * setting.body.size
    if (large or above.style.bold) and len(group) < 3 and section_number(line.text):
        return True
    # A heading's lines are often broken short of the margin.
    heading_wraps = not ended and (large or (above.style.bold and (centred or above.length > 20)))
    return ended_early and not heading_wraps


def _first_word_width(line: Fragment) -> float:
    first = line.words[0]
    if UNSPACED.search(first.text[:3]):
        return min(first.box.width, UNSPACED_WORD * line.size)
    return min(first.box.width, PHRASED_WORD * line.size) if PHRASED.match(first.text) else first.box.width


def _is_spaced(group: list[Fragment], line: Fragment, following: Fragment | None, setting: Setting) -> bool:
    above = group[-1]
    size = max(above.size, line.size)
    step = (line.baseline - above.baseline) / size
    leading = max(setting.leading, 1.15)
    if len(group) > 1:
        leading = max((above.baseline - group[0].baseline) / (len(group) - 1) / size, 1.0)
    elif following and abs(following.size - line.size) < 0.1 * size and runs_on(following.text):
        leading = max(min(leading + 0.4, (following.baseline - line.baseline) / size), 1.0)
    flows = runs_on(line.text) and not ends_sentence(above.text) and above.length > 25 and len(group) == 1
    return step > (max(leading, 2.1) if flows else leading) + PARAGRAPH_GAP


def _changes_style(above: Fragment, line: Fragment, ended: bool) -> bool:
    a, b = above.style, line.style
    # Small ideographs are measured badly from pixels. An unfinished line of full width outweighs that.
    is_flush = line.box.right < above.box.right + line.size
    if a.measured and not ended and is_flush and starts_caseless(line.text) and above.length > 20:
        return abs(a.size - b.size) > MEASURING_ERROR * max(a.size, b.size)
    if abs(a.size - b.size) > (0.16 if a.measured or b.measured else 0.06) * max(a.size, b.size):
        return ended or not runs_on(line.text) or abs(a.size - b.size) > 0.25 * max(a.size, b.size)
    last, first = above.words[-1], line.words[0]
    if a.bold != b.bold:
        # A bold lead-in may fill a line and go on in the next.
        return ended or (last.font.bold != first.font.bold and not runs_on(line.text) and not UNSPACED.match(line.text))
    differs = a.monospace != b.monospace or (not a.measured and (a.font != b.font or a.color != b.color))
    return differs and ended and (last.font != first.font or last.color != first.color) and not runs_on(line.text)


def _opens_item(line: Fragment, group: list[Fragment], ended: bool) -> bool:
    marker = _marker(line)
    if marker is None:
        if _has_note_mark(line):
            return ended or _has_note_mark(group[0])
        return ended and line.words[0].text.isdigit() and group[0].words[0].text.isdigit()
    if is_checkbox(marker) or (is_bullet(marker) and marker not in "-–*"):
        return True
    if marker[0].isupper() and marker[1:] == "." and not ended and group[-1].text.endswith((",", " and", "&")):
        return False  # an author's initial
    # "(1)" or a dash may also just happen to start a line in the middle of a sentence.
    in_list = _marker(group[0]) is not None and line.box.left < group[0].words[1].box.left + 4 * line.size
    in_text_above = len(group) > 1 and abs(line.box.left - group[-1].box.left) < 0.3 * line.size
    hangs_from_marker = in_text_above and line.box.left - group[0].box.left > line.size
    return ended or (in_list and not hangs_from_marker) or group[-1].text.endswith((";", " and", " or"))


def _has_note_mark(line: Fragment) -> bool:
    first = line.words[0]
    return bool(first.scripts and first.scripts[0].start == 0) or (
        first.size < 0.85 * line.size and first.text.isdigit()
    )


def _marker(line: Fragment) -> str | None:
    if len(line.words) < 2:
        return None
    first, second = line.words[:2]
    if first.text == "o" and second.box.left - first.box.right > 0.6 * line.size:  # a word processor's hollow bullet
        return "◦"
    is_initial = first.text[0].isupper() and first.text[1:] == "." and second.text[1:2] == "."
    return first.text if is_marker(first.text) and not is_initial else None


def _is_entry(line: Fragment) -> bool:
    """A line of a table of contents: a title, and far from it a page number."""
    last = line.words[-1]
    if (last.text[-1].isdigit() or is_page_number(last.text.rpartition(".")[2])) and LEADER.search(line.text[-40:]):
        return True
    return (
        len(line.words) > 1 and last.box.left - line.words[-2].box.right > 2 * line.size and is_page_number(last.text)
    )


def _is_spread(line: Fragment) -> bool:
    """The gap after the first word does not count: it may follow a number or a label."""
    return any(b.box.left - a.box.right > 3 * b.size for a, b in pairwise(line.words[1:]))


def _is_evenly_spread(*lines: Fragment) -> bool:
    """Justifying a line of a few long words, as Tamil has, widens all its spaces alike."""
    gaps = ([b.box.left - a.box.right for a, b in pairwise(line.words)] for line in lines if _is_spread(line))
    return all(min(widths) > 0.85 * max(widths) for widths in gaps)


def _is_code(line: Fragment, setting: Setting) -> bool:
    return line.style.monospace and not setting.body.monospace


def _draft(lines: list[Fragment], column: Box, setting: Setting) -> Draft:
    words = [word for line in lines for word in line.words]
    first, last = lines[0], lines[-1]
    style, marker = style_of(words), _marker(first)
    if style.monospace and _reads_as_code(lines, setting):
        block = block_of(Kind.CODE, _code_text(lines), words)
    elif marker:
        block = setting.assembler.block(Kind.LIST_ITEM, [Fragment(first.words[1:]), *lines[1:]])
        block = replace(block, box=Box.around(word.box for word in words), marker="•" if is_bullet(marker) else marker)
    else:
        block = setting.assembler.block(Kind.PARAGRAPH, lines)
    return Draft(
        block,
        style,
        len(lines),
        indented=first.box.left - (lines[1].box.left if len(lines) > 1 else column.left) > INDENT * first.size,
        runs_to_edge=column.right - last.box.right < 4 * last.size,
        is_entry=_is_entry(last),
        is_spread=_is_spread(first),
        words=words,
    )


def _reads_as_code(lines: list[Fragment], setting: Setting) -> bool:
    text = "".join(line.text for line in lines)
    signs = sum(char in CODE_SIGNS for char in text) / len(text)
    if setting.body.monospace or lines[0].style.measured:  # a typewritten page, or a guess from pixels
        return signs > 0.06 and len(lines) > 1
    return len(lines) > 1 or signs > 0.03


def _code_text(lines: list[Fragment]) -> str:
    """Restore indentation and blank lines from the places of the words."""
    pitch = median(word.box.width / len(word.text) for line in lines for word in line.words) or 1.0
    left = min(line.box.left for line in lines)
    leading = min((b.baseline - a.baseline for a, b in pairwise(lines)), default=0.0)
    texts = []
    for above, line in zip([lines[0], *lines], lines, strict=False):
        if line.baseline - above.baseline > 1.6 * leading > 0:
            texts.append("")
        text = ""
        for word in line.words:
            text += " " * max(min(round((word.box.left - left) / pitch) - len(text), 200), bool(text)) + word.text
        texts.append(text)
    return "\n".join(texts)
