"""How the OCR networks are compiled, and what their cached form depends on."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from leanpage.options.home import cache_folder
from leanpage.runtime.cache import Bundle, bundle
from leanpage.runtime.loading import Settings, core, precision_hint

_EDITORS = ("networks.py", "classes.py")  # a change to these makes new files


def settings_for(precision: str) -> Settings:
    hint = precision_hint(precision)
    return {"INFERENCE_PRECISION_HINT": hint, "PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False}


def compiled_once(source: Path, precision: str, edit: Callable[[Any], Bundle]) -> Bundle:
    """What `edit` makes of a file's model, compiled."""
    state, code = source.stat(), [Path(__file__).with_name(name).read_bytes() for name in _EDITORS]
    folder, identity = cache_folder() / "graphs" / "ocr", (state.st_size, state.st_mtime_ns, code)
    return bundle(folder, source.stem, identity, lambda: edit(core().read_model(source)), settings_for(precision))
