"""Lays out a request as the makers' Idefics3 processor and chat template do, and turns tokens back into text."""

import codecs
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from leanpage.document.pixels import Pixels
from leanpage.errors import cause_of
from leanpage.vlm.engines.granite.model import TILE_PIXELS, TILE_TOKENS, unusable

_OPENING = "<|start_of_role|>user<|end_of_role|>"
_CLOSING = "<|end_of_text|>\n<|start_of_role|>assistant<|end_of_role|>"
_EDGE, _SLOT = "<fake_token_around_image>", "<image>"
_STOCK_LONG_SIDE_PIXELS = 2048

# A byte-level vocabulary spells visible bytes as themselves, and the others as the characters from 256 on.
_VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {chr(byte): byte for byte in _VISIBLE} | {
    chr(256 + number): byte for number, byte in enumerate(sorted(set(range(256)) - set(_VISIBLE)))
}


@dataclass(frozen=True, slots=True)
class Prompt:
    tokens: list[int]
    picture_places: list[int]  # of the tokens that stand for the tiles, in order


class Vocabulary:
    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        try:
            self._tokenizer = Tokenizer.from_buffer(path.read_bytes())
        except OSError as error:
            raise unusable(path, cause_of(error)) from error
        except ValueError as error:
            raise unusable(path, "it is damaged") from error
        self.opening = self.encode(_OPENING)  # the start of every prompt

    def encode(self, text: str) -> list[int]:
        without_surrogates = text.encode(errors="replace").decode()
        return list(self._tokenizer.encode(without_surrogates, add_special_tokens=False).ids)

    def spelling(self, token: int) -> bytes:
        return bytes(_BYTE_OF[character] for character in self._tokenizer.id_to_token(token) or "")

    def prompt(self, tiles: tuple[int, int], instruction: str) -> Prompt:
        (across, down), slots = tiles, _SLOT * TILE_TOKENS
        picture = f"{_EDGE}<global-img>{slots}{_EDGE}"
        if tiles != (1, 1):
            rows = (
                "".join(f"{_EDGE}<row_{row + 1}_col_{column + 1}>{slots}" for column in range(across))
                for row in range(down)
            )
            picture = "\n".join([*rows, "", picture])
        tokens, (slot,) = self.opening + self.encode(picture), self.encode(_SLOT)
        places = [place for place, token in enumerate(tokens) if token == slot]
        return Prompt(tokens + self.encode(instruction + _CLOSING), places)


class Detokenizer:
    """Gives one answer's text token by token, holding back the bytes of an unfinished character."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._decoder = vocabulary, codecs.getincrementaldecoder("utf-8")("replace")

    def text_of(self, token: int) -> str:
        return self._decoder.decode(self._vocabulary.spelling(token))


def cut_tiles(picture: Pixels, tiles: tuple[int, int]) -> Iterator[Pixels]:
    """Row by row, and then the overview."""
    (across, down), image = tiles, Image.fromarray(picture)
    stock_size = _stock_size(*image.size)
    if tuple(math.ceil(side / TILE_PIXELS) for side in stock_size) == tiles:
        image = image.resize(stock_size, Image.Resampling.LANCZOS)  # the makers scale in two steps
    image = image.resize((across * TILE_PIXELS, down * TILE_PIXELS), Image.Resampling.LANCZOS)
    if tiles != (1, 1):
        for top in range(0, image.height, TILE_PIXELS):
            for left in range(0, image.width, TILE_PIXELS):
                yield np.array(image.crop((left, top, left + TILE_PIXELS, top + TILE_PIXELS)))
    yield np.array(image.resize((TILE_PIXELS, TILE_PIXELS), Image.Resampling.LANCZOS))


def _stock_size(width: int, height: int) -> tuple[int, int]:
    aspect = width / height
    short = int(_STOCK_LONG_SIDE_PIXELS / aspect if width >= height else _STOCK_LONG_SIDE_PIXELS * aspect)
    short = max(short + short % 2, 1)
    return (_STOCK_LONG_SIDE_PIXELS, short) if width >= height else (short, _STOCK_LONG_SIDE_PIXELS)
