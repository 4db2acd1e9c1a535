"""Each page says how well it was read, and a run says which pages went worst."""

import csv
from functools import cache
from pathlib import Path

import pytest
from batches import numbered, put, run
from making import OTHER_PROSE, PROSE, Pdf, encoded, texts
from paying import hunyuan
from PIL import Image, ImageFilter

import leanpage

TEXT = f"{PROSE} {OTHER_PROSE}"


@cache
def scan(blur=0.0, sharp_lines=0):
    page = Pdf((400, 170)).prose(30, 30, TEXT, 340, 12).image(150)
    blurred = page.filter(ImageFilter.GaussianBlur(blur))
    blurred.paste(page.crop((0, 0, page.width, round((19 + 15 * sharp_lines) * 150 / 72))))
    return encoded(blurred)


@cache
def fast(*how):
    return leanpage.convert(scan(*how), mode="fast")


def share_right(document):
    said = " ".join(texts(document)).split()
    return sum(min(said.count(word), TEXT.split().count(word)) for word in set(said)) / len(TEXT.split())


def test_typed_and_blank_pages_are_right_and_an_old_document_has_no_quality():
    assert [page.quality for page in Pdf().prose(72, 100).page().page().convert().pages] == [1, 1]
    old = leanpage.Document.load(Path(__file__).parents[1] / "data" / "document-v1.json")
    assert {page.quality for page in old.pages} == {None}


@pytest.mark.parametrize("wrong", [-0.1, 80, "high", float("nan"), True])
def test_the_threshold_is_a_share(wrong):
    with pytest.raises(leanpage.UsageError, match="share from 0 to 1"):
        leanpage.convert(numbered(1), min_quality=wrong)


@pytest.mark.slow
@pytest.mark.parametrize("how", [(0.0,), (3.2,), (6.0,), (6.0, 4)])
def test_quality_is_about_the_share_of_right_words(how):
    [page] = (document := fast(*how)).pages
    assert page.quality == pytest.approx(share_right(document), abs=0.25)
    assert page.status == ("ok" if how == (0.0,) else "degraded")
    assert how == (0.0,) or ("sharper" in page.reason and "--endpoint" in page.reason)


@pytest.mark.slow
def test_the_user_sets_the_threshold():
    assert leanpage.convert(scan(), mode="fast", min_quality=1).pages[0].status == "degraded"
    assert leanpage.convert(scan(6.0, 4), mode="fast", min_quality=0).pages[0].status == "ok"


@pytest.mark.slow
def test_print_of_too_few_pixels_asks_for_a_closer_picture():
    tiny = Pdf((400, 170)).prose(30, 30, TEXT, 340, 12).image(150).resize((190, 81), Image.Resampling.BOX)
    assert "300 dpi" in leanpage.convert(encoded(tiny), mode="fast", min_quality=0.99).pages[0].reason


@pytest.mark.slow
def test_low_quality_sends_a_page_to_a_served_model_as_the_estimate_says():
    with hunyuan(TEXT) as server:
        assert leanpage.convert(scan(), endpoint=server.url).usage.input_tokens == 0
        estimate = leanpage.estimate(scan(6.0, 4), endpoint=server.url)
        document = leanpage.convert(scan(6.0, 4), endpoint=server.url)
    assert " ".join(texts(document)) == TEXT and document.pages[0].status == "ok"
    assert document.usage.input_tokens == pytest.approx(estimate.usage.input_tokens, rel=0.1)


@pytest.mark.slow
def test_a_run_names_its_worst_pages_and_lists_every_file_also_when_it_is_resumed():
    put("in/=typed.pdf", numbered(2)), put("in/blurred.png", scan(3.2)), put("in/broken.pdf", b"%PDF-1.4 no more")
    for _ in range(2):
        [summary] = run("in", "-o", "out", "--mode", "fast").of("summary")
        assert [(Path(one["file"]).name, one["page"]) for one in summary["worst_pages"]] == [("blurred.png", 1)]
        with Path("out/leanpage-summary.csv").open(encoding="utf-8-sig", newline="") as table:
            typed, blurred, broken = csv.DictReader(table)
        assert [typed[name] for name in ("status", "pages", "quality", "tokens", "cost")] == [
            "ok",
            "2",
            "1.0",
            "0",
            "0",
        ]
        assert (blurred["status"], blurred["worst_page"], blurred["troubled_pages"]) == ("partial", "1", "1")
        assert float(blurred["quality"]) == fast(3.2).pages[0].quality
        assert (broken["status"], broken["quality"]) == ("failed", "") and broken["messages"]
