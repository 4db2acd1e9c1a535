"""Finding a profile, making one from the settings, and taking a prompt from its makers' package."""

import sys
from dataclasses import replace

import pytest

from leanpage.vlm.profiles.choosing import built_in, profile_for
from leanpage.vlm.profiles.profile import Task
from leanpage.vlm.profiles.user import user_profile


@pytest.mark.slow
@pytest.mark.parametrize(
    ("served", "name"),
    {
        "tencent/HunyuanOCR": "hunyuan-ocr",
        "HunyuanOCR-1.5-1.0B-Q8_0.gguf": "hunyuan-ocr",
        "/models/HunyuanOCR/v1.0/": "hunyuan-ocr-1.0",
        "CHANDRA": "chandra",
        "datalab-to/chandra-ocr-2": "chandra",
        "datalab-to/chandra": "chandra-1",
        "/cache/models--datalab-to--chandra/snapshots/2f0c": "chandra-1",
        r"C:\olmocr\granite-docling-258M-BF16.gguf": "granite-docling",
        "ibm/granite-docling:258m": "granite-docling",
        "PaddlePaddle/PaddleOCR-VL-1.6": "paddleocr-vl",
        "allenai/olmOCR-2-7B-1025-FP8": "olmocr",
        "deepseek-ocr:3b": "deepseek-ocr",
        "hf.co/ggml-org/GLM-OCR-GGUF:Q8_0": "glm-ocr",
        "Qwen3VL-2B-Instruct-Q4_K_M.gguf": "qwen3-vl",
        "/home/chandra/qwen2.5vl:7b": "qwen2.5-vl",
        "lightonai/LightOnOCR-2-1B": "lightonocr",
        "openai/gpt-4o-2024-08-06": "gpt-4o",
        "gpt-4o-mini-2024-07-18": "gpt-4o-mini",
        "gpt-4o-mini-tts": None,
        "deepseek-ai/DeepSeek-OCR-2": None,
        "/home/chandra/llama.gguf": None,
        "Qwen/Qwen3-8B": None,
        "Qwen/Qwen3-VL-Embedding-2B": None,
        "": None,
    }.items(),
)
def test_a_served_id_finds_its_profile(served, name):
    assert profile_for(served, {}) is built_in().get(name)


def test_only_granite_claims_to_have_been_tried():
    assert [name for name, profile in built_in().items() if profile.tried] == ["granite-docling"]
    assert not user_profile("mine", {"based_on": "granite-docling"}).tried


def test_a_users_profile_comes_first_by_its_name_and_by_its_model():
    users = {"Mine": user_profile("Mine", {"model": "tencent/HunyuanOCR"}), "glm-ocr": user_profile("glm-ocr", {})}
    assert profile_for("mine", users) is profile_for("Tencent/HunyuanOCR", users) is users["Mine"]
    assert profile_for("zai-org/GLM-OCR", users) is users["glm-ocr"]


def test_a_users_profile_changes_only_what_it_names():
    base = built_in()["hunyuan-ocr"]
    profile = user_profile(
        "tuned",
        {
            "based_on": "hunyuan-ocr",
            "model": "shop/tuned",
            "prompts": {"table": "Table, please."},
            "format": "deepseek",
            "sampling": {"temperature": 0.2},
            "licence": "MIT",
            "context_tokens": 4096,
            "pixels_per_em": 32,
            "image_tokens": {"rule": "grid", "patch": 16, "least_pixels": 256, "most_pixels": 10**6, "extra_tokens": 2},
        },
    )
    assert profile.prompts == {**base.prompts, Task.TABLE: "Table, please."}
    assert profile.chat == replace(
        base.chat, sampling={"temperature": 0.2, "repetition_penalty": 1.08}, keeps_special_tokens=True
    )
    assert (profile.model, profile.licence, profile.restrictions) == ("shop/tuned", "MIT", "")
    assert (profile.context_tokens, profile.most_answer_tokens) == (4096, base.most_answer_tokens)
    assert profile.image_tokens(160, 160) == profile.most_image_tokens(160, 160) == 102
    assert profile.frame(Task.TEXT, 100, 20, 10, False).size == (336, 80)
    assert profile.read(Task.PAGE, "text[[0, 0, 999, 999]]\nHello")[0].box == (0, 0, 1, 1)


@pytest.mark.parametrize(
    ("rule", "tokens"),
    [("deepseek-ocr", 903), ({"rule": "tiles"}, 1105), ({"rule": "patches", "factor": 2, "most_patches": 4000}, 4290)],
)
def test_a_users_image_rule(rule, tokens):
    assert user_profile("mine", {"image_tokens": rule}).image_tokens(1240, 1754) == tokens


GRID = {"rule": "grid", "patch": 28, "least_pixels": 3136, "most_pixels": 10**6}


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ({"promt\ns": {}}, "promt"),
        ({"based_on": "nothing"}, "based_on"),
        ({"based_on": ["generic"]}, "based_on"),
        ({"model": " "}, "model"),
        ({"system": 3}, "system"),
        ({"prompts": "Read."}, "prompts"),
        ({"prompts": {"chart": "Read."}}, "prompts.chart"),
        ({"prompts": {"page": 1}}, "prompts.page"),
        ({"format": "pdf"}, "format"),
        ({"sampling": {"seed": 1}}, "sampling.seed"),
        ({"sampling": {"temperature": float("nan")}}, "sampling.temperature"),
        ({"sampling": {"top_k": 1.5}}, "sampling.top_k"),
        ({"context_tokens": True}, "context_tokens"),
        ({"pixels_per_em": 0}, "pixels_per_em"),
        ({"image_tokens": 256}, "image_tokens"),
        ({"image_tokens": {}}, "image_tokens.rule"),
        ({"image_tokens": {"rule": "grid"}}, "image_tokens.patch"),
        ({"image_tokens": GRID | {"patch": 0}}, "image_tokens.patch"),
        ({"image_tokens": GRID | {"most_pixels": 3136}}, "image_tokens.most_pixels"),
        ({"image_tokens": GRID | {"factor": 2}}, "image_tokens.factor"),
    ],
)
def test_a_bad_setting_is_refused_in_one_line_that_names_it(table, key):
    with pytest.raises(ValueError, match=rf"\Aprofiles\.mine\.{key} [^\n]+\Z"):
        user_profile("mine", table)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The prompt of a profile when a package of its makers' name holds this source."""

    def prompt(name, version, source):
        prompts = replace(built_in()[name].prompts)  # without what it has looked up already
        (tmp_path / prompts.file).parent.mkdir(parents=True)
        (tmp_path / prompts.file).write_text(source)
        (tmp_path / prompts.file.partition("/")[0] / "__init__.py").write_text("raise SystemExit")
        record = tmp_path / f"{prompts.distribution.replace('-', '_')}-{version}.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Name: {prompts.distribution}\nVersion: {version}\n")
        monkeypatch.syspath_prepend(tmp_path)
        return prompts[Task.TABLE]

    return prompt


SOURCE = """
import something_heavy
TAGS = ["p"]
END = f" Use {TAGS}. ".strip()
OCR_LAYOUT_PROMPT = f"Scale {{bbox_scale}}. {END}"
raise SystemExit
"""


def test_the_makers_prompt_is_read_without_running_their_code(installed):
    assert installed("chandra-1", "0.1.9", SOURCE) == "Scale 1024. Use ['p']."
    assert "chandra" not in sys.modules


def test_a_prompt_may_be_what_a_function_returns(installed):
    assert installed("olmocr", "0.4.27", "def build_no_anchoring_v4_yaml_prompt():\n    return 'a' 'b'") == "ab"


@pytest.mark.parametrize(
    ("version", "source"),
    [
        ("0.1.9", SOURCE),
        ("0.2.0", "def ("),
        ("0.2.0", "OCR_LAYOUT_PROMPT = load()"),
        ("0.2.0", "OCR_LAYOUT_PROMPT = 1"),
    ],
)
def test_our_own_prompt_stands_in_for_another_version_or_a_broken_package(installed, version, source):
    assert "0-1000" in installed("chandra", version, source)
