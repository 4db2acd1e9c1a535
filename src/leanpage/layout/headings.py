"""Which blocks are headings, and their levels over the whole document."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from leanpage.document.content import OutlineEntry
from leanpage.document.geometry import Box
from leanpage.document.model import Kind, MarkStyle
from leanpage.document.text import folded, visual_length, with_text_added
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.lines import Style
from leanpage.layout.patterns import is_checkbox, is_page_number, is_source_note, runs_on, section_number

THRESHOLD = 2.0
MAX_LENGTH = 200  # characters
MAX_LEVEL = 6
_DIVISION = re.compile(
    r"(?i:chapter|part|section|appendix|annex|article|kapitel|teil|anhang|chapitre|capítulo|§) ?(?:\d+|[IVX]+|[A-Z])\b"
    r"|第.{1,4}[章节節条條]|[一二三四五六七八九十]{1,3}、"
)


@dataclass(slots=True)
class _Heading:
    draft: Draft
    size: float  # relative to the body
    outline_level: int | None

    @property
    def depth(self) -> int | None:
        number = section_number(self.draft.block.text)
        return number.count(".") + 1 if number else None


def label_headings(pages: Sequence[PageDraft], bodies: Sequence[Style], outline: Sequence[OutlineEntry]) -> None:
    bookmarks = {(entry.page, _title_key(entry.title)): entry.level for entry in outline}
    headings = []
    for page, body in zip(pages, bodies, strict=True):
        flow = [draft for draft in page.drafts if not draft.block.is_furniture]
        contents_page = sum(draft.is_entry for draft in flow) >= 4
        found: list[_Heading] = []
        for at, draft in enumerate(flow):
            if not draft.style or not _may_be_heading(draft, draft.style, body):
                continue
            level = bookmarks.get((page.page.number, _title_key(draft.printed_text)))
            score = (
                _prominence(draft, draft.style, body)
                + _wording(draft, draft.style.size > 1.3 * body.size)
                + _setting(flow, at, draft.style, body)
            )
            score -= 1.5 * _is_common_size(draft.style, page, body)
            among_entries = (
                contents_page and any(other.is_entry for other in flow[:at]) and draft.style.size < 1.4 * body.size
            )
            score += 1.5 * (
                contents_page
                and at + 1 < len(flow)
                and flow[at + 1].is_entry
                and not any(other.is_entry for other in flow[:at])
            )
            score -= 1.0 * (bool(found) and _is_byline(flow, at, found[-1].draft, body)) + 0.5 * draft.in_form
            if (score >= THRESHOLD and not among_entries) or (level and score > 0):
                found.append(_Heading(draft, draft.style.size / body.size, level))
        headings += _with_wrapped_joined(found, page)
    for heading in headings:
        heading.draft.become(Kind.HEADING)
        block = heading.draft.block
        block.marks = tuple(mark for mark in block.marks if mark.style not in (MarkStyle.BOLD, MarkStyle.ITALIC))
    _assign_levels(headings)


def _is_common_size(style: Style, page: PageDraft, body: Style) -> bool:
    """On an invoice the small print has the most letters, and all else would seem large."""
    if style.bold or not 1.04 * body.size < style.size < 1.6 * body.size:
        return False
    alike = [
        draft
        for draft in page.drafts
        if draft.style and not draft.style.bold and abs(draft.style.size - style.size) < 0.03 * style.size
    ]
    return len(alike) > 4 and sum(len(draft.block.text) for draft in alike) > 0.15 * page.styles.total()


def _is_byline(flow: Sequence[Draft], at: int, last_heading: Draft, body: Style) -> bool:
    """An author or a date: plain, between a title and another short line."""
    style, title = flow[at].style, last_heading.style
    if not style or not title or flow[at - 1] is not last_heading or section_number(flow[at].printed_text):
        return False
    short_follows = at + 1 == len(flow) or len(flow[at + 1].block.text) < 60
    return short_follows and not style.bold and style.size < min(0.85 * title.size, 1.45 * body.size)


def _with_wrapped_joined(headings: list[_Heading], page: PageDraft) -> list[_Heading]:
    """A title that its author broke into lines is one heading."""
    joined = headings[:1]
    for heading in headings[1:]:
        first, second = joined[-1].draft, heading.draft
        close = (
            second.style
            and second.box.top - first.box.center_y > 0
            and second.box.top - first.box.bottom < 0.5 * second.style.size
        )
        starts_anew = (
            section_number(second.printed_text) or _DIVISION.match(second.block.text) or first.block.text.endswith(".")
        )
        if (
            close
            and not starts_anew
            and abs(heading.size / joined[-1].size - 1) < 0.05
            and first.box.overlap_x(second.box) > 0
            and heading.size > 1.2
        ):
            second.become(Kind.HEADING)
            first.block = with_text_added(first.block, second.block)
            first.block.box = Box.around([first.box, second.box])
            page.drafts.remove(second)
        else:
            joined.append(heading)
    return joined


def _title_key(text: str) -> str:
    """Bookmarks often leave out a section's number."""
    return folded(text[len(section_number(text) or "") :])


def _may_be_heading(draft: Draft, style: Style, body: Style) -> bool:
    block = draft.block
    if (
        block.kind not in (Kind.PARAGRAPH, Kind.LIST_ITEM)
        or draft.is_entry
        or draft.is_spread
        or is_source_note(block.text)
    ):
        return False
    if block.marker and (block.marker == "•" or is_checkbox(block.marker)):
        return False
    large = style.size > 1.4 * body.size
    letters = sum(map(str.isalpha, block.text))
    wordy = letters >= 2 and not is_page_number(block.text) and letters >= 0.4 * len(block.text.replace(" ", ""))
    is_chapter_number = large and block.text.isdecimal() and len(block.text) < 3 and not draft.in_margin
    fits = draft.lines <= (4 if large else 3) and visual_length(block.text) <= MAX_LENGTH
    return fits and (wordy or is_chapter_number) and not (draft.is_math and not style.bold)


def _prominence(draft: Draft, style: Style, body: Style) -> float:
    """How far the type stands out from the body's."""
    ratio, text = style.size / body.size, draft.printed_text
    noise = 0.05 * style.measured
    score = (
        3.4
        if ratio > 1.7
        else 2.6
        if ratio > 1.33
        else 2.0
        if ratio > 1.14 + noise / 2
        else 0.9
        if ratio > 1.04 + noise
        else 0.0
    )
    score -= 2.0 if ratio < 0.78 - noise else 0.8 if ratio < 0.94 - noise else 0.0
    bold = style.bold and not body.bold
    capitals = text.isupper() and sum(map(str.isalpha, text)) > 3
    score += 1.85 * bold + (0.5 if bold else 1.2) * capitals
    if not style.measured:
        score += 0.7 * (style.italic and not body.italic and not bold)
        score += 0.7 * (_family(style.font) != _family(body.font) and not style.monospace)
    unlike = max(abs(a - b) for a, b in zip(style.color, body.color, strict=True)) > 70
    linked = any(mark.style is MarkStyle.LINK for mark in draft.block.marks)
    return score + (0.3 if style.measured else 0.7) * unlike - 1.5 * linked


def _family(font: str) -> str:
    return re.split(r"[-,\d]|PS|MT", font)[0].lower()


def _wording(draft: Draft, large: bool) -> float:
    text = draft.printed_text
    number = section_number(text)
    score = 1.2 if number and "." in number else 0.9 if _DIVISION.match(text) else 0.3 if number else 0.0
    length = visual_length(text)
    score -= 1.2 if length > 120 else 0.5 if length > 80 else 0.0
    score -= 1.5 * runs_on(draft.block.text) + 2.0 * bool(re.search(r"@|://|www\.", text))
    score -= (
        1.5
        if text[-1] in ",;，"
        else (0.3 if large else 0.5 if length < 40 else 1.2)
        if text[-1] in ".。!"
        else 0.2 * (text[-1] in ":：")
    )
    return (
        score
        - 1.0 * (text.count(",") > 2)
        - 0.8 * (text[0] in '"“(*')
        - 0.8 * bool(re.search(r"[a-z]{2}\. [A-Z]|: .*\d", text) and not number)
    )


def _setting(flow: Sequence[Draft], at: int, style: Style, body: Style) -> float:
    """A heading stands apart from what came before, and text follows it."""
    draft = flow[at]
    following = flow[at + 1] if at + 1 < len(flow) else None
    score = (
        0.5
        if draft.space_above > 0.55 and draft.space_above > 0.9 * draft.space_below
        else 0.2 * (draft.space_above > 0.75)
    )
    score -= 0.6 * (draft.space_above < 0.3)
    large = style.size > 1.3 * body.size
    if following is None:
        return score - (0.5 if large else 1.2)
    if following.style is None:
        return score - 0.2
    neighbours = [other for other in (following, flow[at - 1] if at else None) if other and other.style]
    neighbours_alike = [other for other in neighbours if other.block.text.isupper() == draft.block.text.isupper()]
    alike = any(
        _same_type(style, other.style) and (other.lines > 2 or not section_number(other.printed_text))
        for other in neighbours_alike
        if other.style
    )
    score -= 1.0 * (alike and not large) + 1.0 * (following.style.size > 1.15 * style.size and not large)
    goes_on = runs_on(following.block.text) or (style.measured and visual_length(draft.block.text) > 50 and not large)
    if goes_on and draft.space_below < 0.7 and draft.runs_to_edge:  # the start of a paragraph
        score -= 1.5
    if draft.space_above > 1.4 and following.lines > 2 and not draft.block.marker and section_number(draft.block.text):
        score += 1.2 * (len(draft.block.text) < 50)
    if at and flow[at - 1].block.kind is Kind.CAPTION and draft.space_above < 0.8:
        score -= 1.5
    # A running title stands in the margin, far above the text or beside something else.
    shares_row = any(other.box.overlap_y(draft.box) > 0 for other in neighbours) and style.size < 1.6 * body.size
    return score - 2.0 * (draft.in_margin and (shares_row or (draft.space_below > 1.5 and not large)))


def _same_type(a: Style, b: Style) -> bool:
    return (
        abs(a.size - b.size) < 0.04 * a.size
        and (a.bold, a.italic, a.font) == (b.bold, b.italic, b.font)
        and (a.bold or a.italic)
    )


def _assign_levels(headings: list[_Heading]) -> None:
    """Rank the kinds of type by prominence. Numbering splits a kind, and bookmarks overrule both."""
    ranks: defaultdict[tuple[int, bool, bool, bool], list[_Heading]] = defaultdict(list)
    tier, tier_size = 0, float("inf")
    for heading in sorted(headings, key=lambda heading: -heading.size):
        style = heading.draft.style
        assert style is not None
        if heading.size < tier_size * (0.87 if style.measured else 0.96):
            tier, tier_size = tier + 1, heading.size
        plain = not style.bold and not style.measured
        ranks[tier, plain, not heading.draft.block.text.isupper(), style.italic].append(heading)
    level = 0
    level_of_depth: dict[int, int] = {}
    for _, members in sorted(ranks.items()):
        depths = sorted({heading.depth for heading in members if heading.depth})
        for depth in depths:
            # "1" and "A" under a larger "I" have the same depth, so only dotted numbers keep their level.
            if depth == 1 or depth not in level_of_depth:
                level += 1
                level_of_depth[depth] = level
        if not depths:
            level += 1
        unnumbered = level_of_depth[depths[0]] if depths else level
        for heading in members:
            heading.draft.block.level = level_of_depth[heading.depth] if heading.depth else unnumbered
    _follow_outline(headings)


def _follow_outline(headings: list[_Heading]) -> None:
    marked = [heading for heading in headings if heading.outline_level]
    # A title that no bookmark names stands above them all.
    offset = min((heading.draft.block.level or 1 for heading in marked), default=1) - min(
        (heading.outline_level or 1 for heading in marked), default=1
    )
    is_nested = len({heading.outline_level for heading in marked}) > 1
    for heading in headings:
        block = heading.draft.block
        level = heading.outline_level + max(offset, 0) if heading.outline_level and is_nested else block.level or 1
        block.level = min(level, MAX_LEVEL)
