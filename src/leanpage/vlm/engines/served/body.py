"""A request in the words that each kind of server understands."""

import base64
import io
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from leanpage.document.pixels import Pixels
from leanpage.vlm.engines.protocol import Request
from leanpage.vlm.engines.served.listing import Server
from leanpage.vlm.profiles.profile import Chat

LIMITS = ("max_tokens", "max_completion_tokens")
ESSENTIAL = ("model", "messages", "stream")
_PORTABLE_SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty", "reasoning_effort")
_FLAT_SHARE = 0.5  # of pixels that equal their neighbour: print has more, a photograph or a grainy scan fewer
_SMALL_PIXELS = 128 * 1024  # up to here a PNG is small whatever it shows
_JPEG_QUALITY = 95


def data_url(picture: Pixels) -> str:
    """Of RGB, or of one channel."""
    import cv2
    from PIL import Image

    green, file = picture if picture.ndim == 2 else picture[..., 1], io.BytesIO()
    is_grey = picture.ndim == 2 or (np.array_equal(green, picture[..., 0]) and np.array_equal(green, picture[..., 2]))
    is_photograph = green.size > _SMALL_PIXELS and np.mean(green[:, 1:] == green[:, :-1]) < _FLAT_SHARE
    if is_photograph:
        Image.fromarray(green if is_grey else picture).save(file, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
    elif is_grey:  # in a quarter of Pillow's time
        file.write(cv2.imencode(".png", green)[1].tobytes())
    else:
        Image.fromarray(picture).save(file, "PNG", compress_level=3)
    return f"data:image/{'jpeg' if is_photograph else 'png'};base64,{base64.b64encode(file.getvalue()).decode()}"


def messages(request: Request, chat: Chat) -> list[dict[str, Any]]:
    """The draft is left out: OpenAI's `prediction` saves only time, and its rejected tokens are billed."""
    system = [] if chat.system is None else [{"role": "system", "content": chat.system}]
    if request.picture is None:  # as plain text, which every chat template takes
        return [*system, {"role": "user", "content": request.prompt}]
    picture = [{"type": "image_url", "image_url": {"url": data_url(request.picture)}}]
    text = [{"type": "text", "text": request.prompt}] if request.prompt else []
    return [*system, {"role": "user", "content": [*text, *picture] if chat.text_first else [*picture, *text]}]


def fields(
    server: Server, chat: Chat, max_tokens: int, refused: Set[str], schema: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """All but the model and the messages. The output limit holds the budget, so it is never left out."""
    sampling: dict[str, Any] = {"temperature": 0, **chat.sampling}  # every server's default is a random one
    if "top_k" in sampling:
        sampling["top_k"] = int(sampling["top_k"])
    chosen: dict[str, Any] = {"stream_options": {"include_usage": True}}
    if server is Server.VLLM:
        extras = {name: value for name, value in chat.vllm_extras.items() if name not in (*LIMITS, *ESSENTIAL)}
        chosen = sampling | extras | {"stream_options": {"include_usage": True, "continuous_usage_stats": True}}
    elif server is Server.LLAMA_CPP:
        chosen |= {"repeat_penalty" if name == "repetition_penalty" else name: sampling[name] for name in sampling}
        chosen["timings_per_token"] = True
    else:
        chosen |= {name: value for name, value in sampling.items() if name in _PORTABLE_SAMPLING}
    # An unknown server may be SGLang, or a gateway to vLLM, and without this the answer has no markup.
    if chat.keeps_special_tokens and server in (Server.VLLM, Server.UNKNOWN):
        chosen["skip_special_tokens"] = False
    if schema:
        wrapped = {"name": "fields", "strict": True, "schema": _with_single_types(schema)}
        chosen["response_format"] = {"type": "json_schema", "json_schema": wrapped}
    usual, other = LIMITS[::-1] if server in (Server.OPENAI, Server.AZURE) else LIMITS
    kept = {name: value for name, value in chosen.items() if name not in refused}
    return kept | {"stream": True, other if usual in refused else usual: max_tokens}


def _with_single_types(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    """LM Studio refuses a list of types, and every server takes `anyOf`."""
    if isinstance(types := schema.get("type"), list):
        choices = {"enum": [one for one in schema["enum"] if one is not None]} if "enum" in schema else {}
        return {"anyOf": [{"type": name, **({} if name == "null" else choices)} for name in types]}
    if "properties" in schema:
        return {**schema, "properties": {name: _with_single_types(one) for name, one in schema["properties"].items()}}
    return {**schema, "items": _with_single_types(schema["items"])} if "items" in schema else schema
