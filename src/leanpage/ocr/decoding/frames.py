"""The probability of each character of a chosen alphabet, in each frame of a line."""

from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.ocr.networks import RecogniserNetwork

# What the recogniser writes for a sign, because it learned mostly from Chinese.
SIGN_LOOKALIKES = dict(zip("一ー二十土士丨三乂〇口、。・", "−−=+±±|≡×O□,.·", strict=True))
SIGN_LOOKALIKES |= {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # ASCII at full width
_SPANS = ((0x20, 0x17F), (0x218, 0x21B), (0x391, 0x3C9), (0x2013, 0x208E))
WESTERN = "".join(chr(code) for first, last in _SPANS for code in range(first, last + 1))
WESTERN += "€™℃←↑→↓∂∆∇∈∏∑−∓√∞∠∩∪∫∴∼≈≠≡≤≥⊂⊥■□▪▲△◆○●★☐☑☒✓"


class Alphabet:
    """`letters[0]` is the blank, which stands for no character."""

    def __init__(self, network: RecogniserNetwork, letters: str, lookalikes: Mapping[str, str]) -> None:
        """The probability of a lookalike goes to the letter that it stands for."""
        meant = [lookalikes.get(char, char) for char in network.alphabet]
        classes = sorted((at for at, char in enumerate(meant) if char in letters), key=meant.__getitem__)
        found, self._starts = np.unique([meant[at] for at in classes], return_index=True)
        self.letters: list[str] = found.tolist()
        self._weights = network.head.weights.reshape(-1, network.head.weights.shape[2])[classes]
        self._bias = network.head.bias.ravel()[classes]

    def probabilities(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        # Not NumPy's product, for which the library of linear algebra would start threads.
        logits = cv2.gemm(features, self._weights, 1, features, 0, flags=cv2.GEMM_2_T) + self._bias
        odds = np.add.reduceat(np.exp(logits - logits.max(axis=1, keepdims=True)), self._starts, axis=1)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@cache
def western(network: RecogniserNetwork) -> Alphabet:
    return Alphabet(network, WESTERN, SIGN_LOOKALIKES)
