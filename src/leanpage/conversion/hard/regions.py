"""`--mode auto`: asks a model about each region that routing picks, and once more if the answer is refused."""

from collections.abc import Sequence

from leanpage.conversion.hard.answers import Outcome, checked, guess_for, with_outcomes
from leanpage.conversion.hard.crops import around_ink, crop, padded
from leanpage.conversion.hard.routing import Need, declined, route
from leanpage.conversion.reading import PageReading
from leanpage.document.model import Usage
from leanpage.errors import ModelError
from leanpage.inference.asking import Model, Question
from leanpage.layout.draft import Draft
from leanpage.profiles.profile import Task
from leanpage.sources.pdf.file import PdfPage
from leanpage.sources.pictures import PicturePage

AT_ONCE = 16  # regions; bounds the pictures held in memory
FORMULA_SLACK, FORMULA_MARGIN = 0.08, 0.3  # ems: for ink that overhangs its glyph's box; of clean paper
TOKENS_A_SCANNED_SIGN = 6  # OCR gives no markup to size the LaTeX by, and misses signs
_FINAL = ("it leaves the same doubt",)  # the model agrees with the geometry, and would again


def with_regions_read(
    drafts: list[Draft], page: PdfPage | PicturePage, reading: PageReading, model: Model
) -> list[Draft]:
    outcomes = []
    for need in route(drafts, reading.content.box, reading.handwritten):
        if why_not := declined(need, model.profile):
            _note(need, f"no model was asked, as {why_not}")
        else:
            outcomes.append(Outcome(need))
    try:
        for roomy in (False, True):
            still_open = [o for o in outcomes if not o.answer and not set(o.objections) & set(_FINAL)]
            for start in range(0, len(still_open), AT_ONCE):
                _attempt(still_open[start : start + AT_ONCE], page, reading, model, roomy)
    except ModelError as error:
        reading.problems.append(f"parts of the page need a model, and keep their cheap reading: {error}")
        for outcome in (outcome for outcome in outcomes if not outcome.answer):
            _note(outcome.need, "no model could be asked; the cheap reading stands")
    return with_outcomes(drafts, outcomes)


def _note(need: Need, fate: str) -> None:
    for draft in need.drafts:
        draft.block.notes.append(f"{need.reason}; {fate}")


def _attempt(
    outcomes: Sequence[Outcome], page: PdfPage | PicturePage, reading: PageReading, model: Model, roomy: bool
) -> None:
    questions = [_question(outcome.need, page, reading, model, roomy) for outcome in outcomes]
    for outcome, reply in zip(outcomes, model.ask(questions), strict=True):
        outcome.usage = (outcome.usage or Usage()) + reply.usage
        answer, objection = ((), reply.fault) if reply.fault else checked(outcome.need, reply.pieces)
        if objection:
            outcome.objections += (objection,)
        else:
            outcome.answer, outcome.confidence = answer, reply.confidence


def _question(need: Need, page: PdfPage | PicturePage, reading: PageReading, model: Model, roomy: bool) -> Question:
    em, is_formula = need.em, need.task is Task.FORMULA
    box = (need.box.grown(FORMULA_SLACK * em) if is_formula else need.box).clipped(reading.content.box)
    frame = model.profile.frame(need.task, max(box.width, em), max(box.height, em), em, roomy)
    pixels = crop(page, reading.to_content, box, frame.scale)
    if is_formula:
        pixels = around_ink(pixels, round(FORMULA_MARGIN * em * frame.scale))
        width, height = pixels.shape[1] / frame.scale, pixels.shape[0] / frame.scale
        frame = model.profile.frame(need.task, width, height, em, roomy)
    is_scanned = is_formula and any(word.confidence is not None for word in need.words)
    least = TOKENS_A_SCANNED_SIGN * sum(len(word.text) + 1 for word in need.words) if is_scanned else 0
    return Question(need.task, padded(pixels, frame), frame, guess_for(need), least)
