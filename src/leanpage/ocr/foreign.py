"""Reads the lines of one script that the bundled recogniser lacks, with the recogniser that does best on a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from leanpage.document.content import UNREAD, Recognition
from leanpage.document.pixels import Pixels
from leanpage.document.text import RIGHT_TO_LEFT as LEFTWARD_LETTER
from leanpage.languages.detection import language_by_words
from leanpage.languages.names import language_name
from leanpage.languages.scripts import MARKED_LATIN, script_name
from leanpage.ocr.installed import InstalledRecognisers
from leanpage.ocr.mixed_lines import sure_words, with_bundled_words, words_of
from leanpage.ocr.recognisers import Recogniser, RecogniserError, Token, mean_confidence, text_of
from leanpage.ocr.recognition import LineReader, Reading
from leanpage.ocr.script_spotting import BUNDLED
from leanpage.ocr.text_line import TextLine

RIGHT_TO_LEFT = ("Arab", "Hebr", "Syrc", "Thaa")
SAMPLE_LINES, MAX_TRIALS = 4, 4
OWN_LANGUAGE = 0.12  # of confidence, which a pack for the text's own language is worth
CLEAR_WIN = 0.03  # of confidence above a recogniser's own mark, from which no other is tried
CLEARLY_SO = 0.6  # the share of the script in a line
MIN_CONFIDENCE, MIN_DOUBTFUL_CONFIDENCE = 0.25, 0.5  # of such a line, and of any other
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
PARTLY_READ = {"Grek": "Greek accents and final sigmas", MARKED_LATIN: "some accented letters"}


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


def read_script(
    script: str, readings: Sequence[Reading], bundled: LineReader, installed: InstalledRecognisers
) -> tuple[list[ForeignLine], list[Reading]]:
    """The lines as read, and those that turned out to be in no such script, like a signature or a speck."""
    lines, pixels = [reading.line for reading in readings], bundled.pixels
    if not (candidates := installed.for_script(script)):
        language = language_by_words(" ".join(reading.text for reading in readings), script)
        return _unread(script, readings, installed.advice(script, language)), []
    try:
        recogniser, found = _choose(script, candidates, lines, pixels, installed)
        rest = [line for line in lines if line not in found]
        found |= dict(zip(rest, _read(recogniser, pixels, rest), strict=True))
    except RecogniserError as error:
        return _unread(script, readings, str(error)), []
    read, unclear, others = [], list[Reading](), list[Reading]()
    for reading in readings:
        tokens = found[reading.line]
        if script != MARKED_LATIN:
            tokens = with_bundled_words(tokens, reading, bundled, leftward=script in RIGHT_TO_LEFT)
        is_clear = reading.line.is_long and reading.sighting and reading.sighting.share(script) > CLEARLY_SO
        if mean_confidence(tokens) >= (MIN_CONFIDENCE if is_clear else MIN_DOUBTFUL_CONFIDENCE):
            read.append((reading, tokens))
        elif is_clear:
            unclear.append(reading)
        elif reading.sighting and reading.sighting.share(*BUNDLED) > reading.sighting.foreign_share:
            others.append(reading)
        elif reading.line.is_long:  # anything shorter is a speck, or a loose dot
            unclear.append(reading)
    recognition = Recognition(
        script, recogniser.name, _doubt(script, recogniser, [line for _, line in read], installed)
    )
    legible = [ForeignLine(reading, tokens, recognition) for reading, tokens in read]
    why = f"it is too unclear for {recogniser.name}; try a sharper picture, or a model with --endpoint"
    return legible + _unread(script, unclear, why), others


def _choose(
    script: str, waiting: list[Recogniser], lines: Sequence[TextLine], pixels: Pixels, installed: InstalledRecognisers
) -> tuple[Recogniser, dict[TextLine, list[Token]]]:
    """The best recogniser, and its reading of a sample. Raises RecogniserError if all fail."""
    if len(waiting) == 1:
        return waiting[0], {}
    long = sorted(lines, key=lambda line: -line.length)[: max(len(lines) // 2, SAMPLE_LINES)]
    sample = sorted(long, key=lambda line: line.y)[:: len(long) // SAMPLE_LINES or 1][:SAMPLE_LINES]
    trials: dict[Recogniser, list[list[Token]]] = {}
    failure, language = RecogniserError(), None

    def merit(recogniser: Recogniser) -> float:
        """Packs differ in how sure they are. Each reads enough of a related language's small words to name it."""
        fits = language is not None and installed.serves(recogniser, script, language)
        is_likeliest = language is None and recogniser == next(iter(trials))
        bonus = OWN_LANGUAGE if fits else OWN_LANGUAGE / 2 if is_likeliest else 0
        return mean_confidence(list(chain(*trials[recogniser]))) - recogniser.sure + bonus

    while waiting and len(trials) < MAX_TRIALS:
        recogniser = waiting.pop(0)
        try:
            trials[recogniser] = _read(recogniser, pixels, sample)
        except RecogniserError as error:
            failure = error
            continue
        language = language_by_words(" ".join(map(text_of, chain(*trials.values()))), script)
        if merit(recogniser) > OWN_LANGUAGE + CLEAR_WIN and language and installed.serves(recogniser, script, language):
            break
        own = installed.for_language(script, language or "")
        waiting = sorted(waiting, key=lambda other: other != own)
    if not trials:
        raise failure
    best = max(trials, key=merit)
    return best, dict(zip(sample, trials[best], strict=True))


def _read(recogniser: Recogniser, pixels: Pixels, lines: Sequence[TextLine]) -> list[list[Token]]:
    try:
        return recogniser.read(pixels, lines)
    except RecogniserError as error:
        raise RecogniserError(f"{recogniser.name} failed: {error}") from error


def _doubt(
    script: str, recogniser: Recogniser, lines: Sequence[Sequence[Token]], installed: InstalledRecognisers
) -> str | None:
    found = language_by_words(" ".join(map(text_of, lines)), script)
    for language in installed.named.get(script) or filter(None, [found]):
        if not installed.for_language(script, language) and not installed.serves(recogniser, script, language):
            name = language_name(language)
            return f"{recogniser.name} lacks letters of {name}: {installed.advice(script, language)}"
    if mean_confidence(list(chain(*lines))) < recogniser.sure:
        return (
            f"{recogniser.name} is unsure of the {script_name(script)} text; check it, or try a model with --endpoint"
        )
    return None


def _unread(script: str, readings: Sequence[Reading], why: str) -> list[ForeignLine]:
    """What the bundled recogniser made of a script that it lacks is thrown away, figures and Latin words aside."""
    if script in PARTLY_READ:
        recognition = Recognition(script, None, f"{PARTLY_READ[script]} are missing: {why}")
        return [ForeignLine(reading, words_of(reading), recognition) for reading in readings]
    recognition = Recognition(script, None, f"text in the {script_name(script)} script was not read: {why}")
    lines = []
    for reading in readings:
        letters = LETTERS_A_HEIGHT.get(script, USUAL_LETTERS_A_HEIGHT) * reading.line.length / reading.line.height
        kept, space = sure_words(reading), 0.6 / letters
        starts, ends = [0.0, *(word.end + space for word in kept)], [*(word.start - space for word in kept), 1.0]
        holes = [
            Token(UNREAD * count, start, end, 0.0)
            for start, end in zip(starts, ends, strict=True)
            if (count := round((end - start) * letters)) > 1
        ]
        lines.append(ForeignLine(reading, sorted(kept + holes, key=lambda token: token.start), recognition))
    return lines
