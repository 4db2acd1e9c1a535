"""Puts a picture of known words to a served model. The calls are booked like any others."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leanpage.document.model import Kind
from leanpage.document.text import folded, shared_runs
from leanpage.vlm.model import Model
from leanpage.vlm.profiles.profile import Piece, Profile, Task
from leanpage.vlm.questions import Brief, Forecast, Form, Place, Question, Reply, forecast

LINES = (
    "Invoice 4711 is due in March. Please pay the whole amount to the",
    "account that is named below, and quote the number of the invoice.",
)
_WIDTH, _HEIGHT, _EM = 340.0, 40.0, 10.0  # points
_LEAST_LIKENESS = 0.9
_PLACE = Place("test picture", 1, "en")
# The prompt does not give this answer away, so only a server that enforces the schema arrives at it.
_FORCED = {"probe": "k7"}
_SCHEMA = {
    "type": "object",
    "properties": {"probe": {"type": "string", "enum": ["k7"]}},
    "required": ["probe"],
    "additionalProperties": False,
}


@dataclass(frozen=True, slots=True)
class Probe:
    reply: Reply
    expected: Forecast

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.reply.pieces)

    @property
    def fault(self) -> str | None:
        """Why the picture does not count as read."""
        if why := self.reply.unanswered or self.reply.fault:
            return why
        known = folded(" ".join(LINES))
        is_read = sum(run for run in shared_runs(known, folded(self.text)) if run > 3) >= _LEAST_LIKENESS * len(known)
        return None if is_read else f"it answered {self.text[:80]!r}, which the picture does not say"

    @property
    def obeys_the_schema(self) -> bool:
        return bool(self.reply.value == _FORCED)


def read_picture(model: Model) -> Probe:
    """Raises ModelError."""
    return _ask(model, None)


def try_schema(model: Model) -> Probe:
    return _ask(model, Form("Answer in JSON.", _SCHEMA, "{}", 8, 48))


def question_for(profile: Profile, form: Form | None = None) -> Question:
    frame = profile.frame(Task.TEXT, _WIDTH, _HEIGHT, _EM, False)
    size, em = frame.size or (round(_WIDTH * frame.scale), round(_HEIGHT * frame.scale)), _EM * frame.scale
    image = Image.new("RGB", size, "white")
    middle, font = (size[0] / 2, size[1] / 2), ImageFont.load_default(em)
    ImageDraw.Draw(image).multiline_text(middle, "\n".join(LINES), "black", font, "mm", spacing=0.3 * em)
    brief = Brief(Task.TEXT, frame, size, [Piece(Kind.PARAGRAPH, " ".join(LINES))], form=form)
    return Question(brief, np.asarray(image))


def _ask(model: Model, form: Form | None) -> Probe:
    question = question_for(profile := model.backend().profile, form)
    [reply] = model.ask([question], _PLACE)
    return Probe(reply, forecast(profile, question.brief))
