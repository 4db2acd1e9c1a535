"""Runs the Tesseract program on lines that the detector found."""

import os
import re
import shutil
import subprocess
import tempfile
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from leanpage.document.pixels import Pixels
from leanpage.errors import cause_of
from leanpage.ocr.recognisers import RecogniserError, Token, mean_confidence
from leanpage.ocr.strips import Strip, clean_strip
from leanpage.ocr.text_line import TextLine

START_SECONDS, LINE_SECONDS = 20.0, 3.0  # a line usually takes a tenth of a second
SURE, SECOND_LOOK, SPECK = 0.8, 0.7, 0.5
_ONE_LINE, _RAW_LINE, _WORD_LEVEL = "7", "13", "5"
_SETTINGS = ("tessedit_create_tsv=1", "tessedit_create_txt=1", "tessedit_do_invert=0")
_BY_SYLLABLE = frozenset(("kor", "tha", "Hangul", "Thai", "script/Hangul", "script/Thai"))
# Its packs write some signs with the code of a lookalike.
_RESPELLINGS = [
    (re.compile(wrong), right)
    for wrong, right in (
        ("[\u200e\u200f]|\u200c$", ""),
        ("µ(?=[ά-ώ])|(?<=[Ά-ώ])µ", "μ"),
        ("(?<=[\u0620-\u06d3]),", "،"),
        ("(?<=[ա-և]):", "։"),
        ("፡፡", "።"),
        ("ํา", "ำ"),
    )
]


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
        strips = [clean_strip(pixels, line) for line in lines]
        found = self._read(strips, _ONE_LINE)
        # Its own search for the baseline fails on some clean lines. It can be told to take the picture as it is.
        failed = [at for at, tokens in enumerate(found) if mean_confidence(tokens) < SECOND_LOOK]
        for at, tokens in zip(failed, self._read([strips[at] for at in failed], _RAW_LINE), strict=True):
            found[at] = max(found[at], tokens, key=mean_confidence)
        return found

    def _read(self, strips: Sequence[Strip], mode: str) -> list[list[Token]]:
        """One process reads them all, as the pages of a TIFF."""
        if not strips:
            return []
        first, *rest = (Image.fromarray(strip.pixels) for strip in strips)
        # Asked to keep spaces, it loses some in right-to-left text. Not asked, it puts one after each Thai letter.
        settings = (*_SETTINGS, f"preserve_interword_spaces={int(self.pack in _BY_SYLLABLE)}")
        options = ["-l", self.pack, "--psm", mode, "--dpi", "300", *(part for one in settings for part in ("-c", one))]
        options += ["--tessdata-dir", str(self.folder)] if self.folder else []
        try:
            with tempfile.TemporaryDirectory(prefix="leanpage-") as folder:
                source, output = Path(folder, "lines.tif"), Path(folder, "read")
                first.save(source, save_all=True, append_images=rest)
                _run([self.program, str(source), str(output), *options], START_SECONDS + LINE_SECONDS * len(strips))
                table, text = (output.with_suffix(end).read_text("utf-8", "replace") for end in (".tsv", ".txt"))
        except OSError as error:
            raise RecogniserError(cause_of(error)) from error
        rows: list[list[list[str]]] = [[] for _ in strips]
        for row in (line.split("\t") for line in table.split("\n")):
            if len(row) == 12 and row[0] == _WORD_LEVEL and row[11].strip():
                rows[int(row[1]) - 1].append(row)
        texts = text.split("\f") + [""] * len(strips)
        return [_tokens(*parts) for parts in zip(rows, texts, strips, strict=False)]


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


def _tokens(rows: Sequence[Sequence[str]], text: str, strip: Strip) -> list[Token]:
    """The table has the boxes, but cuts Thai or Korean words into syllables. Only the plain text has the spaces."""
    tokens, at = list[Token](), 0
    for row in rows:
        left, width, word = int(row[6]), int(row[8]), row[11].strip()
        found = text.find(word, at)
        is_joined = bool(tokens) and found == at
        at = found + len(word) if found >= 0 else at
        if is_joined and word.startswith("า") and tokens[-1].text.endswith("ํ"):  # two halves of one Thai vowel
            tokens[-1], word = tokens[-1]._replace(text=tokens[-1].text[:-1]), f"ํ{word}"
        for wrong, right in _RESPELLINGS:
            word = wrong.sub(right, word)
        word, confidence = unicodedata.normalize("NFC", word), max(float(row[10]), 0) / 100
        is_speck = word == "|" or (len(word) == 1 and not (word.isalnum() or is_joined) and confidence < SPECK)
        if word and not is_speck:
            tokens.append(Token(word, strip.share(left), strip.share(left + width), confidence, is_joined))
    return tokens
