"""Finds tokenizers. That of a model is used if it is on this computer, and only one that the user names is fetched."""

import re
from pathlib import Path

from leanpage.errors import ModelError, UsageError
from leanpage.runtime.tokenizer import Count, tokenizer_at
from leanpage.vlm.profiles.profile import Profile

TOKENIZER_FILE = "tokenizer.json"


def own_count(profile: Profile) -> Count | None:
    """By the file that the profile names, or the one in the hub's cache. Without it, rates stand in."""
    from leanpage.vlm.engines import hub

    path = profile.tokenizer
    if not path and profile.repo and (folder := hub.local_folder(hub.HubModel(profile.repo, (TOKENIZER_FILE,), 0))):
        path = folder / TOKENIZER_FILE
    tokenizer = tokenizer_at(path) if path else None
    return tokenizer.count if tokenizer else None


def tokenizer_file(name: str) -> Path:
    """`name` is a tokenizer.json, a folder that has one, or a model's id on the hub. Raises UsageError."""
    from leanpage.vlm.engines import hub

    path = Path(name) / TOKENIZER_FILE if Path(name).is_dir() else Path(name)
    if not path.exists() and re.fullmatch(r"[\w.-]+(?:/[\w.-]+)?", name) and not name.endswith(".json"):
        model = hub.HubModel(name, (TOKENIZER_FILE,), 0)
        try:
            path = (hub.local_folder(model) or hub.download(model, lambda *_: None)) / TOKENIZER_FILE
        except ModelError as error:
            raise UsageError(f"tokenizer: {error}; give a model's whole id on the hub, or a {TOKENIZER_FILE}") from None
    if not tokenizer_at(path := path.absolute()):
        raise UsageError(f"tokenizer: {name} is no {TOKENIZER_FILE} as the tokenizers library saves it")
    return path
