"""Print that is small, marked or shows through, and what the lexicon may and may not change."""

import numpy as np
import pytest
from making import OTHER_PROSE, PROSE, Pdf, blocks, cells, encoded, texts
from PIL import Image, ImageChops, ImageOps

import leanpage
from leanpage.document.content import Origin, Word
from leanpage.document.geometry import Box
from leanpage.ocr.decoding.hyphens import with_hyphens_restored
from leanpage.ocr.decoding.lexicon import Lexicon
from leanpage.ocr.decoding.search import likeliest_text
from leanpage.ocr.recognition import Reading
from leanpage.ocr.text_line import TextLine
from leanpage.pipeline.hidden_layer import better_of_both

ENGLISH = Lexicon("en", ())


def read(image):
    return leanpage.convert(encoded(image, "JPEG", quality=85), mode="fast")


def decoded(*frames, lexicon=ENGLISH, is_cut=False):
    """A frame is a sure letter, or the probabilities of several."""
    frames = [one for frame in frames for one in ([frame] if isinstance(frame, dict) else ({c: 1} for c in frame))]
    letters = ["", *sorted({letter for frame in frames for letter in frame})]
    rows = [[one.get(letter, 0) for letter in letters] for frame in frames for one in (frame, {"": 1})]
    return "".join(one.text for one in likeliest_text(np.float32(rows), range(len(rows)), letters, lexicon, is_cut))


def test_an_unsure_letter_is_settled_by_the_language():
    assert decoded("harb", {"a": 0.7, "o": 0.3}, "ur") == "harbour"
    assert decoded("fen", {"e": 0.7, "ê": 0.3}, "tre", lexicon=Lexicon("fr", ())) == "fenêtre"
    assert decoded("harb", {"a": 0.7, "o": 0.3}, "ur", lexicon=Lexicon(None, ())) == "harbaur"


def test_no_letter_comes_in_that_the_picture_does_not_suggest():
    assert decoded("harb", {"a": 0.999, "o": 0.001}, "ur") == "harbaur"


def test_a_name_is_spelt_as_the_page_spells_it_elsewhere():
    frames = "Quen", {"b": 0.6, "h": 0.4}, "aldy"
    assert (decoded(*frames), decoded(*frames, lexicon=Lexicon("en", ["Quenhaldy"]))) == ("Quenbaldy", "Quenhaldy")


def test_a_sure_digit_stays_even_within_a_word():
    assert decoded("harb", {"0": 0.8, "o": 0.2}, "ur") == "harb0ur"
    assert decoded("3", {"S": 0.6, "5": 0.4}, "9") == "359"


def test_the_rest_of_a_broken_word_is_not_made_a_word():
    frames = {"t": 0.6, "l": 0.4}, "ion"
    assert (decoded(*frames), decoded(*frames, is_cut=True)) == ("lion", "tion")


@pytest.mark.parametrize(
    ("ours", "quality", "hidden", "kept"),
    [
        ("harbaur,", 0.4, "harbour.", "harbour,"),
        ("harbaur", 0.99, "harbour", "harbaur"),  # it may be a misprint
        ("harbour", 0.4, "harbaur", "harbour"),
        ("harbaur", 0.4, "payment", "harbaur"),
        ("1821", 0.4, "1827", "1821"),
    ],
)
def test_the_better_of_an_old_layer_and_our_reading_is_kept(ours, quality, hidden, kept):
    box = Box(10, 10, 60, 20)
    [word], _ = better_of_both(
        [Word(ours, box, 10, origin=Origin.SCAN, quality=quality)], [Word(hidden, box, 10)], ENGLISH
    )
    assert word.text == kept


@pytest.mark.parametrize(
    ("above", "below", "restored"),
    [
        ("the king is recog:", "nized by all", "the king is recog-"),
        ("down to the harb", "our wall", "down to the harb-"),
        ("we thought there.", "fore that", "we thought there-"),
        ("he could not get", "away from it", None),
        ("it was over there.", "Fore and aft", None),
        ("about six lbs.", "of flour", None),
    ],
)
def test_a_worn_hyphen_is_restored_where_it_makes_a_word(above, below, restored):
    readings = [
        Reading(TextLine(100, y, 200, 20, 0), np.zeros((48, 480, 3)), text, [9] * len(text), [0.9] * len(text))
        for y, text in ((10, above), (32, below))
    ]
    assert [one.text for one in with_hyphens_restored(readings, ENGLISH)] == [restored or above, below]


@pytest.mark.slow
def test_lookalikes_are_settled_and_codes_are_not():
    line = "Then Moira McIntosh and Alec McIlroy wrote to the ILLINOIS office about part lx40 and order Il77."
    [text] = texts(read(Pdf((420, 90)).prose(20, 30, line, 380, 12, font="Helvetica").image()))
    assert text.startswith("Then Moira McIntosh and Alec McIlroy wrote to the ILLINOIS office about part ")
    assert "x40 and order " in text and text.endswith("77.")


@pytest.mark.slow
def test_signs_are_no_ideographs_and_a_lone_minus_is_not_lost():
    rows = [["Sign", "Meaning", "Example"], ["+", "add", "more"], ["–", "take away", "less"], ["=", "equals", "same"]]
    [table] = blocks(read(Pdf((440, 130)).table(rows, 20).image()), "table")
    assert [row[0].replace("–", "−").replace("-", "−") for row in cells(table)] == ["Sign", "+", "−", "="]


@pytest.mark.slow
def test_a_raised_mark_is_no_digit_of_the_figure_before_it():
    pdf = Pdf((420, 120)).prose(20, 30, width=380).text(20, 85, "The yearly fee is now 750 crowns, and was 640")
    pdf.text(
        20.5 + pdf.canvas.stringWidth("The yearly fee is now 750 crowns, and was 640", "Times-Roman", 11), 81, "3", 7
    )
    assert texts(read(pdf.image(200)))[-1].endswith("now 750 crowns, and was 640³")


@pytest.mark.slow
def test_a_watermark_is_set_apart_from_the_text_that_it_crosses():
    pdf = Pdf((420, 300))
    pdf.canvas.saveState()
    pdf.canvas.setFillGray(0.62), pdf.canvas.rotate(30), pdf.canvas.setFont("Helvetica-Bold", 66)
    pdf.canvas.drawString(90, 15, "SPECIMEN")
    pdf.canvas.restoreState()
    for top, text in zip((40, 100, 160, 220), (PROSE, OTHER_PROSE) * 2, strict=True):
        pdf.prose(30, top, text, 360)
    assert texts(read(pdf.image(200))) == [PROSE, OTHER_PROSE, PROSE, OTHER_PROSE, "SPECIMEN"]


@pytest.mark.slow
def test_the_other_side_showing_through_is_left_out_but_faint_print_is_not():
    front, back = (
        Pdf((400, 190)).prose(30, top, text, 340, 12).image() for top, text in ((35, PROSE), (120, OTHER_PROSE))
    )
    faint = Image.blend(back, Image.new("RGB", back.size, "white"), 0.75)
    assert texts(read(ImageChops.darker(front, faint))) == [PROSE, OTHER_PROSE]
    document = read(ImageChops.darker(front, ImageOps.mirror(faint)))
    assert texts(document, "paragraph") == [PROSE] and document.pages[0].status == "ok"


@pytest.mark.slow
def test_a_small_picture_of_a_table_is_enlarged():
    rows = [
        ["Group", "Cases", "Deaths"],
        *([name, str(at), str(9 - at)] for at, name in enumerate(["North", "South", "East"])),
    ]
    picture = Pdf((250, 62)).table(rows, 1, (0, 110, 180, 250), 15, "horizontal").image(66)
    assert [cells(table) for table in blocks(leanpage.convert(encoded(picture), mode="fast"), "table")] == [rows]
