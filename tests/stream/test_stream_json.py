import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from streaming import JSON_VALUES, MESSY_JSON, cut_up, messages, outcome, read

from leanpage.stream import Clean, Constrain, Field, Json, Pipeline, Reason, Status, Stop

PLAIN, GUARDED = Pipeline(Json()), Pipeline(Clean(), Json(), Stop())
SPELLINGS = st.builds(json.dumps, JSON_VALUES, ensure_ascii=st.booleans(), indent=st.sampled_from([None, 1, "\t"]))


@given(cut_up(SPELLINGS), st.sampled_from([PLAIN, GUARDED]))
def test_valid_json_is_read_as_json_loads_reads_it(cut, pipeline):
    text, chunks = cut
    result = pipeline.read(chunks)
    assert (result.status, result.repairs, repr(result.value)) == (Status.WHOLE, (), repr(json.loads(text)))


@given(cut_up(MESSY_JSON))
def test_messy_json_gives_the_same_in_any_chunks(cut):
    pipeline = Pipeline(Clean(), Json(), Constrain({"type": "object"}, redact="secret"), Stop(strings="word"))
    assert outcome(pipeline, cut[1]) == outcome(pipeline, [cut[0]])


def is_part_of(part, whole):
    if isinstance(part, dict):
        return all(is_part_of(member, whole[key]) for key, member in part.items())
    if isinstance(part, list):
        return len(part) <= len(whole) and all(map(is_part_of, part, whole))
    return repr(part) == repr(whole)


@pytest.mark.slow
@given(st.lists(JSON_VALUES, max_size=3))
def test_no_beginning_of_a_value_yields_anything_untrue(values):
    text = json.dumps({"all": values})
    for end in range(len(text)):
        result = GUARDED.read(text[:end])
        assert result.status is not Status.WHOLE
        assert result.value is None or is_part_of(result.value, {"all": values})


@pytest.mark.parametrize(
    ("text", "value", "repair"),
    [
        ('{"a": [1, 2,], "b": 3}', {"a": [1, 2], "b": 3}, "/a: repaired a trailing comma"),
        ("""["x", 'it\\'s "so"']""", ["x", 'it\'s "so"'], "/1: repaired single quotes"),
        ("{total due: 3}", {"total due": 3}, "/total due: repaired a key without quotes"),
        ('{"a": 1 // one\n, /* } */ "b": 2 # two\n}', {"a": 1, "b": 2}, "repaired a comment"),
        ('{"a": [True, None, False]}', {"a": [True, None, False]}, "/a/0: repaired a Python literal"),
        ("｛“名”：“好，好”，“数”：［１２，3］｝", {"名": "好，好", "数": [12, 3]}, "repaired full-width punctuation"),
        ('{"a": [1, 2}', {"a": [1, 2]}, "/a: repaired a missing closing bracket"),
        ('{"a": 1\n"b": "x" "c": 2}', {"a": 1, "b": "x", "c": 2}, "repaired a missing comma"),
        ('{"a": "5" pipe", "b": 1}', {"a": '5" pipe', "b": 1}, "/a: repaired a quote without its backslash"),
        ('["say "hi", then go"]', ['say "hi", then go'], "/0: repaired a quote without its backslash"),
        ('["\\alpha"]', ["\\alpha"], "/0: repaired a lone backslash"),
        ('["a\nb"]', ["a\nb"], "/0: repaired a raw line break or control character"),
        ('{"a": 1,234.50, "b": 007}', {"a": "1,234.50", "b": "007"}, "/a: repaired text without quotes"),
        ('{"a": http://x.org/y, b: 12:30}', {"a": "http://x.org/y", "b": "12:30"}, "/a: repaired text without quotes"),
        ("{1:2,3:4}", {"1": 2, "3": 4}, "/1: repaired a key without quotes"),
        ('{"a": 1, "a": 2}', {"a": 2}, "/a: repaired a repeated key; the last counts"),
        ('See [1] and {name}.\n```json\n{"a": 1}\n``` Bye', {"a": 1}, "ignored text before the JSON value"),
        ("The answer is [1, 2].", [1, 2], "ignored text before the JSON value"),
        ('<think>{"a": 0}</think>{"a": "<think>"}', {"a": "<think>"}, "removed a thought"),
    ],
)
def test_each_repair_is_made_and_reported(text, value, repair):
    result = read(GUARDED, text)
    assert (result.status, result.value) == (Status.WHOLE, value)
    assert repair in messages(result.repairs)


@pytest.mark.parametrize(
    "tail", ['"b": 12', '"b": 12\n', '"b": 1,23', '"b": "Jo', '"b": tru', '"b', '"b":', '"b": [{"c']
)
def test_a_scalar_that_was_cut_is_dropped(tail):
    result = read(GUARDED, '{"a": 1, ' + tail)
    assert (result.status, result.value) == (Status.PARTIAL, {"a": 1})


def test_missing_closers_keep_what_is_surely_whole():
    assert read(GUARDED, '{"a": [{"b": "x"}, {"b": true').value == {"a": [{"b": "x"}, {"b": True}]}
    assert read(GUARDED, '```json\n{"a": 12\n```').value == {"a": 12}


def test_what_cannot_be_mended_ends_the_reading_and_keeps_what_came_before():
    result = read(GUARDED, '{"a": 1, "b" 2, "c": 3}')
    assert (result.status, result.reason, result.value) == (Status.PARTIAL, Reason.MALFORMED, {"a": 1})
    assert read(GUARDED, '{"a": NaN, "b": 1e999, "c": 1}').value == {"c": 1}


@pytest.mark.parametrize("text", ["", "I cannot read 42 of these.", '{"a": "cut', "<think>[1]"])
def test_an_answer_without_a_value_is_nothing(text):
    result = read(GUARDED, text)
    assert (result.status, result.value) == (Status.NOTHING, None)
    assert result.problems


def test_a_lone_scalar_counts_unless_it_may_be_cut():
    assert read(GUARDED, "```json\n42\n```").value == 42
    assert read(GUARDED, "null").status is Status.WHOLE
    run = GUARDED.start()
    run.feed("42")
    run.finish(Reason.LENGTH)
    assert run.result.status is Status.NOTHING


def test_fields_and_rows_are_emitted_as_they_end():
    run = GUARDED.start()
    assert run.feed('{"name": "Pen", "rows": [{"n": 1') == [Field(("name",), "Pen")]
    assert run.feed("2}") == [Field(("rows", 0, "n"), 12), Field(("rows", 0), {"n": 12})]
    assert [event.path for event in run.feed("]} and more")] == [("rows",), ()]
    assert run.stopped
    assert run.result.reason is Reason.CLOSED


@pytest.mark.parametrize(("opener", "closer"), [("[", "]"), ('{"a":', "}")])
def test_nesting_is_read_to_200_levels_and_refused_beyond(opener, closer):
    deep = opener * 200 + "1" + closer * 200
    assert GUARDED.read(deep).value == json.loads(deep)
    result = GUARDED.read(iter(lambda: opener, None))
    assert (result.status, result.reason) == (Status.NOTHING, Reason.TOO_DEEP)
    assert messages(result.problems) == ["the answer nests deeper than 200 levels"]


def test_a_value_past_the_size_limit_is_refused():
    result = Pipeline(Json(), Stop(max_size=5000, loops=False)).read(iter(lambda: '["a", ', None))
    assert result.reason is Reason.TOO_DEEP
    result = Pipeline(Json(), Stop(max_size=5000, loops=False)).read(['["a", "', "b" * 5000, '"]'])
    assert (result.status, result.reason) == (Status.NOTHING, Reason.TOO_LARGE)
    assert "5,000 characters" in result.problems[0].message
