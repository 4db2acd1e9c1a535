"""The evidence that a block is a heading. Each cue that holds adds its weight, and THRESHOLD makes a heading."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from leanpage.document.model import Kind, MarkStyle
from leanpage.document.text import letter_count, visual_length
from leanpage.layout.draft import Draft
from leanpage.layout.lines import Style
from leanpage.layout.patterns import is_checkbox, is_division, is_page_number, is_source_note, runs_on, section_number

THRESHOLD = 2.0
MAX_LENGTH = 200  # characters
LARGE = 1.3  # times the body's size

Cues = list[tuple[float, object]]


@dataclass(frozen=True, slots=True)
class Candidate:
    draft: Draft
    style: Style
    body: Style
    before: Draft | None
    after: Draft | None

    @property
    def size(self) -> float:
        return self.style.size / self.body.size

    @property
    def is_large(self) -> bool:
        return self.size > LARGE


def may_be_heading(candidate: Candidate) -> bool:
    draft, text, marker = candidate.draft, candidate.draft.block.text, candidate.draft.block.marker
    if draft.block.kind not in (Kind.PARAGRAPH, Kind.LIST_ITEM) or marker == "•" or is_checkbox(marker or ""):
        return False
    if draft.is_entry or draft.is_spread or is_source_note(text) or (draft.is_math and not candidate.style.bold):
        return False
    if draft.lines > (4 if candidate.is_large else 3) or visual_length(text) > MAX_LENGTH:
        return False
    if text.isdecimal():  # a chapter's number
        return candidate.size > 1.4 and len(text) < 3 and not draft.in_margin
    return letter_count(text) >= max(2, 0.4 * len(text.replace(" ", ""))) and not is_page_number(text)


def weight_of(candidate: Candidate, page: Sequence[Draft], follows_heading: bool) -> float:
    cues = (*_type(candidate), *_wording(candidate), *_spacing(candidate), *_company(candidate, page, follows_heading))
    return _size_weight(candidate) + sum(weight for weight, holds in cues if holds)


def _size_weight(candidate: Candidate) -> float:
    noise = 0.05 if candidate.style.measured else 0.0
    steps = (
        (1.7, 3.4),
        (1.33, 2.6),
        (1.14 + noise / 2, 2.0),
        (1.04 + noise, 0.9),
        (0.94 - noise, 0),
        (0.78 - noise, -0.8),
    )
    return next((weight for size, weight in steps if candidate.size > size), -2.0)


def _type(candidate: Candidate) -> Cues:
    style, body, text = candidate.style, candidate.body, candidate.draft.printed_text
    bold = style.bold and not body.bold
    other_color = max(abs(a - b) for a, b in zip(style.color, body.color, strict=True)) > 70
    return [
        (1.85, bold),
        (0.5 if bold else 1.2, text.isupper() and sum(map(str.isalpha, text)) > 3),
        (0.7, style.italic and not body.italic and not bold),
        (0.7, _family(style.font) != _family(body.font) and not (style.monospace or style.measured)),
        (0.3 if style.measured else 0.7, other_color),
        (-1.5, any(mark.style is MarkStyle.LINK for mark in candidate.draft.block.marks)),
    ]


def _family(font: str) -> str:
    return re.split(r"[-,\d]|PS|MT", font)[0].lower()


def _wording(candidate: Candidate) -> Cues:
    text = candidate.draft.printed_text
    number, length = section_number(text), visual_length(text)
    return [
        (0.3, number),
        (0.9, number and "." in number),
        (0.9, is_division(text)),
        (-0.5, length > 80),
        (-0.7, length > 120),
        (-1.5, runs_on(candidate.draft.block.text)),
        (-2.0, re.search(r"@|://|www\.", text)),
        (-1.5, text[-1] in ",;，،؛"),
        (-0.3 if candidate.is_large else -0.5 if length < 40 else -1.2, text[-1] in ".。!।۔።។။"),
        (-0.2, text[-1] in ":："),
        (-1.0, text.count(",") > 2),  # names
        (-0.8, text[0] in '"“(*'),
        (-0.8, not number and re.search(r"[a-z]{2}\. [A-Z]|: .*\d", text)),  # two sentences, or a label with its value
    ]


def _spacing(candidate: Candidate) -> Cues:
    draft, large = candidate.draft, candidate.is_large
    above, below = draft.space_above, draft.space_below
    belongs_below = above > 0.55 and above > 0.9 * below
    neighbours = filter(None, (candidate.before, candidate.after))
    shares_row = candidate.size < 1.6 and any(
        other.style and other.box.overlap_y(draft.box) > 0 for other in neighbours
    )
    return [
        (0.5, belongs_below),
        (0.2, above > 0.75 and not belongs_below),
        (-0.6, above < 0.3),
        (-0.5, draft.in_form),
        (-3.5, draft.in_margin and shares_row),  # a running title
        (-2.0, draft.in_margin and below > 1.5 and not large),
    ]


def _company(candidate: Candidate, page: Sequence[Draft], follows_heading: bool) -> Cues:
    draft, style, before, after = candidate.draft, candidate.style, candidate.before, candidate.after
    text, small = draft.block.text, not candidate.is_large
    cues: Cues = [
        (-1.0, small and any(_is_set_alike(candidate, other) for other in (before, after) if other)),
        (-1.5, _is_common_size(candidate, page)),
        (-1.5, before and before.block.kind is Kind.CAPTION and draft.space_above < 0.8),
        (-1.0, follows_heading and _is_byline(candidate)),
    ]
    if after is None or after.style is None:
        return [*cues, (-0.2 if after else -1.2 if small else -0.5, True)]
    goes_on = runs_on(after.block.text) or (style.measured and small and visual_length(text) > 50)
    heads_text = after.lines > 1 and len(text) < 60 and draft.space_above > 0.75
    return [
        *cues,
        (0.35, heads_text),
        (0.85, heads_text and draft.space_above > 1.4 and not draft.block.marker and section_number(text)),
        (-1.0, small and after.style.size > 1.15 * style.size),
        (-1.5, goes_on and draft.space_below < 0.7 and draft.runs_to_edge),  # the start of a paragraph
    ]


def _is_set_alike(candidate: Candidate, other: Draft) -> bool:
    """Emphasis that goes on in the next block marks a passage. Numbered headings may follow each other."""
    draft, style = candidate.draft, candidate.style
    is_emphasised = (style.bold and not candidate.body.bold) or style.italic
    if not other.style or not is_emphasised or (other.lines <= 2 and section_number(other.printed_text)):
        return False
    same_face = (style.bold, style.italic, style.font) == (other.style.bold, other.style.italic, other.style.font)
    same_case = other.block.text.isupper() == draft.block.text.isupper()
    return same_face and same_case and abs(style.size - other.style.size) < 0.04 * style.size


def _is_common_size(candidate: Candidate, page: Sequence[Draft]) -> bool:
    """On an invoice the small print has the most letters, and all else would seem large."""
    if candidate.style.bold or not 1.04 < candidate.size < 1.6:
        return False
    lengths = [(draft.style, len(draft.block.text)) for draft in page if draft.style]
    alike = [
        length for style, length in lengths if not style.bold and abs(style.size / candidate.style.size - 1) < 0.03
    ]
    return len(alike) > 4 and sum(alike) > 0.15 * sum(length for _, length in lengths)


def _is_byline(candidate: Candidate) -> bool:
    """An author or a date: plain, between a title and another short line."""
    title = candidate.before.style if candidate.before else None
    if not title or candidate.style.bold or section_number(candidate.draft.printed_text):
        return False
    short_follows = candidate.after is None or len(candidate.after.block.text) < 60
    return short_follows and candidate.size < 1.45 and candidate.style.size < 0.85 * title.size
