"""Cleaning, and the parsers for tags and Markdown."""

import pytest
from hypothesis import given
from streaming import MESSY_TAGS, MESSY_TEXT, cut_up, messages, outcome, read

from leanpage.stream import Block, Clean, Constrain, Element, Markdown, Pipeline, Reason, Row, Status, Stop, Tags, Text

CLEAN = Pipeline(Clean())


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("\ufeff a\x00\x1b[31mb\r\nc \n\n\n\n  d  \ne\n", "ab\nc\n\n  d  \ne"),
        ("<s>Total<|im_end|><｜end▁of▁sentence｜></s><end_of_utterance>", "Total"),
        ("<think>\nIs 1 < 2?\n</think>\n\nYes <think>surely</think>so", "Yes so"),
        ("Sure! Here is the text:\n\n```markdown\n# 标题\n```\n\nLet me know if you need more.", "# 标题"),
        ("Here is the extracted text: Total 12", "Total 12"),
        ("好的，以下是识别结果：\n发票", "发票"),
        ("```md\nA\n```py\nx\n\n\ny\n```\nB\n```\nz\n```\n```", "A\n```py\nx\n\n\ny\n```\nB\n```\nz\n```"),
        ("```python\n  x = 1\n\n\ny = 2\n```\nIt sets y.", "  x = 1\n\n\ny = 2\nIt sets y."),
    ],
)
def test_what_is_no_part_of_the_answer_is_removed(text, cleaned):
    result = read(CLEAN, text)
    assert (result.status, result.text) == (Status.WHOLE, cleaned)


@pytest.mark.parametrize(
    "text",
    [
        "Here are the ingredients:\n- salt",
        "Surely not: never",
        "Sure.",
        "Okay, we agree to these terms.\nLet me know by Friday.",
        "It was <s>ten</s> nine, and a < b | c > d",
        "Use `<think>` and `<|im_end|>`, or a <think> that never ends",
        "Intro\n\n```\ncode  \n\n\n```\nmi\u200cxāham 👩\u200d👩\u200d👧",
    ],
)
def test_content_that_looks_like_chatter_stays(text):
    result = read(CLEAN, text)
    assert (result.text, result.repairs) == (text, ())


def test_thoughts_never_pass_for_the_answer():
    assert messages(read(CLEAN, "<think>The total might be").problems) == ["the answer ended inside a thought"]
    assert read(Pipeline(Clean(starts_in_thought=True)), "Hmm, 12?</think>13").text == "13"


def test_text_is_passed_on_as_it_arrives():
    run = Pipeline(Clean(), Stop()).start()
    assert [run.feed(chunk) for chunk in ("First", " line\nSecond line", b" \xe5\xa5", b"\xbd")] == [
        [Text("First")],
        [Text(" line\nSecond line")],
        [],
        [Text(" 好")],
    ]


def test_encodings_are_read_or_reported():
    assert CLEAN.read([bytes([byte]) for byte in "é😀".encode("utf-16")]).text == "é😀"
    assert CLEAN.read(["a\ud83d", "\ude00"]).text == "a😀"
    damaged, cut = CLEAN.read(b"caf\xe9 au lait"), CLEAN.read("caf好".encode()[:-1])
    assert (damaged.status, damaged.text) == (Status.PARTIAL, "caf\ufffd au lait")
    assert (cut.status, cut.text) == (Status.PARTIAL, "caf")


GUARDS = (Constrain(redact="secret", redact_patterns=r"\b\d{4}\b"), Stop(strings=["STOP", "ST\n"], white_space=6))


@given(cut_up(MESSY_TEXT))
def test_text_is_the_same_in_any_chunks(cut):
    pipeline = Pipeline(Clean(), *GUARDS)
    events, result = outcome(pipeline, cut[1])
    assert result == pipeline.read([cut[0]])
    assert "".join(event.text for event in events) == result.text


@given(cut_up(MESSY_TEXT))
def test_markdown_is_the_same_in_any_chunks(cut):
    pipeline = Pipeline(Clean(), Markdown(), *GUARDS)
    assert outcome(pipeline, cut[1]) == outcome(pipeline, [cut[0]])


@given(cut_up(MESSY_TAGS))
def test_tags_are_the_same_in_any_chunks(cut):
    pipeline = Pipeline(Clean(), Tags(root="doc"), *GUARDS)
    assert outcome(pipeline, cut[1]) == outcome(pipeline, [cut[0]])


def test_tags_are_read_as_models_write_them():
    text = """<table a="x>y" b=2 c><tr><td>1 < 2 &amp; &copy=3<td><b>x<br></td><!-- <td> --><tr><td><![CDATA[<&lt;]]></i></table>"""  # noqa: E501
    result = read(Pipeline(Tags()), text)
    [table] = result.value
    assert (result.status, table.attributes) == (Status.WHOLE, {"a": "x>y", "b": "2", "c": ""})
    assert [[cell.text for cell in row.children] for row in table.children] == [["1 < 2 & &copy=3", "x"], ["<&lt;"]]
    assert messages(result.repairs) == ["repaired a missing </b>", "ignored </i>, which closes nothing"]


def test_an_element_is_emitted_when_it_closes_and_the_root_ends_the_answer():
    run = Pipeline(Tags(root="doc", void=["loc_*"], known=["doc", "f", "loc_*"]), Stop()).start()
    assert run.feed("<doc><f><loc_7>a<b>c</") == [Element("loc_7")]
    assert run.feed("f>") == [Element("f", {}, [Element("loc_7"), "a<b>c"])]
    run.feed("</doc> Anything else?")
    assert (run.result.reason, run.result.text) == (Reason.CLOSED, "<doc><f><loc_7>a<b>c</f></doc>")


def test_text_in_an_element_that_was_cut_is_dropped():
    result = read(Pipeline(Tags()), "<r><a>1</a><total>12")
    assert (result.status, result.value) == (Status.PARTIAL, [Element("r", {}, [Element("a", {}, ["1"])], False)])


def test_tags_nest_to_200_levels():
    pipeline = Pipeline(Tags(), Stop())
    assert pipeline.read("<a>" * 200 + "x" + "</a>" * 200).value[0].text == "x"
    assert pipeline.read(iter(lambda: "<a>", None)).reason is Reason.TOO_DEEP


def test_markdown_is_cut_into_blocks():
    text = (
        "# C# #\nOne\ntwo\n\nTitle\n===\n- a\n  more\n  1. b\n> q\n\n```py\n# x\n\n```\n$$\nx\n$$\n"
        "Lead\n| a | b\\|c |\n|---|:-:|\n| 1 | |\n\n<table>\n\n</table>\n***\n$$y$$"
    )
    assert read(Pipeline(Markdown()), text).value == [
        Block("heading", "C#", level=1),
        Block("paragraph", "One\ntwo"),
        Block("heading", "Title", level=1),
        Block("list_item", "a\nmore", marker="-"),
        Block("list_item", "b", level=1, marker="1."),
        Block("quote", "q"),
        Block("code", "# x\n", marker="py"),
        Block("formula", "x"),
        Block("paragraph", "Lead"),
        Block("table", "| a | b\\|c |\n|---|:-:|\n| 1 | |", rows=[["a", "b|c"], ["1", ""]]),
        Block("html", "<table>\n\n</table>"),
        Block("rule", "***"),
        Block("formula", "y"),
    ]


def test_rows_are_emitted_as_they_end_and_a_cut_one_is_dropped():
    run = Pipeline(Markdown()).start()
    assert run.feed("| a | b |\n|-|-|\n| 1 | 2") == [Row(0, ["a", "b"])]
    assert run.feed(" |\n| 3 | 4") == [Row(1, ["1", "2"])]
    assert run.finish(Reason.LENGTH) == []
    assert (run.result.status, run.result.value[0].rows) == (Status.PARTIAL, [["a", "b"], ["1", "2"]])
