"""A model's shape from its config.json and the headers of its safetensors files."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leanpage.errors import InputError, cause_of
from leanpage.gpu.known import USUAL_ENCODER
from leanpage.gpu.shapes import Decoder, Encoder, Shape, Stored
from leanpage.textfiles import read_text

CONFIG_FILE = "config.json"
_LARGEST_HEADER = 100_000_000  # the format's own limit
_OF_THE_ENCODER = re.compile(r"vis(ual|ion)|(^|\.)(vit|sam_model|connector|mlp_AR)\.|projector")
_NEVER_LOADED = re.compile(r"(^|\.)mtp\.")  # a drafter


@dataclass(frozen=True, slots=True)
class Tensor:
    parameters: int
    bytes: int


def shape_of_folder(folder: Path) -> Shape:
    """Raises InputError."""
    config = config_in(folder / CONFIG_FILE)
    tensors = {name: one for path in sorted(folder.glob("*.safetensors")) for name, one in _header(path).items()}
    index = folder / "model.safetensors.index.json"
    shards = set(config_in(index).get("weight_map", {}).values()) if index.is_file() else set()
    if missing := sorted(name for name in shards if not (folder / name).is_file()):
        raise InputError(f"{folder}: {missing[0]} is missing; finish the download")
    return shape_of(config, tensors, str(folder))


def config_in(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(config, dict):
        raise InputError(f"{path}: not a model's configuration")
    return config


def shape_of(config: Mapping[str, Any], tensors: Mapping[str, Tensor], location: str) -> Shape:
    if not tensors:
        raise InputError(f"{location}: it has no .safetensors or .gguf files")
    try:
        return _shape(config, tensors, location)
    except (KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        fault = f"lacks {error}" if isinstance(error, KeyError) else f"has a wrong value ({error})"
        raise InputError(f"{location}: its {CONFIG_FILE} {fault}") from None


def _shape(config: Mapping[str, Any], tensors: Mapping[str, Tensor], location: str) -> Shape:
    nested: Mapping[str, Any] = next(
        (config[key] for key in ("text_config", "language_config", "llm_config") if config.get(key)), {}
    )
    text, vision = {**config, **nested}, config.get("vision_config") or {}
    has_head = any("lm_head" in name for name in tensors)
    is_tied = bool(text.get("tie_word_embeddings", config.get("tie_word_embeddings"))) or not has_head
    used = {n: t for n, t in tensors.items() if not _NEVER_LOADED.search(n) and not (is_tied and "lm_head" in n)}
    seeing = [tensor for name, tensor in used.items() if _OF_THE_ENCODER.search(name)]
    writing = [tensor for name, tensor in used.items() if not _OF_THE_ENCODER.search(name)]
    if not seeing:
        raise InputError(f"{location}: not a vision-language model of a kind that can be served")
    heads, width = int(text["num_attention_heads"]), int(text["hidden_size"])
    linear = list(text.get("layer_types") or ()).count("linear_attention")
    state = math.prod(text.get(f"linear_{key}", 0) for key in ("num_value_heads", "key_head_dim", "value_head_dim"))
    decoder = Decoder(
        sum(tensor.parameters for tensor in writing),
        int(text["num_hidden_layers"]),
        int(text.get("num_key_value_heads") or heads),
        int(text.get("head_dim") or width // heads),
        width,
        int(text.get("intermediate_size") or 4 * width),
        int(text["vocab_size"]),
        int(text["max_position_embeddings"]),
        is_tied,
        linear,
        4 * linear * state,
    )
    outer = int(vision.get("embed_dim") or vision.get("hidden_size") or USUAL_ENCODER.width)
    merge = int(config.get("scale_factor") or vision.get("spatial_merge_size") or 2)
    tile = (vision["image_size"] // vision["patch_size"]) ** 2 if config.get("model_type") == "idefics3" else None
    inner = int(vision.get("intermediate_size") or 4 * outer)
    encoder = Encoder(sum(tensor.parameters for tensor in seeing), outer, inner, merge**2, tile)
    stored = None
    if quantised := text.get("quantization_config"):
        sizes = (sum(tensor.bytes for tensor in part) for part in (writing, seeing))
        stored = Stored(str(quantised.get("quant_method", "quantised")), *sizes)
    return Shape(str(config.get("model_type", "")), decoder, encoder, location, True, True, stored)


def _header(path: Path) -> dict[str, Tensor]:
    try:
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            entries = json.loads(file.read(length if length <= _LARGEST_HEADER else 0))
        entries.pop("__metadata__", None)
        return {
            name: Tensor(math.prod(entry["shape"]), entry["data_offsets"][1] - entry["data_offsets"][0])
            for name, entry in entries.items()
        }
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {cause_of(error)}") from None
    except (ValueError, KeyError, TypeError, AttributeError, IndexError):
        raise InputError(
            f"{path}: not a safetensors file; if it is tiny, it may be a link left by git without LFS"
        ) from None
