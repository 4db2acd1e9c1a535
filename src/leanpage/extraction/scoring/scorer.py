"""Runs the trained trees."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanpage.extraction.candidates.candidate import Cues

ABSENT = -1.0


class Scorer:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """All trees' nodes are in one list. A leaf is its own child."""
        self._names = list(arrays["names"])
        self._roots, self._features, self._thresholds = arrays["roots"], arrays["features"], arrays["thresholds"]
        self._children, self._values = arrays["children"], arrays["values"]
        self._depth, self._calibration = int(arrays["depth"]), arrays["calibration"]

    def logits(self, rows: Sequence[Cues]) -> NDArray[np.float64]:
        """Each candidate's, against 0 for there being no answer."""
        table = table_of(rows, self._names)
        nodes = np.tile(self._roots, (len(rows), 1))
        for _ in range(self._depth):
            is_above = np.take_along_axis(table, self._features[nodes], axis=1) > self._thresholds[nodes]
            nodes = self._children[nodes, is_above.astype(np.intp)]
        return np.asarray(self._values[nodes].sum(axis=1, dtype=np.float64))

    def confidence(self, chance: float) -> float:
        """How often an answer with this share of the softmax was right, on kinds of document held out of training."""
        slope, offset = self._calibration
        odds = np.clip(chance, 1e-6, 1 - 1e-6)
        return float(1 / (1 + np.exp(-slope * np.log(odds / (1 - odds)) - offset)))


def table_of(rows: Sequence[Cues], names: Sequence[str]) -> NDArray[np.float32]:
    return np.array([[row.get(name, ABSENT) for name in names] for row in rows], np.float32).reshape(-1, len(names))


@cache
def scorer_for(has_encoders: bool) -> Scorer:
    with files(__package__).joinpath("encoded.npz" if has_encoders else "plain.npz").open("rb") as file:
        return Scorer(dict(np.load(file)))
