"""`--mode auto`: asks a model about each region that routing picks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from leanpage.document.model import Usage
from leanpage.errors import ModelError
from leanpage.layout.draft import Draft
from leanpage.pipeline.regions.answers import Outcome, checked, guess_for, with_outcomes
from leanpage.pipeline.regions.crops import around_ink, padded
from leanpage.pipeline.regions.open_page import OpenPage
from leanpage.pipeline.regions.routing import ModelRegion, declined
from leanpage.vlm.likeness import Reference
from leanpage.vlm.listeners import CUT_OFF, LOOPED
from leanpage.vlm.profiles.profile import Profile, Task
from leanpage.vlm.questions import Brief, Question

if TYPE_CHECKING:
    from leanpage.vlm.model import ModelClient
    from leanpage.vlm.questions import Place

AT_ONCE = 16  # regions; bounds the pictures held in memory
FORMULA_SLACK, FORMULA_MARGIN = 0.08, 0.3  # ems: for ink that overhangs its glyph's box; of clean paper
SCANNED_FORMULA_GROWTH = 1.9  # OCR gives no markup to size the LaTeX by, and misses signs


def may_ask_twice(region: ModelRegion) -> bool:
    """Only where OCR's reading is the alternative. Beside a text layer, second answers were not worth their price."""
    return region.is_scanned


def with_regions_read(page: OpenPage, regions: Sequence[ModelRegion], model: ModelClient, place: Place) -> list[Draft]:
    outcomes = [Outcome(region) for region in regions]
    try:
        profile = model.profile()
    except ModelError as error:
        profile = None
        for outcome in outcomes:
            outcome.unanswered = str(error)
    if profile:
        for outcome in outcomes:
            outcome.declined = declined(outcome.region, profile)
        _attempt([outcome for outcome in outcomes if not outcome.declined], page, model, place, roomy=False)
        again = [o for o in outcomes if o.objections in ((LOOPED,), (CUT_OFF,)) and may_ask_twice(o.region)]
        _attempt(again, page, model, place, roomy=True)
    page.reading.problems += (
        f"parts of the page need a model, and keep their cheap reading: {why}"
        for outcome in outcomes
        if (why := outcome.unanswered or (outcome.fault and f"the model's answer was refused, as {outcome.fault}"))
    )
    return with_outcomes(page.drafts, outcomes)


def _attempt(outcomes: Sequence[Outcome], page: OpenPage, model: ModelClient, place: Place, roomy: bool) -> None:
    for start in range(0, len(outcomes), AT_ONCE):
        some = outcomes[start : start + AT_ONCE]
        profile = model.profile()
        questions = [question_for(outcome.region, page, profile, roomy) for outcome in some]
        for outcome, reply in zip(some, model.ask(questions, place), strict=True):
            outcome.usage, outcome.unanswered = (outcome.usage or Usage()) + reply.usage, reply.unanswered
            if reply.unanswered:
                continue
            outcome.fault = reply.fault
            answer, objection = ((), reply.fault) if reply.fault else checked(outcome.region, reply.pieces, profile)
            if objection:
                outcome.objections += (objection,)
            else:
                outcome.answer, outcome.confidence = answer, reply.confidence


def question_for(region: ModelRegion, page: OpenPage, profile: Profile, roomy: bool) -> Question:
    em, is_formula = region.em, region.task is Task.FORMULA
    box = (region.box.grown(FORMULA_SLACK * em) if is_formula else region.box).clipped(page.box)
    frame = profile.frame(region.task, max(box.width, em), max(box.height, em), em, roomy)
    pixels = page.picture(box, frame.scale)
    if is_formula:  # its true size is known only from its ink
        pixels, drawn_at = around_ink(pixels, round(FORMULA_MARGIN * em * frame.scale)), frame.scale
        frame = profile.frame(region.task, pixels.shape[1] / drawn_at, pixels.shape[0] / drawn_at, em, roomy)
        if frame.size and frame.scale != drawn_at:
            pixels = around_ink(page.picture(box, frame.scale), round(FORMULA_MARGIN * em * frame.scale))
    pixels = padded(pixels, frame)
    growth = SCANNED_FORMULA_GROWTH if is_formula and region.is_scanned else 1.0
    size, reference = (pixels.shape[1], pixels.shape[0]), Reference.of(region.words, is_formula=is_formula)
    return Question(Brief(region.task, frame, size, guess_for(region), growth, reference=reference), pixels)
