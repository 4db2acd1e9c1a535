"""Reads the lines of one script that the bundled recogniser lacks, with the recogniser that does best on a sample."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from leanpage.document.content import UNREAD, Recognition
from leanpage.document.pixels import Pixels
from leanpage.document.text import RIGHT_TO_LEFT as LEFTWARD_LETTER
from leanpage.languages import language_of
from leanpage.languages.names import language_name
from leanpage.languages.scripts import MARKED_LATIN, script_name
from leanpage.ocr.choosing import Shelf
from leanpage.ocr.detection import TextLine
from leanpage.ocr.recognisers import Recogniser, RecogniserError, Token, mean_confidence, text_of
from leanpage.ocr.recognition import Reading
from leanpage.ocr.script_spotting import BUNDLED

RIGHT_TO_LEFT = ("Arab", "Hebr", "Syrc", "Thaa")
SAMPLE_LINES, MAX_TRIALS = 4, 4
CLEAR_WIN = 0.07  # of confidence above a recogniser's own mark, from which no other is tried
MIN_CONFIDENCE = 0.3  # of a line; below, it is as good as unread
MIN_TELLING = 60  # characters from which a text's language is believed
SURE_WORD, IN_BUNDLED_SCRIPT = 0.93, 0.6
LETTERS_A_HEIGHT = {
    "Hang": 2.0,
    "Ethi": 2.5,
    "Taml": 2.7,
    "Mlym": 2.7,
    "Geor": 2.7,
    "Armn": 2.7,
    "Cyrl": 3.0,
    "Hebr": 3.5,
}
USUAL_LETTERS_A_HEIGHT = 4.1
PARTLY_READ = {"Grek": "accents and final sigmas", MARKED_LATIN: "accented letters"}  # the bundled one drops these


@dataclass(frozen=True, slots=True)
class ForeignLine:
    first: Reading  # the bundled recogniser's
    tokens: list[Token]  # in the order of reading
    recognition: Recognition

    def words(self, inked: NDArray[np.bool_]) -> list[Token]:
        """Tokens without a space between them as one, from the left. `inked` says which of the line's columns are.

        Tesseract's boxes overlap or leave gaps, which layout would take for columns. So two words meet in the white
        between them.
        """
        runs: list[list[Token]] = []
        for token in self.tokens:
            runs += [[]] * (not token.is_joined or not runs)
            runs[-1] = [*runs[-1], token]
        words = [
            Token(text_of(run), min(one.start for one in run), max(one.end for one in run), mean_confidence(run))
            for run in runs
        ]
        words = _from_left(words, self.recognition.script in RIGHT_TO_LEFT)
        columns = np.flatnonzero(inked) / len(inked) if inked.any() else np.array([0.0, 1.0])
        edges = [float(columns[0])]
        for before, after in pairwise(words):
            edges += _gap_between(before, after, columns, edges[-1])
        edges.append(max(float(columns[-1]) + 1 / len(inked), edges[-1] + 1 / len(inked)))
        return [word._replace(start=edges[2 * at], end=edges[2 * at + 1]) for at, word in enumerate(words)]


def _from_left(words: list[Token], is_leftward: bool) -> list[Token]:
    """The order of reading is more reliable than the boxes, as long as all words run the same way."""
    if is_leftward and not all(LEFTWARD_LETTER.search(word.text) for word in words):
        return sorted(words, key=lambda word: word.start + word.end)
    return words[::-1] if is_leftward else words


def _gap_between(before: Token, after: Token, columns: NDArray[np.float64], least: float) -> tuple[float, float]:
    """The widest white near the place where they meet."""
    low = max(min(before.end, after.start) - 0.25 * (before.end - before.start), least + 1e-4)
    high = max(before.end, after.start) + 0.25 * (after.end - after.start)
    starts, ends = columns[:-1], columns[1:]
    widths = np.where((starts >= low) & (ends <= high + 1e-2), ends - starts, 0)
    if not widths.any():
        middle = max((before.end + after.start) / 2, low)
        return middle, middle + 1e-4
    return float(starts[widths.argmax()]), float(ends[widths.argmax()])


def read_script(script: str, readings: Sequence[Reading], pixels: Pixels, shelf: Shelf) -> list[ForeignLine]:
    lines = [reading.line for reading in readings]
    try:
        chosen = _choose(script, lines, pixels, shelf)
        if chosen:
            recogniser, found = chosen
            rest = [line for line in lines if line not in found]
            found |= dict(zip(rest, _read(recogniser, pixels, rest), strict=True))
    except RecogniserError as error:
        return _unread(script, readings, str(error))
    if not chosen:
        return _unread(script, readings, shelf.advice(script))
    merged = [_with_sure_words(found[reading.line], reading) for reading in readings]
    recognition = Recognition(script, recogniser.name, _doubt(script, recogniser, merged, shelf))
    return [
        ForeignLine(reading, tokens, recognition)
        if mean_confidence(tokens) >= MIN_CONFIDENCE
        else _unread(script, [reading], f"it is too unclear for {recogniser.name}")[0]
        for reading, tokens in zip(readings, merged, strict=True)
    ]


def _choose(
    script: str, lines: Sequence[TextLine], pixels: Pixels, shelf: Shelf
) -> tuple[Recogniser, dict[TextLine, list[Token]]] | None:
    """The best recogniser, and its reading of the sample. Raises RecogniserError if all fail."""
    waiting = shelf.for_script(script)
    if len(waiting) == 1:
        return waiting[0], {}
    long = sorted(lines, key=lambda line: -line.length)[: max(len(lines) // 2, SAMPLE_LINES)]
    sample = sorted(long, key=lambda line: line.y)[:: len(long) // SAMPLE_LINES or 1][:SAMPLE_LINES]
    trials: dict[Recogniser, list[list[Token]]] = {}
    failure = None

    def lead(recogniser: Recogniser) -> float:
        return mean_confidence([token for line in trials[recogniser] for token in line]) - recogniser.sure

    while waiting and len(trials) < MAX_TRIALS:
        recogniser = waiting.pop(0)
        try:
            trials[recogniser] = _read(recogniser, pixels, sample)
        except RecogniserError as error:
            failure = error
            continue
        # The pack of a related language reads enough of the small words to tell which language it is.
        language = language_of(" ".join(map(text_of, trials[recogniser])), shelf.languages) or ""
        if not shelf.serves(recogniser, script, language) and (own := shelf.for_language(script, language)) in waiting:
            waiting.sort(key=lambda other: other != own)
        elif lead(recogniser) > CLEAR_WIN:
            break
    if failure and not trials:
        raise failure
    best = max(trials, key=lead, default=None)
    return (best, dict(zip(sample, trials[best], strict=True))) if best else None


def _read(recogniser: Recogniser, pixels: Pixels, lines: Sequence[TextLine]) -> list[list[Token]]:
    try:
        return recogniser.read(pixels, lines)
    except RecogniserError as error:
        raise RecogniserError(f"{recogniser.name} failed: {error}") from error


def _doubt(script: str, recogniser: Recogniser, lines: Sequence[Sequence[Token]], shelf: Shelf) -> str | None:
    text = " ".join(map(text_of, lines))
    found = language_of(text, shelf.languages) if len(text) >= MIN_TELLING else None
    for language in shelf.named.get(script) or filter(None, [found]):
        if not shelf.for_language(script, language) and not shelf.serves(recogniser, script, language):
            name = language_name(language)
            return f"{recogniser.name} lacks letters of {name}: {shelf.advice(script, language)}"
    if mean_confidence([token for line in lines for token in line]) < recogniser.sure:
        return (
            f"{recogniser.name} is unsure of the {script_name(script)} text; check it, or try a model with --endpoint"
        )
    return None


def _unread(script: str, readings: Sequence[Reading], why: str) -> list[ForeignLine]:
    """What the bundled recogniser made of a script that it lacks is thrown away, figures and Latin words aside."""
    if script in PARTLY_READ:
        recognition = Recognition(
            script, None, f"the {script_name(script)} text lacks its {PARTLY_READ[script]}: {why}"
        )
        return [ForeignLine(reading, _words_of(reading), recognition) for reading in readings]
    recognition = Recognition(script, None, f"text in the {script_name(script)} script was not read: {why}")
    lines = []
    for reading in readings:
        letters = LETTERS_A_HEIGHT.get(script, USUAL_LETTERS_A_HEIGHT) * reading.line.length / reading.line.height
        kept, space = [word for word, sureness in _bundled_words(reading) if sureness > SURE_WORD - 0.1], 0.6 / letters
        starts, ends = [0.0, *(word.end + space for word in kept)], [*(word.start - space for word in kept), 1.0]
        holes = [
            Token(UNREAD * count, start, end, 0.0)
            for start, end in zip(starts, ends, strict=True)
            if (count := round((end - start) * letters)) > 1
        ]
        lines.append(ForeignLine(reading, sorted(kept + holes, key=lambda token: token.start), recognition))
    return lines


def _words_of(reading: Reading) -> list[Token]:
    words, places, width = [], reading.places, reading.strip.shape[1]
    half = 0.2 * reading.line.height / reading.line.length
    for word in re.finditer(r"\S+", reading.text):
        start, end = places[word.start()] / width - half, places[word.end() - 1] / width + half
        confidence = sum(reading.probabilities[word.start() : word.end()]) / len(word[0])
        words.append(Token(word[0], max(start, 0), min(end, 1), confidence))
    return words


def _bundled_words(reading: Reading) -> list[tuple[Token, float]]:
    """Figures, and Latin or Chinese words, with how sure it is that they are so."""
    found = []
    for word in _words_of(reading):
        share = reading.sighting.share(*BUNDLED, start=word.start, end=word.end) if reading.sighting else 0.0
        if word.confidence > SURE_WORD and share > IN_BUNDLED_SCRIPT and sum(map(str.isalnum, word.text)) > 1:
            found.append((word, share * word.confidence))
    return found


def _with_sure_words(tokens: Sequence[Token], first: Reading) -> list[Token]:
    """A pack for one script misreads the names and figures in another, which the bundled recogniser reads well."""
    tokens = list(tokens)
    for word, sureness in _bundled_words(first):
        under = [at for at, token in enumerate(tokens) if word.start <= (token.start + token.end) / 2 <= word.end]
        rivals = [tokens[at] for at in under]
        covered = sum(min(token.end, word.end) - max(token.start, word.start) for token in rivals)
        if not rivals and not any(token.start < (word.start + word.end) / 2 < token.end for token in tokens):
            tokens.insert(sum(token.start < word.start for token in tokens), word)
        elif rivals and sureness > mean_confidence(rivals) and covered > 0.6 * sum(t.end - t.start for t in rivals):
            tokens = [token for at, token in enumerate(tokens) if at not in under[1:]]
            tokens[under[0]] = word._replace(is_joined=rivals[0].is_joined)
    return tokens
