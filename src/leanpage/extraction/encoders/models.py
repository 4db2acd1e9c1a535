"""The encoders' files on the hub, and the shapes in their config.json."""

from dataclasses import dataclass

from leanpage.vlm.engines.hub import HubModel

TOKENIZER_FILE, WEIGHTS_FILE = "tokenizer.json", "model.safetensors"
LAYERS, HEADS = 6, 12  # of both


@dataclass(frozen=True, slots=True)
class EncoderModel:
    name: str
    hub: HubModel
    prefix: str  # of its tensors' names
    first_position: int
    norm_epsilon: float
    most_tokens: int  # of one input; the rest is cut off


_FILES = (TOKENIZER_FILE, WEIGHTS_FILE)
EMBEDDER = EncoderModel(
    "minilm", HubModel("sentence-transformers/all-MiniLM-L6-v2", _FILES, 91_334_623, "Apache-2.0"), "", 0, 1e-12, 96
)
READER = EncoderModel(
    "tinyroberta", HubModel("deepset/tinyroberta-squad2", _FILES, 327_489_785, "CC-BY-4.0"), "roberta.", 2, 1e-5, 192
)
ENCODERS = (EMBEDDER, READER)
