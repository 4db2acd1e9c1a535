"""What pictures, prompts and answers cost, and the sizes at which regions are shown."""

import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanpage.document.geometry import Box
from leanpage.document.model import Cell, Kind, Table
from leanpage.vlm.engines import hub
from leanpage.vlm.engines.granite.model import GRANITE_DOCLING
from leanpage.vlm.engines.granite.prompt import Vocabulary
from leanpage.vlm.profiles.catalogue import sizes_of, with_image_rule
from leanpage.vlm.profiles.choosing import built_in
from leanpage.vlm.profiles.framing import MOST_ASPECT
from leanpage.vlm.profiles.granite import GRANITE
from leanpage.vlm.profiles.image_tokens import GraniteTiles, Grid, OpenAIPatches, OpenAITiles
from leanpage.vlm.profiles.profile import Piece, Task

PROFILES = built_in()
REGIONS = (Task.TEXT, Task.TABLE, Task.FORMULA)
A4, LETTER = (595.28, 841.89), (612, 792)
every_profile = pytest.mark.parametrize("profile", PROFILES.values(), ids=list(PROFILES))


@pytest.mark.parametrize(
    ("name", "tokens"),
    {
        "hunyuan-ocr-1.0": (317, 2202, 4106),
        "hunyuan-ocr": (317, 2202, 8692),
        "chandra-1": (300, 2145, 6138),
        "chandra": (300, 2090, 6138),
        "granite-docling": (862, 863, 863),
        "paddleocr-vl": (391, 1260, 1260),
        "deepseek-ocr": (273, 903, 903),
        "glm-ocr": (391, 2772, 6045),
        "lightonocr": (414, 2145, 2145),
        "qwen2.5-vl": (391, 2772, 11125),
        "olmocr": (391, 2772, 11125),
        "qwen3-vl": (300, 2145, 8580),
    }.items(),
)
def test_image_tokens_are_those_of_the_makers_preprocessing(name, tokens):
    sizes = ((640, 480), (1240, 1754), (2480, 3508))
    assert tuple(PROFILES[name].image_tokens(*size) for size in sizes) == tokens
    assert all(PROFILES["generic"].most_image_tokens(*size) >= count for size, count in zip(sizes, tokens, strict=True))


def test_openais_rules():
    assert [OpenAITiles().tokens(*size) for size in ((1240, 1754), (1024, 1024), (300, 200))] == [1105, 765, 255]
    assert [OpenAIPatches().tokens(*size) for size in ((1024, 1024), (1800, 2400))] == [1024, 1452]
    assert PROFILES["gpt-4.1-mini"].image_tokens(1024, 1024) == math.ceil(1024 * 1.62)


def test_the_bound_covers_a_server_that_resizes_otherwise():
    assert PROFILES["chandra"].most_image_tokens(1240, 1754) == 2145
    assert PROFILES["paddleocr-vl"].most_image_tokens(2480, 3508) > 2900


@pytest.mark.parametrize(
    ("name", "page", "tokens"),
    [
        ("hunyuan-ocr", A4, 45 * 33 + 2),
        ("generic", A4, 45 * 32),
        ("qwen3-vl", LETTER, 41 * 32),
        ("chandra", A4, 3500),
        ("granite-docling", A4, 863),
        ("granite-docling", LETTER, 1127),
        ("olmocr", A4, 1518),
        ("olmocr", LETTER, 1656),
        ("deepseek-ocr", A4, 903),
        ("paddleocr-vl", A4, 1260),
    ],
)
def test_a_page_has_the_size_that_its_makers_intend(name, page, tokens):
    frame = PROFILES[name].frame(Task.PAGE, *page, 0, False)
    assert (frame.size, frame.tokens) == (None, tokens)


@every_profile
def test_a_long_receipt_leaves_room_for_the_answer(profile):
    assert profile.frame(Task.PAGE, 200, 6000, 0, False).tokens < profile.context_tokens / 2


@pytest.mark.slow
@every_profile
@given(st.sampled_from(REGIONS), st.floats(1, 3000), st.floats(1, 300), st.floats(3, 60), st.booleans(), st.booleans())
def test_any_region_fits_a_frame_that_is_not_resampled(profile, task, long, short, em, roomy, upright):
    width, height = (short * em, long * em) if upright else (long * em, short * em)
    frame = profile.frame(task, width, height, em, roomy)
    assert math.ceil(width * frame.scale) <= frame.size[0]
    assert math.ceil(height * frame.scale) <= frame.size[1]
    assert max(frame.size) <= MOST_ASPECT * min(frame.size)
    assert frame.tokens == profile.image_tokens(*frame.size) <= profile.most_image_tokens(*frame.size)
    if isinstance(grid := getattr(profile.image_rule, "grid", profile.image_rule), Grid):
        assert tuple(count * grid.patch for count in grid.patches(*frame.size)) == frame.size


@pytest.mark.slow
@every_profile
@given(st.sampled_from(REGIONS), st.floats(1, 30), st.floats(1, 12), st.floats(3, 60))
def test_a_usual_region_is_legible_and_larger_on_the_second_attempt(profile, task, width, height, em):
    first, second = (profile.frame(task, width * em, height * em, em, roomy) for roomy in (False, True))
    sizes = sizes_of(profile)
    assert first.scale * em > 0.999 * (sizes.legible_in_formula if task is Task.FORMULA else sizes.legible)
    fills_the_largest_picture = profile.name == "granite-docling" and task is Task.FORMULA
    assert second.scale >= 1.15 * first.scale or (fills_the_largest_picture and second.scale < 0.9 * first.scale)


def test_large_print_costs_no_more_than_small_print():
    frames = [PROFILES["qwen3-vl"].frame(Task.TEXT, 39 * em, 9 * em, em, False) for em in (6, 10, 48)]
    assert {(frame.size, frame.tokens) for frame in frames} == {((640, 160), 100)}


def test_the_least_area_is_used_for_larger_text():
    frame = PROFILES["hunyuan-ocr"].frame(Task.TEXT, 300, 60, 10, False)
    assert frame.scale * 10 > 32
    assert frame.tokens < 280


def test_a_region_at_the_models_limit_still_gets_another_view():
    first, second = (PROFILES["paddleocr-vl"].frame(Task.TABLE, 550, 800, 6, roomy) for roomy in (False, True))
    assert first.tokens > 1200
    assert second.scale < 0.9 * first.scale


def test_a_formula_fills_served_granites_picture():
    frame = PROFILES["granite-docling"].frame(Task.FORMULA, 100, 20, 10, False)
    assert frame.size == (2048, 512)
    assert frame.scale * 100 > 1950


def test_served_granite_is_framed_by_whichever_tiling_the_server_has():
    served = PROFILES["granite-docling"]
    other = with_image_rule(served, GraniteTiles(enlarges=False))
    frames = [profile.frame(Task.TEXT, 300, 60, 10, False) for profile in (served, other)]
    assert [(frame.size, frame.tokens) for frame in frames] == [((2048, 512), 332), ((1024, 512), 200)]
    assert other.most_image_tokens(1024, 512) == served.image_tokens(1024, 512) == 597


@every_profile
def test_every_task_has_a_prompt_with_a_bound(profile):
    for task in Task:
        assert profile.template_tokens <= profile.prompt_tokens(task) < profile.most_prompt_tokens(task)


@pytest.fixture(scope="module")
def vocabulary():
    folder = hub.local_folder(GRANITE_DOCLING) or hub.download(GRANITE_DOCLING, lambda *_: None)
    return Vocabulary(folder / "tokenizer.json")


@pytest.mark.parametrize("task", Task)
def test_granites_input_tokens_are_exact(vocabulary, task):
    for width, height in ((90, 14), (300, 200), A4):
        for profile in (GRANITE, PROFILES["granite-docling"]):
            frame = profile.frame(task, width, height, 10, False)
            real = len(vocabulary.prompt(frame.tiles, profile.prompts[task]).tokens)
            assert frame.tokens + profile.prompt_tokens(task) == real


def test_a_changed_prompt_is_counted_anew(vocabulary):
    prompt = "Überführe diese Seite in DocTags, und lass dabei die Kopfzeilen und die Fußzeilen weg."
    profile = replace(GRANITE, prompts=dict.fromkeys(Task, prompt))
    real = len(vocabulary.prompt((1, 1), prompt).tokens) - 67
    assert profile.prompt_tokens(Task.PAGE) == pytest.approx(real, rel=0.25)
    assert profile.most_prompt_tokens(Task.PAGE) >= real


BOX = Box(0.1, 0.25, 0.9, 0.4)
ROWS = [("Item", "Quantity", "Price"), ("Copper wire", "12", "1,204.50"), ("Hinges", "", "37.00"), ("Total", "", "9%")]
TABLE = Table(4, 3, [Cell(r, c, text, BOX) for r, row in enumerate(ROWS) for c, text in enumerate(row)])
TEXTS = {
    "English": "The ferry leaves the harbour at 7:45, and passengers with bicycles are asked to arrive early. ",
    "German": "Die Fähre verlässt den Hafen um 7:45 Uhr, und Reisende mit Fahrrädern sollten früher eintreffen. ",
    "Dutch": "De veerboot vertrekt om kwart voor acht uit de haven, en reizigers met fietsen moeten eerder komen. ",
    "Russian": "Паром отходит из гавани утром, и пассажиров с велосипедами просят приходить заранее. ",
    "Greek": "Το πλοίο φεύγει από το λιμάνι το πρωί και οι επιβάτες πρέπει να έρθουν νωρίς. ",
    "Arabic": "تغادر العبارة الميناء في الصباح، ويرجى من الركاب الوصول مبكرا. ",
    "Hindi": "नाव सुबह बंदरगाह से निकलती है और यात्रियों से जल्दी आने का अनुरोध है। ",
    "Tamil": "படகு காலையில் துறைமுகத்திலிருந்து புறப்படும். ",
    "Thai": "เรือข้ามฟากออกจากท่าเรือในตอนเช้า ",
    "Chinese": "渡轮早上从港口出发，请携带自行车的乘客提前到达。",
    "Korean": "여객선은 아침에 항구를 떠나며 승객은 일찍 도착해야 합니다. ",
}
ANSWERS = {name: (Task.TEXT, Piece(Kind.PARAGRAPH, text * 4, BOX)) for name, text in TEXTS.items()} | {
    "short": (Task.PAGE, Piece(Kind.HEADING, "Results", BOX)),
    "table": (Task.TABLE, Piece(Kind.TABLE, "", BOX, table=TABLE)),
    "formula": (Task.FORMULA, Piece(Kind.FORMULA, r"\sum_{i=1}^{12}\frac{\alpha_i}{x^2+1}\leq\mathbf{b}", BOX)),
}


@pytest.mark.parametrize(("task", "piece"), ANSWERS.values(), ids=list(ANSWERS))
def test_answer_tokens_are_near_the_tokenizers_count(vocabulary, task, piece):
    real = len(vocabulary.encode(GRANITE.write(task, [piece]))) + 1
    assert GRANITE.answer_tokens(task, [piece]) == pytest.approx(real, rel=0.25)
