"""The shape shared by every step from text to text."""

from collections.abc import Iterable
from typing import Protocol


class TextFilter(Protocol):
    """Its output, joined, must not depend on how its input was cut into pieces."""

    def feed(self, text: str) -> str:
        """What can be passed on now. The rest is held back."""

    def finish(self) -> str:
        """What was held back."""


def flush(filters: Iterable[TextFilter]) -> str:
    """Finish a chain of filters, each with what the one before it held back."""
    text = ""
    for step in filters:
        text = (step.feed(text) if text else "") + step.finish()
    return text
