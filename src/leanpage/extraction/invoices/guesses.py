"""From scored guesses to one value, with a confidence that falls when a rival comes close."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from leanpage.extraction.meaning.terms import folded
from leanpage.extraction.index.cells import Span
from leanpage.extraction.index.document import Value

LEAST = 0.42  # a guess that scores less is more often wrong than right
_ECHO = 0.03  # for each of up to two more places that give the same value
_CLEAR_LEAD = 0.2
_SUREST = 0.98
_MOST_TIES = 3  # with so many values that nothing tells apart, none is given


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


def choose(guesses: Iterable[Guess]) -> tuple[Guess | None, list[Guess]]:
    """The winner, scored with its confidence; or else the values that tie."""
    order = ranked(guesses)
    if not order or order[0].score < LEAST:
        return None, []
    best, *rivals = order
    ties = [guess for guess in order if best.score - guess.score < 0.005]
    if len(ties) >= _MOST_TIES:
        return None, ties
    lead = best.score - rivals[0].score if rivals else 1.0
    return best.scored(max(min(best.score, _SUREST) - 1.6 * max(_CLEAR_LEAD - lead, 0), 0.3)), []


def _key(value: Any) -> Any:
    return "".join(filter(str.isalnum, folded(value))) or value if isinstance(value, str) else value
