"""OpenVINO, imported once and without its telemetry."""

import os
import platform
import sys
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any

Settings = Mapping[str, str | int | bool]

NO_GPU = "OpenVINO finds no Intel GPU; install Intel's compute runtime, or leave out --ocr-device gpu"

_IMPORTING = threading.Lock()
_loaded_in: int | None = None  # the process
_threads: int | None = None


def limit_threads(count: int) -> None:
    """For the networks that this process has yet to load. Processes that share cores must not each take them all."""
    global _threads
    _threads = count


def is_inherited() -> bool:
    """Whether this process was forked from one that had loaded OpenVINO.

    A fork copies OpenVINO's pools but not their threads, so here every network would wait for ever.
    """
    return _loaded_in not in (None, os.getpid())


def openvino() -> Any:
    global _loaded_in
    _loaded_in = _loaded_in or os.getpid()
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


def has_int8() -> bool:
    """On Arm, OpenVINO's kernels for integers differ, and our networks have not been checked with them."""
    return platform.machine().lower() in ("x86_64", "amd64")


def has_gpu() -> bool:
    return any(device.startswith("GPU") for device in core().available_devices)


def precision_hint(precision: str) -> str:
    """Left to itself, OpenVINO picks f16 on Arm, in which our networks have not been checked."""
    return "bf16" if precision == "auto" and has_bf16() else "f32"


def compiled(model: Any, settings: Settings, device: str = "CPU") -> Any:
    return core().compile_model(model, device, dict(settings))
