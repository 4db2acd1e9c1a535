"""Constraints, redaction and the enhancing stage."""

import datetime
import re

import pydantic
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from streaming import cut_up, messages, outcome, read, soup

from leanpage import UsageError
from leanpage.stream import Clean, Constrain, Enhance, Json, Markdown, Pipeline, Reason, Status, Tags

ITEM = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}, "additionalProperties": False}
INVOICE = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "required": ["total"],
    "properties": {
        "total": {"type": "number", "multipleOf": 0.01},
        "date": {"type": "string", "format": "date"},
        "currency": {"enum": ["EUR", "USD"]},
        "number": {"pattern": r"^\p{Lu}\d+$"},
        "slow": {"pattern": "^(a|aa)+$"},
        "parent": {"$ref": "#"},
        "items": {"anyOf": [{"type": "null"}, {"type": "array", "items": {"$ref": "#/$defs/item"}}]},
    },
    "$defs": {"item": ITEM},
}
CHECKED = Pipeline(Json(), Constrain(INVOICE))
CATASTROPHE = "a" * 60 + "!"


def test_a_valid_answer_is_whole():
    result = read(CHECKED, '{"total": 19.99, "date": "2025-03-04", "number": "É12", "items": null}')
    assert (result.status, result.value["total"]) == (Status.WHOLE, 19.99)


def test_invalid_parts_are_dropped_named_and_never_emitted():
    text = '{"total": 1, "date": "4.3.", "currency": "X", "items": [{"n": 0, "x": 1}, [5], {"n": 2}]}'
    events, result = outcome(CHECKED, [text])
    assert (result.status, result.value) == (Status.PARTIAL, {"total": 1, "items": [{}, {"n": 2}]})
    assert messages(result.problems) == [
        "/date: is not in the format date, and is dropped",
        '/currency: is not one of ["EUR", "USD"], and is dropped',
        "/items/0/n: is below 1, and is dropped",
        "/items/0/x: is not allowed here, and is dropped",
        "/items/1: is not allowed here, and is dropped",
    ]
    assert [event.value for event in events if not isinstance(event.value, dict | list)] == [1, 2]


def test_rules_that_span_fields_are_checked_at_the_end():
    schema = {"if": {"required": ["a"]}, "then": {"properties": {"b": {"maximum": 1}}, "required": ["c"]}}
    result = read(Pipeline(Json(), Constrain(schema)), '{"b": 2, "a": 1}')
    assert result.value == {"a": 1}
    assert messages(result.problems) == ["/b: is above 1, and is dropped", "/c: is missing"]


@pytest.mark.parametrize("text", ['[{"total": 1}]', '{"total": "one"}', "{}", '"total"'])
def test_an_answer_with_nothing_valid_is_nothing(text):
    assert read(CHECKED, text).status is Status.NOTHING


def test_a_pattern_that_runs_away_times_out_wherever_it_stands():
    result = CHECKED.read(f'{{"total": 1, "parent": {{"total": 2, "slow": "{CATASTROPHE}"}}}}')
    assert messages(result.problems) == ["/parent/slow: took too long to match with ^(a|aa)+$, and is dropped"]
    keyed = Pipeline(Json(), Constrain({"patternProperties": {"^(a|aa)+$": True}, "additionalProperties": True}))
    assert keyed.read(f'{{"{CATASTROPHE}": 1, "b": 2}}').value == {"b": 2}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"properties": {"a": {"$ref": "http://127.0.0.1:9/other.json"}}}, "nothing is fetched"),
        ({"$ref": "file:///other.json"}, "nothing is fetched"),
        ({"$ref": "#/$defs/none"}, "does not hold"),
        ({"$ref": "#"}, "in a circle"),
        ({"type": "text"}, "at /type"),
        ({"pattern": "("}, "not a regular expression"),
        ("schema.json", "a dict or a Pydantic model"),
    ],
)
def test_a_faulty_schema_is_refused_before_any_answer(schema, cause):
    with pytest.raises(UsageError, match=cause):
        Pipeline(Json(), Constrain(schema))


class Line(pydantic.BaseModel):
    count: int = pydantic.Field(ge=1)


class Order(pydantic.BaseModel):
    day: datetime.date
    paid: bool = False
    lines: list[Line] | None = None


def test_a_pydantic_model_is_built_only_from_a_whole_answer():
    pipeline = Pipeline(Json(), Constrain(Order))
    assert read(pipeline, '{"day": "2025-03-04"}').model == Order(day=datetime.date(2025, 3, 4))
    cut = read(pipeline, '{"day": "2025-03-04", "paid": tr')
    assert (cut.model, cut.value) == (None, {"day": "2025-03-04"})
    invalid = read(pipeline, '{"day": "2025-03-04", "lines": [{"count": 0}, {"count": 2}]}')
    assert (invalid.status, invalid.value["lines"]) == (Status.PARTIAL, [{}, {"count": 2}])


@pytest.mark.parametrize(
    ("rules", "good", "value", "bad"),
    [
        ({"choices": ["yes", "no"]}, " no\n", "no", "nope"),
        ({"minimum": 0, "maximum": 5}, "4.5", 4.5, "6"),
        ({"maximum": 5}, "5", 5, "five"),
        ({"pattern": r"\d+|-"}, "12", "12", "12a"),
    ],
)
def test_plain_answers_have_choices_ranges_and_patterns(rules, good, value, bad):
    pipeline = Pipeline(Constrain(**rules))
    assert (read(pipeline, good).value, read(pipeline, bad).status) == (value, Status.NOTHING)


def test_words_and_patterns_are_redacted_across_chunks():
    words = ["Blue Heron", "heron wing", "机密", "café"]
    pipeline = Pipeline(Constrain(redact=words, redact_patterns=[r"\b\d{4}\b", re.compile("BEGIN.*?END", re.S)]))
    result = read(pipeline, "BLUE\nheron wing, 是机密的 cafe\u0301 1234 12345 BEGIN\nkey END. Blue")
    assert result.text == "[redacted], 是[redacted]的 [redacted] [redacted] 12345 [redacted]. Blue"


PATTERNS = [r"a+b", r"\bab\b", r"a(bc)?", r"(?s)a.*?c", r"(?<=c )\w+", r"a(?!bc)", r"ab\B", r"b$", r"(?m)^b", r"(.)\1"]


@given(cut_up(soup(*"abc \n")), st.sampled_from(PATTERNS))
def test_streamed_redaction_equals_redaction_of_the_whole(cut, pattern):
    result = Pipeline(Constrain(redact_patterns=pattern, replacement="#")).read(cut[1])
    assert result.text == regex.sub(pattern, "#", cut[0])


def test_a_long_list_and_a_long_text_are_redacted():
    pipeline = Pipeline(Constrain(redact=[f"name{number}x" for number in range(3000)], timeout=5))
    assert (
        pipeline.read(f"name{number}x y " for number in range(2500, 3001)).text
        == "[redacted] y " * 500 + "name3000x y "
    )


def test_redaction_fails_closed():
    pipeline = Pipeline(Constrain(redact="password", redact_patterns="(a|aa)+b"))
    events, result = outcome(pipeline, ["Open. ", CATASTROPHE, " more"])
    assert (result.reason, result.text, [event.text for event in events]) == (
        Reason.REDACTION_FAILED,
        "Open. ",
        ["Open. "],
    )
    run = pipeline.start()
    run.feed("The passwo")
    run.finish(error=OSError("near password"))
    assert run.result.text == "The "
    assert messages(run.result.problems) == ["the upstream broke off: OSError: near [redacted]"]


@pytest.mark.parametrize(
    ("structure", "text"),
    [
        (Json(), '{"sec\\u0072et": ["a secret", 4242], "secret": tru'),
        (Json(), '{"a": secret, "secret" 1}'),
        (Tags(), '<a b="secret">secret 4242</secret></a>'),
        (Markdown(), "| secret |\n|-|\n| 4242 |"),
    ],
)
def test_nothing_that_leaves_holds_a_secret(structure, text):
    events, result = outcome(Pipeline(Clean(), structure, Constrain(redact=["secret", "4242"])), text)
    assert "[redacted]" in repr(result.value)
    assert not re.search("secret|4242", repr((events, result)))


def test_a_template_is_filled_from_the_value_and_the_metadata():
    enhance = Enhance(template="{who.name} owes {total:.2f} for {items[0]} ({file}) {{}}", metadata={"file": "a.pdf"})
    result = read(Pipeline(Json(), enhance), '{"who": {"name": "{file}"}, "total": 5, "items": ["ink"], "file": 1}')
    assert (result.rendered, result.metadata) == ("{file} owes 5.00 for ink (a.pdf) {}", {"file": "a.pdf"})
    result = Pipeline(Enhance(template="<{text}>{text.__class__}")).read("a")
    assert (result.status, result.rendered) == (Status.PARTIAL, "<a>")


def test_a_fallback_is_marked_as_one():
    pipeline = Pipeline(Json(), Enhance(fallback={"total": None}))
    result = pipeline.read("I cannot read this.")
    assert (result.status, result.value) == (Status.FALLBACK, {"total": None})
    assert messages(result.problems) == ["the answer holds no JSON value"]
    assert pipeline.read("{}").status is Status.WHOLE
