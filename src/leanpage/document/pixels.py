"""The one form in which pictures pass between packages. A process that only passes them on needs no NumPy."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Pixels = NDArray[np.uint8]  # rows, columns, and red, green and blue
else:
    Pixels = Any
