"""Guesses the next tokens of an answer, from a draft and from the answer's own past.

Every guess is scored against the real token whether it was proposed or not. So a poor source soon stops being
proposed, at no cost to the model, and is taken up again when it improves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

MOST_PROPOSED = 31

# What it costs, in the alignment with the draft, for a token to be changed, added or skipped, and to go on elsewhere.
_CHANGED, _ADDED, _SKIPPED, _JUMPED = 10, 11, 9, 45
# The chance that the draft is right again after so many right guesses in a row, until the answer shows otherwise.
_CHANCE_AFTER_RUN = {8: 0.95, 3: 0.9, 1: 0.7, 0: 0.3}
# The same for what followed the answer's last so many tokens when they came up before.
_CHANCE_OF_ECHO = {8: 0.7, 4: 0.5, 2: 0.3, 1: 0.15}
_LONGEST_ECHO = max(_CHANCE_OF_ECHO)
_LEARNING_RATE = 0.06
_LEAST_CHANCE = 0.1  # below this a guess never pays for its checking


@dataclass(frozen=True, slots=True)
class Proposal:
    tokens: list[int]
    chances: list[float]  # that a token and all those before it are right


@dataclass(slots=True)
class _Record:
    """How often one kind of guess has lately been right."""

    chance: float

    def note(self, right: bool) -> None:
        self.chance += _LEARNING_RATE * (right - self.chance)


_Guess = tuple[int, _Record]


class _Alignment:
    """The edit distance from the answer so far to every start of the draft, kept up token by token.

    Unlike a search for the last few tokens, it keeps its place among the repeated figures of a table.
    """

    def __init__(self, draft: Sequence[int]) -> None:
        self._draft = np.array(draft, np.int64)
        self._skips = _SKIPPED * np.arange(len(draft) + 1)
        self._costs = np.minimum(self._skips, _JUMPED)
        self.place = 0  # of the draft's token that should come next

    def follow(self, token: int) -> None:
        costs = self._costs + _ADDED
        costs[1:] = np.minimum(costs[1:], self._costs[:-1] + _CHANGED * (self._draft != token))
        costs = np.minimum.accumulate(costs - self._skips) + self._skips
        best = np.flatnonzero(costs == costs.min())
        self.place = int(best[np.abs(best - self.place - 1).argmin()])
        self._costs = np.minimum(costs - costs.min(), _JUMPED)


class Drafter:
    def __init__(self, draft: Sequence[int]) -> None:
        self._draft, self._alignment = list(draft), _Alignment(draft)
        self._run = 0  # right guesses in a row from the draft
        self._tail: tuple[int, ...] = ()
        self._followers: dict[tuple[int, ...], int] = {}
        # What the model wrote instead of a draft's token after a given token, such as a row's heading tag.
        self._written: dict[tuple[int, ...], int] = {}
        self._corrections: dict[tuple[int, ...], int] = {}
        self._run_records = {run: _Record(chance) for run, chance in _CHANCE_AFTER_RUN.items()}
        self._echo_records = {length: _Record(chance) for length, chance in _CHANCE_OF_ECHO.items()}

    def propose(self, most: int) -> Proposal:
        proposed: list[int] = []
        chances: list[float] = []
        place, run, tail, chance = self._alignment.place, self._run, self._tail, 1.0
        while len(proposed) < min(most, MOST_PROPOSED):
            drafted = self._from_draft(place, run, tail)
            guesses = [guess for guess in (drafted, self._from_answer(tail)) if guess]
            if not guesses:
                break
            token, record = max(guesses, key=lambda guess: guess[1].chance)
            chance *= record.chance
            if chance < _LEAST_CHANCE:
                break
            proposed.append(token)
            chances.append(chance)
            place, run = (place + 1, run + 1) if drafted and drafted[0] == token else (place, 0)
            tail = (*tail, token)[-_LONGEST_ECHO:]
        return Proposal(proposed, chances)

    def follow(self, token: int) -> None:
        """Take in the answer's next token."""
        place, tail = self._alignment.place, self._tail
        drafted = self._from_draft(place, self._run, tail)
        for guess in (drafted, self._from_answer(tail)):
            if guess:
                guess[1].note(guess[0] == token)
        self._run = self._run + 1 if drafted and drafted[0] == token else 0
        if drafted:
            self._learn_correction((*tail[-1:], self._draft[place]), token)
        for length in _CHANCE_OF_ECHO:
            if length <= len(tail):
                self._followers[tail[-length:]] = token
        self._tail = (*tail, token)[-_LONGEST_ECHO:]
        self._alignment.follow(token)

    def _learn_correction(self, context: tuple[int, ...], token: int) -> None:
        """Only a change made twice running is a habit."""
        if self._written.get(context) == token:
            self._corrections[context] = token
        else:
            self._corrections.pop(context, None)
        self._written[context] = token

    def _from_draft(self, place: int, run: int, tail: tuple[int, ...]) -> _Guess | None:
        if place >= len(self._draft):
            return None
        token = self._corrections.get((*tail[-1:], self._draft[place]), self._draft[place])
        return token, next(record for least, record in self._run_records.items() if run >= least)

    def _from_answer(self, tail: tuple[int, ...]) -> _Guess | None:
        for length, record in self._echo_records.items():
            if length <= len(tail) and tail[-length:] in self._followers:
                return self._followers[tail[-length:]], record
        return None
