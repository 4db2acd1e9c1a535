"""Draws lines of text in every script as a scanner would leave them. The words are CLDR's names, from Babel."""

import io
import random
import re
import subprocess
import unicodedata
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from babel import Locale, localedata
from PIL import Image, ImageDraw, ImageFont

from leanpage.languages.clues import CLUES, USUAL_LANGUAGE
from leanpage.languages.scripts import HAN, LATIN, MARKED_LATIN, script_of
from leanpage.ocr.script_spotting import TURNED

EM, HEIGHT = 36, 48  # pixels, as drawn and as cut
LOCALES = {script: [language] for script, language in USUAL_LANGUAGE.items()} | {
    script: [*languages, *list(languages)[:1]] for script, languages in CLUES.items()
}
LOCALES |= {
    LATIN: ["en"] * 12 + [language for language in CLUES[LATIN] if language not in ("vi", "yo", "tl")],
    MARKED_LATIN: ["vi"] * 7 + ["yo"],
    HAN: ["zh", "zh", "zh_Hant", "ja"],
    "Arab": ["ar", "ar", "ar", "fa", "fa", "ur", "ur", "ps"],
}
LOCALES = {script: found for script, names in LOCALES.items() if (found := list(filter(localedata.exists, names)))}
ZEROS = {"Arab": (0x660, 0x6F0), "Deva": (0x966,), "Beng": (0x9E6,), "Mymr": (0x1040,), "Khmr": (0x17E0,)}
COMPACT = (LATIN, HAN, "Cyrl", "Grek", "Hang", "Hebr")  # little stands above or below their letters
MARKED = re.compile("[ơưƠƯ\u1e00-\u1eff\u0300-\u0323]")
HANDS = re.compile("dkg|breip|dancing|kristi|comic|ecolier|delphine|steve|rufscript|kaushan|leckerli|joscelyn|humor")
NOT_TEXT = re.compile("symbol|d050000|emoji|math|kacstart|kacstposter|kacsttitlel|keteryg")


@dataclass(frozen=True)
class Face:
    path: str
    family: str
    characters: frozenset[int]

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.family.encode()) % 7 == 0 and "Noto" not in self.family


def faces_in(folders: list[Path]) -> list[Face]:
    command = ["fc-scan", "--format", "%{file}\t%{index}\t%{family[0]}\t%{charset}\n", *folders]
    faces = []
    for row in sorted(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()):
        path, index, family, charset = row.split("\t")
        if index == "0" and path.endswith(("ttf", "otf", "ttc")) and not NOT_TEXT.search(path.lower()):
            spans = [[int(end, 16) for end in span.split("-")] for span in charset.split()]
            faces.append(Face(path, family, frozenset(c for span in spans for c in range(span[0], span[-1] + 1))))
    return faces


def words_of(language: str, script: str) -> list[str]:
    locale = Locale.parse(language)
    tables = (locale.languages, locale.territories, locale.scripts, locale.currencies, locale.variants)
    names = [name for table in tables for name in table.values()]
    names += [str(name) for unit in locale._data["unit_display_names"].values() for name in unit.values()]
    names += [*locale.months["format"]["wide"].values(), *locale.days["format"]["wide"].values()]
    letters = LATIN if script == MARKED_LATIN else script
    words = {word for name in names for word in unicodedata.normalize("NFC", name).split()}
    words = sorted(word for word in words if script_of(word) == letters and "{" not in word)
    if script == MARKED_LATIN:  # most names of places are borrowed, and have no marks
        words = [word for word in words if not word.isascii() or len(word) < 4]
    small = CLUES[letters][language].words.split() if language in CLUES.get(letters, ()) else []
    return words + small * (len(words) // (3 * len(small)) if small else 0)


@lru_cache(maxsize=400)
def _font(path: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, EM)


class Typesetter:
    def __init__(self, faces: list[Face], seed: int) -> None:
        self.random, self.noise = random.Random(seed), np.random.default_rng(seed)
        self.words = {script: [words_of(name, script) for name in names] for script, names in LOCALES.items()}
        self.families = {}
        for script, lists in self.words.items():
            needed = {ord(char) for word in lists[0][::40] for char in word if char.isalpha()}
            families = defaultdict(list)
            for face in faces:
                is_for_others = script in (LATIN, MARKED_LATIN) and re.match(r"Noto \w+ (?!Mono|Disp)", face.family)
                if len(needed & face.characters) > 0.88 * len(needed) and not is_for_others:
                    families[face.family].append(face)
            self.families[script] = list(families.values())
        self.hands = [family for family in self.families[LATIN] if HANDS.search(family[0].path.lower())]
        self.scripts = [script for script in LOCALES if self.families[script]]

    def line(self, script: str, width: int) -> tuple[np.ndarray, list[str], bool]:
        """A strip, the class of each of its columns, and whether its font is one that training leaves out."""
        chance = self.random.random
        is_turned, is_hand = script == TURNED, script == LATIN and chance() < 0.3
        script = self.random.choice([*self.scripts, HAN, HAN, LATIN, "Cyrl", "Arab"]) if is_turned else script
        face = self.random.choice(self.random.choice(self.hands if is_hand else self.families[script]))
        height = EM * self.random.uniform(*(1.0, 1.8) if script in COMPACT else (1.1, 2.1))
        scale = HEIGHT / height * self.random.choice([0.8, 0.8, 0.95, self.random.uniform(0.7, 1.4)])
        drawn = round(width / scale)
        upright = is_turned and script == HAN and chance() < 0.6  # a column of ideographs, laid on its side
        ink, classes = self._row(script, face, drawn, upright)
        if is_hand or chance() < 0.04:
            ink = self._wavy(ink)
        strip = self._scanned(self._cut(ink, height), width)
        classes = [classes[min(round(x / scale), drawn - 1)] for x in range(width)]
        if is_turned:
            strip, classes = strip if upright else strip[::-1, ::-1], [TURNED] * width
        return np.repeat(strip[:, :, None], 3, 2), classes, face.is_held_out

    def _row(self, script: str, face: Face, width: int, upright: bool) -> tuple[np.ndarray, list[str]]:
        chance, choice = self.random.random, self.random.choice
        picture = Image.new("L", (width, 3 * EM))
        draw, words, classes = ImageDraw.Draw(picture), choice(self.words[script]), [script] * width
        case = choice([str, str, str, str.lower, str.lower, str.upper]) if script != "Geor" else str
        figures, quotes = choice([0.05, 0.05, 0.3, 0.9] if script == LATIN else [0, 0, 0.1]), choice([0, 0, 0, 0.25])
        x, gap = self.random.uniform(2, 14), self.random.uniform(0.2, 0.45) * EM * (script != HAN)
        for _ in range(60):
            text, kind, font = case(choice(words)) + choice(",.:;)") * (chance() < 0.1), script, face
            if chance() < figures or (script not in (LATIN, MARKED_LATIN) and chance() < quotes):
                text = self._figure() if chance() < 0.5 or script == LATIN else choice(self.words[LATIN][0])
                kind = LATIN
                font = face if {*map(ord, text)} <= face.characters else choice(choice(self.families[LATIN]))
            elif script in ZEROS and chance() < 0.08:
                text = "".join(chr(choice(ZEROS[script]) + int(digit)) for digit in str(self.random.randrange(9999)))
            kind = LATIN if kind == MARKED_LATIN and not MARKED.search(text) else kind
            if not {*map(ord, text)} <= font.characters:
                continue
            if upright:
                for char in text:
                    glyph = Image.new("L", (EM, EM))
                    ImageDraw.Draw(glyph).text((EM / 2, EM / 2), char, 255, _font(font.path), "mm")
                    picture.paste(glyph.rotate(90), (round(x), EM))
                    x += EM
            else:
                draw.text((x, 1.8 * EM), text, 255, _font(font.path), "ls")
                start, x = round(x), x + _font(font.path).getlength(text) + gap
                classes[start:] = [kind] * (width - start)
            if x >= width:
                break
        if chance() < 0.05:
            draw.line((0, (y := self.random.uniform(1.85, 2.2) * EM), width, y), 255, choice([1, 2]))
        return np.asarray(picture), classes

    def _figure(self) -> str:
        """What is no word of any script: amounts, codes, rows of signs and scraps of maths."""
        number, choice = self.random.randrange, self.random.choice
        code = "".join(choice("ABCDEFGHJKLMNPRSTUVWXYZ0123456789-/") for _ in range(number(2, 9)))
        maths = "".join(choice("xyzabnkfαβγδλμσθπΣΔ∑∫12") + choice(["=", "+", "(", ")", "≤", "²", ""]) for _ in "123")
        amounts = [str(number(10 ** number(1, 8))), f"{number(3000):,}.{number(100):02}", f"({number(100)}%)"]
        return choice(
            [*amounts, *amounts, f"{number(29)}/{number(13)}/20{number(30)}", code, maths, choice("-*=.|_#") * 9]
        )

    def _wavy(self, ink: np.ndarray) -> np.ndarray:
        height, width = ink.shape
        ys, xs = np.mgrid[:height, :width].astype(np.float32)
        coarse = self.noise.normal(0, self.random.uniform(0.8, 2.6), (height // 14, width // 14 + 2, 2))
        shift = cv2.resize(coarse.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
        slant = self.random.uniform(-0.15, 0.4) * (ys - height / 2)
        return cv2.remap(ink, xs + shift[..., 0] + slant, ys + shift[..., 1], cv2.INTER_LINEAR)

    def _cut(self, ink: np.ndarray, height: float) -> np.ndarray:
        """As the detector boxes a line, with a little of the lines above and below."""
        ink = np.pad(ink, ((EM, EM), (0, 0)))
        rows = np.cumsum(ink.sum(axis=1, dtype=float)) / max(ink.sum(dtype=float), 1)
        top, bottom = np.minimum(np.searchsorted(rows, (0.04, 0.96)), len(ink) - 1)
        height = max(height, 1.1 * (bottom - top))
        middle = (top + bottom) / 2 + self.random.gauss(0, 0.05 * height)
        if self.random.random() < 0.4:
            step = round(max(bottom - top, 0.75 * EM) * self.random.uniform(1.5, 2.2))
            ink = np.maximum.reduce([ink, *(np.roll(ink, (way * step, way * 53), (0, 1)) for way in (-1, 1))])
        return ink[max(round(middle - height / 2), 0) : round(middle + height / 2)]

    def _scanned(self, ink: np.ndarray, width: int) -> np.ndarray:
        chance, uniform = self.random.random, self.random.uniform
        ink = ink.astype(np.float32) / 255
        if (wear := chance()) < 0.25:  # spread or starved ink
            ink = np.clip((cv2.GaussianBlur(ink, (0, 0), 1.0) - uniform(0.2, 0.55)) * 4 + 0.5, 0, 1)
        elif wear < 0.37:  # a till's dots, or a dry ribbon
            ink[:: self.random.choice([3, 4])] *= uniform(0, 0.5)
            ink *= cv2.resize(self.noise.uniform(0.1, 1.6, (12, 60)), ink.shape[::-1]).clip(0, 1)
        shrink = min(uniform(0.33, 1.3), 1)
        ink = cv2.resize(ink, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        ink = cv2.GaussianBlur(ink, (0, 0), uniform(0.2, 0.9))
        ink = (ink > uniform(0.3, 0.5) * ink.max()) * 1.0 if chance() < 0.1 else ink
        paper, dark = uniform(190, 280), uniform(-30, 90)
        paper, dark = (dark, paper) if chance() < 0.05 else (paper, dark)
        gray = paper + (dark - paper) * ink + self.noise.normal(0, self.random.choice([0, 2, 5, 10]), ink.shape)
        saved = io.BytesIO()
        Image.fromarray(gray.clip(0, 255).astype(np.uint8)).save(saved, "JPEG", quality=self.random.randrange(35, 98))
        return cv2.resize(np.asarray(Image.open(saved)), (width, HEIGHT), interpolation=cv2.INTER_LINEAR)
