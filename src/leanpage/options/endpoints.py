"""The base URLs of served models, as people type them and as they may be shown."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, urlsplit, urlunsplit

from leanpage.options.values import secret

_ROUTE = re.compile(r"(/chat/completions|/completions|/models)$")
_HOST = re.compile(r"[a-z0-9_.-]+|[0-9a-f:.]+(%\w+)?")
_URL_SIGNS = "/%:@!$&'()*+,;=?"


def parse_endpoints(value: Any) -> tuple[str, ...]:
    listed = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
    urls = (url for item in listed for url in re.split(r"[,\s]+(?=https?://)", secret(item).strip()) if url)
    return tuple(map(normalised_endpoint, urls))


def normalised_endpoint(text: str) -> str:
    """The base URL, with its credentials and query. Raises ValueError, whose message repeats none of the text."""
    text = text.strip()
    if not text.lower().startswith(("http://", "https://")):
        raise ValueError("an endpoint starts with http:// or https://, as in http://localhost:8000/v1")
    if " " in text or not text.isprintable():
        raise ValueError("an endpoint has no spaces or line breaks in it")
    try:
        parts = urlsplit(text)
        is_valid = parts.port != 0 and _HOST.fullmatch((parts.hostname or "").encode("idna").decode())
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError("an endpoint needs a host, and a port from 1 to 65535 if any, as in http://localhost:8000/v1")
    if "@" in parts.path + parts.query + parts.fragment and parts.port and not parts.username:
        raise ValueError("a password in an endpoint needs its /, ? and # written as %2F, %3F and %23")
    path = _ROUTE.sub("", parts.path.rstrip("/")).rstrip("/") or "/v1"
    return urlunsplit((parts.scheme, parts.netloc, quote(path, _URL_SIGNS), quote(parts.query, _URL_SIGNS), ""))


def shown_endpoint(text: str) -> str:
    """The base URL without its credentials and query. Raises ValueError."""
    parts = urlsplit(normalised_endpoint(text))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
