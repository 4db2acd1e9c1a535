"""A beam search through a stretch of frames, guided by a lexicon."""

import math
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leanpage.ocr.decoding.lexicon import Lexicon

BEAM, MOST_CHOICES = 20, 8
MIN_PROBABILITY = 0.002  # of a character in a frame, below which no lexicon can bring it in
SURE_DIGIT = 0.7  # such a one is never changed
LEXICON_WEIGHT = 0.9
ODD_CASE, DIGIT_IN_WORD = -4.0, -3.0  # logarithms of odds: a capital after a small letter; a digit beside a letter
APOSTROPHES = "'’"


class Character(NamedTuple):
    text: str
    frame: float
    probability: float


class _Text(NamedTuple):
    characters: tuple[Character, ...]
    word: int  # where the unfinished word starts
    settled: float  # the lexicon's odds for what stands before it
    weight: float  # the factor for all of it


def best_path(probabilities: NDArray[np.float32], letters: Sequence[str]) -> list[Character]:
    """Each frame's likeliest letter, without blanks and repeats."""
    best = probabilities.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    middles = (starts + np.append(starts[1:], len(best)) - 1) / 2
    sureness = np.maximum.reduceat(probabilities.max(axis=1), starts)
    runs = zip(best[starts].tolist(), middles.tolist(), sureness.tolist(), strict=True)
    return [Character(letters[letter], frame, probability) for letter, frame, probability in runs if letter]


def likeliest_text(
    probabilities: NDArray[np.float32], frames: range, letters: Sequence[str], lexicon: Lexicon, is_cut: bool
) -> Sequence[Character]:
    """`is_cut` says that the stretch starts with the rest of a word from the line before."""
    texts = {"": _Text((), 0, 0.0, 1.0)}
    beam = {"": [1.0, 0.0]}  # the probability of the paths to a text that end in a blank, and in its last letter
    for frame in frames:
        row = probabilities[frame]
        choices = nlargest(MOST_CHOICES, np.flatnonzero(row > MIN_PROBABILITY).tolist(), row.__getitem__)
        if choices and letters[choices[0]].isdigit() and row[choices[0]] > SURE_DIGIT:
            del choices[1:]
        if [letters[choice] for choice in choices] == [""]:  # most frames are surely blank
            beam = {text: [sum(paths), 0.0] for text, paths in beam.items()}
            continue
        following = defaultdict[str, list[float]](lambda: [0.0, 0.0])
        for letter, probability in ((letters[choice], float(row[choice])) for choice in choices):
            for text, (in_blank, in_letter) in beam.items():
                if not letter:
                    following[text][0] += probability * (in_blank + in_letter)
                    continue
                if is_repeat := text.endswith(letter):
                    following[text][1] += probability * (in_letter + in_blank * (letter == " "))
                if is_repeat and letter == " ":
                    continue
                known = texts.get(longer := text + letter)
                character = Character(letter, frame, probability)
                if known is None:
                    texts[longer] = _extended(texts[text], longer, character, lexicon, is_cut)
                elif probability > known.characters[-1].probability:
                    texts[longer] = known._replace(characters=(*texts[text].characters, character))
                following[longer][1] += probability * (in_blank + in_letter * (not is_repeat))
        merits = {text: sum(paths) * texts[text].weight for text, paths in following.items()}
        kept = nlargest(BEAM, merits, merits.__getitem__)
        most = max(sum(following[text]) for text in kept)
        beam = {text: [part / most for part in following[text]] for text in kept}

    def final(text: str) -> float:
        return sum(beam[text]) * _extended(texts[text], text + " ", Character(" ", 0, 0), lexicon, is_cut).weight

    return texts[max(beam, key=final)].characters


def _extended(before: _Text, text: str, character: Character, lexicon: Lexicon, is_cut: bool) -> _Text:
    letter, last, start, settled = text[-1], text[-2:-1], before.word, before.settled
    if (letter.isupper() and last.islower()) or (letter.islower() and text[-3:-1].isupper() and len(text) - start > 2):
        settled += ODD_CASE
    if (letter.isdigit() and last.isalpha()) or (letter.isalpha() and last.isdigit()):
        settled += DIGIT_IN_WORD
    is_rest, unfinished = is_cut and start == 0, 0.0
    if letter.isalpha():
        unfinished = 0.0 if is_rest else lexicon.odds(text[start:], is_whole=False)
    else:
        if (word := text[start:-1]) and not is_rest:
            by_apostrophe = letter in APOSTROPHES or (start > 1 and text[start - 1] in APOSTROPHES)
            settled += lexicon.odds(word, letter != "-", by_apostrophe)
        start = len(text)
    weight = math.exp(min(LEXICON_WEIGHT * (settled + unfinished), 600))
    return _Text((*before.characters, character), start, settled, weight)
