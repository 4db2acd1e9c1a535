"""How the OCR networks are compiled, and what their cached form depends on.

A backend is `auto` for the CPU in its quickest arithmetic, `f32` for the CPU in 32 bits, or `gpu`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from leanpage.errors import PageError
from leanpage.ocr.quantisation import quantise
from leanpage.options.home import cache_folder
from leanpage.runtime.cache import Bundle, bundle
from leanpage.runtime.loading import NO_GPU, Settings, compiled, core, has_gpu, precision_hint

_EDITORS = ("networks.py", "classes.py", "quantisation.py", "ranges.npz")  # a change to these makes new files


def compiled_for(backend: str, model: Any) -> Any:
    return compiled(model, *_target(backend, "LATENCY"))


def compiled_once(
    source: Path, backend: str, edit: Callable[[Any], Bundle], in_integers: bool = False, hint: str = "THROUGHPUT"
) -> Bundle:
    """What `edit` makes of a file's model, compiled. With the `hint` LATENCY, all threads work on one picture."""

    def build() -> Bundle:
        edited = edit(core().read_model(source))
        if in_integers:
            quantise(edited.networks[0], source.stem)
        return edited

    state, code = source.stat(), [Path(__file__).with_name(name).read_bytes() for name in _EDITORS]
    identity = state.st_size, state.st_mtime_ns, code, edit.__name__, in_integers
    # Between layers of integers, bf16 saves no time.
    target = _target("f32" if in_integers else backend, hint)
    return bundle(cache_folder() / "graphs" / "ocr", source.stem, identity, build, *target)


def _target(backend: str, hint: str) -> tuple[Settings, str]:
    settings = {"INFERENCE_PRECISION_HINT": precision_hint(backend), "PERFORMANCE_HINT": hint}
    if backend != "gpu":
        return {**settings, "ENABLE_CPU_PINNING": False}, "CPU"
    if not has_gpu():
        raise PageError(NO_GPU)
    return settings, "GPU"
