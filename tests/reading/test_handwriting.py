"""Handwriting, imitated by drawing every letter with its own size, slant and wobble."""

from difflib import SequenceMatcher
from pathlib import Path

import cv2
import numpy as np
import pytest
import reportlab
from making import OTHER_PROSE, PROSE, blocks, cells, encoded
from PIL import Image, ImageDraw, ImageFont, ImageOps

import leanpage
from leanpage.document.content import Origin
from leanpage.document.model import Kind
from leanpage.ocr.reader import Ocr

pytestmark = pytest.mark.slow

FONT = Path(reportlab.__file__).parent / "fonts" / "VeraIt.ttf"
TEXT = f"{PROSE} {OTHER_PROSE}"
WIDTH, HEIGHT, PITCH = 1300, 1100, 64
PAPER, INK, RULING = (226, 216, 192), (70, 105, 175), (205, 140, 150)


class Sheet:
    def __init__(self, wobble=1.0):
        self.image = Image.new("RGB", (WIDTH, HEIGHT), PAPER)
        self.draw = ImageDraw.Draw(self.image)
        self._random, self._wobble = np.random.default_rng(1), wobble

    def rule(self, xs=(), ys=(), color=RULING, within=(0, 0, WIDTH, HEIGHT)):
        left, top, right, bottom = within
        for ends in [(x, top, x, bottom) for x in xs] + [(left, y, right, y) for y in ys]:
            self.draw.line(ends, color, 2)
        return self

    def word(self, x, baseline, text):
        """Returns where the word ends."""
        for letter in text:
            size, slant, rise = self._wobble * self._random.uniform(-1, 1, 3)
            font, shape = ImageFont.truetype(FONT, round(34 + 6 * size)), Image.new("L", (80, 80))
            ImageDraw.Draw(shape).text((20, 55), letter, 255, font, "ls")
            y, along = np.mgrid[:80, :80].astype(np.float32)
            bends = [cv2.resize(self._random.normal(0, 1.7 * self._wobble, (7, 7)), (80, 80)) for _ in range(2)]
            source = (np.float32(along + bends[0] + 0.25 * slant * (y - 45)), np.float32(y + bends[1]))
            bent = Image.fromarray(cv2.remap(np.array(shape), *source, cv2.INTER_LINEAR))
            self.image.paste(INK, (round(x) - 20, round(baseline + 3 * rise) - 55), bent)
            x += 0.88 * font.getlength(letter)
        return x

    def prose(self, top=2 * PITCH):
        x, baseline = 160, top
        for word in TEXT.split():
            if x + 19 * len(word) > WIDTH - 60:
                x, baseline = 160, baseline + PITCH
            x = self.word(x, baseline, word) + self._random.uniform(38, 58)
        return self

    def convert(self):
        return leanpage.convert(encoded(self.image), mode="fast")


def likeness(text):
    return SequenceMatcher(None, TEXT.replace(" ", ""), text.replace(" ", ""), autojunk=False).ratio()


@pytest.mark.parametrize(
    "ruling",
    [
        pytest.param({}, id="plain"),
        pytest.param({"xs": (20, 130, WIDTH - 20), "ys": range(PITCH + 8, HEIGHT, PITCH)}, id="lined"),
        pytest.param({"xs": range(10, WIDTH, PITCH // 2), "ys": range(8, HEIGHT, PITCH // 2)}, id="squared"),
    ],
)
def test_widely_spaced_writing_is_prose_in_order_on_any_paper(ruling):
    found = blocks(Sheet().rule(**ruling).prose().convert())
    assert {block.kind for block in found} == {Kind.PARAGRAPH}
    assert len(found) <= 2
    assert likeness(" ".join(block.text for block in found)) > 0.85


def test_specks_in_writing_are_not_leaders():
    sheet = Sheet().prose()
    for baseline in (2 * PITCH, 4 * PITCH):
        sheet.word(50, baseline, "a....b")
    for x in range(300, 700, 16):
        sheet.draw.ellipse((x, 3 * PITCH + 16, x + 3, 3 * PITCH + 19), INK)
    assert "......" not in " ".join(block.text for block in blocks(sheet.convert()))


def test_a_table_ruled_by_hand_stays_a_table():
    rows = [["seventeen letters", "northern harbour"], ["between bridges", "little orchards"]] * 3
    xs, ys = (150, 650, 1150), range(100, 100 + 90 * len(rows) + 1, 90)
    sheet = Sheet().rule(xs, ys, INK, (xs[0], ys[0], xs[-1], ys[-1]))
    for top, row in zip(ys, rows, strict=False):
        for left, cell in zip(xs, row, strict=False):
            sheet.word(left + 70, top + 58, cell)
    pixels = np.array(sheet.image)
    scan = Ocr().as_print(Ocr().read(pixels, Origin.SCAN), pixels)
    assert scan.handwritten
    assert len(scan.graphics.rules) >= len(xs) + len(ys)
    (table,) = blocks(sheet.convert(), Kind.TABLE)
    assert [len(row) for row in cells(table)] == [2] * len(rows)


def test_a_printed_title_over_handwriting_is_still_a_heading():
    sheet = Sheet().prose(top=4 * PITCH)
    title = "Minutes of the annual meeting"
    sheet.draw.text((160, 60), title, "black", ImageFont.truetype(FONT.with_name("VeraBd.ttf"), 58))
    assert [block.text for block in blocks(sheet.convert(), Kind.HEADING)] == [title]


def test_print_in_unknown_letters_is_illegible_and_not_handwritten():
    scan = Ocr().read(np.array(ImageOps.mirror(Sheet(wobble=0).prose().image)), Origin.SCAN)
    assert scan.illegible > 0.5
    assert not scan.handwritten
