"""Counts tokens with a model's own tokenizer, if that is on this computer. Nothing is downloaded for it."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from leanpage.vlm.engines import hub
from leanpage.vlm.profiles.profile import Profile

TOKENIZER_FILE = "tokenizer.json"
_LOADING = threading.Lock()

Count = Callable[[str], int]


def own_count(profile: Profile) -> Count | None:
    """By the file that the profile names, or the one in the hub's cache. Without it, rates stand in."""
    path = profile.tokenizer
    if not path and profile.repo and (folder := hub.local_folder(hub.HubModel(profile.repo, (TOKENIZER_FILE,), 0))):
        path = folder / TOKENIZER_FILE
    with _LOADING:
        return _count_by(path) if path else None


@lru_cache(maxsize=4)
def _count_by(path: Path) -> Count | None:
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_buffer(path.read_bytes())
    except (OSError, ValueError):
        return None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return lambda text: len(tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False))
