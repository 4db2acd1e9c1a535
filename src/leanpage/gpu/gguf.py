"""A model's shape from the header of a GGUF file."""

import math
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gguf import GGUFReader, GGUFValueType

from leanpage.document.text import similarity
from leanpage.errors import InputError, cause_of
from leanpage.gpu.known import USUAL_ENCODER
from leanpage.gpu.shapes import Decoder, Encoder, Shape, Stored

MAGIC = b"GGUF"
_LONGEST_KEPT = 1024  # entries of an array
_PLANNED_TYPES = ("f32", "f16", "bf16", "q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q2_k", "q3_k", "q4_k", "q5_k", "q6_k")
_SHARD = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")


@dataclass(frozen=True, slots=True)
class _Tensor:
    sides: tuple[int, ...]
    type: str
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
        usual.type if usual.type in _PLANNED_TYPES else "quantised",
        header.bytes,
        vision.bytes if vision else None,
        host_bytes,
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
    fitting = []
    for other in sorted(path.parent.glob("*.gguf")):
        try:
            header = _read(other)
        except InputError:
            continue
        if header.is_encoder and header.values.get("clip.vision.projection_dim", width) == width:
            fitting.append(other)
    return max(fitting, key=lambda other: similarity(path.name, other.name), default=None)


def _whole(path: Path) -> _Header:
    """A large model is split over numbered files."""
    if not (shard := _SHARD.search(path.name)):
        return _read(path)
    names = (f"{path.name[: shard.start()]}-{n:05}-of-{shard[1]}.gguf" for n in range(1, max(int(shard[1]), 1) + 1))
    parts = [_read(path.with_name(name)) for name in names]
    return _Header(parts[0].values, {name: tensor for part in parts for name, tensor in part.tensors.items()})


def _read(path: Path) -> _Header:
    try:
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise InputError(f"{path}: not a GGUF file; if it is tiny, it may be a link left by git without LFS")
        reader = _Reader(path)
        tensors = {
            tensor.name: _Tensor(tuple(map(int, tensor.shape)), tensor.tensor_type.name.lower(), int(tensor.n_bytes))
            for tensor in reader.tensors
        }
        return _Header({name: field.contents() for name, field in reader.fields.items()}, tensors)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {cause_of(error)}") from None
    except (struct.error, LookupError, ValueError, TypeError, ArithmeticError, RecursionError):
        raise InputError(
            f"{path}: the GGUF file is damaged or cut short, or newer than the gguf package; download it again"
        ) from None


class _Reader(GGUFReader):
    """The package maps every entry of a vocabulary, which takes seconds. This steps over long arrays."""

    def _get_field_parts(self, orig_offs: int, raw_type: int) -> tuple[int, list[Any], list[int], list[GGUFValueType]]:
        if raw_type == GGUFValueType.ARRAY and self.byte_order == "I":
            kind, count = struct.unpack_from("=IQ", self.data.data, orig_offs)
            if count > _LONGEST_KEPT:
                return self._end_of_array(orig_offs + 12, GGUFValueType(kind), count) - orig_offs, [], [], []
        return super()._get_field_parts(orig_offs, raw_type)

    def _end_of_array(self, start: int, kind: GGUFValueType, count: int) -> int:
        if kind is not GGUFValueType.STRING:
            return start + count * self.gguf_scalar_to_np[kind]().itemsize
        data = self.data.data
        for _ in range(count):
            start += 8 + struct.unpack_from("=Q", data, start)[0]
        return start
