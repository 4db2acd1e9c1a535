"""From the candidates' logits to the chance of each answer. Pure."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leanpage.extraction.candidates.candidate import Candidate


class Answer(NamedTuple):
    candidate: Candidate  # the one that shows it best
    chance: float
    is_experts: bool = False  # the pack has it on a bill, and so it is given however unsure


def contests_of(candidates: Sequence[Candidate], is_list: bool) -> list[list[int]]:
    """The candidates of which one answer at most is right. An item that stands alone competes with no other."""
    contests: defaultdict[object, list[int]] = defaultdict(list, {None: []})
    for at, one in enumerate(candidates):
        contests[one.key if is_list and not one.items else None].append(at)
    return list(contests.values())


def answers_of(candidates: Sequence[Candidate], logits: NDArray[np.float64], contest: Sequence[int]) -> list[Answer]:
    """The likeliest first. What their chances leave of 1 is the chance that the document has no answer."""
    weights = np.exp(logits[list(contest)])
    by_key: defaultdict[object, list[Answer]] = defaultdict(list)
    for at, chance in zip(contest, weights / (1 + weights.sum()), strict=True):
        by_key[candidates[at].key].append(Answer(candidates[at], float(chance)))
    answers = [
        Answer(
            max(same, key=_showing).candidate,
            sum(one.chance for one in same),
            any("expert" in one.candidate.cues for one in same),
        )
        for same in by_key.values()
    ]
    return sorted(answers, key=lambda answer: -answer.chance)


def _showing(answer: Answer) -> tuple[bool, float]:
    """A widget's value is printed too, but is the file's own."""
    return bool(answer.candidate.cues.get("is_widget")), answer.chance
