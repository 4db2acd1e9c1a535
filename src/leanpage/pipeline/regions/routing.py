"""Which regions of a page need a model, and why. Pure policy. Distances are in ems."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from leanpage.document.content import Word
from leanpage.document.geometry import Box
from leanpage.document.model import Kind, MarkStyle
from leanpage.languages.scripts import script_name
from leanpage.layout.draft import Draft
from leanpage.layout.lines import usual_size
from leanpage.pipeline.quality import quality_of
from leanpage.pipeline.regions.other_scripts import script_among, troubled_script
from leanpage.pipeline.regions.table_doubts import table_doubts
from leanpage.pipeline.trust import MEANINGLESS
from leanpage.vlm.profiles.granite import runs_embedded
from leanpage.vlm.profiles.profile import Profile, Task

HANDWRITING, POOR_PRINT, OTHER_SCRIPT = "handwriting", "print of low quality", "a script that OCR cannot read well"
MIN_LETTERS = 40  # on a few stray words, models invent more than they read
MAX_GARBLED = 0.03  # of a block's characters
MAX_TEXT_HEIGHT = 30.0  # of blocks that are read together
MAX_TABLE_CELLS = 600  # a larger table does not fit the model's context
_TEXTS = (Kind.PARAGRAPH, Kind.HEADING, Kind.LIST_ITEM, Kind.CAPTION, Kind.FOOTNOTE)


@dataclass(frozen=True, slots=True, eq=False)
class ModelRegion:
    task: Task
    reason: str
    box: Box
    drafts: Sequence[Draft]  # the answer stands in for these, or for a span of the one
    words: Sequence[Word]  # the cheap reading
    span: tuple[int, int] | None = None  # of an inline formula in its block's text

    @property
    def is_scanned(self) -> bool:
        return any(word.is_scanned for word in self.words)

    @property
    def em(self) -> float:
        return usual_size(self.words) if self.task is not Task.FORMULA else max(word.size for word in self.words)


def route(drafts: Sequence[Draft], handwritten: bool, min_quality: float) -> list[ModelRegion]:
    """No two regions hold the same text. A page without words has none."""
    regions: list[ModelRegion] = []
    for trouble, run in groupby(drafts, lambda draft: _trouble(draft, handwritten, min_quality)):
        regions += _text_regions(trouble, list(run)) if trouble else ()
    taken = {draft for region in regions for draft in region.drafts}
    return regions + [region for draft in drafts if draft not in taken for region in _regions_within(draft)]


def _trouble(draft: Draft, handwritten: bool, min_quality: float) -> str | None:
    block = draft.block
    if block.kind not in _TEXTS or not draft.words:
        return None
    if troubled_script(draft.words):
        return OTHER_SCRIPT
    prose = "".join(word.text for word in draft.words if not word.formula)
    if len(MEANINGLESS.findall(prose)) > max(MAX_GARBLED * len(prose), 2):
        return "text that stays garbled"
    if block.confidence is None or draft.is_turned:
        return None
    if quality_of(word for word in draft.words if not word.formula) >= min_quality:
        return None
    return HANDWRITING if handwritten else POOR_PRINT


def declined(region: ModelRegion, profile: Profile) -> str | None:
    """Why this model is not asked after all."""
    if region.reason == HANDWRITING and not profile.reads_handwriting:
        return f"{profile.name} reads it worse than OCR"
    if region.reason == POOR_PRINT and runs_embedded(profile) and not any(word.formula for word in region.words):
        return f"{profile.name} reads it no better than OCR"
    script = troubled_script(region.words) or script_among(region.words)
    if region.task is not Task.FORMULA and script and not profile.reads(script):
        return f"{profile.name} is not made for {script_name(script)} text"
    if region.task is Task.TABLE and not profile.mends_tables:
        return f"{profile.name} reads tables no better than layout"
    return None


def _text_regions(reason: str, drafts: list[Draft]) -> Iterator[ModelRegion]:
    """Blocks that stand one below the other share a picture, unless the answer is all that there will be of them."""
    groups: list[list[Draft]] = []
    for draft in drafts:
        em = usual_size(draft.words)
        last = groups[-1] if groups else None
        follows = last and last[-1].box.touches(draft.box, 2 * em) and draft.box.top > last[-1].box.top
        if last and follows and reason != OTHER_SCRIPT and draft.box.bottom - last[0].box.top < MAX_TEXT_HEIGHT * em:
            last.append(draft)
        else:
            groups.append([draft])
    for group in groups:
        words = [word for draft in group for word in draft.words]
        letters = sum(char.isalpha() or char == "\ufffd" for word in words for char in word.text)
        if letters < MIN_LETTERS and reason != OTHER_SCRIPT:
            continue
        yield ModelRegion(
            Task.TEXT, reason, Box.around(draft.box for draft in group).grown(0.4 * usual_size(words)), group, words
        )


def _regions_within(draft: Draft) -> Iterator[ModelRegion]:
    block = draft.block
    if draft.formula:
        if doubts := draft.formula.doubts:
            yield ModelRegion(
                Task.FORMULA, f"displayed maths: {', and '.join(doubts)}", draft.formula.box, [draft], draft.words
            )
    elif block.table:
        doubts = [OTHER_SCRIPT] if troubled_script(draft.words) else list(table_doubts(block.table))
        if len(block.table.cells) <= MAX_TABLE_CELLS and doubts:
            box = draft.box.grown(0.4 * usual_size(draft.words))
            yield ModelRegion(Task.TABLE, f"a table in doubt: {', and '.join(doubts)}", box, [draft], draft.words)
    elif block.kind in _TEXTS:
        yield from _inline_regions(draft)


def _inline_regions(draft: Draft) -> Iterator[ModelRegion]:
    text, at = draft.block.text, 0
    marks = [mark for mark in draft.block.marks if mark.style is MarkStyle.MATH]
    for word in draft.words:
        if formula := word.formula:
            starts = (text.find(formula.latex, max(at, mark.start), mark.end) for mark in marks if mark.end > at)
            if (start := next((start for start in starts if start >= 0), None)) is not None:
                at = start + len(formula.latex)
                if formula.doubts:
                    reason = f"inline maths: {', and '.join(formula.doubts)}"
                    yield ModelRegion(Task.FORMULA, reason, formula.box, [draft], [word], (start, at))
