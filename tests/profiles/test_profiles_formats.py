"""Every model's answer becomes the same pieces."""

import gc
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanpage.document.geometry import Box
from leanpage.document.model import Cell, Kind, Mark, MarkStyle, Table
from leanpage.stream import Clean, Pipeline, Status, Stop
from leanpage.vlm.profiles.choosing import built_in
from leanpage.vlm.profiles.granite import GRANITE
from leanpage.vlm.profiles.profile import Piece, Task

PROFILES = built_in() | {"embedded": GRANITE}
BY_FORMAT = ("generic", "paddleocr-vl", "granite-docling", "chandra", "chandra-1", "olmocr", "deepseek-ocr")
every_format = pytest.mark.parametrize("name", BY_FORMAT)
BOX = Box(0.125, 0.25, 0.75, 0.5)


def streamed(name, answer, *stop):
    profile = PROFILES[name]
    special_tokens = not profile.chat.keeps_special_tokens
    clean = Clean(thinking=False, preambles=False, white_space=False, special_tokens=special_tokens)
    return Pipeline(clean, *filter(None, [profile.structure]), *stop).read(answer)


def read(name, answer, task=Task.PAGE):
    result = streamed(name, answer, Stop())
    assert result.status is Status.WHOLE
    assert PROFILES[name].fault(result.value) is None
    return PROFILES[name].read(task, result.value)


def outline(pieces):
    return [(piece.kind.value, piece.text) for piece in pieces]


def marked(piece):
    return [(mark.style.value, piece.text[mark.start : mark.end]) for mark in piece.marks]


def layout(table):
    return [(cell.text, cell.row, cell.column, cell.row_span, cell.column_span) for cell in table.cells]


def assert_sound(pieces):
    for piece in pieces:
        assert piece.text or piece.kind in (Kind.FIGURE, Kind.TABLE, Kind.FORMULA, Kind.LIST_ITEM)
        assert piece.box is None or (0 <= piece.box.left <= piece.box.right <= 1 and piece.box.top <= piece.box.bottom)
        for holder in (piece, *(piece.table.cells if piece.table else ())):
            assert all(0 <= mark.start <= mark.end <= len(holder.text) for mark in holder.marks)
        if table := piece.table:
            covered = [(r + i, c + j) for _, r, c, h, w in layout(table) for i in range(h) for j in range(w)]
            assert sorted(covered) == [(r, c) for r in range(table.rows) for c in range(table.columns)]
            assert 1 <= table.header_rows <= table.rows


SPANNED = [("Goods", 0, 0, 1, 2), ("Sum", 0, 2, 1, 1), ("Ink", 1, 0, 2, 1), ("a<b", 1, 1, 1, 1), ("$5", 1, 2, 1, 1)]
SPANNED += [("", 2, 1, 1, 1), ("R&D", 2, 2, 1, 1)]
TABLE = Table(3, 3, [Cell(r, c, text, BOX, down, across) for text, r, c, down, across in SPANNED])
PAGE = [
    Piece(Kind.HEADING, "Harbour dues", BOX, level=2),
    Piece(Kind.PARAGRAPH, "Ships pay $5 and $6 a ton.", BOX),
    Piece(Kind.LIST_ITEM, "Ferries", BOX, level=1, marker="•"),
    Piece(Kind.FORMULA, r"d=\frac{t}{2}", BOX),
    Piece(Kind.TABLE, TABLE.text(), BOX, table=TABLE),
    Piece(Kind.CODE, "if a < b:\n    pay()", BOX),
]


@pytest.mark.parametrize("name", PROFILES)
def test_what_a_profile_writes_it_reads_again(name):
    pieces = read(name, PROFILES[name].write(Task.PAGE, PAGE))
    assert outline(pieces) == outline(PAGE)
    assert (pieces[0].level, pieces[2].level, pieces[2].marker) == (2, 1, "•")
    assert layout(pieces[4].table) == SPANNED
    if PROFILES[name].format in ("doctags", "chandra", "chandra-1", "deepseek"):
        assert all(piece.box == pytest.approx(BOX, abs=0.0021) for piece in pieces)
    for task, piece in ((Task.TEXT, PAGE[1]), (Task.FORMULA, PAGE[3]), (Task.TABLE, PAGE[4])):
        assert outline(read(name, PROFILES[name].write(task, [piece]), task)) == outline([piece])


@pytest.mark.parametrize(
    ("source", "text", "marks"),
    [
        ("a **b** and *c* or __d__", "a b and c or d", [("bold", "b"), ("italic", "c"), ("bold", "d")]),
        ("***all*** **a *b***", "all a b", [("bold", "all"), ("italic", "all"), ("bold", "a b"), ("italic", "b")]),
        ("H<sub>2</sub>O<sup>1</sup>", "H2O1", [("subscript", "2"), ("superscript", "1")]),
        ("see [the map](https://example.org/a_(b)) [2]", "see the map [2]", [("link", "the map")]),
        ("<b> wide </b>gap<br>next", "wide gap next", [("bold", "wide")]),
        (r"if $x_1 < y$ or \( a_b \)", "if x_1<y or a_b", [("math", "x_1<y"), ("math", "a_b")]),
        ("let $ n $ be $2n$, CO$_2$", "let n be 2n, CO_2", [("math", "n"), ("math", "2n"), ("math", "_2")]),
        ("pay $5 for $x^2$", "pay $5 for x^2", [("math", "x^2")]),
        (r"\$5 \*a\* \[1\] R&amp;D &lt;b&gt; `a*b*`", "$5 *a* [1] R&D <b> a*b*", []),
        ("**注意：**请勿", "注意：请勿", [("bold", "注意：")]),
    ],
)
def test_inline_markup_becomes_marks(source, text, marks):
    [piece] = read("generic", source)
    assert (piece.text, marked(piece)) == (text, marks)


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and $6.",
        "From $5-$10, or $1,000/$2,000",
        "5$ and 6$, or 7 $ and 8 $",
        "US$5 or A$ 6",
        "Rated $$ or $$$ here",
        "2*3*4 and 5 * 6 * 7 in snake_case_name",
        "Card ****1234, sign ______ here*",
        "a<b and c>d, <unknown> AT&T ?a=1&copy=2",
        r"C:\Users\new",
    ],
)
def test_prices_and_stray_signs_stay_as_they_are(text):
    assert read("generic", text) == [Piece(Kind.PARAGRAPH, text)]


def test_markdowns_blocks():
    pieces = read(
        "hunyuan-ocr",
        "# Title\n\nOne\nline, so $$a = b$$ (2)\n\n1. First\n   - [x] Done\n\n\\[\nc^2 \\tag{3}\n\\]\n\n"
        "![A chart of sales](1.png)\n\n---\n\n| A | B |\n|--|--|\n| **1** | $x_1$ | extra |\n| 2 |\n\n> Quoted",
    )
    assert [(piece.kind.value, piece.text, piece.level, piece.marker) for piece in pieces] == [
        ("heading", "Title", 1, None),
        ("paragraph", "One line, so", None, None),
        ("formula", "a=b", None, "(2)"),
        ("list_item", "First", 1, "1."),
        ("list_item", "Done", 2, "[x]"),
        ("formula", "c^2", None, "(3)"),
        ("figure", "", None, None),
        ("table", "A\tB\t\n1\tx_1\textra\n2\t\t", None, None),
        ("paragraph", "Quoted", None, None),
    ]
    assert pieces[7].table.cells[4].marks == (Mark(0, 3, MarkStyle.MATH),)


def test_a_link_keeps_its_address():
    [piece] = read("generic", '[a](https://example.org/?x=1&amp;y=2) <a href="https://example.org/b">b</a>')
    assert [mark.url for mark in piece.marks] == ["https://example.org/?x=1&y=2", "https://example.org/b"]


@pytest.mark.parametrize(
    "answer",
    [
        "<table><tr><th>A<th>B<tr><td>1<td>2</table>",
        "```html\n<table>\n<thead><td>A</td><td>B</td></thead>\n\n<tr><td><p>1</p></td><td>2</td></tr></table>\n```",
        "<html><body><table><caption>Sums</caption><tr><td>A<td>B<tr><td>1<td>2</table></body></html>",
        "Here is the table: <table><tr><td>A</td><td>B</td></tr><tr><td>1</td><td>2</td></tr></table>\n\nA note.",
        "A | B\n--|--\n1 | 2",
        '<table><tr><td>A<td colspan="99999999999999999999">B<tr><td rowspan="9999">1<td colspan=-1>2</table>',
    ],
)
def test_a_table_answer_is_one_table(answer):
    [piece] = read("generic", answer, Task.TABLE)
    assert layout(piece.table) == [("A", 0, 0, 1, 1), ("B", 0, 1, 1, 1), ("1", 1, 0, 1, 1), ("2", 1, 1, 1, 1)]


def test_spans_that_collide_are_cut_back():
    [piece] = read("generic", "<table><tr><td>a<td rowspan=2>b<td>c<tr><td colspan=3>d<td>e</table>")
    assert layout(piece.table)[1:] == [("b", 0, 1, 2, 1), ("c", 0, 2, 1, 1), ("d", 1, 0, 1, 1), ("e", 1, 2, 1, 1)]


@pytest.mark.parametrize(
    ("name", "cell", "form"), [("generic", "<td>", "<table>{}</table>"), ("paddleocr-vl", "<fcel>", "{}")]
)
def test_an_endless_row_loses_no_word(name, cell, form):
    words = [f"w{number}" for number in range(300)]
    [piece] = PROFILES[name].read(Task.TABLE, form.format("".join(cell + word for word in words)))
    assert (piece.text.split(), piece.table.columns) == (words, 100)


@every_format
def test_a_sparse_table_is_no_loop(name):
    texts = {(0, 0): "Name", (3, 0): "Anvil", (9, 7): "41"}
    table = Table(10, 8, [Cell(r, c, texts.get((r, c), ""), BOX) for r in range(10) for c in range(8)])
    [piece] = read(name, PROFILES[name].write(Task.TABLE, [Piece(Kind.TABLE, "", BOX, table=table)]), Task.TABLE)
    assert layout(piece.table) == layout(table)


def test_a_table_that_never_ends_is_a_fault():
    assert PROFILES["generic"].fault("<table><tr><td>1</td><td>2") == "it was unfinished"


@pytest.mark.parametrize(
    ("answer", "formulas"),
    [
        *((form.format("a^2 + b"), ["a^2+b"]) for form in ("{}", "${}$", "$$\n{}\n$$", r"\[{}\]", r"\( {} \)", "$${}")),
        ("```latex\na^2\n```", ["a^2"]),
        ("The formula is:\n\n$$a^2$$", ["a^2"]),
        (r"\begin{equation}a^2\end{equation}", ["a^2"]),
        ("- x * y * z", ["-x*y*z"]),
        ("$$a=1$$\n\n$$b=2$$ (4)", ["a=1", r"b=2\quad(4)"]),
        (r"$$a=1 \tag{2.1}$$", [r"a=1\quad(2.1)"]),
        ("$a$ and $b$", [r"a\text{ and }b"]),
        (r"1 \text{if $n$ is odd}", [r"1\text{if $n$ is odd}"]),
        (r"\begin{aligned}a&=1\\[2pt]b&=2\end{aligned}", [r"\begin{aligned}a&=1\\[2pt]b&=2\end{aligned}"]),
    ],
)
@pytest.mark.parametrize("name", ["generic", "paddleocr-vl", "olmocr", "deepseek-ocr"])
def test_a_formula_is_found_however_it_is_wrapped(name, answer, formulas):
    assert read(name, answer, Task.FORMULA) == [Piece(Kind.FORMULA, text) for text in formulas]


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("chandra", '<div data-bbox="0 0 9 9" data-label="Text"><p><math>a &lt; b</math></p></div>'),
        ("chandra", '<div data-bbox="0 0 9 9" data-label="Equation-Block"><math display="block">a<b</math></div>'),
        ("olmocr", "---\nprimary_language: null\nis_rotation_valid: True\n---\n\\( a < b \\)"),
        ("deepseek-ocr", "<|ref|>text<|/ref|><|det|>[[0, 0, 9, 9]]<|/det|>\n\\(a<b\\)<｜end▁of▁sentence｜>"),
        ("granite-docling", "<loc_0><loc_0><loc_500><loc_500>a < b"),
        ("granite-docling", "<formula><loc_0><loc_0><loc_500><loc_500>a < b</formula><|end_of_text|>"),
    ],
)
def test_page_models_give_a_formula_too(name, answer):
    assert outline(read(name, answer, Task.FORMULA)) == [("formula", "a<b")]


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("generic", "There is no formula in this picture."),
        ("generic", "The value of the rate is n = 3 in all trials."),
        ("generic", "We see that $x$ grows without any bound."),
        ("generic", "<table><tr><td>a=1</td></tr></table>"),
        ("hunyuan-ocr", "图中没有任何公式"),
        ("chandra", '<div data-bbox="0 0 9 9" data-label="Image"><img alt="x"/></div>'),
    ],
)
def test_what_is_no_formula_is_not_given_as_one(name, answer):
    kinds = {piece.kind for piece in read(name, answer, Task.FORMULA)}
    assert kinds
    assert Kind.FORMULA not in kinds


def test_chandras_labels():
    contents = {
        "Page-Header": "<p>Gazette</p>",
        "Section-Header": "<h1>Tides</h1>",
        "Text": r"<p>For <math>0<p \le 1, q>2</math> pay $a$ *now*<p><input type='checkbox' checked> Yes",
        "List-Group": "<ol><li>(a) One<ul><li>Inner</ul><li>Two</ol>",
        "Equation-Block": "<p><math>x^2</math></p><p>(7)</p>",
        "Figure": '<img alt="A boat"/><p>The picture shows a boat.</p>',
        "Caption": "<p><b>Fig. 1</b> Boat</p>",
        "Blank-Page": "<p>This page is blank.</p>",
    }
    answer = "".join(f'<div data-bbox="80 60 920 110" data-label="{k}">{v}</div>' for k, v in contents.items())
    pieces = read("chandra", answer)
    assert [(piece.kind.value, piece.text, piece.level, piece.marker) for piece in pieces] == [
        ("header", "Gazette", None, None),
        ("heading", "Tides", 1, None),
        ("paragraph", r"For 0<p\le1,q>2 pay $a$ *now*", None, None),
        ("paragraph", "[x] Yes", None, None),
        ("list_item", "One", 1, "(a)"),
        ("list_item", "Inner", 2, "•"),
        ("list_item", "Two", 1, "2."),
        ("formula", "x^2", None, "(7)"),
        ("figure", "", None, None),
        ("caption", "Fig. 1 Boat", None, None),
    ]
    assert {piece.box for piece in pieces} == {Box(0.08, 0.06, 0.92, 0.11)}


def test_the_first_chandra_has_a_scale_of_1024():
    assert read("chandra-1", '<div data-bbox="[128, 256, 768, 512]" data-label="Text">a</div>')[0].box == BOX


def test_olmocrs_front_matter():
    front = "---\nprimary_language: en\nis_rotation_valid: {}\nrotation_correction: 90\n---\nText"
    assert outline(read("olmocr", front.format(True))) == [("paragraph", "Text")]
    assert PROFILES["olmocr"].fault(front.format(False)) == "it took the picture to be turned"
    assert outline(read("olmocr", "is_rotation_valid: False")) == [("paragraph", "is_rotation_valid: False")]


@pytest.mark.parametrize("form", ["<|ref|>{}<|/ref|><|det|>[[0, {}, 999, 999]]<|/det|>\n", "{}[[0, {}, 999, 999]]\n"])
def test_deepseeks_table_keeps_its_box_when_the_caption_comes_between(form):
    answer = form.format("table", 666) + form.format("table_caption", 333) + "Table 1\n\n<table><td>a</table>\n\n"
    pieces = read("deepseek-ocr", answer + form.format("image", 0))
    assert [(piece.kind.value, round(piece.box.top * 3)) for piece in pieces] == [
        ("caption", 1),
        ("table", 2),
        ("figure", 0),
    ]


@pytest.mark.parametrize("name", ["paddleocr-vl", "granite-docling"])
def test_otsl_without_a_wrapper(name):
    [piece] = read(name, "<fcel>a<lcel><fcel>b<nl><ucel><xcel><ecel><nl><fcel>c<nl>", Task.TABLE)
    assert layout(piece.table)[:4] == [("a", 0, 0, 2, 2), ("b", 0, 2, 1, 1), ("", 1, 2, 1, 1), ("c", 2, 0, 1, 1)]
    assert_sound([piece])


def test_doctags():
    place = "<loc_50><loc_100><loc_250><loc_999>"
    pieces = read(
        "embedded",
        f"<doctag><title>{place}Tides</title><section_header_level_2>{place}Neap</section_header_level_2>"
        f"<text>{place}Pay $5 and $6 if $x _ {'{ 1 }'}$ <b></text><ordered_list><list_item>{place}1. One</list_item>"
        f"<unordered_list><list_item>{place}- Inner</list_item></unordered_list></ordered_list>"
        f"<checkbox_selected>{place}Yes</checkbox_selected><picture>{place}<logo><caption>{place}Crest</caption>"
        f"</picture><otsl>{place}<ched>A<nl><ched>B<nl><fcel>1<nl></otsl><code>{place}<_Python_>x = 1</code></doctag>",
    )
    assert [(piece.kind.value, piece.text, piece.level, piece.marker) for piece in pieces] == [
        ("heading", "Tides", 1, None),
        ("heading", "Neap", 3, None),
        ("paragraph", "Pay $5 and $6 if x_{1} <b>", None, None),
        ("list_item", "One", 1, "1."),
        ("list_item", "Inner", 2, "•"),
        ("list_item", "Yes", 1, "[x]"),
        ("figure", "", None, None),
        ("caption", "Crest", None, None),
        ("table", "A\nB\n1", None, None),
        ("code", "x = 1", None, None),
    ]
    assert {piece.box for piece in pieces} == {Box(0.1, 0.2, 0.5, 1)}
    assert pieces[8].table.header_rows == 2


MARKUP = r"""
$ $$ \( \) \[ \] \\ \, { } \tag{ _ * ** *** ` ``` [ ![ ]( ) | # - 1. (1) &amp; &#0; &#99999999; a 5 字 = < >
<table> </table> <tr> <td> <th> <b> </b> <math> </math> <ul> <li> <p> <pre> <!-- <br> </div> <img <a
<otsl> </otsl> <fcel> <lcel> <ucel> <xcel> <ched> <nl> <text> </text> <formula> </formula> <loc_7>
"""
FRAGMENTS = [
    *MARKUP.split(),
    *(
        " ",
        "\n",
        "\n\n",
        "---\n",
        "|-|\n",
        "a: b\n",
        "<td rowspan=9999>",
        "<td colspan=9999>",
        '<math display="block">',
    ),
    *('<div data-bbox="9 1 2 9999" data-label="Caption">', "<|ref|>table<|/ref|><|det|>[[1, 2, 3, 4]]<|/det|>"),
]


def parsed(name, task, answer):
    profile = PROFILES[name]
    value = Pipeline(profile.structure).read(answer).value or [] if profile.structure else answer
    profile.fault(value)
    return profile.read(task, value)


@pytest.mark.slow
@every_format
@given(st.sampled_from(Task), st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=40).map("".join))
def test_any_text_gives_sound_pieces(name, task, answer):
    pieces = parsed(name, task, answer)
    assert_sound(pieces)
    assert PROFILES[name].answer_tokens(task, pieces) > 0


@given(st.lists(st.lists(st.tuples(st.integers(0, 5), st.sampled_from([1, 1, 2, 3, 500])), max_size=5), max_size=6))
def test_any_spans_cover_the_grid_once_and_keep_every_cell(rows):
    cells = ("".join(f"<td rowspan={down} colspan={across}>x" for down, across in row) for row in rows)
    pieces = parsed("generic", Task.TABLE, f"<table><tr>{'<tr>'.join(cells)}</table>")
    assert_sound(pieces)
    assert sum(piece.text.count("x") for piece in pieces) == sum(map(len, rows))


@given(st.lists(st.sampled_from(["<fcel>x", "<ecel>", "<lcel>", "<ucel>", "<xcel>", "<ucel>x", "<nl>"]), max_size=40))
def test_any_otsl_covers_the_grid_once_and_keeps_every_cell(tags):
    pieces = parsed("embedded", Task.TABLE, f"<otsl>{''.join(tags)}</otsl>")
    assert_sound(pieces)
    assert sum(piece.text.count("x") for piece in pieces) == sum(tag.endswith("x") for tag in tags)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "opening", "unit", "closing"),
    [
        *(("generic", "a ", unit, "") for unit in ("$5 ", r"\( ", "*a ", "[", "![a](b)", "](", "<b>", "<math>", "`")),
        ("generic", "$$", r"\,", "x$$"),
        ("generic", r"$$\tag{", " ", "x$$"),
        ("generic", "<table>", "<td colspan=100 rowspan=9999>a<tr>", "</table>"),
        ("chandra", "", "<ul><li>a", ""),
        ("olmocr", "---\n", "a: b\n", ""),
        ("deepseek-ocr", "", "<|ref|>a", ""),
        ("embedded", "<text>$", "_", "</text>"),
        ("embedded", "<formula>", r"\,", "x</formula>"),
        ("embedded", "<otsl>" + "<fcel>" * 5000, "<fcel>" + "a" * 200 + "<nl>", "</otsl>"),
    ],
    ids=lambda value: value[:12],
)
def test_hostile_answers_take_linear_time(name, opening, unit, closing):
    def seconds(length):
        answer, start = opening + unit * (length // len(unit)) + closing, time.process_time()
        for task in (Task.PAGE, Task.FORMULA):
            parsed(name, task, answer)
        return time.process_time() - start

    gc.disable()  # a full collection of all that earlier tests have loaded may take longer than this does
    try:
        short, long = seconds(8_000), seconds(64_000)
    finally:
        gc.enable()
    assert long < 24 * short + 0.1
    assert long < 3


def test_deep_nesting_keeps_its_text():
    for depth in (95, 5000):
        assert [piece.text for piece in parsed("chandra", Task.PAGE, "<ul><li>" * depth + "deep")] == ["deep"]
