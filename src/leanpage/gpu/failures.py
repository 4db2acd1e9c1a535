"""What an engine's log says about why it did not start."""

import re
from dataclasses import dataclass

_CARD_HAS_LESS = re.compile(r"Free memory on device")
_OUT_OF_MEMORY = re.compile(
    r"out of memory|OutOf(Device)?Memory|No available memory for the cache blocks|To serve at least one request"
    r"|(failed|unable) to allocate|std::bad_alloc|CUBLAS_STATUS_ALLOC_FAILED",
    re.IGNORECASE,
)
_CAUSES = {
    r"address already in use|couldn't bind": "its port is taken; choose another with --port",
    r"Bfloat16 is only supported": "the card has no bf16; name the card with --gpu, or leave that out",
    r"Failed to infer device type|no CUDA-capable device|Found no NVIDIA driver|libcuda\.so": (
        "it finds no NVIDIA card or driver; check that nvidia-smi works here"
    ),
    r"driver on your system is too old|driver version is insufficient": "update the NVIDIA driver",
    r"no kernel image is available": "it was not built for this card; try --engine llama.cpp, or another build",
    r"gated repo|401 Client Error|Invalid credentials": "the hub wants a login for this model; run `hf auth login`",
    r"No space left on device": "the disk is full",
    r"Repository Not Found|failed to download|couldn't connect to|get_repo_commit|name resolution": (
        "the model cannot be downloaded; check its name and the network, or give a local copy"
    ),
    r"unrecognized arguments|invalid argument|invalid choice": "this version of it lacks a flag; update it",
    r"unknown (model architecture|projector type)|are not supported for now|does not recognize this architecture": (
        "this version of it does not know the model; update it"
    ),
    r"trust.remote.code": "the model wants to run code of its own; if you trust it, add --trust-remote-code by hand",
    r"mismatch between text model|failed to load multimodal": "the mmproj file is damaged, or is another model's",
    r"not within the file bounds|invalid magic|failed to (load model|open GGUF)": "its file is missing or damaged",
}
_SAYS_ERROR = re.compile(r"error|exception|failed", re.IGNORECASE)
_LONGEST_QUOTE = 300


@dataclass(frozen=True, slots=True)
class Failure:
    cause: str
    is_memory: bool = False
    card_has_less: bool = False  # than the plan took to be free


def failure_in(log: str, status: int | None) -> Failure:
    if _CARD_HAS_LESS.search(log):
        return Failure("less of the card is free than planned", True, True)
    if _OUT_OF_MEMORY.search(log):
        return Failure("it ran out of memory", True)
    if cause := next((cause for sign, cause in _CAUSES.items() if re.search(sign, log, re.IGNORECASE)), None):
        return Failure(cause)
    if status == -9:
        return Failure("it was killed, most likely because the computer's own RAM ran out")
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    last = next((line for line in reversed(lines) if _SAYS_ERROR.search(line)), lines[-1] if lines else "nothing")
    return Failure(f"it ended with status {status}, and said: {last[:_LONGEST_QUOTE]}")
