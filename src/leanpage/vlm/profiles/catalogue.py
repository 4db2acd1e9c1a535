"""The built-in profiles of served models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from leanpage.languages.tokens import Vocabulary
from leanpage.vlm.profiles import granite
from leanpage.vlm.profiles.formats import FORMATS
from leanpage.vlm.profiles.framing import Framing, Sizes
from leanpage.vlm.profiles.image_tokens import (
    COMMON_RULES,
    HUNYUAN,
    LIGHTON,
    QWEN_2_5,
    QWEN_3,
    DeepSeekTiles,
    Fixed,
    GraniteTiles,
    Grid,
    ImageRule,
    OpenAIPatches,
    OpenAITiles,
    Prefitted,
)
from leanpage.vlm.profiles.makers_prompts import MakersPrompt
from leanpage.vlm.profiles.profile import Chat, Profile, Task

_USUAL = Sizes()
# For models whose makers list languages. The others claim about a hundred, or say nothing, and are tried on any script.
_CHINESE_AND_ENGLISH = frozenset(("Latn", "Hani"))
_MAJOR_SCRIPTS = _CHINESE_AND_ENGLISH | {"Viet", "Cyrl", "Hang", "Arab"}


def with_format(profile: Profile, name: str) -> Profile:
    form = FORMATS[name]
    chat = replace(profile.chat, keeps_special_tokens=form.keeps_special_tokens)
    return replace(
        profile, format=name, structure=form.structure, read=form.read, write=form.write, fault=form.fault, chat=chat
    )


def sizes_of(profile: Profile) -> Sizes:
    return profile.frame.sizes if isinstance(profile.frame, Framing) else _USUAL


def with_image_rule(profile: Profile, rule: ImageRule, others: tuple[ImageRule, ...] | None = None) -> Profile:
    """For a server that resizes in its own way. The frames follow the rule, and `others` only raise the bound."""
    others = (profile.image_rule, *profile.other_image_rules) if others is None else others
    return replace(profile, image_rule=rule, other_image_rules=others, frame=Framing(rule, sizes_of(profile)))


def _prompts(page: str, text: str, table: str, formula: str) -> Mapping[Task, str]:
    return {Task.PAGE: page, Task.TEXT: text, Task.TABLE: table, Task.FORMULA: formula}


GENERIC = Profile(
    name="generic",
    repo="",
    licence="the model's own",
    prompts=_prompts(
        "Transcribe this page as Markdown, in reading order. Write tables in HTML and formulas in LaTeX between $ "
        "or $$. Copy exactly; do not translate, describe or comment.",
        "Transcribe the text exactly, with formulas in LaTeX between $. Output nothing else.",
        "Transcribe this table exactly as one HTML <table>, with rowspan and colspan. Output nothing else.",
        "Transcribe this formula as LaTeX. Output nothing else.",
    ),
    context_tokens=16_384,
    reads_handwriting=True,
    mends_tables=True,
    scripts=None,
    frame=Framing(QWEN_3),
    structure=None,
    read=FORMATS["markdown"].read,
    write=FORMATS["markdown"].write,
    fault=FORMATS["markdown"].fault,
    chat=Chat(text_first=True),  # so that a server can cache the part that never changes
    other_image_rules=COMMON_RULES,
    vocabulary=Vocabulary(digits_a_token=1),
)


def _profile(
    name: str, repo: str, licence: str, rule: ImageRule, form: str = "markdown", sizes: Sizes = _USUAL, **rest: Any
) -> Profile:
    usual = replace(GENERIC, chat=Chat(), other_image_rules=(), vocabulary=Vocabulary(1, tokens_an_ideograph=0.8))
    profile = replace(usual, name=name, repo=repo, licence=licence, image_rule=rule, frame=Framing(rule, sizes), **rest)
    return with_format(profile, form)


_HUNYUAN_PROMPTS = _prompts(
    "提取文档图片中正文的所有信息用 markdown 格式表示，其中页眉、页脚部分忽略，表格用 html 格式表达，"
    "文档中公式用 latex 格式表示，按照阅读顺序组织进行解析。",
    "提取图中的文字。",
    "把图中的表格解析为 HTML。",
    "识别图片中的公式，用 LaTeX 格式表示。",
)
HUNYUAN_OCR = _profile(
    "hunyuan-ocr",
    "tencent/HunyuanOCR",
    "Tencent Hunyuan Community Licence",
    HUNYUAN,
    form="hunyuan",
    restrictions="not in the EU, UK or South Korea; up to 100M monthly users; its output may not improve other models",
    prompts={task: prompt.replace(" ", "") for task, prompt in _HUNYUAN_PROMPTS.items()},  # as 1.5 spells them
    chat=Chat(system="", sampling={"temperature": 0, "repetition_penalty": 1.08}),
    context_tokens=131_072,
    most_answer_tokens=32_768,
    template_tokens=5,
)
HUNYUAN_OCR_1_0 = replace(
    with_image_rule(HUNYUAN_OCR, replace(HUNYUAN, most_pixels=4_194_304)),
    name="hunyuan-ocr-1.0",
    prompts=_HUNYUAN_PROMPTS,
    chat=Chat(system="", sampling={"temperature": 0, "repetition_penalty": 1.0}),
    context_tokens=32_768,
    most_answer_tokens=16_384,
)


def _chandra(name: str, repo: str, versions: tuple[str, ...], box: str, grid: int, step: int, context: int) -> Profile:
    own = (
        f'Transcribe this image as HTML. Put each layout block in a <div> with data-bbox="{box}", on a scale of '
        f"0-{grid}, and with a data-label such as Text, Section-Header, List-Group, Table, Equation-Block, Caption, "
        "Footnote, Page-Header, Page-Footer or Image. Write LaTeX in <math>, and give tables colspan and rowspan."
    )
    blanks = (("{bbox_scale}", str(grid)),)
    most_pixels = 6_291_456
    return _profile(
        name,
        repo,
        "modified OpenRAIL-M",
        # The makers' launcher allows smaller pictures than the checkpoint does. This least area suits both.
        Prefitted(Grid(32, QWEN_3.least_pixels, most_pixels), most_pixels, step),
        form=name,
        sizes=Sizes(page_short_side=1587),  # A4 at 192 DPI
        restrictions="free for research, personal use and firms under $2M; no use that competes with Datalab's API",
        prompts=MakersPrompt("chandra-ocr", versions, "chandra/prompts.py", "OCR_LAYOUT_PROMPT", own, blanks),
        chat=Chat(sampling={"temperature": 0, "top_p": 0.1}),
        other_image_rules=(QWEN_3,),
        context_tokens=context,
        most_answer_tokens=12_384,
    )


CHANDRA = _chandra("chandra", "datalab-to/chandra-ocr-2", ("0.2.",), "x0 y0 x1 y1", 1000, step=28, context=18_000)
CHANDRA_1 = _chandra("chandra-1", "datalab-to/chandra", ("0.1.",), "[x0, y0, x1, y1]", 1024, step=1, context=32_768)

_GRANITE_SIZES = Sizes(
    legible=granite.LEGIBLE,
    legible_in_formula=granite.LEGIBLE_IN_FORMULA,
    largest=26.0,  # as in training; the second attempt's is the largest that it reads
    largest_in_formula=300.0,  # it takes a formula for text unless it fills the picture
    roomy=1.3,
    page_short_side=None,
    page_long_side=granite.MOST_TILES * granite.TILE,
)
GRANITE_DOCLING = with_format(
    replace(
        granite.GRANITE,
        image_rule=GraniteTiles(),
        other_image_rules=(),
        frame=Framing(GraniteTiles(), _GRANITE_SIZES),
    ),
    "doctags",
)
PADDLEOCR_VL = _profile(
    "paddleocr-vl",
    "PaddlePaddle/PaddleOCR-VL",
    "Apache-2.0",
    Grid(28, 112_896, 1_003_520),
    form="otsl",
    sizes=Sizes(page_short_side=None),
    prompts=_prompts("OCR:", "OCR:", "Table Recognition:", "Formula Recognition:"),
    scripts=_MAJOR_SCRIPTS | {"Grek", "Deva", "Thai", "Taml", "Telu"},
    other_image_rules=(Grid(28, 147_456, 2_359_296),),  # transformers' defaults
    context_tokens=131_072,
)
OLMOCR = _profile(
    "olmocr",
    "allenai/olmOCR-2-7B-1025",
    "Apache-2.0",
    QWEN_2_5,
    form="olmocr",
    sizes=Sizes(page_short_side=None, page_long_side=1288),
    prompts=MakersPrompt(
        "olmocr",
        ("",),
        "olmocr/prompts/prompts.py",
        "build_no_anchoring_v4_yaml_prompt",
        "Transcribe this page as Markdown, in reading order, with formulas in LaTeX and tables in HTML. Begin with "
        "front matter that gives primary_language, is_rotation_valid, rotation_correction, is_table and is_diagram.",
    ),
    chat=Chat(text_first=True, sampling={"temperature": 0.1}),
    scripts=_CHINESE_AND_ENGLISH,
    most_answer_tokens=8000,
    template_tokens=21,  # with Qwen2.5's default system message
)
_GROUNDED = "<|grounding|>Convert the document to markdown."
DEEPSEEK_OCR = _profile(
    "deepseek-ocr",
    "deepseek-ai/DeepSeek-OCR",
    "MIT",
    DeepSeekTiles(),
    form="deepseek",
    sizes=Sizes(page_short_side=1280),  # two tiles
    prompts=_prompts(_GROUNDED, "Free OCR.", _GROUNDED, _GROUNDED),
    chat=Chat(
        vllm_extras={"vllm_xargs": {"ngram_size": 30, "window_size": 90, "whitelist_token_ids": [128821, 128822]}}
    ),
    vocabulary=Vocabulary(tokens_an_ideograph=0.8),
    context_tokens=8192,
    template_tokens=2,
)
GLM_OCR = _profile(
    "glm-ocr",
    "zai-org/GLM-OCR",
    "MIT",
    Grid(28, 6_272, 4_816_896),
    sizes=Sizes(page_short_side=1654),  # A4 at 200 DPI
    prompts=_prompts("Text Recognition:", "Text Recognition:", "Table Recognition:", "Formula Recognition:"),
    chat=Chat(sampling={"temperature": 0, "top_k": 1, "repetition_penalty": 1.1}),
    scripts=_CHINESE_AND_ENGLISH | {"Cyrl", "Hang"},
    other_image_rules=(Grid(28, 12_544, 9_633_792),),  # where a loader does not count each pixel twice
    context_tokens=131_072,
)
LIGHTONOCR = _profile(
    "lightonocr",
    "lightonai/LightOnOCR-2-1B",
    "Apache-2.0",
    LIGHTON,
    sizes=Sizes(page_short_side=None, page_long_side=LIGHTON.longest),
    prompts=dict.fromkeys(Task, ""),  # it takes the picture alone, and tends to echo a prompt
    chat=Chat(sampling={"temperature": 0.2, "top_p": 0.9}),
    scripts=frozenset(("Latn",)),
    most_answer_tokens=4096,
)
QWEN3_VL = _profile(
    "qwen3-vl", "Qwen/Qwen3-VL-8B-Instruct", "Apache-2.0", QWEN_3, chat=GENERIC.chat, context_tokens=262_144
)
QWEN2_5_VL = _profile(
    "qwen2.5-vl",
    "Qwen/Qwen2.5-VL-7B-Instruct",
    "Apache-2.0",
    QWEN_2_5,
    restrictions="the 3B and 72B models have licences of their own",
    chat=GENERIC.chat,
    scripts=_MAJOR_SCRIPTS,
    context_tokens=32_768,
    template_tokens=21,
)
OPENAI_RULES: dict[str, ImageRule] = {
    "gpt-4o": OpenAITiles(),
    "gpt-4o-mini": OpenAITiles(2833, 5667),
    "gpt-4.1": OpenAITiles(),
    "gpt-4.1-mini": OpenAIPatches(1.62, most_patches=6144, longest=2048),
    "gpt-4.1-nano": OpenAIPatches(2.46),
}
_OPENAI = [
    _profile(name, "", "OpenAI's terms", rule, chat=GENERIC.chat, vocabulary=Vocabulary(), context_tokens=128_000)
    for name, rule in OPENAI_RULES.items()
]
GEMINI_3 = _profile("gemini-3", "", "Google's terms", Fixed(1120), chat=GENERIC.chat, context_tokens=1_000_000)

PROFILES = (
    *(HUNYUAN_OCR, HUNYUAN_OCR_1_0, CHANDRA, CHANDRA_1, GRANITE_DOCLING, PADDLEOCR_VL, OLMOCR, DEEPSEEK_OCR, GLM_OCR),
    *(LIGHTONOCR, QWEN3_VL, QWEN2_5_VL, *_OPENAI, GEMINI_3, GENERIC),
)
