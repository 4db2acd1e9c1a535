"""From what a client names to a document's bytes. It is never a local path, and a URL only on a listed host."""

import binascii
import hashlib
import hmac
import io
import re
import time
from typing import BinaryIO
from urllib.parse import unquote, unquote_to_bytes, urlsplit

import httpx2

from leanpage.executors.inputs import Input
from leanpage.server.refusals import RefusalError, not_found, too_large
from leanpage.server.settings import ServerSettings
from leanpage.server.store import Store, StoredFile

FETCH_SECONDS, MOST_REDIRECTS = 60.0, 5
UNNAMED = "document"
_LONGEST_NAME = 200
_PORTS = {"http": 80, "https": 443}
_SIGNED = re.compile(r"https?://[^?#]{1,500}/signed/(file-[\da-f]{32})/(\d{1,12})/([\da-f]{64})")
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")


class Inputs:
    """Its methods block, and raise RefusalError."""

    def __init__(self, settings: ServerSettings, store: Store) -> None:
        self._settings, self._store = settings, store

    def uploaded(self, name: str | None, size: int, data: BinaryIO) -> Input:
        if size > self._settings.max_upload_bytes:
            raise too_large(self._settings.max_upload_bytes)
        return Input(plain_name(name), size, data)

    def stored(self, owner: str, file_id: str) -> Input:
        file = self._store.file(owner, file_id)
        return Input(file.name, file.size, self._store.path(file.id))

    def encoded(self, text: str, name: str | None = None) -> Input:
        """A data URL, or bare base64."""
        head, _, payload = text.partition(",") if text[:5].lower() == "data:" else (";base64", "", text)
        data = unquote_to_bytes(payload) if "%" in payload else payload.encode()
        if head.lower().endswith(";base64"):
            letters = data.translate(_FROM_URL_SAFE, b" \t\r\n").rstrip(b"=")
            try:
                data = binascii.a2b_base64(letters + b"=" * (-len(letters) % 4), strict_mode=True)
            except binascii.Error:
                raise RefusalError(400, "invalid_base64", "the file's data is not valid base64") from None
        return self.uploaded(name, len(data), io.BytesIO(data))

    def at_url(self, owner: str, url: str, name: str | None = None) -> Input:
        if url[:5].lower() == "data:":
            return self.encoded(url, name)
        if signed := _SIGNED.fullmatch(url):  # one of ours, by whatever name the client knows this server
            return self.stored(owner, self.signed(signed[1], int(signed[2]), signed[3]).id)
        data = self._fetch(url)
        return self.uploaded(name or unquote(urlsplit(url).path), len(data), io.BytesIO(data))

    def signed(self, file_id: str, expires: int, signature: str) -> StoredFile:
        file = self._store.file(None, file_id)
        if expires < time.time() or not hmac.compare_digest(signature.encode(), _signature(file, expires).encode()):
            raise not_found("file")
        return file

    def _fetch(self, text: str) -> bytes:
        """Each redirect is checked as the first URL was."""
        deadline = time.monotonic() + FETCH_SECONDS
        try:
            url = self._allowed(httpx2.URL(text))
            with httpx2.Client(timeout=FETCH_SECONDS / 2, headers={"User-Agent": "leanpage"}) as client:
                for _ in range(MOST_REDIRECTS + 1):
                    with client.stream("GET", url, headers={"Accept-Encoding": "identity"}) as response:
                        if not response.next_request:
                            return self._body(response, deadline)
                        url = self._allowed(response.next_request.url)
        except (httpx2.InvalidURL, UnicodeError):
            raise RefusalError(400, "invalid_url", "that is not a valid URL") from None
        except httpx2.HTTPError as error:
            raise _unfetched(str(error) or type(error).__name__) from None
        raise _unfetched("it redirects too often")

    def _allowed(self, url: httpx2.URL) -> httpx2.URL:
        if url.scheme not in _PORTS:
            message = "the server reads no local files; upload the file, or send it as a data: URL"
            raise RefusalError(400, "url_not_allowed", message)
        host, port = url.raw_host.decode().lower(), url.port or _PORTS[url.scheme]
        if not any(
            host == name and port in ([on] if on else _PORTS.values()) for name, on in self._settings.fetch_hosts
        ):
            message = f"{url.netloc.decode()} is not among the server's --fetch-hosts; send the file itself"
            raise RefusalError(400, "url_not_allowed", message)
        return url

    def _body(self, response: httpx2.Response, deadline: float) -> bytes:
        if not response.is_success:
            raise _unfetched(f"its server answered {response.status_code}")
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > self._settings.max_upload_bytes:
                raise too_large(self._settings.max_upload_bytes)
            if time.monotonic() > deadline:
                raise _unfetched(f"it takes over {FETCH_SECONDS:g} s")
        return bytes(body)


def signed_path(file: StoredFile, seconds: float) -> str:
    expires = int(min(time.time() + seconds, file.expires))
    return f"signed/{file.id}/{expires}/{_signature(file, expires)}"


def plain_name(name: str | None) -> str:
    """It is only ever shown: no file is stored under it."""
    last = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", re.split(r"[/\\]", name or "")[-1])
    return last.strip()[-_LONGEST_NAME:] or UNNAMED


def _signature(file: StoredFile, expires: int) -> str:
    return hmac.new(file.secret.encode(), str(expires).encode(), hashlib.sha256).hexdigest()


def _unfetched(why: str) -> RefusalError:
    return RefusalError(400, "fetch_failed", f"the URL cannot be fetched: {why}")
