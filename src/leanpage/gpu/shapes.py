"""The facts about a model and a card that decide what fits."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

MIB, GIB = 2**20, 2**30
OLDEST_FOR_VLLM, FIRST_WITH_BF16, FIRST_WITH_FP8 = 7.5, 8.0, 8.9  # compute capabilities


@dataclass(frozen=True, slots=True)
class Decoder:
    parameters: int  # with the embeddings
    layers: int
    kv_heads: int
    head_width: int
    width: int
    inner_width: int  # of the feed-forward part
    vocabulary: int
    context_tokens: int
    is_tied: bool  # one matrix both embeds and predicts
    linear_layers: int = 0  # of `layers`; these keep no KV
    state_bytes: int = 0  # that they keep for each request instead

    @property
    def embedding_parameters(self) -> int:
        return self.vocabulary * self.width

    @property
    def kv_values_a_token(self) -> int:
        return 2 * (self.layers - self.linear_layers) * self.kv_heads * self.head_width


@dataclass(frozen=True, slots=True)
class Encoder:
    parameters: int
    width: int
    inner_width: int
    patches_a_token: int = 4
    tile_patches: int | None = None  # if it sees a picture in tiles, which llama.cpp encodes one by one


@dataclass(frozen=True, slots=True)
class Stored:
    """Weights that are used as they lie in their files: a GGUF, or a quantised checkpoint."""

    precision: str
    decoder_bytes: int
    encoder_bytes: int | None  # None if its file was not found
    host_bytes: int = 0  # of the decoder's, that never go to the card


@dataclass(frozen=True, slots=True)
class Shape:
    name: str
    decoder: Decoder
    encoder: Encoder
    location: str = ""  # the hub id, folder or GGUF file to give to an engine
    is_read: bool = False  # from the model's own files; else from published figures
    is_local: bool = False
    stored: Stored | None = None
    is_gguf: bool = False
    projector: str = ""  # the encoder's GGUF file
    published: Mapping[str, str] = field(default_factory=dict)  # GGUFs on the hub, by precision
    overflows_f16: bool = False


@dataclass(frozen=True, slots=True)
class Card:
    free_bytes: int
    total_bytes: int
    capability: float | None = None  # where unknown, a plan must work on 7.5
    name: str = ""
    uuid: str = ""  # of an installed one

    def has(self, capability: float) -> bool:
        return (self.capability or OLDEST_FOR_VLLM) >= capability


_GENERATIONS = {  # the first that matches
    r"\bk\d0\b|gtx ?[67]\d0": 3.5,
    r"\bm\d0\b|gtx ?9\d0": 5.2,
    r"\bp100\b": 6.0,
    r"\bp40?\b|\bp\d000\b|gtx? ?10\d0|mx ?[123]\d0": 6.1,
    r"v100|titan v": 7.0,
    r"\bada\b|rtx ?40[5-9]0|\bl(4|20|40s?)\b": 8.9,
    r"rtx ?50[5-9]0|rtx pro": 12.0,
    r"rtx ?(2050|30[5-9]0|a\d+)|\ba(2|10g?|16|40|\d000)\b": 8.6,
    r"\bt(4|\d{3,4})\b|gtx ?16\d0|rtx ?20[6-8]0|quadro rtx|titan rtx|mx ?[45]50": 7.5,
    r"\ba(30|100|800)\b": 8.0,
    r"\bg?h(20|100|200|800)\b": 9.0,
    r"\bg?b[123]00\b": 10.0,
}


def capability_of(card: str) -> float | None:
    """From a number such as 8.6, or the name of an NVIDIA card."""
    name = re.sub(r"[\s_-]+", " ", card.strip().casefold())
    if re.fullmatch(r"\d{1,2}\.\d", name):
        return float(name)
    return next((capability for sign, capability in _GENERATIONS.items() if re.search(sign, name)), None)
