"""Routing, checking and the modes, with the real model and with engines that go wrong."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from making import PROSE, Pdf, blocks, cells, encoded, texts
from paying import hunyuan
from typesetting import MATRIX, QUOTIENT, displayed, inline

import leanpage
from leanpage.document.content import Word
from leanpage.document.geometry import Box
from leanpage.errors import ModelError
from leanpage.pipeline.regions import checking
from leanpage.vlm import embedded, listeners
from leanpage.vlm.engines.protocol import Completion, Finish

CHEAP = r"A=\begin{bmatrix}1&7\\4&2\end{bmatrix}"
GOOD = r"<formula>A = \left ( \begin{matrix} 1 & 7 \\ 4 & 2 \end{matrix} \right )</formula>"
TAKEN = r"A=\begin{pmatrix}1&7\\4&2\end{pmatrix}"


class Scripted:
    """Gives its answers in turn, and the last one from then on. An answer is text, or a function that yields pieces."""

    def __init__(self, *answers):
        self.answers, self.requests, self.spent = answers, [], []

    def complete(self, calls):
        return [self._complete(call) for call in calls]

    def _complete(self, call):
        answer = self.answers[min(len(self.requests), len(self.answers) - 1)]
        self.requests.append(call.request)
        pieces = answer() if callable(answer) else (answer[at : at + 4] for at in range(0, len(answer), 4))
        finish, count = Finish.END, 0
        for piece in pieces:
            count += bool(piece)
            if not call.listen(piece) or count == call.request.max_tokens:
                finish = Finish.LENGTH if count == call.request.max_tokens else Finish.STOPPED
                break
        self.spent.append(80 + count)
        return Completion(finish, 80, count, 0.9)


@pytest.fixture
def script(monkeypatch):
    def install(*answers):
        engine = Scripted(*answers)
        monkeypatch.setattr(embedded, "_engine", lambda *_: engine)
        return engine

    return install


def tokens(usage):
    return usage.input_tokens + usage.output_tokens


def looping():
    return itertools.chain(["<formula>A ="], itertools.repeat(r" \quad x + "))


def rambling():
    return itertools.chain(["<formula>A ="], (f" {number * number % 9973}" for number in itertools.count()))


def stalling():
    return itertools.chain(["<formula>A ="], itertools.repeat(""))


FAULTS = [
    (looping, "it looped"),
    (rambling, "it was cut off"),
    (stalling, "it stalled"),
    (GOOD[:-24], "it was unfinished"),
    ("", "it was empty"),
    (GOOD.replace("7", "9"), "its digits are not the page's"),
    (GOOD.replace("7", "7 0"), "its digits are not the page's"),
    (GOOD.replace("A =", ""), "it leaves out part of the region"),
    (GOOD.replace("A =", "A b c ="), "it says more than the region holds"),
    (GOOD.replace(r"\right )", ""), "its LaTeX is unfinished"),
    ("<doctag><text>A is a matrix.</text></doctag>", "it is no formula"),
]


def test_a_taken_answer_records_its_reader_reason_and_tokens(script):
    engine = script(GOOD)
    document = displayed(*MATRIX, number="(2)").convert()
    [block] = blocks(document, "formula")
    assert (block.text, block.marker, block.reader, block.confidence) == (TAKEN, "(2)", "model", 0.9)
    assert (block.reason, block.notes) == ("displayed maths: it has a matrix or cases", [])
    assert tokens(block.usage) == tokens(document.usage) == sum(engine.spent)
    [request] = engine.requests
    assert (request.tiles, request.prompt) == ((1, 1), "Convert formula to LaTeX.")
    assert "1 & 7" in request.draft
    assert request.max_tokens < 200
    assert leanpage.Document.from_json(document.to_json()) == document


@pytest.mark.parametrize(("answer", "objection"), FAULTS, ids=[objection for _, objection in FAULTS])
def test_a_bad_answer_is_refused_and_the_cheap_reading_stands(script, monkeypatch, answer, objection):
    monkeypatch.setattr(listeners, "SILENCE_SECONDS", 0.05 if answer is stalling else 60)
    engine = script(answer)
    document = displayed(*MATRIX).convert()
    [block] = blocks(document, "formula")
    assert (block.text, block.reader) == (CHEAP, "text")
    assert block.notes[0].endswith(f"refused, as {objection}; the cheap reading stands")
    is_broken = objection.startswith(("it was", "it looped", "it stalled"))  # as against a second opinion
    assert document.pages[0].status == ("degraded" if is_broken else "ok")
    assert len(engine.requests) == 1
    assert tokens(document.usage) == sum(engine.spent)


@pytest.mark.slow
def test_on_a_scan_a_looping_answer_is_asked_for_again_with_another_view(script):
    engine = script(looping, r"<formula>y = \frac { 3 x + 1 } { x ^ { 2 } + 5 }</formula>")
    [block] = blocks(displayed(*QUOTIENT).convert_scan(), "formula")
    assert (block.text, block.reader) == (r"y=\frac{3x+1}{x^{2}+5}", "model")
    assert block.notes[0].endswith("as it looped; a second answer was taken")
    first, second = engine.requests
    assert first.tiles != second.tiles


def test_an_engine_that_fails_degrades_the_page_and_loses_nothing(script):
    def failing():
        raise ModelError("out of memory")

    script(failing)
    [page] = displayed(*MATRIX).convert().pages
    assert (page.status, page.blocks[1].text) == ("degraded", CHEAP)
    assert page.reason.endswith("keep their cheap reading: out of memory")


def test_an_inline_formula_is_replaced_where_it_stands(script):
    engine = script(r"<formula>x \clubsuit y = 2 ,</formula>")
    pdf = inline("α", ("text", " and "), "x ♣ y = 2", ("text", ", as did "), "β", ("text", "."))
    assert pdf.convert().to_markdown().endswith(r"that $\alpha$ and $x\clubsuit y=2$, as did $\beta$." + "\n")
    assert len(engine.requests) == 1


@pytest.mark.parametrize("mode", ["auto", "full"])
def test_a_blank_page_makes_no_call(script, mode):
    engine = script(GOOD)
    assert [page.status for page in Pdf().page().convert(mode=mode).pages] == ["blank"]
    assert engine.requests == []


@pytest.mark.slow
def test_fast_mode_and_easy_pages_make_no_call(script):
    engine = script(GOOD)
    displayed(*MATRIX).convert(mode="fast")
    Pdf().prose(72, 100).table([["Tree", "Count", "Age"], ["Oak", "12", "90"], ["Ash", "7", "45"]]).convert_scan()
    assert engine.requests == []


SQUEEZED = [["Tree", "North South"], ["Oak", "12.5 90.1"], ["Ash", "7.25 45.3"], ["Elm", "31.4 18.9"]]
PARTED = [["Tree", "North", "South"], ["Oak", "12.5", "90.1"], ["Ash", "7.25", "45.3"], ["Elm", "31.4", "18.9"]]


def squeezed_table():
    return Pdf().prose(72, 100).table(SQUEEZED, xs=(72, 200, 300))


def read_with_grid(rows):
    answer = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    with hunyuan(f"<table>{answer}</table>") as server:
        [block] = blocks(squeezed_table().convert(endpoint=server.url), "table")
    return block


@pytest.mark.parametrize("mode", ["fast", "auto"])
def test_a_table_in_doubt_says_so_and_costs_nothing_with_the_embedded_model(script, mode):
    engine = script("")
    [block] = blocks(squeezed_table().convert(mode=mode), "table")
    [note] = block.notes
    assert note.startswith("a table in doubt: cells hold several figures")
    assert (cells(block), engine.requests) == (SQUEEZED, [])


@pytest.mark.slow
def test_in_a_table_the_model_gives_the_structure_and_the_page_the_characters():
    block = read_with_grid([*PARTED[:2], ["Ash", "7.25", "46.3"], ["Eim", "31.4", "18.9"]])
    assert (cells(block), block.reader) == (PARTED, "model")
    assert block.reason == "a table in doubt: cells hold several figures"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "objection"),
    [
        (PARTED[:2], "its cells do not match the page's words"),
        ([row[::-1] for row in PARTED], "its cells do not match the page's words"),
        (SQUEEZED, "it leaves the same doubt"),
    ],
)
def test_a_grid_that_is_no_better_is_refused(rows, objection):
    block = read_with_grid(rows)
    assert (cells(block), block.reader) == (SQUEEZED, "text")
    assert objection in block.notes[0]


def words(text, confidence):
    return [
        Word(word, Box(0, 0, 1, 1), 1, confidence=confidence.get(word, 0.99), is_scanned=True) for word in text.split()
    ]


def test_a_text_may_differ_in_a_digit_only_where_ocr_was_unsure():
    answer = "Paid 120 crowns in March"
    assert checking.text_objection(answer, words("Pald 12O crowns in Marcb", {"12O": 0.6})) is None
    assert checking.text_objection(answer, words("Paid 126 crowns in March", {})) == "its digits are not the page's"
    scrawl = words("Pald iu Nonch", dict.fromkeys(["Pald", "iu", "Nonch"], 0.7))
    assert checking.text_objection("Paid in March", scrawl) is not None
    assert checking.text_objection("Paid in March", scrawl, outreads_ocr=True) is None
    assert checking.text_objection("Powered by a library", words("Paid in March", {})) is not None


PAGE = (
    "<doctag><section_header_level_1><loc_50><loc_50><loc_250><loc_60>Rivers</section_header_level_1>\n"
    f"<text><loc_60><loc_100><loc_440><loc_150>{PROSE} It runs for 90 miles.</text>\n</doctag>"
)


def test_full_mode_gives_the_models_blocks_and_flags_figures_that_the_page_lacks(script):
    engine = script(PAGE)
    document = Pdf().prose(72, 200).convert(mode="full")
    heading, text = blocks(document)
    assert (heading.kind, heading.reader, heading.box) == ("heading", "model", Box(59.5, 84.2, 297.5, 101.04))
    assert text.notes == ["the cheap reading does not have 90"]
    assert tokens(document.usage) == tokens(heading.usage) + tokens(text.usage) == sum(engine.spent)
    assert engine.requests[0].tiles == (3, 4)


def test_in_full_mode_a_loop_degrades_the_page(script):
    script(looping)
    document = Pdf().prose(72, 200).convert(mode="full")
    assert (document.pages[0].status, texts(document)) == ("degraded", [PROSE])
    assert 0 < document.usage.output_tokens < 200


@pytest.mark.slow
def test_the_real_model_reads_a_scanned_formula():
    scan = encoded(displayed(*QUOTIENT).image(220).rotate(91, 3, expand=True, fillcolor="white"))
    [block] = blocks(leanpage.convert(scan), "formula")
    assert r"\frac{3x+1}{x^{2}+5}" in block.text
    assert (block.text[:2], block.reader, block.usage.input_tokens) == ("y=", "model", 80)


@pytest.mark.slow
def test_the_real_model_reads_a_whole_page():
    document = Pdf((480, 110)).prose(15, 40).convert(mode="full")
    assert (texts(document), blocks(document)[0].reader) == ([PROSE], "model")


def command(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, "-m", "leanpage", *arguments], capture_output=True, text=True, env=os.environ | variables
    )
    return done.returncode, done.stdout, done.stderr


OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": "empty"}


@pytest.mark.slow
def test_offline_the_cheap_reading_stands_and_one_line_says_how_to_get_the_model():
    Path("a.pdf").write_bytes(displayed(*MATRIX).data())
    status, out, err = command("convert", "a.pdf", "--to", "json", **OFFLINE)
    [page] = json.loads(out)["pages"]
    assert (status, page["status"], page["blocks"][1]["text"]) == (3, "degraded", CHEAP)
    assert err.count("\n") == 1
    assert "leanpage models pull granite-docling" in err


def test_a_document_that_needs_no_model_never_loads_it():
    Path("a.pdf").write_bytes(displayed(*QUOTIENT).data())
    code = "import sys, leanpage; leanpage.convert('a.pdf'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openvino", "tokenizers", "huggingface_hub", "leanpage.vlm.engines.granite.engine"} & set(loaded)


@pytest.mark.slow
def test_models_are_listed_with_licence_size_and_state():
    status, out, _ = command("models", **OFFLINE)
    assert (status, out.splitlines()[2].split()[1:]) == (0, ["522", "MB", "not", "downloaded", "Apache-2.0"])
    assert command("models", "pull", **OFFLINE)[::2] == (
        1,
        "leanpage: cannot download ibm-granite/granite-docling-258M: HF_HUB_OFFLINE is set\n",
    )
    assert command("models", "pull", "other")[0] == 2


@pytest.mark.slow
def test_pulling_announces_the_size_and_leaves_the_model_ready():
    status, _, err = command("models", "pull", "granite-docling")
    assert (status, "522 MB" in err.splitlines()[0]) == (0, True)
    assert command("models")[1].splitlines()[2].split()[3] == "downloaded"
