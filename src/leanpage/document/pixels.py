"""The one form in which pictures pass between packages."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # rows, columns, and red, green and blue
