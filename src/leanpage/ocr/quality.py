"""How likely each word of a scan is to be right, and how many words were missed.

Two small networks say so. `training/scans/train_quality.py` fits them to worn pages whose text is known, and must be
run again after a change to their features or to the recogniser.
"""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
from numpy.typing import NDArray

from leanpage.document.content import UNREAD, Word
from leanpage.document.text import UNSPACED, letters_a_word, word_count
from leanpage.ocr.decoding.lexicon import LANGUAGES, Lexicon

WEIGHTS_FILE = Path(__file__).with_name("quality.npz")
FLAWLESS = 0.995  # the confidence from which no word list is asked, so that clean pages load none
MOST_MISSED = 0.98


def rate_words(words: Sequence[Word], lexicon: Lexicon, is_handwritten: bool) -> None:
    """Sets the `quality` of each. Their sizes are in pixels."""
    if words:
        for word, quality in zip(words, _run("word", word_features(words, lexicon, is_handwritten)), strict=True):
            word.quality = 0.0 if UNREAD in word.text else float(quality)


def missed_words(words: Sequence[Word], unread: float, stray: float) -> float:
    """`unread` and `stray` are rough counts: of words in lines that gave no text, and of ink that looks like words."""
    words = [word for word in words if UNREAD not in word.text]  # a script with no recogniser says nothing of the print
    if not words:
        return unread
    share = min(float(_run("page", page_features(words, unread, stray))[0]), MOST_MISSED)
    return sum(word_count(word.text) for word in words) * share / (1 - share)


def word_features(words: Sequence[Word], lexicon: Lexicon, is_handwritten: bool) -> NDArray[np.float32]:
    doubts = [1.001 - (word.confidence or 0) for word in words]
    usual, mean, size = math.log(median(doubts)), math.log(sum(doubts) / len(doubts)), median(w.size for w in words)
    page = [usual, mean, is_handwritten, math.log(min(max(size, 6), 24) / 24)]
    rows = []
    for word, doubt in zip(words, doubts, strict=True):
        letters = word.text.strip(".,;:!?()\"'“”‘’")
        is_looked_up = doubt > 1.001 - FLAWLESS and letters.isalpha() and not word.recognition
        is_looked_up &= lexicon.language in LANGUAGES and not UNSPACED.search(letters)
        is_listed = is_looked_up and lexicon.lists(letters)
        length = min(letters_a_word(word.text) or len(word.text), 16)
        kinds = [bool(word.recognition), bool(letters_a_word(word.text)), any(map(str.isdigit, letters))]
        rows.append([math.log(doubt), math.log(length), is_listed, is_looked_up and not is_listed, *kinds, *page])
    return np.array(rows, np.float32)


def page_features(words: Sequence[Word], unread: float, stray: float) -> NDArray[np.float32]:
    count = sum(word_count(word.text) for word in words)
    quality = sum(word_count(word.text) * (word.quality or 0) for word in words) / count
    shares = [lost / (lost + count) for lost in (unread, stray)]
    return np.array([[*shares, *np.sqrt(shares), 1 - quality, math.sqrt(1 - quality)]], np.float32)


def _run(name: str, features: NDArray[np.float32]) -> NDArray[np.float32]:
    first, first_bias, second, second_bias = (_weights()[f"{name}{at}"] for at in range(4))
    hidden = np.tanh(np.einsum("wf,hf->wh", features, first) + first_bias)
    return np.asarray(1 / (1 + np.exp(-(hidden * second).sum(axis=1) - second_bias)))


@cache
def _weights() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS_FILE) as stored:
        return dict(stored)
