"""Which words of a page are decoded again, and how lookalikes are settled. Sure words and figures stay as they are."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from leanpage.ocr.decoding.frames import SIGN_LOOKALIKES, Alphabet, western
from leanpage.ocr.decoding.hyphens import with_hyphens_restored
from leanpage.ocr.decoding.lexicon import Lexicon
from leanpage.ocr.decoding.search import Character, best_path, likeliest_text
from leanpage.ocr.networks import RecogniserNetwork
from leanpage.ocr.recognition import FRAME_WIDTH, Reading

SURE, SURE_IN_CODE, SURE_IDEOGRAPH = 0.95, 0.8, 0.9  # of a character
MIN_TELLING_LINES = 20
MIN_EASTERN = 0.05  # of a page's letters; with fewer, a line must show by itself that it has any
_EASTERN = re.compile("[\u3000-\u30ff\u3400-\u9fff\uf900-\uffef\U00010000-\U0010ffff]")
_EASTERN_LETTER = re.compile("[\u3041-\u30ff\u3400-\u9fff]")
_LETTERS = re.compile(r"[^\W\d_]+")
_AFTER_MAC = re.compile(r"^(Ma?c)l(?=[b-df-hj-np-tv-xz])")  # no name goes on with l and a consonant


def revised(readings: Sequence[Reading], network: RecogniserNetwork, named: Sequence[str]) -> list[Reading]:
    """`named` are the languages that the user gave."""
    eastern = [_sure_ideographs(reading) for reading in readings]
    letters = sum(sum(map(str.isalpha, reading.text)) for reading in readings)
    is_eastern = sum(eastern) > MIN_EASTERN * letters or any(tag[:2] in ("zh", "ja") for tag in named)
    stays = [
        bool(_EASTERN.search(one.text) and (is_eastern or count)) for one, count in zip(readings, eastern, strict=True)
    ]
    open_readings = [reading for reading, stay in zip(readings, stays, strict=True) if not stay]
    lexicon, alphabet = lexicon_of(open_readings, named), western(network)
    cut = [reading.line for reading in readings if reading.text.endswith("-")]

    def starts_with_rest(reading: Reading) -> bool:
        across = ((line, *line.frame.inverse().point(reading.line.x, reading.line.y)) for line in cut)
        return any(abs(x) < line.length / 2 and 0.4 < y / line.height < 2 for line, x, y in across)

    settled = [
        reading if stay else _with_lookalikes_settled(_decoded(reading, alphabet, lexicon, starts_with_rest), lexicon)
        for reading, stay in zip(readings, stays, strict=True)
    ]
    return with_hyphens_restored(settled, lexicon)


def lexicon_of(readings: Sequence[Reading], named: Sequence[str]) -> Lexicon:
    sure = (
        word[0]
        for reading in readings
        for word in _LETTERS.finditer(reading.text)
        if min(reading.probabilities[word.start() : word.end()]) > SURE
    )
    # In poor print, a misread small word passes for another language's.
    clearer = sorted(readings, key=lambda reading: -reading.confidence)[: max(len(readings) // 2, MIN_TELLING_LINES)]
    return Lexicon.of(" ".join(reading.text for reading in clearer), named, sure)


def _sure_ideographs(reading: Reading) -> int:
    if reading.text.isascii():
        return 0
    pairs = zip(reading.text, reading.probabilities, strict=True)
    sure = [
        p for char, p in pairs if p > SURE_IDEOGRAPH and _EASTERN_LETTER.match(char) and char not in SIGN_LOOKALIKES
    ]
    return len(sure) if len(sure) > 1 or (sure and sure[0] > 0.99) else 0


def _decoded(
    reading: Reading, alphabet: Alphabet, lexicon: Lexicon, starts_with_rest: Callable[[Reading], bool]
) -> Reading:
    is_stray = bool(_EASTERN.search(reading.text))
    if reading.features is None or not reading.text or (min(reading.probabilities) > SURE and not is_stray):
        return reading
    probabilities = alphabet.probabilities(reading.features)
    if is_stray:
        first = best_path(probabilities, alphabet.letters)
    else:
        frames = (place / FRAME_WIDTH - 0.5 for place in reading.places)
        first = list(map(Character, reading.text, frames, reading.probabilities))
    characters, done = list[Character](), 0
    for start, end in _unsure_stretches(first, alphabet):
        after = int(first[start - 1].frame) + 1 if start else 0
        until = int(first[end].frame + 0.5) if end < len(first) else len(probabilities)
        is_cut = not start and starts_with_rest(reading)
        found = likeliest_text(probabilities, range(after, until), alphabet.letters, lexicon, is_cut)
        characters += [*first[done:start], *_stripped(found)]
        done = end
    characters += first[done:]
    return replace(
        reading,
        text="".join(one.text for one in characters),
        places=sorted((one.frame + 0.5) * FRAME_WIDTH for one in characters),
        probabilities=[one.probability for one in characters],
    )


def _stripped(characters: Sequence[Character]) -> Sequence[Character]:
    text = "".join(one.text for one in characters)
    return characters[len(text) - len(text.lstrip()) : len(text.rstrip())]


def _unsure_stretches(characters: Sequence[Character], alphabet: Alphabet) -> Iterator[tuple[int, int]]:
    """Words next to each other go together, since the space between them may be wrong too."""

    def is_unsure(word: re.Match[str]) -> bool:
        own = characters[word.start() : word.end()]
        if any(map(str.isdigit, word[0])):  # a figure or a code
            return any(one.text.isalpha() and one.probability < SURE_IN_CODE for one in own) and word[0].isascii()
        around = characters[max(word.start() - 1, 0) : word.end() + 1]
        is_known = all(one.text in alphabet.letters for one in own)
        return is_known and any(map(str.isalpha, word[0])) and min(one.probability for one in around) < SURE

    for unsure, group in groupby(re.finditer(r"\S+", "".join(one.text for one in characters)), is_unsure):
        if unsure:
            words = list(group)
            yield words[0].start(), words[-1].end()


def _with_lookalikes_settled(reading: Reading, lexicon: Lexicon) -> Reading:
    """In many faces I and l are the same stroke, so the recogniser's sureness says nothing of them."""

    def settled(match: re.Match[str]) -> str:
        word, text = match[0], reading.text
        if any(map(str.isdigit, text[max(match.start() - 1, 0) : match.end() + 1])) or len(word) < 2:
            return word
        rest = word[1:].replace("I", "l")
        if word.replace("l", "").isupper() and len(word.replace("l", "")) > 2:
            other = word.replace("l", "I")
        elif "I" in word[1:] and rest.islower() and len(word) > 2:
            other = word[0] + rest
        else:
            other = "I" + word[1:] if re.match("l[b-df-hj-km-np-tv-xz]", word) and match.start() else word
        is_better = other != word and lexicon.lists(other) and not lexicon.lists(word)
        return other if is_better else _AFTER_MAC.sub(r"\1I", word)

    return replace(reading, text=_LETTERS.sub(settled, reading.text))
