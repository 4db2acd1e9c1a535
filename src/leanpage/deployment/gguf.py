"""A model's shape from the header of a GGUF file.

The `gguf` package maps every entry of the vocabulary, which takes seconds. This skips over them.
"""

import math
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from leanpage.capacity.known import USUAL_ENCODER
from leanpage.capacity.shapes import Decoder, Encoder, Shape, Stored
from leanpage.errors import InputError, cause_of

MAGIC = b"GGUF"
_SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_LONGEST_KEPT = 1024  # entries of an array, or bytes of a string
_MOST_ENTRIES = 2_000_000
_TENSOR_TYPES = {0: "f32", 1: "f16", 2: "q4_0", 3: "q4_1", 6: "q5_0", 7: "q5_1", 8: "q8_0", 30: "bf16"}
_TENSOR_TYPES |= {10: "q2_k", 11: "q3_k", 12: "q4_k", 13: "q5_k", 14: "q6_k"}
_SHARD = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")


@dataclass(frozen=True, slots=True)
class _Tensor:
    sides: tuple[int, ...]
    type: int
    bytes: int


@dataclass(frozen=True, slots=True)
class _Header:
    values: dict[str, Any]
    tensors: dict[str, _Tensor]

    @property
    def is_encoder(self) -> bool:
        return self.values.get("general.architecture") == "clip"

    @property
    def parameters(self) -> int:
        return sum(math.prod(tensor.sides) for tensor in self.tensors.values())

    @property
    def bytes(self) -> int:
        return sum(tensor.bytes for tensor in self.tensors.values())


def shape_of_gguf(path: Path, projector: Path | None) -> Shape:
    """Raises InputError. Without `projector`, the encoder's file is looked for beside the model's."""
    header = _whole(path)
    if header.is_encoder:
        raise InputError(f"{path}: this is a vision encoder; name the model's file, and this one with --mmproj")
    try:
        decoder = _decoder(header)
    except (KeyError, TypeError, ZeroDivisionError) as error:
        raise InputError(f"{path}: not a language model that can be planned: it lacks {error}") from None
    projector = projector or _projector_beside(path, decoder.width)
    vision = _read(projector) if projector else None
    if vision and not vision.is_encoder:
        raise InputError(f"{projector}: this is no vision encoder")
    usual = max(
        header.tensors.values(), key=lambda t: sum(o.bytes for o in header.tensors.values() if o.type == t.type)
    )
    host_bytes = 0 if decoder.is_tied else header.tensors["token_embd.weight"].bytes
    stored = Stored(
        _TENSOR_TYPES.get(usual.type, "quantised"), header.bytes, vision.bytes if vision else None, host_bytes
    )
    name = " ".join(str(header.values.get(key, "")) for key in ("general.name", "tokenizer.ggml.pre"))
    encoder = _encoder(vision) if vision else USUAL_ENCODER
    return Shape(name, decoder, encoder, str(path), True, True, stored, True, str(projector or ""))


def _decoder(header: _Header) -> Decoder:
    prefix = f"{header.values['general.architecture']}."
    said = {key.removeprefix(prefix): value for key, value in header.values.items()}

    def most(key: str, otherwise: int | None = None) -> int:
        value = said[key] if otherwise is None else said.get(key, otherwise)
        return int(max(value) if isinstance(value, list) else value)

    layers, width, heads = most("block_count"), most("embedding_length"), most("attention.head_count")
    linear = len({name.split(".")[1] for name in header.tensors if re.match(r"blk\.\d+\.ssm_", name)})
    return Decoder(
        header.parameters,
        layers,
        most("attention.head_count_kv", heads),
        most("attention.key_length", width // heads),
        width,
        most("feed_forward_length", 4 * width),
        header.tensors["token_embd.weight"].sides[-1],
        most("context_length"),
        "output.weight" not in header.tensors,
        linear,
        4 * linear * most("ssm.inner_size", 0) * most("ssm.state_size", 0),
    )


def _encoder(header: _Header) -> Encoder:
    said = {key.removeprefix("clip.vision."): value for key, value in header.values.items()}
    width, inner = said.get("embedding_length"), said.get("feed_forward_length")
    merge = said.get("projector.scale_factor") or said.get("spatial_merge_size") or 2
    has_tiles = said.get("clip.projector_type") in ("idefics3", "deepseekocr") and said.get("patch_size")
    tile = (said.get("image_size", 0) // said["patch_size"]) ** 2 if has_tiles else None
    return Encoder(header.parameters, width or USUAL_ENCODER.width, inner or USUAL_ENCODER.inner_width, merge**2, tile)


def _projector_beside(path: Path, width: int) -> Path | None:
    """One that puts out vectors of the model's width, and among several the one whose name is most like it."""
    from difflib import SequenceMatcher

    fitting = []
    for other in sorted(path.parent.glob("*.gguf")):
        try:
            header = _read(other, only_if_encoder=True)
        except InputError:
            continue
        if header.is_encoder and header.values.get("clip.vision.projection_dim", width) == width:
            fitting.append(other)
    return max(fitting, key=lambda other: SequenceMatcher(None, path.name, other.name).ratio(), default=None)


def _whole(path: Path) -> _Header:
    """A large model is split over numbered files."""
    if not (shard := _SHARD.search(path.name)):
        return _read(path)
    names = (f"{path.name[: shard.start()]}-{n:05}-of-{shard[1]}.gguf" for n in range(1, max(int(shard[1]), 1) + 1))
    parts = [_read(path.with_name(name)) for name in names]
    return _Header(parts[0].values, {name: tensor for part in parts for name, tensor in part.tensors.items()})


def _read(path: Path, only_if_encoder: bool = False) -> _Header:
    try:
        with path.open("rb") as file:
            if file.read(4) != MAGIC:
                raise InputError(f"{path}: not a GGUF file; if it is tiny, it may be a link left by git without LFS")
            _, tensor_count, value_count = _unpack(file, "IQQ")
            values = {}
            for _ in _counted(value_count):
                key = _value(file, _STRING)
                values[key] = _value(file, *_unpack(file, "I"))
                if only_if_encoder and values.get("general.architecture", "clip") != "clip":
                    return _Header(values, {})
            return _Header(
                values, _tensors(file, tensor_count, values.get("general.alignment", 32), path.stat().st_size)
            )
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {cause_of(error)}") from None
    except (struct.error, KeyError, ValueError, TypeError, ArithmeticError, RecursionError):
        raise InputError(f"{path}: the GGUF file is damaged or cut short; download it again") from None


def _tensors(file: BinaryIO, count: int, alignment: int, file_bytes: int) -> dict[str, _Tensor]:
    """A tensor reaches to the start of the next, so its size needs no table of types."""
    listed: list[tuple[int, int, str, tuple[int, ...]]] = []
    for _ in _counted(count):
        name, sides = _value(file, _STRING), _unpack(file, f"{len(_counted(*_unpack(file, 'I')))}Q")
        kind, start = _unpack(file, "IQ")
        listed.append((start, kind, name, sides))
    listed.sort()
    ends = [*(start for start, *_ in listed[1:]), file_bytes - math.ceil(file.tell() / alignment) * alignment]
    if listed and ends[-1] <= listed[-1][0]:
        raise ValueError("cut short")
    return {
        name: _Tensor(sides, kind, end - start) for (start, kind, name, sides), end in zip(listed, ends, strict=False)
    }


def _value(file: BinaryIO, kind: int) -> Any:
    if kind == _STRING:
        [length] = _unpack(file, "Q")
        text = file.read(min(length, _LONGEST_KEPT))
        file.seek(length - len(text), 1)
        return text.decode(errors="replace")
    if kind == _ARRAY:
        inner, count = _unpack(file, "IQ")
        if inner in _SCALARS and count > _LONGEST_KEPT:
            file.seek(count * struct.calcsize(_SCALARS[inner]), 1)
            return []
        return [_value(file, inner) for _ in _counted(count)][:_LONGEST_KEPT]
    return _unpack(file, _SCALARS[kind])[0]


def _counted(count: int) -> range:
    if count > _MOST_ENTRIES:
        raise ValueError("too many entries")
    return range(count)


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))
