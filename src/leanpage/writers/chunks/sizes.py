"""How large a chunk may be, and where text is cut to fit."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from leanpage.document.model import Rendering
from leanpage.errors import UsageError
from leanpage.languages.tokens import Vocabulary
from leanpage.runtime.tokenizer import Count, Tokenizer, tokenizer_at

MAX_CHARACTERS, MIN_CHARACTERS = 2000, 100
_BREAKS = (re.compile(r".*(?:[.!?]\s|[。！？\n])", re.S), re.compile(r".*\s", re.S))
_SENTENCE_START, _WORD_START = re.compile(r"(?:[.!?]\s|[。！？\n])\s*(?=\S)"), re.compile(r"\s(?=\S)")
_MOST_LETTERS_A_TOKEN = 20  # so that a long text is never counted whole


class Size(NamedTuple):
    limit: int
    overlap: int
    measure: Count  # in the unit of those two
    tokens: Count

    @property
    def is_in_tokens(self) -> bool:
        return self.measure is not len


def size_of(rendering: Rendering, max_characters: int = MAX_CHARACTERS) -> Size:
    """Raises UsageError."""
    tokenizer = tokenizer_at(Path(rendering.tokenizer)) if rendering.tokenizer else Tokenizer(Vocabulary().tokens, 0)
    if not tokenizer:
        raise UsageError(f"tokenizer: {rendering.tokenizer} cannot be read")
    if rendering.chunk_tokens:
        limit = rendering.chunk_tokens - tokenizer.special_tokens
        return Size(limit, rendering.chunk_overlap, tokenizer.count, tokenizer.count)
    if max_characters < MIN_CHARACTERS:
        raise UsageError(f"max_characters must be at least {MIN_CHARACTERS}")
    return Size(max_characters, 0, len, tokenizer.count)


def most_that_fit(most: int, fits: Callable[[int], bool], guess: int = 1) -> int:
    """From 0 to `most`. What it returns was seen to fit, though counts of tokens do not always grow with the text."""
    good, bad, trial = 0, most + 1, min(max(guess, 1), most)
    while good + 1 < bad:
        good, bad = (trial, bad) if fits(trial) else (good, trial)
        trial = min(2 * good, most) if bad > most else (good + bad) // 2
    return good


def cut(text: str, room: int, measure: Count) -> Iterator[str]:
    """Between sentences if it can, or else between words. Struck text that is cut stays struck on both sides."""
    start, is_struck = 0, False

    def part(length: int) -> str:
        own = text[start : start + length]
        return "~~" * is_struck + own.strip() + "~~" * (is_struck != own.count("~~") % 2)

    while (rest := len(text) - start) > 0:
        most = min(rest, room * _MOST_LETTERS_A_TOKEN)
        length = most_that_fit(most, lambda length: measure(part(length)) <= room, 8 * room)
        if length < rest:
            ends = (
                found.end() - start
                for rule in _BREAKS
                if (found := rule.match(text, start + length // 2, start + length))
            )
            length = next((end for end in ends if measure(part(end)) <= room), length or 1)
        if shown := part(length):
            yield shown
        start, is_struck = start + length, is_struck != text.count("~~", start, start + length) % 2


def ending(text: str, room: int, measure: Count) -> str:
    """As much of its end as fits, from the start of a sentence or else of a word."""
    most = min(len(text), room * _MOST_LETTERS_A_TOKEN)
    start = len(text) - most_that_fit(most, lambda length: measure(text[-length:]) <= room, 4 * room)
    if start and (found := _SENTENCE_START.search(text, max(start - 2, 0)) or _WORD_START.search(text, start - 1)):
        start = max(found.end(), start)
    rest = text[start:].strip()
    return rest and "~~" * (text.count("~~", 0, start) % 2) + rest
