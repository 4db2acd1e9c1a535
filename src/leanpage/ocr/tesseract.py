"""Runs the Tesseract program on lines that the detector found."""

import os
import shutil
import subprocess
import tempfile
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leanpage.document.geometry import Affine
from leanpage.document.pixels import Pixels
from leanpage.errors import cause_of
from leanpage.ocr.detection import TextLine
from leanpage.ocr.recognisers import RecogniserError, Token

START_SECONDS, LINE_SECONDS = 20.0, 3.0  # a line usually takes a tenth of a second
LINE_HEIGHT = 56  # pixels
ABOVE, BESIDE = 0.3, 0.25  # line heights: the detector's box cuts off marks above and below
BORDER = 12  # pixels of clean paper
MAX_WIDTH = 16_000  # pixels; Tesseract's coordinates have 16 bits
SURE = 0.85
_WORD_LEVEL = "5"


@dataclass(frozen=True, slots=True)
class Tesseract:
    program: str
    pack: str
    folder: Path | None = None  # of the pack, if it is not Tesseract's own
    sure: float = SURE

    @property
    def name(self) -> str:
        return f"Tesseract ({self.pack})"

    def read(self, pixels: Pixels, lines: Sequence[TextLine]) -> list[list[Token]]:
        """One process reads them all, as the pages of a TIFF."""
        if not lines:
            return []
        first, *rest = pictures = [Image.fromarray(_cut(pixels, line)) for line in lines]
        settings = (
            "tessedit_create_tsv=1",
            "tessedit_create_txt=1",
            "preserve_interword_spaces=1",
            "tessedit_do_invert=0",
        )
        options = ["-l", self.pack, "--psm", "7", "--dpi", "300", *(part for one in settings for part in ("-c", one))]
        options += ["--tessdata-dir", str(self.folder)] if self.folder else []
        try:
            with tempfile.TemporaryDirectory(prefix="leanpage-") as folder:
                source, output = Path(folder, "lines.tif"), Path(folder, "read")
                first.save(source, save_all=True, append_images=rest)
                _run([self.program, str(source), str(output), *options], START_SECONDS + LINE_SECONDS * len(lines))
                table, text = (output.with_suffix(end).read_text("utf-8", "replace") for end in (".tsv", ".txt"))
        except OSError as error:
            raise RecogniserError(cause_of(error)) from error
        rows: list[list[list[str]]] = [[] for _ in lines]
        for row in (line.split("\t") for line in table.split("\n")):
            if len(row) == 12 and row[0] == _WORD_LEVEL and row[11].strip():
                rows[int(row[1]) - 1].append(row)
        texts = text.split("\f") + [""] * len(lines)
        return [_tokens(*parts) for parts in zip(rows, texts, pictures, lines, strict=False)]


def installed(models_folder: Path | None) -> dict[str, Tesseract] | None:
    """By pack. None if the program is missing. Raises RecogniserError."""
    if not (program := shutil.which("tesseract")):
        return None
    listed = _run([program, "--list-langs"], START_SECONDS).splitlines()[1:]
    own = sorted(models_folder.glob("*.traineddata")) if models_folder else []
    return {pack: Tesseract(program, pack) for pack in (name.strip().replace("\\", "/") for name in listed)} | {
        path.stem: Tesseract(program, path.stem, models_folder) for path in own
    }


def _run(command: Sequence[str], seconds: float) -> str:
    # Pages keep the cores busy, and Tesseract's own threads then make it many times slower.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, env=environment)
    except subprocess.TimeoutExpired:
        raise RecogniserError(f"it did not finish in {seconds:.0f} s") from None
    except OSError as error:
        raise RecogniserError(cause_of(error)) from error
    if done.returncode:
        said = [line for line in done.stderr.decode(errors="replace").splitlines() if not line.startswith("Page ")]
        raise RecogniserError(f"it ended with status {done.returncode}" + "".join(f": {line}" for line in said[:1]))
    return done.stdout.decode(errors="replace")


def _tokens(rows: Sequence[Sequence[str]], text: str, picture: Image.Image, line: TextLine) -> list[Token]:
    """The table has the boxes, but cuts Thai or Korean words into syllables. Only the plain text has the spaces."""
    span = line.length + 2 * BESIDE * line.height

    def share(x: int) -> float:
        along = (x - BORDER) / (picture.width - 2 * BORDER) * span - BESIDE * line.height
        return min(max(along / line.length, 0.0), 1.0)

    tokens, at = list[Token](), 0
    for row in rows:
        left, width, word = int(row[6]), int(row[8]), row[11].strip()
        found = text.find(word, at)
        is_joined = bool(tokens) and found == at
        at = found + len(word) if found >= 0 else at
        # It brackets left-to-right runs with invisible marks, and ends Indic words with a needless non-joiner.
        if word := unicodedata.normalize("NFC", word.replace("\u200e", "").replace("\u200f", "").strip("\u200c")):
            tokens.append(Token(word, share(left), share(left + width), max(float(row[10]), 0) / 100, is_joined))
    return tokens


def _cut(pixels: Pixels, line: TextLine) -> Pixels:
    """The line alone, level, dark on white."""
    length, height = line.length + 2 * BESIDE * line.height, line.height * (1 + 2 * ABOVE)
    to_source = Affine.scaling(1, 0.5 - length / 2, 0.5 - height / 2).then(line.frame)
    a, b, c, d, e, f = to_source.then(Affine.scaling(1, -0.5, -0.5))
    size, flags = (max(round(length), 1), max(round(height), 1)), cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    level = cv2.warpAffine(pixels, np.array([[a, c, e], [b, d, f]]), size, None, flags, cv2.BORDER_REPLICATE)
    scale = min(LINE_HEIGHT / line.height, MAX_WIDTH / length)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    gray = cv2.resize(cv2.cvtColor(level, cv2.COLOR_RGB2GRAY), None, fx=scale, fy=scale, interpolation=method)
    margin = round(ABOVE * line.height * scale)
    darkest, usual, lightest = np.percentile(gray[margin : len(gray) - margin], (1, 50, 99))
    full = darkest if usual - darkest >= lightest - usual else lightest
    ink = np.clip((gray.astype(np.float32) - usual) / ((full - usual) or 1), 0, 1)
    ink[_strays(ink, margin)] = 0
    return np.pad((255 - 255 * ink).astype(np.uint8), BORDER, constant_values=255)


def _strays(ink: np.ndarray, margin: int) -> np.ndarray:
    """The ink of the lines above and below, and of rules."""
    _, labels, stats, centres = cv2.connectedComponentsWithStats((ink > 0.35).astype(np.uint8))
    rows = len(ink)
    _, tops, widths, heights, _ = stats.T
    outside = abs(centres[:, 1] - rows / 2) - (rows / 2 - margin)
    at_edge = (tops == 0) | (tops + heights == rows)
    is_stray = (at_edge & (outside > -0.1 * margin)) | (outside > 0.5 * margin)
    is_stray |= ((heights == rows) & (widths < 0.1 * rows)) | ((widths > 3 * rows) & (heights < 0.08 * rows))
    is_stray[0] = False
    kept = ~is_stray[labels] & (labels > 0)
    return np.asarray((cv2.dilate(is_stray[labels].astype(np.uint8), np.ones((5, 5), np.uint8)) > 0) & ~kept)
