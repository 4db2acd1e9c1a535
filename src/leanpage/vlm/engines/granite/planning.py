"""Decides how many of each row's guesses one step of the decoder should check."""

import math
from collections.abc import Sequence
from itertools import accumulate

MOST_STEP_TOKENS = 128

_SIZES, _LARGE_STRIDE = (1, 4, 8, 12, 16, 24), 16
# What a step costs, in units of one token's arithmetic, as measured on two Zen 5 cores. Up to four tokens ride
# on the reading of the weights, and more take a kernel that unpacks them first.
_FEW_TOKENS, _COST_OF_FEW, _COST_OF_MANY = 4, 11, 22
_COST_OF_RESIZING = 3  # half the real one, since the next step may keep the new size


def padded(tokens: int) -> int:
    """OpenVINO compiles and keeps kernels for every size that it meets, so only some sizes are used."""
    return next((size for size in _SIZES if size >= tokens), math.ceil(tokens / _LARGE_STRIDE) * _LARGE_STRIDE)


def plan(chances: Sequence[Sequence[float]], last_tokens: int) -> list[int]:
    """The counts that promise the most tokens for the time.

    `chances` holds, for each row's guesses, the chance that a guess and all those before it are right.
    """
    rows = len(chances)
    ranked = sorted(((chance, row) for row in range(rows) for chance in chances[row]), reverse=True)
    ranked = ranked[: MOST_STEP_TOKENS - rows]
    expected = list(accumulate((chance for chance, _ in ranked), initial=float(rows)))
    best = max(range(len(expected)), key=lambda count: expected[count] / _cost(rows + count, last_tokens))
    chosen = [row for _, row in ranked[:best]]
    return [chosen.count(row) for row in range(rows)]


def _cost(tokens: int, last_tokens: int) -> int:
    size = padded(tokens)
    resizing = 0 if size == padded(last_tokens) else _COST_OF_RESIZING
    return (_COST_OF_FEW if size <= _FEW_TOKENS else _COST_OF_MANY) + size + resizing
