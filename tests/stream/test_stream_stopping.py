import itertools
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import OTHER_PROSE, PROSE
from streaming import outcome, pieces, read

from leanpage import UsageError
from leanpage.stream import Clean, Json, Markdown, Pipeline, Reason, Status, Stop, Tags

TEXT = Pipeline(Stop())
LEAD = "Totals for the year\n"
PAGE = " ".join(random.Random(1).choices(PROSE.split(), k=900)) + "\n\n"


def looping(unit, periods=3000):
    return "".join(unit.replace("#", str(number)) for number in range(1, periods))


def characters_read(pipeline, text):
    run = pipeline.start()
    for count, letter in enumerate(text, 1):
        run.feed(letter)
        if run.stopped:
            assert run.result.reason is Reason.LOOP
            return count
    raise AssertionError("the loop was not caught")


@pytest.mark.parametrize(
    ("unit", "tokens"),
    [
        ("!", 0.5),
        ("ha ", 1),
        ("的", 1),
        ("\\quad ", 2),
        ("| Pen | 2 | 3.50 |\n", 13),
        ("<tr><td>Pen</td><td>2</td></tr>", 16),
        ("#. The same again\n", 6),
        ("| # | Item # | 9.99 |\n", 14),
        ("Line #0, ", 5),
        ("#, ", 3),
        (PROSE + "\n", 200),
        ("Page #\n" + PAGE, 200),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_loop_is_caught_within_200_tokens_or_five_periods(unit, tokens):
    periods = max(5, int(200 / tokens))
    assert characters_read(TEXT, LEAD + looping(unit, periods + 1))


@pytest.mark.parametrize("unit", [". ", "| ", "<td></td>", "<tr><td></td><td></td></tr>", "| # | | |\n", "____\n"])
def test_even_leaders_and_empty_cells_end_at_last(unit):
    assert characters_read(TEXT, LEAD + looping(unit)) < 2000


def table(rows):
    return "".join("| " + " | ".join(map(str, row)) + " |\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"Chapter {name}{'.' * 150}{page}\n" for page, name in enumerate("ABCDEFGH")),
        "Sum" + " ." * 200 + " 12",
        "|" + "-" * 400 + "|" + "---|" * 60,
        "<tr>" + "<td></td>" * 100 + "</tr>",
        "<fcel>Name<fcel>Date<nl>" + "<ecel><ecel><nl>" * 40,
        table([number, "", "", ""] for number in range(40)),
        "Notes\n" + ("_" * 70 + "\n") * 30,
        table([year, year * 7 % 13, 100] for year in range(1900, 2020)),
        table([step * factor for factor in range(1, 10)] for step in range(1, 60)),
        (OTHER_PROSE + "\n") * 4 + PROSE,
    ],
    ids=lambda text: ascii(text)[:20],
)
def test_real_repetition_survives(text):
    result = TEXT.read(pieces(text, 3))
    assert (result.status, result.text) == (Status.WHOLE, text)


@pytest.mark.parametrize("unit", ["| Pen | 2 |\n", "It goes on and on. ", "Name: Pen\nCount: 2\n\n", PAGE])
def test_one_period_of_a_loop_is_left(unit):
    events, result = outcome(TEXT, pieces(LEAD + unit * 99, 4))
    assert (result.status, result.text) == (Status.PARTIAL, LEAD + unit)
    assert "".join(event.text for event in events) == result.text


@given(
    st.text("ab #\n.", min_size=1, max_size=30).filter(lambda unit: "a" in unit and "##" not in unit * 2),
    st.integers(1, 70),
)
def test_a_loop_is_trimmed_alike_in_any_chunks(unit, size):
    text = LEAD + looping(unit, 800)
    result = TEXT.read(pieces(text, size))
    assert result == TEXT.read(text)
    assert result.reason is Reason.LOOP
    assert len(LEAD) < len(result.text) <= len(LEAD) + max(80, 5 * len(unit))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("counts", [False, True])
def test_looping_json_keeps_one_whole_row(indent, counts):
    rows = [{"id": number * counts, "name": "Pen", "tags": {"sale": True}, "n": 1} for number in range(300)]
    first = {"id": 77, "name": "Ink", "tags": {"sale": True}, "n": 1}
    result = read(Pipeline(Json(), Stop()), json.dumps({"total": 5, "rows": [first, *rows]}, indent=indent))
    assert (result.status, result.reason) == (Status.PARTIAL, Reason.LOOP)
    assert result.value == {"total": 5, "rows": [first, rows[0]]}


def test_looping_tables_keep_one_whole_row():
    html = read(Pipeline(Tags(), Stop()), "<table><tr><td>A</td></tr>" + looping("<tr><td>#</td><td>x</td></tr>", 99))
    assert [row.text for row in html.value[0].children] == ["A", "1x"]
    markdown = read(Pipeline(Markdown(), Stop()), "| A | B |\n|-|-|\n" + "| 1 | x |\n" * 99)
    assert markdown.value[0].rows == [["A", "B"], ["1", "x"]]


def test_a_loop_inside_a_thought_or_a_string_is_caught():
    assert Pipeline(Clean(), Stop()).read("<think>" + "Wait, no. " * 500).reason is Reason.LOOP
    assert Pipeline(Json(), Stop()).read('{"a": 1, "b": "' + "and so on " * 500).value == {"a": 1}


def test_a_stop_string_is_found_across_chunks_and_cut_off():
    pipeline = Pipeline(Stop(strings=["\nUser:", "END"]))
    result = read(pipeline, "EN\nUse it\nUser: END")
    assert (result.status, result.reason, result.text) == (Status.WHOLE, Reason.STOP_STRING, "EN\nUse it")
    assert read(pipeline, "the EN").text == "the EN"


def test_runaway_white_space_stops():
    result = Pipeline(Json(), Stop()).read(itertools.chain(['{"a": "x",'], itertools.repeat(" \n")))
    assert (result.reason, result.value) == (Reason.WHITE_SPACE, {"a": "x"})


def test_tokens_are_counted_by_chunk_or_by_a_tokenizer():
    words = [word + " " for word in PROSE.split()]
    result = Pipeline(Stop(max_tokens=3)).read(words)
    assert (result.status, result.reason, result.text) == (Status.PARTIAL, Reason.MAX_TOKENS, "".join(words[:3]))
    assert Pipeline(Stop(max_tokens=4, count_tokens=lambda chunk: 2)).read(words).text == "".join(words[:2])


@pytest.mark.parametrize(
    "make",
    [lambda: Stop(deadline=0), lambda: Stop(strings=[""]), lambda: Pipeline(Json), lambda: Pipeline(Json(), Tags())],
)
def test_wrong_settings_are_refused(make):
    with pytest.raises(UsageError):
        make()
