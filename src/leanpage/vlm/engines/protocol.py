"""What every engine offers. Only the loop in `vlm.calls` may use it, so that every attempt is accounted for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

from leanpage.cancellation import Cancellation
from leanpage.document.pixels import Pixels


@dataclass(frozen=True, slots=True)
class Request:
    picture: Pixels | None  # only a served model can do without
    tiles: tuple[int, int]  # across and down; the picture is stretched to fill them
    prompt: str
    max_tokens: int
    draft: str = ""  # a guess at the answer, which saves time and never changes the answer
    schema: Mapping[str, Any] | None = None  # of a JSON answer, for a server that can hold a model to it


@dataclass(frozen=True, slots=True)
class Call:
    request: Request
    # Given the answer piece by piece, special tokens included, and "" after a step without text.
    # It returns whether to go on.
    listen: Callable[[str], bool]
    cancellation: Cancellation | None = None  # ends a wait for a server, during which nobody listens


class Finish(StrEnum):
    END = "end"  # the model ended its answer
    LENGTH = "length"  # max_tokens, or the model's context, ran out
    STOPPED = "stopped"  # the listener had enough
    LOOP = "loop"  # the server saw a loop, and ended it
    WITHHELD = "withheld"  # the server ended it early, as a content filter does
    FAILED = "failed"  # see the completion's `failure`


@dataclass(frozen=True, slots=True)
class Failure:
    cause: str  # one line, fit to show: it never holds a key
    retry_seconds: float | None  # the wait before another attempt is of use; None if it never is
    may_be_billed: bool  # the server had taken the request on
    status: int | None = None  # HTTP's, where a relayed request was refused
    is_of_picture: bool = False  # the model takes text alone


@dataclass(frozen=True, slots=True)
class Completion:
    """The end of one attempt."""

    finish: Finish
    input_tokens: int | None  # None if the server never said
    output_tokens: int  # if it never said, as counted from the stream
    confidence: float | None = None  # the geometric mean of the chosen tokens' probabilities
    reported: bool = True  # both counts are the server's own
    failure: Failure | None = None
    endpoint: str = ""  # without any credentials in it
    seconds: float = 0.0  # that the server spent on it, for prices by the hour
    hidden_tokens: int = 0  # the part of `output_tokens` that only the total showed: thinking


class Engine(Protocol):
    def complete(self, calls: Sequence[Call]) -> list[Completion]:
        """One attempt at every call, in any order or at once. Raises ModelError if the model cannot be had or fails."""
