"""The measures of `leanpage eval`, on texts whose answers are known."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanpage.evaluation.content import from_html, from_markdown, from_text
from leanpage.evaluation.differences import page_differences
from leanpage.evaluation.normalising import normalised, words_of
from leanpage.evaluation.scores import Ratio, Scores, character_errors, closest_formulas, pooled, word_errors
from leanpage.evaluation.table_similarity import table_similarity
from leanpage.evaluation.uncertainty import mean_of

ROWS = [["Item", "Count", "Price"], ["Pipe", "12", "48.60"], ["Valve", "3", "17.25"], ["Solder", "1", "9.99"]]


def tables(*grids):
    rows = ("".join(f"<tr>{''.join(f'<td>{cell}' for cell in row)}" for row in grid) for grid in grids)
    return from_html("".join(f"<table>{one}</table>" for one in rows)).tables


def test_error_rates_count_edits_against_the_truths_length():
    assert character_errors("kitten", "sitting") == Ratio(3, 6)
    assert word_errors("the old mill stands", "the mill stands here") == Ratio(2, 4)
    assert word_errors("今天天气很好", "今天天汽很好") == Ratio(1, 6)
    assert character_errors("", "stray") == Ratio(5, 5)
    assert character_errors("", "").value == 0


def test_files_add_up_by_their_size_and_accuracy_stops_at_zero():
    assert pooled([Scores(Ratio(1, 10)), Scores(Ratio(0, 90))]).character_errors.value == 0.01
    assert Scores(Ratio(30, 10)).accuracy("characters") == 0
    assert Scores(Ratio(1, 10), tables=Ratio(0.5, 1)).accuracy("overall") == pytest.approx(0.7)
    assert Scores(Ratio(1, 10)).accuracy("tables") is None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ﬁne “work” — it’s", 'fine "work" - it\'s'),
        ("inspec-\ntion of the\n\n  bridge", "inspection of the bridge"),
        ("inspec\xad\ntion", "inspection"),
        ("cafe\u0301\u200b", "café"),
        ("今天 天气，\n很好", "今天天气,很好"),
        ("• one\n- two\n· three", "one two three"),
        ("Preface ........ 7", "Preface 7"),
        ("☒ yes ☐ no", "[x] yes [ ] no"),
    ],
)
def test_typography_is_no_error(one, other):
    assert normalised(one) == normalised(other)


@pytest.mark.parametrize(
    ("one", "other"), [("Mill", "mill"), ("café", "cafe"), ("1.5", "15"), ("-5", "5"), ("a b", "ab")]
)
def test_case_accents_signs_and_spaces_are_errors(one, other):
    assert normalised(one) != normalised(other)


def test_markdown_html_and_text_of_one_page_are_the_same():
    markdown = (
        "---\ntitle: x\n---\n# The *Mill*\n\n![a](b.png)<!-- c -->\n\n3. [Wheel](http://x) & $x^2$\n4. $5 or $6\n"
    )
    html = "<title>x</title><style>p{}</style><h1>The <i>Mi</i>ll</h1>"
    html += "<ol start=3><li>Wheel &amp; x<sup>2</sup><li>$5 or $6"
    plain = "The Mill\n3. Wheel & x²\n4. $5 or $6"
    assert (
        from_markdown(markdown).text
        == from_html(html).text
        == from_text(plain).text
        == "The Mill 3. Wheel & x2 4. $5 or $6"
    )


def test_a_table_is_the_same_in_pipes_and_in_loosely_written_html():
    pipes = from_markdown("| a | b |\n|---|---|\n| - | 2\\|3 |\n")
    html = from_markdown(
        "<table>\n\n    <tr><th>a</th>\n\n    <th>b</th></tr>\n\n    <tr><td>-</td><td>2|3</td></tr></table>"
    )
    assert (pipes.text, pipes.has_prose) == (html.text, html.has_prose) == ("a b - 2|3", False)
    assert table_similarity(pipes.tables, html.tables) == 1


def test_formulas_are_found_with_and_without_dollars():
    content = from_markdown("$$\\frac{a}{b}$$\n\n\\sqrt{x}\\le \\alpha\n\nSo $n_1$ holds, at \\$5.")
    assert content.displayed == ["\\frac{a}{b}", "\\sqrt{x}\\le \\alpha"]
    assert content.text == "ab x≤α So n1 holds, at $5."
    assert closest_formulas([r"\left(x^{2}\right)\le 1", "a+b+c"], ["a+b-c", r"(x^2) \leq 1"]) == [
        (1, r"(x^2) \leq 1"),
        (pytest.approx(0.8), "a+b-c"),
    ]


@pytest.mark.parametrize(
    ("output", "similarity"),
    [
        ([ROWS], 1),
        ([ROWS[:2], ROWS[2:]], 1),
        ([], 0),
        ([ROWS[:1] + ROWS[2:]], 9 / 12),
        ([[row[::2] for row in ROWS]], 8 / 12),
        ([ROWS, ROWS], 1 / 2),
        ([[*ROWS[:3], ["Solder", "1", "9.90"]]], 11.75 / 12),
        ([[*ROWS[:3], ["Solder", "", "1"]]], 10 / 12),
    ],
)
def test_table_similarity(output, similarity):
    assert table_similarity(tables(ROWS), tables(*output)) == pytest.approx(similarity)


def test_a_lost_span_lowers_table_similarity():
    spanned = from_html("<table><tr><td colspan=2>Year<tr><td>1<td>2</table>").tables
    assert table_similarity(spanned, tables([["Year", ""], ["1", "2"]])) == 0.75


def test_a_difference_is_put_on_its_page():
    pages = {3: "one two three", 4: "", 5: "seven eight nein ten"}
    found = page_differences("words", "one two three four five six seven eight nine ten", pages)
    assert [(one.page, one.errors) for one in found] == [(4, 3), (5, 1)]
    assert [(c.before, c.truth, c.output) for c in found[1].changes] == [
        ("seven eight ", "nine ", "nein "),
        ("ten", "", ""),
    ]


WORDS = st.lists(st.sampled_from(["a", "b", "c", "水"]), max_size=8).map(lambda words: normalised(" ".join(words)))


@given(WORDS, st.lists(WORDS, max_size=4))
def test_the_pages_errors_add_up_to_the_files(truth, pages):
    found = page_differences("words", truth, dict(enumerate(pages, 1)))
    assert sum(one.errors for one in found) == word_errors(truth, " ".join(pages)).part
    assert "".join(words_of(truth)) == truth


def test_a_few_perfect_files_prove_nothing_and_many_do():
    assert [mean_of([1.0] * count).side_of(0.95) for count in (1, 4, 10, 50)] == [0, 0, 0, 1]
    assert mean_of([0.5] * 5).side_of(0.95) == -1
    needed = mean_of([1.0] * 3).files_to_tell(0.95)
    assert [mean_of([1.0] * count).side_of(0.95) for count in (needed - 1, needed)] == [0, 1]
    assert mean_of([0.9, 1.0] * 5).files_to_tell(0.95) is None


@pytest.mark.parametrize("files", [5, 10, 20, 50])
def test_the_interval_holds_the_true_mean_when_one_file_in_ten_is_bad(files):
    chance = random.Random(files)
    samples = ([0.6 if chance.random() < 0.1 else 0.99 for _ in range(files)] for _ in range(1000))
    assert sum(not mean_of(sample).side_of(0.951) for sample in samples) >= 930
