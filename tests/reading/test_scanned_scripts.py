"""Scans in scripts that the bundled recogniser lacks: who reads them, and what is said if nothing can."""

import os
import shutil
from difflib import SequenceMatcher
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from making import Pdf, blocks, cells, encoded, texts
from PIL import Image, ImageDraw, ImageFont, features
from scripted_server import ScriptedServer

import leanpage
from leanpage.ocr import networks, tesseract, user_models
from leanpage.ocr.recognition import Reading
from leanpage.ocr.text_line import TextLine

pytestmark = pytest.mark.slow

FONTS = Path("/usr/share/fonts/truetype/noto")
ENGLISH = "The river rises in the northern hills and runs down to the sea."
SAMPLES = {
    "ru": ("NotoSerif", "rus", "Река берёт начало в горах и течёт на юг, как это было всегда."),
    "uk": ("NotoSans", "ukr", "Це річка, що тече до моря та має джерело далеко від міста."),
    "el": ("NotoSans", "ell", "Ο ποταμός πηγάζει από τους λόφους και φτάνει στη θάλασσα."),
    "vi": ("NotoSans", "vie", "Dòng sông bắt nguồn từ những ngọn đồi và chảy về phía biển."),
    "ar": ("NotoNaskhArabic", "ara", "ينبع النهر من التلال في الشمال ثم يجري إلى البحر"),
    "fa": ("NotoNaskhArabic", "fas", "این رودخانه که از کوه می گذرد آب را به دریا می برد"),
    "hi": ("NotoSansDevanagari", "hin", "यह नदी उत्तर के पहाड़ों से निकलती है और समुद्र में मिलती है"),
    "th": ("NotoSerifThai", "tha", "แม่น้ำสายนี้ไหลจากภูเขาทางเหนือ ลงสู่ทะเลทางใต้"),
    "ta": ("NotoSansTamil", "tam", "ஆறு வடக்கு மலைகளில் தோன்றி கடலில் கலக்கிறது"),
}
RUSSIAN, TAMIL = SAMPLES["ru"][2], SAMPLES["ta"][2]


@pytest.fixture(autouse=True)
def programs():
    packs = {pack for _, pack, _ in SAMPLES.values()} - {"tam"} | {"ces"}
    if not (FONTS.is_dir() and features.check("raqm") and packs <= set(tesseract.installed(None) or ())):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install the Debian packages that .ci/run names")


@pytest.fixture
def no_tesseract(programs, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.fixture
def packs(programs, monkeypatch, tmp_path):
    """Leaves Tesseract only these. Returns the folder of all."""
    folder = next(Path("/usr/share/tesseract-ocr").glob("*/tessdata"))

    def keep(*names):
        (tmp_path / "packs").mkdir()
        for name in names:
            (tmp_path / "packs" / f"{name}.traineddata").symlink_to(folder / f"{name}.traineddata")
        monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path / "packs"))
        return folder

    return keep


def font(name="NotoSans"):
    return ImageFont.truetype(FONTS / f"{name}-Regular.ttf", 28)


def picture(*lines):
    """Each line is a language of SAMPLES, or a text in a Latin, Greek or Cyrillic font."""
    image = Image.new("L", (1100, 110 * len(lines) + 120), 240)
    for number, line in enumerate(lines):
        name, _, text = SAMPLES.get(line, ("NotoSans", "", line))
        ImageDraw.Draw(image).text((60, 110 * number + 90), text, 30, font(name))
    return image.rotate(0.5, Image.Resampling.BICUBIC, fillcolor=240)


def convert(image, **options):
    return leanpage.convert(
        encoded(image, "JPEG", quality=85), include_headers_footers=True, **{"mode": "fast"} | options
    )


def likeness(text, truth):
    return SequenceMatcher(None, text, truth, autojunk=False).ratio()


@pytest.mark.parametrize("language", [language for language in SAMPLES if language != "ta"])
def test_a_script_is_found_and_read_with_its_languages_pack(language):
    document = convert(picture(language))
    [block], (_, pack, truth) = blocks(document), SAMPLES[language]
    assert likeness(block.text, truth) > 0.95
    assert (block.reader, block.language) == ("ocr", language)
    assert document.pages[0].status == "ok" or language == "fa"  # that pack is unsure even where it is right
    assert block.reason == f"scanned page, read by Tesseract ({pack})"


@pytest.mark.parametrize("turn", [90, 180])
def test_a_turned_page_of_three_scripts_is_read_line_by_line(turn):
    document = convert(picture("ru", ENGLISH, "hi").rotate(turn, expand=True))
    assert document.pages[0].rotation == turn
    for block, truth in zip(blocks(document), (RUSSIAN, ENGLISH, SAMPLES["hi"][2]), strict=True):
        assert likeness(block.text, truth) > 0.95
        assert ("Tesseract" in block.reason) == (truth != ENGLISH)


def test_burmese_on_its_side_is_not_taken_for_rows_of_noughts(no_tesseract):
    image = Image.new("L", (900, 420), 255)
    face = ImageFont.truetype(FONTS / "NotoSerifMyanmar-Regular.ttf", 23)
    for row in range(7):
        ImageDraw.Draw(image).text((50, 40 + 45 * row), "မြစ်သည် တောင်များမှ ပင်လယ်သို့ စီးဆင်းသည်။ " * 2, 0, face)
    (page,) = convert(image.rotate(270, expand=True)).pages
    assert (page.rotation, page.status, "Myanmar" in page.reason) == (270, "degraded", True)


def test_latin_names_within_a_line_and_lookalike_words_are_each_in_their_script():
    lines = ["ТОВАР", "Компания Northwind Shipping получила чек за перевозку груза"]
    assert texts(convert(picture(*lines))) == lines


@pytest.mark.parametrize("turn", [0, 90])
def test_vertical_japanese_is_read_from_the_right_on_an_upright_page(turn):
    columns = ["この川は北の山から流れ出して", "三つの町を通り抜けてから南の", "港で静かな海に注いでいる"]
    image = Image.new("L", (400, 600), 255)
    face = ImageFont.truetype(FONTS.parents[1] / "opentype/noto/NotoSansCJK-Regular.ttc", 30)
    for number, column in enumerate(columns):
        ImageDraw.Draw(image).text((260 - 50 * number, 80), column, 0, face, direction="ttb")
    document = convert(image.rotate(turn, expand=True))
    assert (texts(document), document.pages[0].rotation) == (["".join(columns)], turn)


def test_a_scanned_table_keeps_its_cells():
    rows = [["Наименование", "Цена"], ["Конверты большие", "1250"], ["Чернила", "480"]]
    image = Image.new("L", (1000, 400), 255)
    draw = ImageDraw.Draw(image)
    for row, column in np.ndindex(3, 2):
        left, top = 100 + 400 * column, 100 + 60 * row
        draw.rectangle((left, top, left + 400, top + 60), outline=0, width=2)
        draw.text((left + 14, top + 10), rows[row][column], 0, font())
    assert [cells(block) for block in blocks(convert(image))] == [rows]


def test_what_the_bundled_recogniser_reads_never_starts_tesseract(monkeypatch):
    monkeypatch.setattr(tesseract, "installed", lambda _: pytest.fail("Tesseract was looked for"))
    lines = ["TOP COMPACT MEMO", "Každý má právo, żółć, Türkçe ağaç, Größe.", "Let α + β = 2μ for the mean."]
    assert convert(picture(ENGLISH, *lines), lang="en,chi_sim").pages[0].status == "ok"


def test_a_named_language_settles_lookalikes_and_the_pack():
    assert texts(convert(picture("ТОРТ"), lang="Russian")) == ["ТОРТ"]
    assert blocks(convert(picture("ru"), lang="ukr"))[0].reason.endswith("(ukr)")


def test_czech_goes_to_tesseract_only_if_named_and_is_else_noted():
    text = "Teď je síť, která má být ve vodě, nebo jsou ryby pro nás"
    assert "--lang cs" in convert(picture(text)).pages[0].notes[0]
    assert texts(convert(picture(text), lang="Czech")) == [text]


def test_without_tesseract_junk_is_withheld_and_the_page_says_what_to_install(no_tesseract):
    document = convert(picture(ENGLISH, "ru"))
    (page,), (english, russian) = document.pages, blocks(document)
    assert page.status == "degraded"
    assert "Cyrillic" in page.reason
    assert "apt install tesseract-ocr tesseract-ocr-rus" in page.reason
    assert (english.text, russian.kind, russian.text, bool(russian.image.data)) == (ENGLISH, "figure", "", True)


@pytest.mark.parametrize(("language", "kept"), [("el", "και"), ("vi", "sông")])
def test_without_tesseract_dropped_accents_are_reported(no_tesseract, language, kept):
    document = convert(picture(language))
    assert document.pages[0].status == "degraded"
    assert f"tesseract-ocr-{SAMPLES[language][1]}" in document.pages[0].reason
    assert kept in texts(document)[0]


@pytest.mark.parametrize("language", ["ta", "uk"])
def test_a_missing_pack_is_named_even_if_a_related_one_reads_most(packs, language):
    packs("rus")
    (page,) = convert(picture(language)).pages
    assert page.status == "degraded"
    assert f"(apt install tesseract-ocr-{SAMPLES[language][1]})" in page.reason


def test_a_pack_may_lie_in_the_models_folder(packs, tmp_path):
    shutil.copy(packs() / "ell.traineddata", tmp_path)
    assert likeness(texts(convert(picture("el"), models_dir=tmp_path))[0], SAMPLES["el"][2]) > 0.95


@pytest.mark.parametrize(
    ("fault", "said"),
    [('echo "limit $OMP_THREAD_LIMIT" >&2; exit 9', "status 9: limit 1"), ("exec /bin/sleep 60", "did not finish")],
)
def test_a_failing_tesseract_costs_only_its_lines(no_tesseract, monkeypatch, tmp_path, fault, said):
    program = tmp_path / "tesseract"
    program.write_text(f'#!/bin/sh\n[ "$1" = --list-langs ] && printf "List\\nrus\\n" && exit\n{fault}\n')
    program.chmod(0o755)
    monkeypatch.setattr(tesseract, "LINE_SECONDS", 1.5 - tesseract.START_SECONDS)
    document = convert(picture(ENGLISH, "ru"))
    assert (document.pages[0].status, texts(document)[0]) == ("degraded", ENGLISH)
    assert said in document.pages[0].reason


def test_hidden_text_stands_in_for_a_script_that_nothing_reads(no_tesseract):
    from reportlab.pdfbase import pdfmetrics, ttfonts

    pdfmetrics.registerFont(ttfonts.TTFont("Noto", FONTS / "NotoSerif-Regular.ttf"))
    pdf = Pdf((550, 115)).picture(picture("ru"), 0, 0, 550, 115).text(30, 60, RUSSIAN, 14, "Noto", mode=3)
    document = pdf.convert(mode="fast")
    assert (texts(document), document.pages[0].status) == ([RUSSIAN], "degraded")
    assert document.pages[0].reason.startswith("the hidden text was kept unchecked")


def test_a_model_in_the_folder_reads_its_script_and_a_broken_one_is_named(no_tesseract, tmp_path):
    """The bundled network with another list of characters reads the Cyrillic capitals that look like Latin ones."""
    (tmp_path / "broken.onnx").write_text("no model")
    words = "ТОРТ СМЕТАНА САХАР"
    assert "broken.onnx" in convert(picture(words), lang="ru", models_dir=tmp_path).pages[0].reason
    network = networks.shipped_file(networks.RECOGNISER).read_bytes()
    (tmp_path / "cyrillic.onnx").write_bytes(network.replace(b"character", b"withheld_"))
    letters = str.maketrans("ABCEHKMOPTXbdfgijklmnqr", "АВСЕНКМОРТХбгджзийлпфцч")
    alphabet = "\r\n".join(networks.recogniser("auto").alphabet[1:-1]).translate(letters)
    (tmp_path / "cyrillic.txt").write_text(alphabet, "utf-8-sig", newline="")
    [block] = blocks(convert(picture(words), lang="ru", models_dir=tmp_path))
    assert (block.text, block.reason) == (words, "scanned page, read by cyrillic")
    (tmp_path / "cyrillic.txt").unlink()
    (tmp_path / "cyrillic.yml").write_text("PostProcess:\n  character_dict:\n  - '!'\n  - 0\n  - я\n", "utf-8")
    assert [model.alphabet for model in user_models.models_in(tmp_path, "auto")[0]] == [("!", "0", "я")]


def test_a_models_right_to_left_words_are_put_in_the_order_of_reading():
    seen = "12.5ب رهنلا"
    places = [20.0 * at + 10 for at in range(len(seen))]
    reading = Reading(TextLine(0, 0, 220, 48, 0), np.zeros((48, 220, 3)), seen, places, [1.0] * len(seen))
    assert [token.text for token in user_models._tokens(reading)] == ["النهر", "ب12.5"]


@pytest.mark.parametrize(
    ("model", "answer", "status"),
    [("hunyuan-ocr", TAMIL, "ok"), ("hunyuan-ocr", ENGLISH, "degraded"), ("lightonocr", None, "degraded")],
)
def test_a_served_model_reads_a_script_that_it_knows(no_tesseract, model, answer, status):
    with ScriptedServer("vllm", (answer or TAMIL,)) as server:
        document = convert(picture("ta"), mode="auto", endpoint=server.url, model=model)
    assert (document.pages[0].status, texts(document)) == (status, [TAMIL if status == "ok" else ""])
    assert blocks(document)[0].language == "ta"
    assert [seen.body["max_tokens"] > 64 + 2 * len(TAMIL) for seen in server.requests] == [True] * bool(answer)


def test_a_thai_vowel_that_tesseract_gives_in_two_parts_is_one_letter():
    rows = [[*"00000", "0", str(10 * at), "0", "10", "9", "90", part] for at, part in enumerate(["จ\u0e4d", "\u0e32"])]
    tokens = tesseract._tokens(rows, "จ\u0e4d\u0e32", SimpleNamespace(share=float))
    assert "".join(token.text for token in tokens) == "จ\u0e33"
