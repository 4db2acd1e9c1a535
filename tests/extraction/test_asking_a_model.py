"""Fields that a served model is asked for."""

import json

import pytest
from invoicing import FIELDS, invoice
from making import Pdf, encoded
from scripted_server import Answer, ScriptedServer

import leanpage
from leanpage.options.home import data_folder
from leanpage.vlm.cost import open_ledger

pytestmark = pytest.mark.slow

GOOD = invoice().data()
WITH_A_GAP = [*FIELDS, "courier"]
ITEMS = ["items[].description", "items[].quantity:integer"]


def extract(*script, fields=WITH_A_GAP, source=GOOD, kind="vllm", **options):
    script = [json.dumps(answer) if isinstance(answer, dict) else answer for answer in script]
    with ScriptedServer(kind, script) as server:
        extraction = leanpage.extract(source, fields, endpoint=server.url, **options)
        server.settle()
    return extraction, server


def kinds(extraction):
    return [(problem["path"], problem["kind"]) for problem in extraction.problems]


def asked(seen):
    return list(seen.body["response_format"]["json_schema"]["schema"]["properties"])


@pytest.mark.parametrize("kind", ["vllm", "llama.cpp", "ollama"])
def test_one_request_for_the_open_field_is_checked_booked_and_cached(kind):
    extraction, server = extract('Sure:\n```json\n{"courier": "QUILL", "total": "1.00",}\n```', kind=kind)
    [seen] = server.requests
    assert (asked(seen), seen.size) == (["courier"], (0, 0)) and "driver Quill" in seen.prompt and seen.max_tokens < 250
    assert (extraction.data["courier"], extraction.data["total"], extraction.review) == ("QUILL", 238, [])
    evidence = extraction.evidence["/courier"]
    assert (evidence["reader"], evidence["text"], evidence["box"][3]) == ("model", "Quill", pytest.approx(402, abs=3))
    assert (extraction.usage.input_tokens, extraction.usage.output_tokens) == server.billed
    ledger = open_ledger(data_folder())
    assert [row.origin.task for row in ledger.attempts()] == ["fields"]
    ledger.close()
    again, server = extract("never asked", kind=kind)
    assert (again.data, server.requests, again.usage.input_tokens) == (extraction.data, [], 0)


@pytest.mark.parametrize("options", [{"fields": FIELDS}, {"mode": "fast"}])
def test_nothing_is_asked_if_all_is_sure_or_the_mode_is_fast(options):
    assert extract("never asked", **options)[1].requests == []


@pytest.mark.parametrize("invented", ["Swift Parcels", "Qui", "471"])
def test_a_value_that_is_not_on_the_page_is_flagged(invented):
    extraction, _ = extract({"courier": invented})
    assert (extraction.data["courier"], kinds(extraction)) == (invented, [("/courier", "not_on_page")])
    assert extraction.evidence["/courier"]["box"] is None and extraction.review


def test_full_asks_for_every_field_but_an_invented_digit_replaces_nothing():
    answer = {"invoice_number": "A-4711", "date": "14 March 2025", "total": 288.0}
    extraction, server = extract(answer, fields=FIELDS, mode="full")
    assert asked(server.requests[0]) == list(answer)
    assert (extraction.data["total"], extraction.data["date"]) == (238, "2025-03-14")
    assert kinds(extraction) == [("/total", "not_on_page")]


def test_in_full_the_models_choice_among_printed_values_stands_with_the_disagreement():
    extraction, _ = extract({"total": "200.00"}, fields=["total:number"], mode="full")
    assert (extraction.data, kinds(extraction)) == ({"total": 200}, [("/total", "mismatch")])


def test_a_list_goes_on_over_pages():
    pdf = Pdf().text(72, 100, "We took 2 ropes and 5 pegs.").page().text(72, 100, "And then 7 lamps.")
    first = {"items": [{"description": "ropes", "quantity": "2"}, {"description": None}, {"description": "pegs"}]}
    second = {"items": [{"description": "lamps", "quantity": 7}]}
    extraction, _ = extract(first, second, fields=ITEMS, source=pdf.data())
    assert [tuple(item.values()) for item in extraction.data["items"]] == [("ropes", 2), ("pegs", None), ("lamps", 7)]
    assert extraction.evidence["/items/2/quantity"]["page"] == 2


def test_of_a_long_file_the_likely_passages_are_sent_as_text():
    pdf = Pdf()
    for number in range(30):
        pdf.lines(
            72, 100, [f"Clause {line} of part {number} says that the goods stay ours until paid." for line in range(20)]
        )
        if number == 24:
            pdf.text(72, 500, "The parcel went by the courier Quill, since the van of the other courier broke.")
        pdf.page()
    fields = ["x:text:Which courier carried the parcel"]
    extraction, server = extract({"x": "Quill"}, fields=fields, source=pdf.data(), review_below=1)
    [seen] = server.requests
    assert "[page 25]" in seen.prompt and len(seen.prompt) < 3500
    assert (extraction.data, extraction.evidence["/x"]["page"]) == ({"x": "Quill"}, 25)


def test_a_saved_document_is_asked_by_its_text():
    extraction, _ = extract({"courier": "Quill"}, source=leanpage.convert(GOOD, mode="fast"))
    assert (extraction.data["courier"], extraction.is_partial) == ("Quill", False)


def test_only_a_doubtful_page_is_shown_as_a_picture():
    scan = encoded(invoice().image(130))
    sizes = {
        least: [
            seen.size != (0, 0)
            for seen in extract({"courier": None}, source=scan, fields=["courier"], min_quality=least)[1].requests
        ]
        for least in (0.1, 1)
    }
    assert sizes[0.1] == [False] and sizes[1][-1] is True


def test_a_model_that_takes_no_pictures_gets_the_text():
    refusal = Answer("image input is not supported", status=400)
    extraction, server = extract(refusal, {"courier": "Quill"}, fields=["courier"], mode="full")
    assert [seen.size != (0, 0) for seen in server.requests] == [True, False]
    assert (extraction.data, extraction.is_partial, kinds(extraction)) == (
        {"courier": "Quill"},
        False,
        [("", "source")],
    )


def test_a_failed_model_is_not_taken_for_an_absent_value():
    schema = {"properties": {"courier": {"type": "string"}}, "required": ["courier"]}
    extraction, _ = extract(Answer("no such key", status=401), fields=schema)
    assert sorted(kinds(extraction)) == [("", "model"), ("/courier", "model")]
    assert "courier: is unknown, since the model failed" in extraction.review and len(extraction.review) == 2


@pytest.mark.parametrize("mode", ["auto", "full"])
def test_the_estimate_is_of_what_is_then_sent(mode):
    with ScriptedServer("vllm", ['{"courier": "Quill"}']) as server:
        options = {"endpoint": server.url, "mode": mode}
        estimate = leanpage.estimate(GOOD, WITH_A_GAP, **options)
        assert (server.requests, estimate.calls, estimate.pages) == ([], 1, 1)
        usage = leanpage.extract(GOOD, WITH_A_GAP, **options).usage
    [seen] = server.requests
    sent = server.prompt_tokens(*seen.size) + len(seen.prompt) / 4  # the scripted server bills no words
    assert estimate.usage.input_tokens == pytest.approx(sent, rel=0.35)
    assert usage.input_tokens + usage.output_tokens <= estimate.worst.input_tokens + estimate.worst.output_tokens
    assert (estimate.saving > 0.5) == (mode == "auto")


def test_with_no_served_model_an_extraction_is_estimated_as_free():
    estimate = leanpage.estimate(GOOD, WITH_A_GAP)
    assert (estimate.pages, estimate.calls, estimate.worst.input_tokens) == (1, 0, 0)


@pytest.mark.parametrize(
    "answer",
    [
        Answer('{"courier": "Qui', finish="length"),
        Answer('{"courier": ', loop=" \n", pause=0.0005),
        Answer("The picture shows an invoice."),
        Answer("no such key", status=401),
    ],
)
def test_a_bad_answer_leaves_the_cheap_values_and_is_not_cached(answer):
    extraction, _ = extract(answer)
    assert (extraction.data["courier"], extraction.data["total"]) == (None, 238)
    assert extraction.is_partial and ("", "model") in kinds(extraction)
    assert extract({"courier": "Quill"})[0].data["courier"] == "Quill"


def test_a_server_without_constrained_decoding_is_asked_again_without():
    refusal = Answer("This response_format type is unavailable now", status=400)
    extraction, server = extract(refusal, {"courier": "Quill"})
    assert ["response_format" in seen.body for seen in server.requests] == [True, False]
    assert (extraction.data["courier"], extraction.is_partial) == ("Quill", False)


def test_the_budget_holds():
    extraction, server = extract({"courier": "Quill"}, budget_tokens=100)
    assert (server.requests, extraction.data["total"], extraction.is_partial) == ([], 238, True)
    assert "budget" in extraction.problems[0]["message"]


@pytest.mark.parametrize(("mode", "problems"), [("auto", []), ("full", [("/courier", "mismatch")])])
def test_a_widget_that_was_left_empty_stays_null(mode, problems):
    form = Pdf().text(72, 72, "Sent with Quill")
    form.canvas.acroForm.textfield("", name="courier", x=72, y=600)
    extraction, server = extract({"courier": "Quill"}, fields=["courier"], source=form.data(), mode=mode)
    assert (extraction.data, kinds(extraction), len(server.requests)) == ({"courier": None}, problems, len(problems))
