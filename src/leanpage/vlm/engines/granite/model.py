"""What is fixed about granite-docling-258M: its files and the sizes in its config.json."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leanpage.errors import ModelError
from leanpage.vlm.engines.hub import HubModel

WEIGHTS_FILE, TOKENIZER_FILE = "model.safetensors", "tokenizer.json"
GRANITE_DOCLING = HubModel(
    "ibm-granite/granite-docling-258M", (TOKENIZER_FILE, WEIGHTS_FILE), 522_246_238, "Apache-2.0"
)

CONTEXT_TOKENS = 8192
END_TOKEN = 100_257
HEAD_WIDTH = 64  # in both networks

TILE_PIXELS, PATCH_PIXELS = 512, 16
TILE_TOKENS = 64
VISION_LAYERS, VISION_WIDTH = 12, 768

LAYERS, WIDTH = 30, 576
QUERY_HEADS, KEY_HEADS = 9, 3
ROPE_THETA = 100_000.0


def unusable(path: Path, cause: str) -> ModelError:
    return ModelError(f"cannot use the model file {path}: {cause}; run `leanpage models pull granite-docling`")


@contextmanager
def failing_as_model_error() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError, OSError) as error:
        cause = str(error).strip().rpartition("\n")[2] or "out of memory"  # OpenVINO's messages end with the cause
        raise ModelError(f"granite-docling failed: {cause}") from error
