"""Formulas on a scan are found from its pixels, and prose is left alone."""

import pytest
from making import OTHER_PROSE, PROSE, Pdf, blocks, encoded, texts
from typesetting import QUOTIENT, displayed

import leanpage
from leanpage.document import latex
from leanpage.document.content import Formula, Word
from leanpage.document.geometry import Box
from leanpage.ocr.maths.extents import fitted
from leanpage.ocr.maths.typesetting import row_gaps
from leanpage.pipeline.regions.checking import formula_objection
from leanpage.pipeline.regions.latex_cleanup import with_rows_enclosed


def marked(line):
    """What is left of the part between the bars, once it is fitted to the words. Each letter is half an em wide."""
    plain, start, end = line.replace("|", ""), line.index("|"), line.rindex("|") - 1
    words, at = [], 0
    for text in plain.split(" "):
        words.append(Word(text, Box(5 * at, 0, 5 * (at + len(text)), 10), 10))
        at += len(text) + 1
    boxes = fitted([Box(5 * start, 0, 5 * end, 10)], words, 10)
    return [plain[round(box.left / 5) : round(box.right / 5)].strip() for box in boxes]


@pytest.mark.parametrize(
    ("line", "formulas"),
    [
        ("Substitut|ing x=4| gives", ["x=4"]),
        ("the curve |y = sin| x about it", ["y = sin x"]),
        ("since 3x + |4y = 7| holds", ["3x + 4y = 7"]),
        ("dividing |by x−a,| then", ["x−a,"]),
        ("the line |ax + by = c| meets", ["ax + by = c"]),
        ("both |x=1 and y=2| hold", ["x=1", "y=2"]),
        ("12.|a+b=c|", ["a+b=c"]),
    ],
)
def test_a_mark_takes_in_the_whole_formula_and_no_prose(line, formulas):
    assert marked(line) == formulas


def test_rows_are_parted_and_a_fraction_is_not():
    above, below = ((Box(0, top, 40, top + 7), False) for top in (0, 13))
    assert row_gaps([above, below], 10) == [pytest.approx(10)]
    assert row_gaps([above, (Box(0, 9.5, 40, 10.5), True), below], 10) == []


def test_an_answer_keeps_the_sure_figures_of_a_doubted_formula_and_fits_its_ink():
    box = Box(0, 0, 1, 1)
    formula = Formula("x3-280=0", box, [], ["unsure"], False, spots=9, figures=("280",))
    words = [Word("x3-280=0", box, 1, confidence=0.5, is_scanned=True, formula=formula)]
    assert formula_objection("x^{3}-280=0", words) is None
    assert formula_objection("x^{3}-28=0", words) == "its digits are not the page's"
    assert formula_objection("x^{3}-280=0=abcdefghij", words) == "it says more than the region holds"


def test_a_models_slips_of_syntax_are_mended():
    assert latex.tidied(r"\sqrt { [ } 3 ] { x }") == r"\sqrt[3]{x}"
    assert with_rows_enclosed(r"a&=1\\b&=2") == r"\begin{aligned}a&=1\\b&=2\end{aligned}"
    assert with_rows_enclosed(r"a\&b") == r"a\&b"


@pytest.mark.slow
def test_a_formula_on_one_line_needs_no_model_and_keeps_its_number():
    pdf = Pdf((420, 190)).prose(30, 30, PROSE, 360).prose(30, 130, OTHER_PROSE, 360).text(372, 95, "(4)")
    x = 170
    for text, rise in (("y", 0), (" = 3", 0), ("x", 0), ("2", 4), (" + 5", 0), ("x", 0), (" – 7", 0)):
        font, size = "Times-Italic" if text.isalpha() else "Times-Roman", 8 if rise else 11
        pdf.text(x, 95 - rise, text, size, font=font)
        x += pdf.canvas.stringWidth(text, font, size) + 0.6
    document = leanpage.convert(encoded(pdf.image(240)), mode="fast")
    assert [(block.text, block.marker) for block in blocks(document, "formula")] == [("y=3x^{2}+5x-7", "(4)")]
    assert texts(document, "paragraph") == [PROSE, OTHER_PROSE]


@pytest.mark.slow
def test_a_fraction_without_a_model_is_not_given_as_sure():
    [block] = blocks(leanpage.convert(encoded(displayed(*QUOTIENT).image(200)), mode="fast"), "formula")
    assert block.confidence <= 0.5


@pytest.mark.slow
def test_statistics_and_addresses_stay_text():
    text = "In the trial (n = 120, p < 0.05) 3 + 4 wards took part; see example.org/list?id=7 or call +44 20 7946 0000."
    document = leanpage.convert(encoded(Pdf((420, 90)).prose(20, 30, text, 380).image(200)), mode="fast")
    assert "$" not in document.to_markdown() and "120" in document.to_markdown()
