"""Further PP-OCR recognisers, as ONNX files in a folder of the user's."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from leanpage.document.pixels import Pixels
from leanpage.document.text import RIGHT_TO_LEFT
from leanpage.errors import UsageError
from leanpage.languages.scripts import HANGUL, MARKED_LATIN, letters_by_script
from leanpage.ocr.compiling import compiled_for
from leanpage.ocr.networks import STRIP_HEIGHT, Frames, Runner, taking_pixels
from leanpage.ocr.recognisers import RecogniserError, Token
from leanpage.ocr.recognition import FRAME_WIDTH, LineReader, Reading
from leanpage.ocr.text_line import TextLine
from leanpage.runtime.loading import core, openvino
from leanpage.textfiles import read_text

SURE = 0.9
MIN_LETTERS, MIN_SYLLABLES = 22, 500  # of a script, in an alphabet that covers it; Hebrew has 22
TELLING_LETTERS = {"Grek": "άέός", MARKED_LATIN: "ếệộữ"}  # many alphabets have the plain letters alone
_LOADING = threading.Lock()
_RIGHTWARD = re.compile(r"[A-Za-z\d]+(?:[.,:/@_-][A-Za-z\d]+)*|.")


@dataclass(frozen=True, slots=True)
class UserModel:
    path: Path
    alphabet: tuple[str, ...]
    backend: str
    sure: float = SURE

    @property
    def name(self) -> str:
        """Paddle calls every file `inference`, and names its folder."""
        return self.path.parent.name if self.path.stem == "inference" else self.path.stem

    def reads(self, script: str) -> bool:
        if script in TELLING_LETTERS:
            return set(TELLING_LETTERS[script]) <= set(self.alphabet)
        return letters_by_script("".join(self.alphabet))[script] >= (MIN_SYLLABLES if script == HANGUL else MIN_LETTERS)

    def read(self, pixels: Pixels, lines: Sequence[TextLine]) -> list[list[Token]]:
        try:
            with _LOADING:
                network = _network(self)
            return list(map(_tokens, LineReader(network, pixels).read(lines)))
        except RuntimeError as error:
            raise RecogniserError("it is no PP-OCR recogniser that OpenVINO can run") from error


def models_in(folder: Path, backend: str) -> tuple[list[UserModel], list[str]]:
    """The recognisers in a folder and in its folders, and why other files there are of no use."""
    models, faults = [], []
    for path in sorted((*folder.glob("*.onnx"), *folder.glob("*/*.onnx"))):
        try:
            with _LOADING:
                alphabet = _own_alphabet(path, path.stat().st_mtime_ns)
            if alphabet is not None:
                models.append(UserModel(path, alphabet or _listed_alphabet(path), backend))
        except (RuntimeError, OSError):
            faults.append(f"{path.name} is no ONNX model that can be opened")
        except RecogniserError as error:
            faults.append(f"{path.name} {error}")
    return models, faults


@lru_cache(maxsize=64)
def _own_alphabet(path: Path, _modified: int) -> tuple[str, ...] | None:
    """RapidOCR's files carry theirs. None for a model that gives no frames of classes, such as a detector."""
    model = core().read_model(path)
    shape = model.output(0).get_partial_shape()
    if shape.rank.is_static and len(shape) != 3:
        return None
    key = ["framework", "character"]
    return tuple(model.get_rt_info(key).astype(str).split("\n")) if model.has_rt_info(key) else ()


def _listed_alphabet(path: Path) -> tuple[str, ...]:
    import yaml

    if (listed := path.with_suffix(".txt")).is_file():
        return tuple(read_text(listed).rstrip("\n").split("\n"))
    try:
        return tuple(yaml.load(read_text(path.with_suffix(".yml")), yaml.BaseLoader)["PostProcess"]["character_dict"])
    except (UsageError, yaml.YAMLError, KeyError, TypeError):
        raise RecogniserError(f"has no list of characters, in itself or in {listed.name} or {path.stem}.yml") from None


class _Network:
    """A recogniser as it was exported, without the edits that the bundled one gets."""

    fixed_height: int | None = STRIP_HEIGHT

    def __init__(self, model: UserModel) -> None:
        self.alphabet = ["", *model.alphabet, " "]
        graph = core().read_model(model.path)
        graph.reshape(openvino().PartialShape([1, 3, STRIP_HEIGHT, -1]))
        self._runner = Runner(compiled_for(model.backend, taking_pixels(graph)))

    def __call__(self, lines: Sequence[Pixels]) -> list[Frames]:
        outputs = [self._runner.run([np.ascontiguousarray(line[:, :, ::-1])])[0][0][0] for line in lines]
        for line, scores in zip(lines, outputs, strict=True):
            if len(self.alphabet) - scores.shape[1] not in (0, 1):  # the space is optional
                raise RecogniserError(f"it has {scores.shape[1] - 2} characters, and its list {len(self.alphabet) - 2}")
            if abs(len(scores) - line.shape[1] / FRAME_WIDTH) > 1:
                raise RecogniserError("it is older than PP-OCRv3")
        return [Frames(scores.argmax(axis=1).astype(np.int32), scores.max(axis=1)) for scores in outputs]


_network = lru_cache(maxsize=8)(_Network)


def _tokens(reading: Reading) -> list[Token]:
    """The network reads every script from the left."""
    tokens, places, width = [], reading.places, reading.strip.shape[1]
    half = (places[-1] - places[0]) / (len(places) - 1) / 2 if len(places) > 1 else STRIP_HEIGHT / 4
    for word in re.finditer(r"\S+", reading.text):
        text = "".join(reversed(_RIGHTWARD.findall(word[0]))) if RIGHT_TO_LEFT.search(word[0]) else word[0]
        confidence = sum(reading.probabilities[word.start() : word.end()]) / len(text)
        start, end = max(places[word.start()] - half, 0), min(places[word.end() - 1] + half, width)
        tokens.append(Token(text, start / width, end / width, confidence))
    return tokens[::-1] if RIGHT_TO_LEFT.search(reading.text) else tokens
