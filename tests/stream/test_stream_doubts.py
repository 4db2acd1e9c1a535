"""Answers that are easy to misread without a sign of it."""

import pytest
from hypothesis import given
from streaming import cut_up, messages, outcome, read, soup

from leanpage.errors import UsageError
from leanpage.stream import Clean, Constrain, Json, Pipeline, Reason, Status, Stop

JSON, TEXT = Pipeline(Clean(), Json(), Stop()), Pipeline(Clean(), Stop())


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r'["\frac{a}{b} + \alpha \times \beta \neq 1\nNext"]', [r"\frac{a}{b} + \alpha \times \beta \neq 1" "\nNext"]),
        (r'["C:\new\temp\data"]', [r"C:\new\temp\data"]),
        (r'["a\tb \$5"]', ["a\tb \\$5"]),
        ('{"a": (100), "b": (555) 123, "c": (1, 2)}', {"a": "(100)", "b": "(555) 123", "c": [1, 2]}),
        ('{"a": +4915112345, "b": +5}', {"a": "+4915112345", "b": 5}),
        ('I will use the form {"name": "..."}.\n```json\n{"name": "Bob"}\n```', {"name": "Bob"}),
        ('Sources:\n[1] The invoice\n{"a": 1}', {"a": 1}),
        ('Perhaps {"a": 0}. No.\n</think>{"a": 1}', {"a": 1}),
        ('The answer is {"a": 1}, as in [2].', {"a": 1}),
        ('Read "total". <think>{"a": 0}</think>{"a": 1}', {"a": 1}),
        ('{"a": [1, 2}]\nDone.', {"a": [1, 2]}),
    ],
)
def test_the_value_is_the_one_that_was_meant(text, value):
    result = read(JSON, text)
    assert (result.status, result.value) == (Status.WHOLE, value)


@pytest.mark.parametrize(
    ("text", "value", "problem"),
    [
        ('{"a": [1, 2]], "b": 3}', {"a": [1, 2]}, "closed the value early"),
        ('{"a": [{"x": 1}}, {"x": 2}]}', {"a": [{"x": 1}]}, "closed the value early"),
        ('"name": "Bob", "tags": ["a"]}', ["a"], "one member of an object"),
        ('{"n": 1, "a": "x”, "b": "y"}', {"n": 1}, "end is unclear"),
    ],
)
def test_a_part_of_the_value_does_not_pass_for_the_whole(text, value, problem):
    result = read(JSON, text)
    assert (result.status, result.value) == (Status.PARTIAL, value)
    assert problem in result.problems[0].message


def test_reading_after_a_doubtful_value_is_bounded():
    run = Pipeline(Json(), Stop(loops=False)).start()
    run.feed('It is {"a": 1}' + "x" * 400)
    assert (run.result.reason, run.result.value) == (Reason.CLOSED, {"a": 1})


@given(cut_up(soup(*'{}[](),"\n \x00', "say ", '{"a": 1}', "[1]", '{"a": [', "```json", "</think>", "12", "x" * 390)))
def test_doubts_are_settled_alike_in_any_chunks(cut):
    for pipeline in (Pipeline(Clean(), Json(), Stop(loops=False)), Pipeline(Json())):
        assert outcome(pipeline, cut[1]) == outcome(pipeline, [cut[0]])


@pytest.mark.parametrize(
    "text",
    [
        "Sure, it works, but here is the catch: it costs $5.",
        "Certainly, three factors matter:\n- cost",
        "Here are the results of the election:\nA 3",
        "以下是本合同的主要内容：\n一、价格",
        "当然，我们需要注意以下几点：\n1. 安全",
    ],
)
def test_a_first_line_that_says_something_stays(text):
    assert read(TEXT, text).text == text


def test_only_an_offer_of_help_is_a_sign_off():
    assert read(TEXT, "```\nA\n```\nIf you have pain, see a doctor.").text == "A\nIf you have pain, see a doctor."
    assert read(TEXT, "```\nA\n```\nIf you have questions, feel free to ask.").text == "A"


def test_a_loop_may_count_in_chinese():
    ones = ["", *"一二三四五六七八九"]
    numerals = [tens + one for tens in ("", "十", "二十", "三十") for one in ones][1:]
    rows = [f"第{numeral}条 本合同自签订之日起生效。\n" for numeral in numerals]
    result = read(Pipeline(Clean(), Stop()), "".join(rows))
    assert result.reason is Reason.LOOP
    assert result.text.startswith(rows[0].strip())
    assert "第六条" not in result.text


@pytest.mark.parametrize(
    ("word", "text"),
    [("secret", "sec\u00adr\u200bet"), ("Straße", "STRASSE"), ("AT&T", "AT&amp;T"), ("a_b", r"a\_b")],
)
def test_a_word_is_redacted_however_it_is_spelt(word, text):
    assert read(Pipeline(Constrain(redact=word)), f"x {text} y").text == "x [redacted] y"


def test_keys_that_redaction_makes_equal_are_a_problem():
    result = read(Pipeline(Json(), Constrain(redact=["ann", "bob"])), '{"ann": 1, "bob": 2}')
    assert result.status is Status.PARTIAL
    assert messages(result.problems) == ["/[redacted]: equals an earlier key once redacted, whose value is dropped"]


@pytest.mark.parametrize(
    "schema",
    [
        {"$schema": "http://json-schema.org/draft-03/schema#"},
        {"properties": {"a": {"$ref": "#/required"}}, "required": ["a"]},
        {"properties": {"a": {"$ref": "#/parts/a"}}, "parts": {"a": {"$ref": "other.json"}}},
        {"multipleOf": float("inf")},
    ],
)
def test_a_schema_that_would_fail_on_an_answer_is_refused_at_once(schema):
    with pytest.raises(UsageError):
        Pipeline(Json(), Constrain(schema))


@pytest.mark.parametrize(
    "header",
    [
        "<|im_start|>assistant\n",
        "<|start_header_id|>assistant<|end_header_id|>\n\n",
        '<|channel|>analysis<|message|>Try {"a": 0}<|end|><|start|>assistant<|channel|>final<|message|>',
    ],
)
def test_a_chat_template_leaves_no_words_behind(header):
    assert read(TEXT, header + "Hi<|start|>").text == "Hi"
    assert read(JSON, header + '{"a": 1}').value == {"a": 1}


@given(
    cut_up(soup(*'<"{\n`a ', "<|channel|>", "analysis", "final", "<|message|>", "<|end|>", "<|start|>", "assistant"))
)
def test_headers_are_removed_alike_in_any_chunks(cut):
    for pipeline in (Pipeline(Clean()), Pipeline(Clean(), Json())):
        assert pipeline.read(cut[1]) == pipeline.read([cut[0]])


def test_a_cut_after_a_doubtful_value_does_not_spoil_it():
    run = JSON.start()
    run.feed('It is {"a": 1}, bec')
    run.finish(Reason.LENGTH)
    assert (run.result.status, run.result.reason, run.result.value) == (Status.WHOLE, Reason.CLOSED, {"a": 1})


def test_nothing_is_reported_of_what_follows_malformed_json():
    result = read(JSON, '{"a": 1, "b" 2, \x00 "c": 3}')
    assert result.reason is Reason.MALFORMED
    assert "removed control characters" not in messages(result.repairs)
