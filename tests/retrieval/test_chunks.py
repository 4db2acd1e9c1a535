"""Chunks, and page markers."""

import json
import re
from pathlib import Path

import pytest
from batches import numbered, outputs, put, run
from hypothesis import given, settings
from hypothesis import strategies as st
from making import OTHER_PROSE, PROSE, Pdf
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import leanpage
from leanpage.document.model import Status


def markdown(text, **options):
    return leanpage.convert(text.encode(), name="a.md", mode="fast", **options)


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    """A token is a word or a run of signs, and two special ones stand around a text."""
    made = Tokenizer(models.WordLevel({"?": 0, "<s>": 1}, "?"))
    made.pre_tokenizer = pre_tokenizers.Whitespace()
    made.post_processor = processors.TemplateProcessing("<s> $A <s>", special_tokens=[("<s>", 1)])
    made.save(str(path := tmp_path_factory.mktemp("tokenizer") / "tokenizer.json"))
    return path


@st.composite
def documents(draw):
    """Every word is another."""
    numbers, notes = iter(range(10**6)), []

    def words(most):
        text = " ".join(f"w{next(numbers)}" + "." * (at % 7 == 6) for at in range(draw(st.sampled_from([1, 3, most]))))
        if draw(st.integers(0, 7)) == 0:
            notes.append(f"[^{len(notes)}]: " + " ".join(f"w{next(numbers)}" for _ in range(draw(st.integers(1, 60)))))
            text += f"[^{len(notes) - 1}]"
        return text

    def table():
        rows = [f"| {words(50)} | {words(4)} |" for _ in range(draw(st.integers(1, 5)))]
        return "\n".join([rows[0], "|---|---|", *rows[1:]])

    kinds = [table, lambda: words(150), lambda: f"- {words(30)}", lambda: f"# {words(40)}", lambda: f"## {words(5)}"]
    return "\n\n".join([*(make() for make in draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=7))), *notes])


@settings(max_examples=80)
@given(documents(), st.sampled_from([16, 30, 64, 200]), st.sampled_from([0, 0.2, 0.5]))
def test_no_chunk_passes_the_limit_and_no_word_is_lost(tokenizer, text, limit, overlap):
    document, counter = markdown(text), Tokenizer.from_file(str(tokenizer))
    in_tokens = document.to_chunks(chunk_tokens=limit, chunk_overlap=int(overlap * limit), tokenizer=tokenizer)
    for chunk in in_tokens:
        assert chunk["tokens"] + 2 == len(counter.encode(chunk["text"])) <= limit
        assert len(counter.encode(chunk["embedding_text"])) <= limit
    in_characters = document.to_chunks(max_characters=100 + limit)
    assert all(len(chunk["text"]) <= 100 + limit for chunk in in_characters)
    for chunks in (in_tokens, in_characters):
        assert set(re.findall(r"w\d+", " ".join(chunk["text"] for chunk in chunks))) == set(re.findall(r"w\d+", text))
        assert len({chunk["id"] for chunk in chunks}) == len(chunks)


def test_small_neighbours_merge_and_a_chunk_repeats_the_end_of_the_last(tokenizer):
    lines = [f"Mill {number} grinds rye." for number in range(9)]
    document = markdown("# Mills\n\n" + "\n\n".join(lines) + "\n\n# Oaks\n\nTall.")
    chunks = document.to_chunks(chunk_tokens=26, chunk_overlap=6, tokenizer=tokenizer)
    assert [chunk["text"].split("\n\n") for chunk in chunks] == [
        ["# Mills", *lines[:4]],
        lines[3:7],
        lines[6:],
        ["# Oaks", "Tall."],
    ]
    assert [chunk["embedding_text"] for chunk in chunks[2:]] == ["\n\n".join(["Mills", *lines[6:]]), "Oaks\n\nTall."]


def test_text_without_spaces_is_sized_by_the_estimate():
    chunks = markdown("这条河发源于北方的群山流向大海" * 40).to_chunks(chunk_tokens=50, chunk_overlap=10)
    assert all(30 < chunk["tokens"] <= 50 for chunk in chunks[:-1]) and chunks[1]["text"][:5] in chunks[0]["text"][-8:]


def test_a_table_keeps_its_caption_and_header_even_in_a_row_that_is_too_long():
    rows = "".join(f"<tr><td>Mill {number}<td>{PROSE if number == 9 else 'Rye'}" for number in range(20))
    document = markdown(f"<table><caption>Table 1. Mills</caption><tr><th>Name<th>Grain{rows}</table>")
    chunks = document.to_chunks(chunk_tokens=50)
    assert all(
        chunk["text"].startswith("Table 1. Mills\n\n") and chunk["kinds"] == ["caption", "table"] for chunk in chunks
    )
    assert all("| Name | Grain |" in chunk["text"] for chunk in chunks if "| Mill" in chunk["text"])
    assert any("Name: Mill 9\nGrain: The river" in chunk["text"] for chunk in chunks)


def test_a_footnote_goes_with_the_text_that_cites_it():
    first, second = markdown(f"# A\n\nRent[^1] is 10<sup>3</sup>.\n\n# B\n\n{PROSE}\n\n[^1]: In May.").to_chunks()
    assert first["text"] == "# A\n\nRent[^1] is 10<sup>3</sup>.\n\n[^1]: In May." and "May" not in second["text"]


def test_a_chunk_tells_of_its_worst_page_and_its_labels():
    document = leanpage.convert(numbered(3), mode="fast")
    document.pages[0].label = "iv"
    document.pages[1].blocks, document.pages[1].status = [], Status.FAILED
    [chunk] = document.to_chunks()
    assert (chunk["pages"], chunk["page_labels"], chunk["status"], chunk["quality"]) == (
        [1, 3],
        ["iv", "3"],
        "failed",
        0,
    )


def test_a_heading_does_not_hold_over_pages_that_were_left_out():
    pdf = Pdf().text(72, 200, "Rivers", 20, "Helvetica-Bold").prose(72, 240).page().page().prose(72, 240, OTHER_PROSE)
    assert [chunk["headings"] for chunk in pdf.convert(pages="1,3").to_chunks()] == [["Rivers"], []]


def test_an_id_stays_when_other_text_changes():
    before, after = (markdown(f"# A\n\n{text}\n\n# B\n\nSame.").to_chunks() for text in (PROSE, OTHER_PROSE))
    assert [one["id"] == other["id"] for one, other in zip(before, after, strict=True)] == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chunk_tokens": 5}, "at least 16"),
        ({"chunk_tokens": 100, "chunk_overlap": 60}, "at most half"),
        ({"tokenizer": "missing.json"}, "no tokenizer.json"),
        ({"max_characters": 500, "chunk_tokens": 100}, "either"),
    ],
)
def test_wrong_sizes_are_refused(options, message):
    with pytest.raises(leanpage.UsageError, match=message):
        markdown("a").to_chunks(**options)


def test_with_page_markers_text_stays_on_its_page():
    pdf = Pdf().prose(72, 720, PROSE[:-50]).page().prose(72, 80, PROSE[-50:]).page().page()
    markers = pdf.convert(page_markers=True).to_markdown()
    assert (
        markers
        == f"<!-- page 1 -->\n\n{PROSE[:-50].strip()}\n\n<!-- page 2 -->\n\n{PROSE[-50:].strip()}\n\n<!-- page 3 -->\n"
    )


@pytest.mark.slow
def test_the_command_gives_what_the_library_does_and_redoes_a_file_for_another_size(tokenizer):
    put("a.pdf", Pdf().prose(72, 100).picture(Image.radial_gradient("L"), 72, 300, 272, 500).data())
    for size in (200, 30):
        flags = ("--chunk-tokens", str(size), "--chunk-overlap", "5", "--tokenizer", tokenizer.parent, "--page-markers")
        run("a.pdf", "-o", "out", "--to", "md,chunks", "--mode", "fast", *flags)
    chunks = list(map(json.loads, outputs()["a.chunks.jsonl"].splitlines()))
    own = leanpage.convert("a.pdf", mode="fast", chunk_tokens=30, chunk_overlap=5, tokenizer=tokenizer).to_chunks()
    assert len(own) > 1 and [chunk["id"] for chunk in chunks] == [chunk["id"] for chunk in own]
    assert Path("out", chunks[-1]["figures"][0]["path"]).is_file() and outputs()["a.md"].startswith(b"<!-- page 1 -->")
