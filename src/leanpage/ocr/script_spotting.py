"""Tells the script of a line from what the recogniser's inner layers saw of it.

The recogniser's own confidence cannot: it is sure of the Latin letters that Cyrillic ones resemble, and of Greek or
Vietnamese words without the letters that it lacks. It also knows text that is upside down.

`training/spotter.py` makes the weights from drawn lines of CLDR's names. Run it again if the recogniser changes.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leanpage.languages.scripts import HAN, LATIN

TURNED = "turned"  # any script, upside down or on its side
BUNDLED = (LATIN, HAN)  # what the bundled recogniser reads; figures and signs count as Latin
WEIGHTS_FILE = Path(__file__).with_name("script_spotter.npz")


@dataclass(frozen=True, slots=True)
class ScriptScores:
    """The probability of each script, in each of the equal windows along a line."""

    windows: NDArray[np.float32]

    def of(self, *scripts: str) -> NDArray[np.float32]:
        names = _spotter()[0]
        return np.asarray(self.windows[:, [names.index(script) for script in scripts if script in names]].sum(axis=1))

    def share(self, *scripts: str, start: float = 0.0, end: float = 1.0) -> float:
        """`start` and `end` are shares of the line's length."""
        first = min(max(int(start * len(self.windows) + 0.25), 0), len(self.windows) - 1)
        return float(self.of(*scripts)[first : max(round(end * len(self.windows) + 0.25), first + 1)].mean())

    @property
    def foreign_share(self) -> float:
        return 1 - self.share(*BUNDLED, TURNED)

    @property
    def likeliest_foreign(self) -> str:
        totals = dict(zip(_spotter()[0], self.windows.sum(axis=0).tolist(), strict=True))
        return max((script for script in totals if script not in (*BUNDLED, TURNED)), key=totals.__getitem__)


def spot(shapes: NDArray[np.float32]) -> ScriptScores:
    first, first_bias, second, second_bias = _spotter()[1]
    logits = np.maximum(shapes @ first + first_bias, 0) @ second + second_bias
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return ScriptScores(powers / powers.sum(axis=1, keepdims=True))


@cache
def _spotter() -> tuple[list[str], list[NDArray[np.float32]]]:
    with np.load(WEIGHTS_FILE) as stored:
        return stored["classes"].tolist(), [stored[f"arr_{number}"].astype(np.float32) for number in range(4)]
