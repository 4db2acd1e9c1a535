"""What a model is asked, what that is expected to take, and what comes back. Pure."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from leanpage.document.model import Usage
from leanpage.document.pixels import Pixels
from leanpage.profiles.granite import runs_embedded
from leanpage.profiles.profile import Frame, Piece, Profile, Task

# Room for the answer: the cheap reading may have missed part of the region, and a model has its own ways of writing.
_SLACK, _SPARE_TOKENS = 1.6, 64
_PAGE_SLACK, _LEAST_PAGE_TOKENS, _LEAST_PARTIAL_PAGE_TOKENS = 2.5, 1024, 4096


@dataclass(frozen=True, slots=True)
class Brief:
    """A question without its pixels, which is all that its price depends on."""

    task: Task
    frame: Frame
    size: tuple[int, int]  # of the picture
    guess: Sequence[Piece]  # the cheap reading, which sizes the answer and drafts it
    growth: float = 1.0  # how much longer than the guess the answer is known to be, as LaTeX is than OCR's text
    is_partial: bool = True  # of a page: it may hold much that the guess lacks, in figures or illegible text


@dataclass(frozen=True, slots=True)
class Question:
    brief: Brief
    picture: Pixels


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


def forecast(profile: Profile, brief: Brief, count: Callable[[str], int] | None = None) -> Forecast:
    """`count` is the model's own tokenizer. Without it, tokens are estimated."""
    task, picture = brief.task, brief.frame.tokens
    input_tokens = picture + profile.prompt_tokens(task)
    most_input = input_tokens
    if not runs_embedded(profile):  # a server may count in its own way
        most_input = max(picture, profile.most_image_tokens(*brief.size)) + profile.most_prompt_tokens(task)
    expected = math.ceil(brief.growth * profile.answer_tokens(task, brief.guess, count))
    least = _LEAST_PARTIAL_PAGE_TOKENS if brief.is_partial else _LEAST_PAGE_TOKENS
    sized = max(_PAGE_SLACK * expected, least) if task is Task.PAGE else _SLACK * expected + _SPARE_TOKENS
    # With no room left, one token is still asked for, and the server's refusal names the cause.
    most_output = max(min(math.ceil(sized), profile.most_answer_tokens, profile.context_tokens - input_tokens - 16), 1)
    return Forecast(input_tokens, min(expected, most_output), most_input, most_output)
