"""Latin or Chinese words and figures within a line of another script, which the bundled recogniser reads better."""

import re
from collections.abc import Sequence
from itertools import groupby

from leanpage.languages.scripts import letters_by_script
from leanpage.ocr.recognisers import Token, mean_confidence
from leanpage.ocr.recognition import LineReader, Reading
from leanpage.ocr.script_spotting import BUNDLED

SURE_WORD, PLAINLY_BUNDLED = 0.93, 0.8
UNSURE_TOKEN, MAYBE_BUNDLED = 0.8, 0.4
MARGIN = 0.15  # line heights, at each end of a stretch
_LEADING_STOP = re.compile(r"([.,;:!?]+)(.+)")


def words_of(reading: Reading) -> list[Token]:
    words, places, width = [], reading.places, reading.strip.shape[1]
    half = 0.2 * reading.line.height / reading.line.length
    for word in re.finditer(r"\S+", reading.text):
        start, end = places[word.start()] / width - half, places[word.end() - 1] / width + half
        confidence = sum(reading.probabilities[word.start() : word.end()]) / len(word[0])
        words.append(Token(word[0], max(start, 0), min(end, 1), confidence))
    return words


def sure_words(reading: Reading) -> list[Token]:
    """Those of its words that are no junk."""
    return [
        word
        for word in words_of(reading)
        if word.confidence > SURE_WORD and _is_word(word.text) and _bundled_share(reading, word) > PLAINLY_BUNDLED
    ]


def with_bundled_words(tokens: Sequence[Token], first: Reading, reader: LineReader, leftward: bool) -> list[Token]:
    """Among letters that it lacks, the bundled recogniser also drops its own. So such stretches are read alone."""

    def is_suspect(token: Token) -> bool:
        share = _bundled_share(first, token)
        if token.confidence < UNSURE_TOKEN:
            return share > MAYBE_BUNDLED
        is_figure = token.text.isascii() and any(map(str.isdigit, token.text))
        return share > PLAINLY_BUNDLED and (is_figure or (token.confidence < SURE_WORD and not token.text.isascii()))

    found: list[Token] = []
    for suspect, members in groupby(tokens, is_suspect):
        run = list(members)
        again = _read_alone(run, first, reader) if suspect else []
        if mean_confidence(again) > SURE_WORD and _is_word("".join(word.text for word in again)):
            # In a line that runs from the right, the stop after a word stands to its left.
            text = _LEADING_STOP.sub(r"\2\1", again[0].text) if leftward and len(again) == 1 else again[0].text
            run = [again[0]._replace(text=text, is_joined=run[0].is_joined), *again[1:]]
        found += run
    for word in sure_words(first):  # the other recogniser may have passed over it
        if not any(token.start < word.end and word.start < token.end for token in found):
            found.insert(sum((token.start < word.start) != leftward for token in found), word)
    return found


def _read_alone(run: Sequence[Token], first: Reading, reader: LineReader) -> list[Token]:
    line, margin = first.line, MARGIN * first.line.height / first.line.length
    start, end = min(token.start for token in run) - margin, max(token.end for token in run) + margin
    [reading] = reader.read([line.part(start, end)])
    return [
        word._replace(start=start + word.start * (end - start), end=start + word.end * (end - start))
        for word in words_of(reading)
    ]


def _is_word(text: str) -> bool:
    return sum(map(str.isalnum, text)) > 1 and "Grek" not in letters_by_script(text)


def _bundled_share(reading: Reading, token: Token) -> float:
    return reading.sighting.share(*BUNDLED, start=token.start, end=token.end) if reading.sighting else 0.0
