"""Files behind fsspec's URLs, such as s3://bucket/folder."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leanpage.errors import InputError, LeanpageError, UsageError
from leanpage.sources.protocol import SAMPLE_BYTES

BLOCK_BYTES = 8 << 20
_URL = re.compile(r"[a-z][a-z0-9+]+://", re.I)
_LOCAL, _WEB = "file://", ("http", "https")
_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "updated", "created")


def is_url(given: str) -> bool:
    return bool(_URL.match(given)) and not given.startswith(_LOCAL)


def local_path(given: str) -> Path:
    if not given.startswith(_LOCAL):
        return Path(given)
    from urllib.request import url2pathname

    return Path(url2pathname(given.removeprefix(_LOCAL)))


@contextmanager
def explained(kind: type[LeanpageError], start: str) -> Iterator[None]:
    """Each file system has errors of its own, and some repeat the whole URL."""
    try:
        yield
    except LeanpageError:
        raise
    except Exception as raised:
        # Over HTTP, fsspec calls every failure a missing file, and keeps the true one as its cause.
        error = raised.__cause__ if isinstance(raised, FileNotFoundError) and _is_of_http(raised.__cause__) else raised
        if isinstance(error, FileNotFoundError):
            raise kind(f"{start}: no such file or folder") from None
        cause = re.sub(r"\w+://[^\s'\"]+", lambda url: _without_secrets(url[0]), " ".join(str(error).split()))
        raise kind(f"{start}: {cause or type(error).__name__}") from error


def _is_of_http(error: BaseException | None) -> bool:
    return type(error).__module__.startswith("aiohttp")


def stamp_of(details: Mapping[str, Any]) -> str:
    """It changes when the file does. Empty if the file system offers nothing of the kind."""
    version = next((details[key] for key in _VERSION_KEYS if details.get(key)), None)
    return f"{details.get('size')} {version}" if version else ""


@dataclass(frozen=True, slots=True)
class RemoteFile:
    system: Any
    path: str
    name: str  # its URL, without a password or a signature
    size: int
    stamp: str

    def blocks(self) -> Iterator[bytes]:
        with explained(InputError, "cannot be read"):
            # A web server need not serve ranges.
            streams = {"block_size": 0} if self.name.startswith("http") else {}
            with self.system.open(self.path, "rb", **streams) as stream:
                yield from iter(lambda: stream.read(BLOCK_BYTES), b"")

    def head(self) -> bytes:
        with explained(InputError, f"{self.name} cannot be read"):
            return (
                bytes(self.system.cat_file(self.path, start=0, end=SAMPLE_BYTES)[:SAMPLE_BYTES]) if self.size else b""
            )


class Url:
    def __init__(self, given: str) -> None:
        """Raises UsageError if no installed package knows its scheme."""
        from fsspec.core import url_to_fs

        self.shown = _without_secrets(given).rstrip("/")
        self.last_part = self.shown.rpartition("/")[2]
        scheme = given.partition("://")[0].lower()
        with explained(UsageError, self.shown):
            try:
                # It then goes through the user's proxy, as other programs do.
                own = {"client_kwargs": {"trust_env": True}} if scheme in _WEB else {}
                self.system, path = url_to_fs(given, use_listings_cache=False, **own)
            except ImportError as error:
                hint = "pip install 'leanpage[s3]'" if scheme == "s3" else error
                raise UsageError(f"{scheme}:// needs a further package: {hint}") from None
        self.path: str = path if scheme in _WEB else path.rstrip("/")

    def file(self) -> RemoteFile | None:
        """None for a folder. Raises InputError."""
        with explained(InputError, "cannot be read"):
            details = self.system.info(self.path)
        return None if details["type"] == "directory" else self._file(self.path, self.shown, details)

    def files(self) -> Iterator[tuple[str, RemoteFile]]:
        """All that lie below it, each with its path from here. Raises InputError."""
        with explained(InputError, "cannot be read"):
            found = self.system.find(self.path, detail=True)
        for path, details in sorted(found.items()):
            if details["type"] == "file" and not path.endswith("/"):
                below = path.removeprefix(self.path).lstrip("/")
                yield below, self._file(path, f"{self.shown}/{below}", details)

    def _file(self, path: str, name: str, details: Mapping[str, Any]) -> RemoteFile:
        return RemoteFile(self.system, path, name, details.get("size") or 0, stamp_of(details))


def _without_secrets(url: str) -> str:
    scheme, _, rest = url.partition("://")
    rest = re.sub(r"^[^/]*:[^/]*@", "", rest)
    return f"{scheme}://{rest.partition('?')[0] if scheme.lower().startswith('http') else rest}"
