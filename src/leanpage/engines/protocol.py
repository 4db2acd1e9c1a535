"""What every engine offers. Only `leanpage.inference` calls it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from leanpage.document.pixels import Pixels


@dataclass(frozen=True, slots=True)
class Request:
    picture: Pixels
    tiles: tuple[int, int]  # across and down; the picture is stretched to fill them
    prompt: str
    max_tokens: int
    draft: str = ""  # a guess at the answer, which saves time and never changes the answer


@dataclass(frozen=True, slots=True)
class Call:
    request: Request
    # Given the answer piece by piece, special tokens included, and "" after a step without text.
    # It returns whether to go on.
    listen: Callable[[str], bool]


class Finish(StrEnum):
    END = "end"  # the model ended its answer
    LENGTH = "length"  # max_tokens, or the model's context, ran out
    STOPPED = "stopped"  # the listener had enough


@dataclass(frozen=True, slots=True)
class Completion:
    finish: Finish
    input_tokens: int
    output_tokens: int
    confidence: float | None = None  # the geometric mean of the chosen tokens' probabilities


class Engine(Protocol):
    def complete(self, calls: Sequence[Call]) -> list[Completion]:
        """Answer every call, in any order or at once. Raises ModelError if the model cannot be had or fails."""
