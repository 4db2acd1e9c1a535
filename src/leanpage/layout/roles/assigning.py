"""From the classifier's probabilities, and a PDF's tags, to the kinds of a page's blocks."""

import re
from collections import Counter
from dataclasses import replace

from leanpage.document.content import ARTIFACT, PAGINATION, Tag
from leanpage.document.geometry import Box
from leanpage.document.model import Kind
from leanpage.document.text import letter_count, visual_length
from leanpage.layout.assembly import block_of
from leanpage.layout.draft import Draft, Regions, Roles
from leanpage.layout.network import network
from leanpage.layout.roles.features import ROLES, graphs_of

SURE_OF_FURNITURE, SURE_OF_BODY = 0.7, 0.05  # to drop content is worse than to keep a page number
SURE = 0.8  # from which the classifier overrules what geometry found
MARGIN = 0.2  # of the page's height: the most that furniture takes up
WELL_READ = 0.8  # the quality of a scan's words
MAX_HEADING = 250  # characters
FIGURE_REACH = 2.5  # ems
# By how much a tag raises the odds of its role. Authors often leave a heading tagged as a paragraph, or the reverse.
TAGGED, TAGGED_PAGINATION, TAGGED_ARTIFACT, TAGGED_AS_CONTENT = 30.0, 300.0, 8.0, 0.5
MAX_ARTIFACTS = 0.3  # of the text; some writers call everything one
# A picture's credit, or a label with its number. Both often stand alone in a type of their own.
_NO_HEADING = re.compile(
    r"(?i:(?:photo(?:graph)?|image|illustration)s? (?:by|courtesy|credit|source)|source:)|©|[^\d:]+: \d{1,3}$"
)


def classify(regions: Regions) -> None:
    """Sets the `roles` of each draft."""
    rows = (row for graph in graphs_of(regions) for row in network("roles")(graph).tolist())
    tags = {draft: _tag_of(draft) for draft in regions.drafts}
    lengths = Counter[bool]()
    for draft, tag in tags.items():
        lengths[tag in (ARTIFACT, PAGINATION)] += len(draft.block.text)
    trusts_artifacts = lengths[True] < MAX_ARTIFACTS * lengths.total()
    for draft, row in zip(regions.drafts, rows, strict=True):
        roles = dict(zip(ROLES, row, strict=True))
        if (tag := tags[draft]) in (ARTIFACT, PAGINATION):
            odds = TAGGED_PAGINATION if tag == PAGINATION else TAGGED_ARTIFACT
            roles = weighted(roles, Kind.HEADER, odds if trusts_artifacts else 1)
        elif tag:
            roles = weighted(roles, Kind.HEADER, TAGGED_AS_CONTENT)
            roles = weighted(roles, tag.kind, 1 if tag.kind is Kind.PARAGRAPH else TAGGED)
            draft.stated_level = tag.level
        draft.roles = roles


def _tag_of(draft: Draft) -> Tag | None:
    """That of its middle word."""
    return draft.words[len(draft.words) // 2].tag if draft.words else None


def weighted(roles: Roles, role: Kind, odds: float) -> Roles:
    shares = {one: (probability + 1e-9) * (odds if one is role else 1) for one, probability in roles.items()}
    total = sum(shares.values())
    return {one: share / total for one, share in shares.items()}


def with_floats_settled(drafts: list[Draft], page: Box) -> list[Draft]:
    """Stray labels join their figure, and the words of a logo in the margin become a block of their own."""
    settled = []
    figures = [draft for draft in drafts if draft.block.kind is Kind.FIGURE][:50]
    for draft in drafts:
        roles = draft.roles or {}
        if draft.style and roles.get(Kind.FIGURE, 0) > SURE and (figure := _figure_around(draft, figures)):
            block, words = figure.block, figure.words + draft.words
            texts = [block.text, draft.printed_text][:: 1 if draft.box.center_y > figure.box.center_y else -1]
            figure.block = block_of(
                Kind.FIGURE, "\n".join(filter(None, texts)), words, Box.around([figure.box, draft.box])
            )
            figure.words = words
            continue
        settled.append(draft)
    middle = page.grown(0, -MARGIN * page.height)
    for draft in [draft for draft in settled if not draft.style and draft.words and draft.box.overlap_y(middle) < 0]:
        if draft.roles and draft.roles[Kind.HEADER] > SURE and draft.block.kind is not Kind.FORMULA:
            text = replace(draft, block=block_of(Kind.PARAGRAPH, " ".join(draft.block.text.split()), draft.words))
            text.block.box = text.box.clipped(draft.box.grown(-0.02 * draft.box.height))
            at = settled.index(draft)
            if draft.block.kind is Kind.FIGURE:
                settled.insert(at + 1, text)
                draft.block.text, draft.words = "", []
            else:
                settled[at] = text
    return settled


def _figure_around(label: Draft, figures: list[Draft]) -> Draft | None:
    reach = FIGURE_REACH * label.style.size if label.style else 0
    near = (figure for figure in figures if figure.box.touches(label.box, reach))
    return min(near, key=lambda figure: Box.around([figure.box, label.box]).area - figure.box.area, default=None)


def take_roles(drafts: list[Draft], page_height: float, body_size: float) -> None:
    """Each block takes its likeliest role among those that it can have."""
    judged = [(draft, draft.roles) for draft in drafts if draft.roles]
    body = [draft.box for draft, roles in judged if roles[Kind.HEADER] < SURE_OF_BODY and not draft.is_turned]
    first, last = min((box.bottom for box in body), default=page_height), max((box.top for box in body), default=0)
    for draft, roles in judged:
        if draft.block.kind in (Kind.TABLE, Kind.FIGURE, Kind.FORMULA):
            continue
        # Furniture has none of the body between it and the edge.
        is_above, is_below = draft.box.top < first, draft.box.bottom > last
        is_outside = draft.is_turned or ((is_above or is_below) and draft.box.height < MARGIN * page_height)
        if roles[Kind.HEADER] > SURE_OF_FURNITURE and is_outside:
            at_top = is_above if is_above != is_below else draft.box.center_y < page_height / 2
            draft.become(Kind.HEADER if at_top or draft.is_turned else Kind.FOOTER)
            draft.block.kind_confidence = round(roles[Kind.HEADER], 2)
        elif draft.block.kind is not Kind.CODE:
            is_alone = len(judged) == 1 and draft.style is not None and draft.style.size <= 1.1 * body_size
            _take_body_role(draft, roles, can_head=not is_alone and not _NO_HEADING.match(draft.block.text))


def _take_body_role(draft: Draft, roles: Roles, can_head: bool) -> None:
    block = draft.block
    choices = {role: roles[role] for role in (Kind.HEADING, Kind.LIST_ITEM, Kind.CAPTION, Kind.FOOTNOTE)}
    choices[Kind.PARAGRAPH] = roles[Kind.PARAGRAPH] + roles[Kind.FIGURE] + roles[Kind.TABLE] + 0.2 * roles[Kind.HEADER]
    if rated := [word.quality for word in draft.words if word.quality is not None]:
        # Where OCR cannot make out the letters, it has not measured their size and weight either.
        choices[Kind.HEADING] *= min(sum(rated) / len(rated) / WELL_READ, 1)
        choices[Kind.PARAGRAPH] += choices[Kind.LIST_ITEM] * (not block.marker and draft.lines == 1)
    is_named = letter_count(block.text) > 1 or (block.text.isdecimal() and roles[Kind.HEADING] > SURE)
    if draft.is_entry or draft.is_turned or not (can_head and is_named) or visual_length(block.text) > MAX_HEADING:
        del choices[Kind.HEADING]
    if not block.marker and (choices[Kind.LIST_ITEM] < SURE or draft.lines == 1):
        del choices[Kind.LIST_ITEM]
    elif block.marker and choices[Kind.PARAGRAPH] < SURE:
        choices[Kind.LIST_ITEM] += choices.pop(Kind.PARAGRAPH)
    kind = max(choices, key=choices.__getitem__)
    if kind is not Kind.LIST_ITEM:
        draft.become(kind)
    block.kind, block.kind_confidence = kind, round(choices[kind], 2)
