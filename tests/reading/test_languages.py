"""Names of languages, the language of a text and of a block, and what it does to a call's size."""

import json
from dataclasses import replace

import pytest
from making import PROSE, Pdf, blocks
from scripted_server import ScriptedServer
from tokenizers import Tokenizer, models, pre_tokenizers

import leanpage
from leanpage.document.model import Kind
from leanpage.languages import language_of
from leanpage.languages.names import language_tag
from leanpage.languages.scripts import known_scripts, script_of, some_letter_of
from leanpage.options.home import data_folder
from leanpage.vlm.cost import open_ledger
from leanpage.vlm.counting import own_count
from leanpage.vlm.profiles.granite import GRANITE
from leanpage.vlm.profiles.profile import Piece, Task
from leanpage.vlm.profiles.user import user_profile
from leanpage.vlm.questions import Brief, forecast

GERMAN = (
    "Der Fluss entspringt in den Bergen und treibt auf dem Weg zum Meer drei Mühlen an, die bis heute für das "
    "ganze Tal das Korn mahlen."
)
TAMIL = "ஆறு வடக்கு மலைகளில் தோன்றி கடலில் கலக்கிறது. "


@pytest.mark.parametrize(
    ("name", "tag"),
    {
        "zh": "zh", "zh-CN": "zh-CN", "chi_sim": "zh-Hans", "chi_tra_vert": "zh-Hant", "Chinese": "zh", "中文": "zh",
        "Traditional Chinese": "zh-Hant", " GERMAN ": "de", "Deutsch": "de", "deu": "de", "ger": "de", "Thai": "th",
        "de_DE.UTF-8": "de-DE", "srp_latn": "sr-Latn", "Farsi": "fa", "Bengali": "bn", "русский": "ru", "Lao": "lo",
    }.items(),
)  # fmt: skip
def test_a_language_goes_by_any_usual_name(name, tag):
    assert language_tag(name) == tag


@pytest.mark.parametrize("name", ["qq", "Elvish", "de-Qqqq", "en,de-XQ", "../eng"])
def test_an_unknown_language_is_wrong_usage(name):
    with pytest.raises(leanpage.UsageError, match="lang"):
        leanpage.convert(b"", lang=name)


@pytest.mark.parametrize(
    ("text", "hints", "language"),
    [
        (PROSE, (), "en"),
        (GERMAN, (), "de"),
        ("Le fleuve prend sa source dans les collines.", (), "fr"),
        ("Річка тече з півночі та впадає в море.", (), "uk"),
        ("Река течёт с севера и впадает в море.", (), "ru"),
        ("این رودخانه از کوه به دریا می‌ریزد", (), "fa"),
        ("这条河发源于北部山区，详见 Table 3", (), "zh-Hans"),
        ("這條河發源於北部山區", ("zh-CN",), "zh-Hant"),
        ("这条河发源于北部山区", ("zh-CN",), "zh-CN"),
        ("この川は北の山から流れる", ("zh",), "ja"),
        ("会社概要", ("ja",), "ja"),
        (TAMIL, ("en",), "ta"),
        ("Summe", (), None),
        ("Summe", ("ru", "de-AT"), "de-AT"),
        (PROSE, ("de",), "en"),
        ("Mae afon yn llifo i lawr a thrwy y dref", ("cy",), "cy"),
        ("12,50 €", ("de",), None),
        ("", (), None),
    ],
)
def test_the_language_of_a_text(text, hints, language):
    assert language_of(text, hints) == language


def test_every_script_has_a_letter_to_stand_for_it():
    assert [script for script in known_scripts() if script_of(some_letter_of(script)) != script] == ["Viet"]


def test_blocks_carry_their_language_into_json_and_html_and_a_short_one_takes_its_pages():
    pdf = Pdf().text(72, 100, "Bericht", 18).prose(72, 150, GERMAN).page().prose(72, 150).text(72, 300, "1250")
    document = pdf.convert(mode="fast")
    assert [block.language for block in blocks(document)] == ["de", "de", "en", None]
    assert json.loads(document.to_json())["pages"][0]["blocks"][0]["language"] == "de"
    assert '<html lang="en">' in document.to_html()
    assert '<p lang="de" ' in document.to_html()


@pytest.mark.slow
def test_the_ledger_holds_the_language_and_a_typed_page_reserves_little():
    with ScriptedServer("vllm", (GERMAN,), models={"ocr": "tencent/HunyuanOCR"}) as server:
        Pdf().prose(72, 150, GERMAN).convert(mode="full", endpoint=server.url)
    ledger = open_ledger(data_folder())
    assert [attempt.origin.language for attempt in ledger.attempts()] == ["de"]
    ledger.close()
    assert server.requests[0].body["max_tokens"] == 1024


@pytest.mark.parametrize("text", [PROSE, GERMAN, TAMIL * 6])
def test_an_answer_has_room_with_the_tokenizer_and_without(text):
    count, pieces = own_count(GRANITE), [Piece(Kind.PARAGRAPH, text)]
    brief = Brief(Task.TEXT, GRANITE.frame(Task.TEXT, 400, 60, 10, False), (512, 512), pieces)
    needed = count(GRANITE.write(Task.TEXT, pieces)) + 1
    assert forecast(GRANITE, brief, count).output_tokens == needed
    assert needed * 1.3 < forecast(GRANITE, brief).most_output_tokens < needed * 2 + 64


def test_a_profile_names_its_tokenizer_and_scripts(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(tmp_path / "words.json"))
    profile = user_profile("ours", {"tokenizer": "words.json", "scripts": ["Latn", "Taml"]})
    assert own_count(profile)(TAMIL) == 6
    assert (profile.reads("Taml"), profile.reads("Cyrl")) == (True, False)
    (tmp_path / "damaged.json").write_text("{")
    assert own_count(replace(profile, tokenizer=tmp_path / "damaged.json")) is None
    for table in ({"tokenizer": "missing.json"}, {"scripts": ["Tamil"]}, {"scripts": "Taml"}):
        with pytest.raises(ValueError, match=f"profiles.ours.{next(iter(table))} must be"):
            user_profile("ours", table)
