"""What went wrong with an attempt, and what that says about the endpoint."""

import json
import math
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import Enum, auto

from leanpage.vlm.engines.served.address import Address
from leanpage.vlm.engines.served.body import ESSENTIAL, LIMITS

_OVERFLOW = re.compile(
    r"maximum context length|maximum model length|context_length_exceeded|exceed_context_size|available context size"
)
_BLIND = re.compile(r"image input is not supported|not a multimodal model|does not support (image|vision)", re.I)
_UNKNOWN_FIELD = re.compile(
    r"unsupported|not support|unrecogni[sz]ed|unknown|unexpected|not (permitted|allowed)|extra_forbidden|deprecated",
    re.I,
)
_ABOUT_A_SCHEMA = re.compile(r"response.format|schema|grammar|structured.output|guided|.type. must be", re.I)
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"(\d{1,9}(?:\.\d+)?)s"')  # Gemini's
_GATEWAY_TIME_OUTS = (504, 524)  # the server behind went on working


class Fault(Enum):
    REQUEST = auto()  # this request will never do, and others may
    PICTURE = auto()  # no request with a picture will do
    FIELD = auto()  # it will do without one of its fields
    BUSY = auto()
    ERROR = auto()
    UNREACHABLE = auto()
    SILENT = auto()
    UNUSABLE = auto()  # no request will do: the key, the credit or the URL is wrong


@dataclass(frozen=True, slots=True)
class Trouble:
    fault: Fault
    cause: str
    may_be_billed: bool = False
    wait_seconds: float | None = None  # that the server asked for
    field: str | None = None


def of_status(status: int, headers: Mapping[str, str], body: bytes, address: Address, sent: Collection[str]) -> Trouble:
    """`sent` names the fields of the request."""
    text = body.decode("utf-8", "replace")
    message, named = _read_error(text)
    said = f"it answered {status}" + (f": {address.quoted(message)}" if message else "")
    if plain := _of_words(text, said):
        return plain
    if status in (400, 422) and _UNKNOWN_FIELD.search(text) and (field := _field_named(named, message, sent)):
        return Trouble(Fault.FIELD, said, field=field)
    # Servers word it in many ways, so any refusal of a request with a schema earns a last try without.
    if "response_format" in sent and (status in (400, 422) or (status in (500, 501) and _ABOUT_A_SCHEMA.search(text))):
        return Trouble(Fault.FIELD, said, field="response_format")
    trouble = _of_code(status, said, text, address)
    advice = headers.get("x-should-retry", "").lower()
    if advice == "false" and trouble.fault in (Fault.BUSY, Fault.ERROR):
        trouble = replace(trouble, fault=Fault.REQUEST)
    elif advice == "true" and trouble.fault is Fault.REQUEST:
        trouble = replace(trouble, fault=Fault.ERROR)
    return replace(trouble, wait_seconds=_wait_seconds(headers, text))


def of_remark(remark: str, address: Address, has_begun: bool) -> Trouble:
    """For an error in the middle of a stream."""
    said = f"it broke off its answer: {address.quoted(remark)}"
    if not has_begun and _ABOUT_A_SCHEMA.search(remark):  # LM Studio opens the stream before it reads the schema
        return Trouble(Fault.FIELD, said, field="response_format")
    fault = Fault.REQUEST if "content_filter" in remark else Fault.ERROR
    return replace(_of_words(remark, said) or Trouble(fault, said), may_be_billed=True)


def _of_words(text: str, said: str) -> Trouble | None:
    if _OVERFLOW.search(text):
        return Trouble(Fault.REQUEST, f"the picture and its answer do not fit in the server's context ({said})")
    if _BLIND.search(text):
        return Trouble(Fault.PICTURE, f"its model takes no pictures ({said})")
    return None


def _of_code(status: int, said: str, text: str, address: Address) -> Trouble:
    if status == 401:  # its words are left out, since they often hold a part of the key
        return Trouble(Fault.UNUSABLE, f"it {'refused the' if address.authorization else 'wants an'} API key (401)")
    if 300 <= status < 400:
        return Trouble(Fault.UNUSABLE, f"it redirects ({status}), which is not followed; give the final URL")
    if status in (404, 405):
        return Trouble(Fault.UNUSABLE, f"the model or the URL is wrong; most base URLs end in /v1 ({said})")
    if status in (402, 403, 407) or "insufficient_quota" in text:
        return Trouble(Fault.UNUSABLE, said)
    if status == 429:
        return Trouble(Fault.BUSY, said)
    if status in (408, 409) or status >= 500:
        return Trouble(Fault.ERROR, said, may_be_billed=status in _GATEWAY_TIME_OUTS)
    return Trouble(Fault.REQUEST, said)


def _read_error(text: str) -> tuple[str, str]:
    """The message, and the field that it is about."""
    try:
        error = json.loads(text)
    except (ValueError, RecursionError):
        return "" if text.lstrip().startswith("<") else text, ""
    if isinstance(error, list) and error:  # as Gemini wraps it
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error.get("detail") or error
    if isinstance(error, dict):
        return str(error.get("message") or error or ""), str(error.get("param"))
    return str(error or ""), ""


def _field_named(named: str, message: str, sent: Collection[str]) -> str | None:
    found = [name for name in sent if name not in ESSENTIAL and (name == named or re.search(rf"\b{name}\b", message))]
    # "This model does not support so large a max_tokens" is about the value.
    if re.search(r"too (large|big|high)|at most|so large", message):
        found = [name for name in found if name not in LIMITS]
    return named if named in found else next(iter(found), None)


def _wait_seconds(headers: Mapping[str, str], text: str) -> float | None:
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0.0)
    with suppress(KeyError, ValueError, OverflowError):
        then = parsedate_to_datetime(headers["retry-after"])
        return max((then.replace(tzinfo=then.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0.0)
    return float(delay[1]) if (delay := _RETRY_DELAY.search(text)) else None
