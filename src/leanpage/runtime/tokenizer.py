"""Counts tokens by a tokenizer.json."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_LOADING = threading.Lock()

Count = Callable[[str], int]


class Tokenizer(NamedTuple):
    count: Count
    special_tokens: int  # that its model adds around any text, and that `count` leaves out


def tokenizer_at(path: Path) -> Tokenizer | None:
    """None if the file is missing, or no tokenizer."""
    with _LOADING:
        return _loaded(path)


@lru_cache(maxsize=4)
def _loaded(path: Path) -> Tokenizer | None:
    import tokenizers

    try:
        tokenizer = tokenizers.Tokenizer.from_buffer(path.read_bytes())
    except (OSError, ValueError):
        return None
    tokenizer.no_truncation()
    tokenizer.no_padding()

    def count(text: str) -> int:
        return len(tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False))

    return Tokenizer(count, tokenizer.num_special_tokens_to_add(False))
