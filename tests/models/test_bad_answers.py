"""An answer that is refused, cut off or unrelated never replaces the cheap reading, and is never cached."""

import pytest
from making import OTHER_PROSE, PROSE, Pdf, encoded, texts
from paying import CHEAP, ONE, READ, attempts, hunyuan
from scripted_server import Answer, ScriptedServer

import leanpage
from leanpage.vlm import listeners
from leanpage.vlm.likeness import declines

REFUSAL = "I am unable to help with that picture"
PAGE = Pdf().prose(72, 200)
BAD_PAGES = {
    "refused": (Answer(REFUSAL), "declined"),
    "refused in a fence": (Answer(f"```markdown\n{REFUSAL}.\n```"), "declined"),
    "refused in other words": (Answer("No image seems to be attached. Could you upload it again?"), "unrelated"),
    "unrelated": (Answer(OTHER_PROSE), "unrelated"),
    "a third of it": (Answer(PROSE[:70]), "leaves out"),
    "cut off": (Answer(PROSE, finish="length"), "cut off"),
    "model_length": (Answer(PROSE, finish="model_length"), "cut off"),
    "recitation": (Answer(PROSE, finish="content_filter: RECITATION"), "content filter"),
    "an unknown reason": (Answer(PROSE, finish="SAFETY"), "ended it early"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "cause"), BAD_PAGES.values(), ids=BAD_PAGES)
def test_a_whole_page_keeps_its_cheap_reading_and_is_asked_for_again(answer, cause):
    with ScriptedServer(script=[answer]) as server:
        bad = PAGE.convert(mode="full", endpoint=server.url)
        server.script = [PROSE]
        good = PAGE.convert(mode="full", endpoint=server.url)
    assert (texts(bad), bad.pages[0].status) == ([PROSE], "degraded") and cause in bad.pages[0].reason
    assert (good.pages[0].status, good.pages[0].blocks[0].reader, good.usage.cached_tokens) == ("ok", "model", None)


@pytest.mark.slow
@pytest.mark.parametrize("answer", [REFUSAL, OTHER_PROSE])
def test_a_scan_keeps_what_ocr_read(answer):
    with ScriptedServer(script=[answer]) as server:
        document = leanpage.convert(encoded(PAGE.image()), mode="full", endpoint=server.url)
    assert (texts(document), document.pages[0].status) == ([PROSE], "degraded")


@pytest.mark.slow
def test_a_passage_that_the_answer_lacks_is_named():
    with ScriptedServer(script=[f"{PROSE}\n\n{PROSE}"]) as server:
        [page] = (
            Pdf()
            .prose(72, 200)
            .prose(72, 300)
            .prose(72, 400, OTHER_PROSE)
            .convert(mode="full", endpoint=server.url)
            .pages
        )
    assert page.status == "degraded" and 'leaves out "Every spring' in page.reason


@pytest.mark.slow
@pytest.mark.parametrize("answer", [REFUSAL, r"$$\sin x + \cos y$$", Answer("$$A=", finish="length")])
def test_a_region_keeps_its_cheap_reading_and_the_page_says_so(answer):
    with hunyuan(answer) as server:
        document = leanpage.convert(ONE, endpoint=server.url)
        server.script = [f"$${READ}$$"]
        assert texts(leanpage.convert(ONE, endpoint=server.url), "formula") == [READ]
    assert (texts(document, "formula"), document.pages[0].status) == ([CHEAP], "degraded")
    assert "answer was refused" in document.pages[0].reason


@pytest.mark.slow
@pytest.mark.parametrize("answer", [REFUSAL, OTHER_PROSE])
def test_a_bad_answer_that_is_in_the_cache_does_not_come_back(monkeypatch, answer):
    with ScriptedServer(script=[answer, PROSE]) as server:
        with monkeypatch.context() as unchecked:  # as version 0.1.0 was
            unchecked.setattr(listeners, "objection_to", lambda *_: None)
            assert texts(PAGE.convert(mode="full", endpoint=server.url)) == [answer]
        for _ in range(2):
            assert texts(PAGE.convert(mode="full", endpoint=server.url)) == [PROSE]
    assert [row.outcome for row in attempts()] == ["ok", "ok", "cached"]


@pytest.mark.parametrize(
    "answer", ["I'm sorry, but I can't assist with that.", "抱歉，我无法识别这张图片。", "Lo siento, no puedo ayudar."]
)
def test_a_refusal_is_none_if_the_page_prints_it(answer):
    assert declines(answer, PROSE) and not declines(answer, answer)
