"""Serves the page from the package. Its files hold nothing private, so they need no key."""

import hashlib
from functools import cache
from importlib.resources import files
from typing import Annotated

from fastapi import APIRouter, Header
from starlette.responses import Response

from leanpage.server.refusals import RefusalError

router = APIRouter(include_in_schema=False)

# Not from `mimetypes`, which on Windows may call a script plain text.
_MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob:; "  # pictures are fetched with the key, and shown from memory
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types inert"  # only markup.js may parse a string as HTML
)


@router.api_route("/", methods=["GET", "HEAD"])
def page(if_none_match: Annotated[str, Header()] = "") -> Response:
    return page_file("index.html", if_none_match)


@router.get("/web/{name}")
def page_file(name: str, if_none_match: Annotated[str, Header()] = "") -> Response:
    if name not in _files():
        raise RefusalError(404, "not_found", "the web page has no such file")
    data = _files()[name]
    tag = f'"{hashlib.sha256(data).hexdigest()[:16]}"'
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache", "ETag": tag}
    if tag in if_none_match:
        return Response(None, 304, headers)
    return Response(data, 200, headers, _MEDIA_TYPES[name.rpartition(".")[2]])


@cache
def _files() -> dict[str, bytes]:
    """A client's name is looked up here, and never becomes a path."""
    entries = (files("leanpage.server.web") / "static").iterdir()
    return {entry.name: entry.read_bytes() for entry in entries if entry.name.rpartition(".")[2] in _MEDIA_TYPES}
