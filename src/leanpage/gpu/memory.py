"""The arithmetic: how much of the card each part takes with a given setting."""

import math
from dataclasses import dataclass
from enum import StrEnum

from leanpage.gpu.shapes import MIB, Shape


class Engine(StrEnum):
    VLLM = "vllm"
    LLAMA_CPP = "llama.cpp"


# With the scales of quantised blocks. Q4_K_M keeps some matrices at six bits.
BITS = {"f32": 32, "auto": 16, "bf16": 16, "f16": 16, "q8_0": 8.5, "fp8": 8, "q4_k_m": 5, "q4_0": 4.5}
RUNTIME_BYTES = {Engine.VLLM: 700 * MIB, Engine.LLAMA_CPP: 400 * MIB}  # the CUDA context, its kernels and workspaces
HEADROOM_BYTES = 256 * MIB  # for fragments, and for what the estimates miss
_GRAPH_BYTES, _GRAPH_BYTES_A_LAYER = 128 * MIB, 8 * MIB
_ENCODER_WIDTHS = {
    Engine.VLLM: (10, 3),
    Engine.LLAMA_CPP: (4, 2),
}  # how many outer and inner vectors a patch has at once


@dataclass(frozen=True, slots=True)
class Setting:
    engine: Engine
    precision: str  # of the decoder's weights
    dtype: str  # that vLLM computes in; "auto" is 16 bits, as bf16 where the card has it
    kv_type: str
    context_tokens: int  # of one request
    image_tokens: int  # of one page
    max_pixels: int | None  # None where the model fixes a picture's size
    concurrency: int
    chunk_tokens: int  # of a prompt, in one step
    eager: bool = False
    gpu_layers: int | None = None  # None for all
    encoder_on_gpu: bool = True


@dataclass(frozen=True, slots=True)
class Item:
    name: str
    bytes: int
    exact: bool
    how: str


def items_of(shape: Shape, setting: Setting) -> list[Item]:
    decoder, is_vllm = shape.decoder, setting.engine is Engine.VLLM
    layers = decoder.layers if setting.gpu_layers is None else setting.gpu_layers
    share, part = (
        layers / decoder.layers,
        "" if setting.gpu_layers is None else f", {layers} of {decoder.layers} layers",
    )
    is_exact = shape.is_read and (bool(shape.stored) or (is_vllm and setting.precision != "fp8")) and not part
    weights = decoder_bytes(shape, setting.engine, setting.precision, setting.dtype)
    token_bytes = decoder.kv_values_a_token * BITS[setting.kv_type] / 8
    requests = f"{setting.concurrency} × {setting.context_tokens:,} tokens × {token_bytes / 1024:.4g} KiB"
    kv = setting.concurrency * (setting.context_tokens * token_bytes + decoder.state_bytes)
    graphs = _GRAPH_BYTES + _GRAPH_BYTES_A_LAYER * decoder.layers if is_vllm and not setting.eager else 0
    described = f"{decoder.parameters / 1e6:,.0f}M parameters, {label(setting.precision)}{part}"
    return [
        Item("weights", round(share * weights), is_exact, described),
        *_encoder_items(shape, setting),
        Item("KV cache", round(share * kv), shape.is_read and not (decoder.state_bytes or part), requests),
        Item("activations", _activations(shape, setting), False, f"{setting.chunk_tokens:,} tokens in a step"),
        Item("graphs", graphs, not graphs, "CUDA graphs" if graphs else "none are kept"),
        Item("runtime", RUNTIME_BYTES[setting.engine], False, "the CUDA context and kernels"),
        Item("headroom", HEADROOM_BYTES, False, "for fragments and errors"),
    ]


def needed_bytes(shape: Shape, setting: Setting) -> int:
    return sum(item.bytes for item in items_of(shape, setting))


def label(precision: str) -> str:
    return "16 bits" if precision == "auto" else precision


def decoder_bytes(shape: Shape, engine: Engine, precision: str, dtype: str) -> int:
    """On the card. llama.cpp looks embeddings up on the CPU, and vLLM does not quantise them."""
    decoder = shape.decoder
    if shape.stored:
        return shape.stored.decoder_bytes - shape.stored.host_bytes
    if engine is Engine.LLAMA_CPP:
        on_card = decoder.parameters - (0 if decoder.is_tied else decoder.embedding_parameters)
        return math.ceil(on_card * BITS[precision] / 8)
    tables = min(decoder.embedding_parameters * (1 if decoder.is_tied else 2), decoder.parameters)
    return math.ceil(((decoder.parameters - tables) * BITS[precision] + tables * BITS[dtype]) / 8)


def encoder_bytes(shape: Shape, dtype: str) -> int:
    known = shape.stored.encoder_bytes if shape.stored else None
    return known or round(shape.encoder.parameters * BITS[dtype] / 8)


def _encoder_items(shape: Shape, setting: Setting) -> list[Item]:
    if not setting.encoder_on_gpu:
        return [Item(name, 0, True, "on the CPU") for name in ("vision encoder", "vision peak")]
    encoder, is_vllm = shape.encoder, setting.engine is Engine.VLLM
    patches = (None if is_vllm else encoder.tile_patches) or setting.image_tokens * encoder.patches_a_token
    outer, inner = _ENCODER_WIDTHS[setting.engine]
    peak = patches * (outer * encoder.width + inner * encoder.inner_width) * _value_bytes(setting)
    is_exact = bool(shape.stored.encoder_bytes) if shape.stored else shape.is_read and is_vllm
    weights = encoder_bytes(shape, setting.dtype)
    return [
        Item("vision encoder", weights, is_exact, f"{encoder.parameters / 1e6:,.0f}M parameters"),
        Item("vision peak", peak, False, f"{patches:,} patches at once"),
    ]


def _activations(shape: Shape, setting: Setting) -> int:
    """llama.cpp keeps room for every token's logits, and vLLM for each request's."""
    decoder, tokens = shape.decoder, setting.chunk_tokens
    layer = tokens * (6 * decoder.width + 3 * decoder.inner_width) * _value_bytes(setting)
    if setting.engine is Engine.VLLM:
        return layer + 4 * setting.concurrency * decoder.vocabulary * 4
    return max(layer + 4 * tokens * setting.context_tokens, 4 * tokens * (decoder.vocabulary + 2 * decoder.width))


def _value_bytes(setting: Setting) -> int:
    return 4 if setting.engine is Engine.LLAMA_CPP or setting.dtype == "f32" else 2
