"""The shapes of well-known models, from their published configurations and file sizes, for when no file is at hand."""

from dataclasses import replace

from leanpage.gpu.shapes import MIB, Decoder, Encoder, Shape

_M = 1_000_000
USUAL_ENCODER = Encoder(430 * _M, 1152, 4304)  # SigLIP's, on which most are built


def _gguf(repo: str, *precisions: str) -> dict[str, str]:
    return {precision: f"{repo}:{precision.upper()}" for precision in precisions}


# A decoder: parameters; layers, KV heads, head width; width, inner width; vocabulary, context, tied.
_HUNYUAN = Shape(
    "hunyuan-ocr",
    Decoder(539 * _M, 24, 8, 128, 1024, 3584, 120_818, 131_072, True),
    Encoder(490 * _M, 1152, 4304),
    "tencent/HunyuanOCR",
    published=_gguf("ggml-org/HunyuanOCR-GGUF", "bf16", "q8_0"),
)
_QWEN_3 = Shape(
    "qwen3-vl",
    Decoder(8191 * _M, 36, 8, 128, 4096, 12_288, 151_936, 262_144, False),
    Encoder(576 * _M, 1152, 4304),
    "Qwen/Qwen3-VL-8B-Instruct",
    published=_gguf("Qwen/Qwen3-VL-8B-Instruct-GGUF", "f16", "q8_0", "q4_k_m"),
)
_QWEN_2_5 = Shape(
    "qwen2.5-vl",
    Decoder(7616 * _M, 28, 4, 128, 3584, 18_944, 152_064, 128_000, False),
    Encoder(677 * _M, 1280, 3420),
    "Qwen/Qwen2.5-VL-7B-Instruct",
    published=_gguf("ggml-org/Qwen2.5-VL-7B-Instruct-GGUF", "f16", "q8_0", "q4_k_m"),
)

KNOWN = (
    Shape(
        "granite-docling",
        Decoder(164_006_208, 30, 3, 64, 576, 1536, 100_352, 8192, True),
        Encoder(93_511_680, 768, 3072, patches_a_token=16, tile_patches=1024),
        "ibm-granite/granite-docling-258M",
        published=_gguf("ggml-org/granite-docling-258M-GGUF", "f16", "q8_0"),
        overflows_f16=True,  # it then writes nothing but "!"
    ),
    _HUNYUAN,
    replace(_HUNYUAN, name="hunyuan-ocr-1.0", location="HunyuanOCR/v1.0", published={}),
    Shape(
        "chandra",
        Decoder(4841 * _M, 32, 4, 256, 2560, 9216, 248_320, 262_144, False, linear_layers=24, state_bytes=50 * MIB),
        Encoder(334 * _M, 1024, 4096),
        "datalab-to/chandra-ocr-2",
        published=_gguf("mradermacher/chandra-ocr-2-GGUF", "q8_0", "q4_k_m"),
    ),
    replace(_QWEN_3, name="chandra-1", location="datalab-to/chandra", published={}),
    Shape(
        "paddleocr-vl",
        Decoder(467 * _M, 18, 2, 128, 1024, 3072, 103_424, 131_072, False),
        Encoder(492 * _M, 1152, 4304),
        "PaddlePaddle/PaddleOCR-VL",
    ),
    replace(_QWEN_2_5, name="olmocr", location="allenai/olmOCR-2-7B-1025", published={}),
    Shape(
        "deepseek-ocr",
        Decoder(2935 * _M, 12, 10, 128, 1280, 7168, 129_280, 8192, False),
        Encoder(401 * _M, 1024, 4096, patches_a_token=16, tile_patches=4096),
        "deepseek-ai/DeepSeek-OCR",
        published=_gguf("ggml-org/DeepSeek-OCR-GGUF", "q8_0"),
    ),
    Shape(
        "glm-ocr",
        Decoder(673 * _M, 16, 8, 128, 1536, 4608, 59_392, 131_072, False),
        Encoder(434 * _M, 1024, 4096),
        "zai-org/GLM-OCR",
        published=_gguf("ggml-org/GLM-OCR-GGUF", "q8_0"),
    ),
    Shape(
        "lightonocr",
        Decoder(596 * _M, 28, 8, 128, 1024, 3072, 151_936, 16_384, True),
        Encoder(410 * _M, 1024, 4096),
        "lightonai/LightOnOCR-2-1B",
    ),
    _QWEN_3,
    Shape(
        "qwen3-vl-4b",
        Decoder(4022 * _M, 36, 8, 128, 2560, 9728, 151_936, 262_144, True),
        Encoder(415 * _M, 1024, 4096),
        "Qwen/Qwen3-VL-4B-Instruct",
        published=_gguf("Qwen/Qwen3-VL-4B-Instruct-GGUF", "f16", "q8_0", "q4_k_m"),
    ),
    _QWEN_2_5,
)


def known(name: str) -> Shape | None:
    """By a profile's name or the very hub id. A similar id may be a model of another size."""
    return next((shape for shape in KNOWN if name.casefold() in (shape.name, shape.location.casefold())), None)
