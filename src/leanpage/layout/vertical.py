"""Vertical writing: lines that run down the page, and follow one another from the right."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from leanpage.document.content import PageContent
from leanpage.document.geometry import Affine, Box
from leanpage.document.spatial import touching_groups
from leanpage.document.text import SQUARE
from leanpage.layout.draft import Draft, Regions
from leanpage.layout.frames import moved_drafts, moved_word
from leanpage.layout.lines import Fragment, Style

REACH = 2.5  # ems between the lines of one passage, on a page that is mostly horizontal
HEADLINE = 1.4  # times the size of the page's text

LayOut = Callable[[PageContent], Regions]


@dataclass(slots=True, eq=False)
class VerticalText:
    box: Box
    lines: list[Fragment]
    drafts: list[Draft]
    styles: Counter[Style]


def vertical_texts(
    turned: Sequence[Fragment], horizontal: Sequence[Fragment], em: float, lay_out: LayOut
) -> list[VerticalText]:
    downward = [line for line in turned if line.words[0].turns == 1]
    lines = [line for line in downward if SQUARE.search(line.text)]
    if not lines:
        return []
    if sum(line.length for line in lines) > sum(line.length for line in horizontal):
        return [_read(downward, lay_out)]
    groups = touching_groups([line.box for line in lines], REACH * em, 8 * em)
    # A lone line in the margin is a running title, and no part of the text.
    body = Box.around(line.box for line in horizontal).grown(REACH * em)
    return [
        _read([lines[at] for at in group], lay_out)
        for group in groups
        if len(group) > 1 or body.holds_center(lines[group[0]].box)
    ]


def put_headlines_first(drafts: list[Draft], texts: Sequence[VerticalText], em: float) -> None:
    """A newspaper may set a headline downwards on either side of its horizontal article."""
    for text in texts:
        if len(text.lines) > 2 or text.lines[0].size < HEADLINE * em:
            continue
        beside = [
            draft
            for draft in drafts
            if draft not in text.drafts
            and draft.box.touches(text.box, REACH * em)
            and draft.box.overlap_y(text.box) > 0
        ]
        if nearest := max(beside, key=lambda draft: draft.box.overlap_x(text.box), default=None):
            first = next(draft for draft in beside if draft.box.overlap_x(nearest.box) >= 0)
            drafts[:] = [draft for draft in drafts if draft not in text.drafts]
            at = drafts.index(first)
            drafts[at:at] = text.drafts


def _read(lines: list[Fragment], lay_out: LayOut) -> VerticalText:
    box = Box.around(line.box for line in lines)
    # It lies in the middle of a sheet with wide margins, so that its first line is not taken for a header.
    frame = Affine(0, -1, 1, 0, box.height - box.top, box.width + box.right)
    words = [moved_word(line.words[0], frame) for line in lines]
    words = [replace(word, box=word.box.grown(0, (word.size - word.box.height) / 2)) for word in words]
    regions = lay_out(PageContent(3 * box.height, 3 * box.width, words))
    return VerticalText(box, lines, moved_drafts([*regions.drafts, *regions.asides], frame.inverse()), regions.styles)
