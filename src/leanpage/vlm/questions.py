"""What a model is asked, what that is expected to take, and what comes back. Pure."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from leanpage.document.model import Usage
from leanpage.document.pixels import Pixels
from leanpage.vlm.likeness import Reference
from leanpage.vlm.profiles.granite import runs_embedded
from leanpage.vlm.profiles.profile import SPARE_PROMPT_TOKENS, Frame, Piece, Profile, Task

# Room for the answer: the cheap reading may have missed part of the region, and a model has its own ways of writing.
_SLACK, _SPARE_TOKENS = 1.6, 64
_PAGE_SLACK, _LEAST_PAGE_TOKENS, _LEAST_PARTIAL_PAGE_TOKENS = 2.5, 1024, 4096


@dataclass(frozen=True, slots=True)
class Form:
    """Fields to fill in as JSON, in place of a transcript."""

    prompt: str
    schema: Mapping[str, Any]
    blank: str  # the answer with nothing filled in
    tokens: int  # of the answer, as expected
    most_tokens: int


@dataclass(frozen=True, slots=True)
class Place:
    """Which a call is about, for the ledger."""

    file: str
    page: int | None
    language: str


@dataclass(frozen=True, slots=True)
class Brief:
    """A question without its pixels, which is all that its price depends on."""

    task: Task
    frame: Frame
    size: tuple[int, int]  # of the picture
    guess: Sequence[Piece]  # the cheap reading, which sizes the answer and drafts it
    growth: float = 1.0  # how much longer than the guess the answer is known to be, as LaTeX is than OCR's text
    is_partial: bool = True  # of a page: it may hold much that the guess lacks, in figures or illegible text
    form: Form | None = None
    reference: Reference | None = None  # that a transcript must resemble


@dataclass(frozen=True, slots=True)
class Question:
    brief: Brief
    picture: Pixels | None  # None for a form that is filled in from the text in its prompt


@dataclass(frozen=True, slots=True)
class Forecast:
    input_tokens: int
    output_tokens: int
    most_input_tokens: int
    most_output_tokens: int  # sent as the limit


@dataclass(frozen=True, slots=True)
class Reply:
    usage: Usage  # of all its attempts
    pieces: list[Piece] = field(default_factory=list)
    fault: str | None = None  # what was wrong with the answer
    unanswered: str | None = None  # why there was none: no model, no budget, a failing server
    confidence: float | None = None
    value: Any = None  # a form's JSON, as far as it is whole
    is_reported: bool = False  # the server counted the last attempt's tokens itself
    takes_no_pictures: bool = False  # which is why it went unanswered


def forecast(profile: Profile, brief: Brief, count: Callable[[str], int] | None = None) -> Forecast:
    """`count` is the model's own tokenizer. Without it, tokens are estimated."""
    if brief.form:
        return _of_a_form(profile, brief, brief.form)
    task, picture = brief.task, brief.frame.tokens
    input_tokens = picture + profile.prompt_tokens(task)
    most_input = input_tokens
    if not runs_embedded(profile):  # a server may count in its own way
        most_input = max(picture, profile.most_image_tokens(*brief.size)) + profile.most_prompt_tokens(task)
    expected = math.ceil(brief.growth * profile.answer_tokens(task, brief.guess, count))
    least = _LEAST_PARTIAL_PAGE_TOKENS if brief.is_partial else _LEAST_PAGE_TOKENS
    sized = max(_PAGE_SLACK * expected, least) if task is Task.PAGE else _SLACK * expected + _SPARE_TOKENS
    return _capped(profile, Forecast(input_tokens, expected, most_input, math.ceil(sized)))


def _of_a_form(profile: Profile, brief: Brief, form: Form) -> Forecast:
    """Some servers put the schema into the prompt, and bill it. No token is shorter than a byte."""
    said = (profile.chat.system or "") + form.prompt
    input_tokens = brief.frame.tokens + profile.template_tokens + profile.vocabulary.tokens(said)
    most_said = len(said.encode(errors="replace")) + profile.vocabulary.tokens(json.dumps(form.schema))
    most_picture = max(brief.frame.tokens, profile.most_image_tokens(*brief.size)) if brief.frame.tokens else 0
    most_input = most_picture + profile.template_tokens + most_said + SPARE_PROMPT_TOKENS
    return _capped(profile, Forecast(input_tokens, form.tokens, most_input, form.most_tokens))


def _capped(profile: Profile, wished: Forecast) -> Forecast:
    """With no room left, one token is still asked for, and the server's refusal names the cause."""
    room = profile.context_tokens - wished.input_tokens - 16
    most = min(wished.most_output_tokens, profile.most_answer_tokens) + profile.chat.thinking_tokens
    most = max(min(most, room), 1)
    return replace(wished, output_tokens=min(wished.output_tokens, most), most_output_tokens=most)
