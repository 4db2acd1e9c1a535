"""What a recogniser of further scripts must do."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from leanpage.document.pixels import Pixels
from leanpage.ocr.text_line import TextLine


class Token(NamedTuple):
    """A word, or a part of one. Its letters are in the order in which they are read."""

    text: str
    start: float  # from the left, in shares of the line's length
    end: float
    confidence: float
    is_joined: bool = False  # no space parts it from the token before


class RecogniserError(Exception):
    """Its message can be shown to the user."""


class Recogniser(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def sure(self) -> float:
        """The mean confidence from which its text is usually right."""

    def read(self, pixels: Pixels, lines: Sequence[TextLine]) -> list[list[Token]]:
        """Each line's tokens. Raises RecogniserError."""


def mean_confidence(tokens: Sequence[Token]) -> float:
    return sum(token.confidence * len(token.text) for token in tokens) / (sum(len(token.text) for token in tokens) or 1)


def text_of(tokens: Sequence[Token]) -> str:
    return "".join(" " * (not token.is_joined) + token.text for token in tokens).lstrip()
