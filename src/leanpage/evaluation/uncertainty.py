"""How far the mean of a sample of files may lie from that of all such files. Pure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

FEWEST_FILES = 5
MOST_FILES_ADVISED = 5000
# A few good files may simply have missed the bad ones, so the spread counts one more that lies this far off.
UNSEEN_FILE = 0.5
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Mean:
    value: float
    count: int
    variance: float

    def margin(self, count: int | None = None) -> float:
        """Half of the 95% interval, for this sample or for one of `count` files like its own."""
        files = count or self.count
        if files < FEWEST_FILES:
            return math.inf
        return _student(files - 1) * math.sqrt((self.variance + UNSEEN_FILE**2 / files) / files)

    def side_of(self, level: float) -> int:
        """1 if it is surely above, -1 if surely below, and 0 if the sample cannot tell."""
        return 0 if abs(self.value - level) < self.margin() else 1 if self.value > level else -1

    def files_to_tell(self, level: float) -> int | None:
        """None if it is too close for any sample that someone would label."""
        counts = range(self.count + 1, MOST_FILES_ADVISED + 1)
        return next((count for count in counts if self.margin(count) <= abs(self.value - level)), None)


def mean_of(values: Sequence[float]) -> Mean:
    mean = fmean(values)
    return Mean(mean, len(values), sum((value - mean) ** 2 for value in values) / max(len(values) - 1, 1))


def _student(freedom: int) -> float:
    """Student's t by the Cornish-Fisher series, which is within 1% from four degrees of freedom."""
    return _Z + (_Z**3 + _Z) / (4 * freedom) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
