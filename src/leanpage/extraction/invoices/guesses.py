"""What the pack takes a value for, with a score from its rules."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from leanpage.extraction.index.cells import Span
from leanpage.extraction.index.values import Value
from leanpage.extraction.meaning.terms import folded

LEAST = 0.42  # a guess that scores less is more often wrong than right
_ECHO = 0.03  # for each of up to two more places that give the same value


@dataclass(frozen=True, slots=True)
class Guess:
    value: Any
    spans: tuple[Span, ...]
    score: float  # about the chance that it is right, were it the only guess
    alternatives: tuple[Any, ...] = ()  # other readings of the same print

    @staticmethod
    def of(candidate: Value, score: float) -> "Guess":
        return Guess(candidate.value, (candidate.span,), score, candidate.alternatives)

    def scored(self, score: float) -> "Guess":
        return replace(self, score=score)


def ranked(guesses: Iterable[Guess]) -> list[Guess]:
    """One for each value, the best first, and of equals the earliest."""
    by_value: defaultdict[Any, list[Guess]] = defaultdict(list)
    for guess in guesses:
        if guess.score > 0:
            by_value[_key(guess.value)].append(guess)
    merged = []
    for same in by_value.values():
        best = max(same, key=lambda guess: guess.score)
        places = {guess.spans[0].cell.place for guess in same if guess.score > 0.7 * LEAST}
        merged.append(best.scored(best.score + _ECHO * min(max(len(places) - 1, 0), 2)))
    return sorted(merged, key=lambda guess: (-round(guess.score, 3), guess.spans[0].cell.place))


def best_of(guesses: Iterable[Guess]) -> Guess | None:
    return next((guess for guess in ranked(guesses)[:1] if guess.score >= LEAST), None)


def _key(value: Any) -> Any:
    return "".join(filter(str.isalnum, folded(value))) or value if isinstance(value, str) else value
