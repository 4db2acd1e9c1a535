"""NumPy's own function is slow on a page's few values, and imports its masked arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def percentile(values: NDArray[Any], percent: float) -> float:
    ordered, place = np.sort(values), (len(values) - 1) * percent / 100
    below, above = float(ordered[int(place)]), float(ordered[min(int(place) + 1, len(values) - 1)])
    return below + (above - below) * (place % 1)
