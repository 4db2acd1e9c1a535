"""`--mode auto`: asks a model about each region that routing picks."""

from collections.abc import Sequence

from leanpage.conversion.hard.answers import Outcome, checked, guess_for, with_outcomes
from leanpage.conversion.hard.crops import around_ink, padded
from leanpage.conversion.hard.routing import Need, declined, route
from leanpage.conversion.hard.sheet import Sheet
from leanpage.document.model import Usage
from leanpage.errors import ModelError
from leanpage.inference.asking import Asker
from leanpage.inference.listening import CUT_OFF, LOOPED
from leanpage.inference.meter import Place
from leanpage.inference.questions import Brief, Question
from leanpage.layout.draft import Draft
from leanpage.profiles.profile import Profile, Task

AT_ONCE = 16  # regions; bounds the pictures held in memory
FORMULA_SLACK, FORMULA_MARGIN = 0.08, 0.3  # ems: for ink that overhangs its glyph's box; of clean paper
SCANNED_FORMULA_GROWTH = 1.9  # OCR gives no markup to size the LaTeX by, and misses signs


def needs_of(sheet: Sheet) -> list[Need]:
    return route(sheet.drafts, sheet.box, sheet.reading.handwritten)


def may_ask_twice(need: Need) -> bool:
    """Only where OCR's reading is the alternative. Beside a text layer, second answers were not worth their price."""
    return need.is_scanned


def with_regions_read(sheet: Sheet, model: Asker, place: Place) -> list[Draft]:
    outcomes = [Outcome(need) for need in needs_of(sheet)]
    try:
        profile = model.profile() if outcomes else None
    except ModelError as error:
        profile = None
        for outcome in outcomes:
            outcome.unanswered = str(error)
    if profile:
        for outcome in outcomes:
            outcome.declined = declined(outcome.need, profile)
        _attempt([outcome for outcome in outcomes if not outcome.declined], sheet, model, place, roomy=False)
        again = [o for o in outcomes if o.objections in ((LOOPED,), (CUT_OFF,)) and may_ask_twice(o.need)]
        _attempt(again, sheet, model, place, roomy=True)
    sheet.reading.problems += (
        f"parts of the page need a model, and keep their cheap reading: {outcome.unanswered}"
        for outcome in outcomes
        if outcome.unanswered
    )
    return with_outcomes(sheet.drafts, outcomes)


def _attempt(outcomes: Sequence[Outcome], sheet: Sheet, model: Asker, place: Place, roomy: bool) -> None:
    for start in range(0, len(outcomes), AT_ONCE):
        some = outcomes[start : start + AT_ONCE]
        profile = model.profile()
        questions = [question_for(outcome.need, sheet, profile, roomy) for outcome in some]
        for outcome, reply in zip(some, model.ask(questions, place), strict=True):
            outcome.usage, outcome.unanswered = (outcome.usage or Usage()) + reply.usage, reply.unanswered
            if reply.unanswered:
                continue
            answer, objection = ((), reply.fault) if reply.fault else checked(outcome.need, reply.pieces, profile)
            if objection:
                outcome.objections += (objection,)
            else:
                outcome.answer, outcome.confidence = answer, reply.confidence


def question_for(need: Need, sheet: Sheet, profile: Profile, roomy: bool) -> Question:
    em, is_formula = need.em, need.task is Task.FORMULA
    box = (need.box.grown(FORMULA_SLACK * em) if is_formula else need.box).clipped(sheet.box)
    frame = profile.frame(need.task, max(box.width, em), max(box.height, em), em, roomy)
    pixels = sheet.picture(box, frame.scale)
    if is_formula:  # its true size is known only from its ink
        pixels, drawn_at = around_ink(pixels, round(FORMULA_MARGIN * em * frame.scale)), frame.scale
        frame = profile.frame(need.task, pixels.shape[1] / drawn_at, pixels.shape[0] / drawn_at, em, roomy)
        if frame.size and frame.scale != drawn_at:
            pixels = around_ink(sheet.picture(box, frame.scale), round(FORMULA_MARGIN * em * frame.scale))
    pixels = padded(pixels, frame)
    growth = SCANNED_FORMULA_GROWTH if is_formula and need.is_scanned else 1.0
    return Question(Brief(need.task, frame, (pixels.shape[1], pixels.shape[0]), guess_for(need), growth), pixels)
