"""LaTeX from the text layer alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import Pdf, blocks, cells, raw_pdf, texts
from typesetting import MATRIX, QUOTIENT, displayed, inline, put

import leanpage
from leanpage.document import latex
from leanpage.document.content import Font, Glyph
from leanpage.document.geometry import Box
from leanpage.document.model import Block, Kind, Mark, MarkStyle, Page, Reader, Status
from leanpage.layout.maths.structures import Reading
from leanpage.pipeline.regions.latex_cleanup import with_alphabets_of, with_named_matrices
from leanpage.sources.opening import open_paged


@pytest.mark.parametrize(
    ("parts", "written"),
    [
        (QUOTIENT, r"y=\frac{3x+1}{x^{2}+5}"),
        (("z = ", ("fraction", ["1"], [("root", ["2π"])])), r"z=\frac{1}{\sqrt{2\pi}}"),
        (("S = ", ("sum", "i=1", "n"), "x", ("scripts", "i", "2")), r"S=\sum_{i=1}^{n}x_{i}^{2}"),
        ((("text", "sin"), " θ ≤ 1"), r"\sin\theta\leq1"),
        (
            ("m = ", ("fraction", [("text", "profit")], [("text", "revenue")])),
            r"m=\frac{\mathrm{profit}}{\mathrm{revenue}}",
        ),
    ],
)
def test_a_displayed_formula_is_written_without_a_model(parts, written):
    document = displayed(*parts).convert()
    assert [(block.kind, block.reader) for block in blocks(document)][1] == ("formula", "text")
    assert f"tide.\n\n$${written}$$\n\nThe river" in document.to_markdown()
    assert document.usage.input_tokens == 0


def test_a_matrix_has_a_cheap_reading_too():
    assert texts(displayed(*MATRIX).convert(mode="fast"), "formula") == [r"A=\begin{bmatrix}1&7\\4&2\end{bmatrix}"]


def test_an_equations_number_is_kept_apart():
    document = displayed(*QUOTIENT, number="(3.1)").convert()
    assert [block.marker for block in blocks(document, "formula")] == ["(3.1)"]
    assert r"+5} \tag{3.1}$$" in document.to_markdown()
    assert "</math><span>(3.1)</span>" in document.to_html()


def test_rows_that_follow_closely_are_one_formula():
    pdf = Pdf().prose(72, 200)
    put(pdf, 260, 270, "u = α + β")
    put(pdf, 260, 286, "v = α − β")
    assert texts(pdf.convert(), "formula") == [r"\begin{aligned}u&=\alpha+\beta\\v&=\alpha-\beta\end{aligned}"]


@pytest.mark.parametrize(
    ("parts", "ending"),
    [
        (("x", ("scripts", "i"), ("text", " rose.")), "$x_{i}$ rose."),
        (("α", ("text", "-helices formed.")), "α-helices formed."),
        (("β", ("text", ", too, rose.")), r"$\beta$, too, rose."),
        (("f(t)", ("text", " rose in 2006 ("), "n = 50", ("text", " days).")), "$f(t)$ rose in 2006 ($n=50$ days)."),
        (("λ = 2n", ("text", ".")), r"$\lambda=2n$."),
        ((("text", "("), "a < b", ("text", " at dawn).")), "($a< b$ at dawn)."),
        (
            (
                (
                    "text",
                    "5 × 3 cm cost $4 or $5.",
                ),
            ),
            r"5 × 3 cm cost $4 or $5.",
        ),
        ((("text", "CO"), ("scripts", "2"), ("text", " fell by 10 µm.")), "CO<sub>2</sub> fell by 10 µm."),
    ],
)
def test_inline_maths_is_marked_and_the_sentence_keeps_its_own(parts, ending):
    assert inline(*parts).convert().to_markdown().endswith(f"we found that {ending}\n")


def test_texs_large_signs_are_known_by_their_codes():
    font = "/BaseFont /CMEX10 /FirstChar 88 /LastChar 88 /Widths [1444]"
    font += " /Encoding << /Differences [88 /summationdisplay] >>"
    pdf = raw_pdf(b"BT /F 12 Tf 280 600 Td (XX) Tj ET", font)
    with open_paged(pdf, None) as file, file.page(1) as page:
        assert [glyph.text for entry in page.layer.visible for glyph in page.glyphs(entry.word)] == ["∑", "∑"]


def test_a_tables_rules_are_no_fraction_bars_and_its_cells_stay_text():
    rows = [["Name", "", "Count"], ["Oak", "", "12"], ["Ash", "", "7"]]
    pdf = Pdf().table(rows, rules="horizontal")
    for y, cell in ((214, "α"), (234, "0.5"), (254, "0.25")):
        put(pdf, 225, y, cell)
    assert cells(blocks(pdf.convert(), "table")[0]) == [
        ["Name", "α", "Count"],
        ["Oak", "0.5", "12"],
        ["Ash", "0.25", "7"],
    ]


_PLACES = st.integers(0, 40).map(float)
_GLYPHS = st.builds(
    lambda text, x, y, size, height: Glyph(text, Box(x, y - height, x + size / 2, y), y, size, Font("F", math=True)),
    st.sampled_from(list("ab12+=()|{∑√ˆ′\u0338\ufffd⎛⎝")),
    _PLACES,
    _PLACES,
    st.sampled_from([5.0, 7.0, 10.0]),
    st.sampled_from([1.0, 7.0, 25.0]),
)


@given(st.lists(_GLYPHS, min_size=1, max_size=14), st.lists(st.tuples(_PLACES, _PLACES, _PLACES), max_size=3))
def test_any_heap_of_glyphs_is_read_without_losing_a_letter_or_digit(glyphs, strokes):
    written = Reading(glyphs, list({Box(x, y, x + width + 1, y + 0.4) for x, y, width in strokes})).whole.latex
    assert sorted(latex.printed(written)) == sorted(glyph.text for glyph in glyphs if glyph.text in "ab12")
    assert latex.is_balanced(written)


@pytest.mark.parametrize(
    ("said", "tidy"),
    [
        (r"\alpha x ^ { 2 } + 1 6 . 5", r"\alpha x^{2}+16.5"),
        (r"\begin{array} { r } { a = b } \end{array}", "a=b"),
        (r"x \text {if } y \quad", r"x\text{if }y"),
        (r"\begin{array} { c } a \\ b \\ \end{array}", r"\begin{array}{c}a\\b\end{array}"),
    ],
)
def test_a_models_latex_is_tidied(said, tidy):
    assert latex.tidied(said) == tidy


def test_the_text_layer_restores_alphabets_that_a_model_overlooks():
    known = r"\mathbf{R}+\mathbb{C}+C+\boldsymbol{\rho}"
    assert with_alphabets_of(known, r"R+C+\rho+\text{R}") == r"\mathbf{R}+C+\boldsymbol{\rho}+\text{R}"


@pytest.mark.parametrize(
    ("said", "named"),
    [
        (
            r"A=\left(\begin{array}{ll}{a}&{b}^{2}\\{c}&d\end{array}\right)",
            r"A=\begin{pmatrix}a&{b}^{2}\\c&d\end{pmatrix}",
        ),
        (
            r"\begin{array}{r}{\left[\begin{matrix}1&&0\end{matrix}\right]}\end{array}",
            r"\begin{bmatrix}1&0\end{bmatrix}",
        ),
        (r"\left\{\begin{matrix}1&&2\\3&4&5\end{matrix}\right.", r"\begin{cases}1&&2\\3&4&5\end{cases}"),
    ],
)
def test_a_models_matrices_get_their_usual_names(said, named):
    assert with_named_matrices(said) == named


def test_the_text_layer_restores_upright_words():
    known = r"x\ \mathrm{if}\ \mathrm{in}"
    assert with_alphabets_of(known, r"xif\in\text{if}") == r"x\mathrm{if}\in\text{if}"


def test_rows_are_drawn_as_rows_in_html():
    pdf = Pdf().prose(72, 200)
    put(pdf, 260, 270, "u = α + β")
    put(pdf, 260, 286, "v = α − β")
    assert pdf.convert().to_html().count("<mtr>") == 2


def test_latex_cannot_break_out_of_its_formula():
    hostile = r"\text{<img src=x onerror=y>}$ \href{javascript:z}{a}[b](c) `"
    box = Box(0, 0, 9, 9)
    marked = Block(Kind.PARAGRAPH, hostile, box, Reader.MODEL, marks=(Mark(0, len(hostile), MarkStyle.MATH),))
    page = Page(1, 9, 9, Status.OK, [marked, Block(Kind.FORMULA, hostile, box, Reader.MODEL, marker="(<b>)")])
    document = leanpage.Document("a", [page])
    markdown, html = document.to_markdown(), document.to_html().partition("<body>")[2]
    assert not any(markup in markdown for markup in ("<img", "](", "`", "<b>"))
    assert markdown.count("$") - markdown.count(r"\$") == 6
    assert not any(markup in html for markup in ("<img", "href=", "<b>"))
    assert leanpage.Document.from_json(document.to_json()) == document
