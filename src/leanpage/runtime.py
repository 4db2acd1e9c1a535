"""OpenVINO, imported once and without its telemetry, for every package that runs a network."""

import sys
import threading
from functools import cache
from typing import Any

_IMPORTING = threading.Lock()
_threads: int | None = None


def limit_threads(count: int) -> None:
    """For the networks that this process has yet to load. Processes that share cores must not each take them all."""
    global _threads
    _threads = count


def openvino() -> Any:
    with _IMPORTING:
        return _imported()


@cache
def _imported() -> Any:
    # Importing OpenVINO's model converter sends a usage event. Neither is needed, and a program that
    # uses leanpage can still import them afterwards.
    blocked = [name for name in ("openvino_telemetry", "openvino.tools.ovc") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(blocked))  # type: ignore[arg-type]
    try:
        import openvino
        import openvino.opset13
    finally:
        for name in blocked:
            del sys.modules[name]
    _prime(openvino)
    return openvino


def _prime(openvino: Any) -> None:
    """The bindings build their tables of types on first use, and deadlock if two threads get there at once."""
    import numpy as np

    tensor = openvino.Tensor(np.zeros(1, np.float32))
    tensor.data[:] = 1
    openvino.Type(tensor.element_type.to_dtype())


def core() -> Any:
    if _threads:
        _core().set_property("CPU", {"INFERENCE_NUM_THREADS": _threads})
    return _core()


@cache
def _core() -> Any:
    return openvino().Core()


def has_bf16() -> bool:
    return "BF16" in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
