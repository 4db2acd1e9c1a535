"""Answers to requests that were exactly the same. Similar pictures never match: invoices may differ by one digit."""

import copy
import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from leanpage.database import StoreError
from leanpage.vlm.cost.cache_stores import CacheStore, RedisCacheStore, SqliteCacheStore

VERSION = 1  # of keys and entries. A new one misses all that is older, which then ages out.
MAX_BYTES = 256 * 2**20
MAX_AGE_SECONDS = 30 * 86400.0
_REST_SECONDS = 30.0  # after a failure, so that a dead store's time-out is not paid for every region
_SEAL_BYTES = 16


@dataclass(frozen=True, slots=True)
class CachedAnswer:
    text: str
    input_tokens: int
    output_tokens: int
    confidence: float | None = None


def key_of(
    image: bytes, shape: Sequence[int], model: str, prompt: object, schema: object, sampling: Mapping[str, object]
) -> str:
    """SHA-256 of everything that decides an answer. The prompt, schema and sampling are any JSON values.

    The order of a schema's keys counts, since a model fills in fields in that order; the order of sampling's does not.
    """
    request = json.dumps([VERSION, [int(side) for side in shape], model, prompt, schema, sorted(sampling.items())])
    digest = hashlib.sha256(f"{len(request)}:{request}".encode())
    digest.update(image)
    return digest.hexdigest()


class Cache:
    """Safe across threads and processes. It never raises: what cannot be read is a miss, and `problem` says why."""

    def __init__(self, store: CacheStore, *, rest_seconds: float = _REST_SECONDS) -> None:
        self._store, self._rest_seconds = store, rest_seconds
        self._resting_until = 0.0
        self.problem: str | None = None
        self._claim: Callable[[str], bool] = lambda _key: True

    def claiming(self, claim: Callable[[str], bool]) -> "Cache":
        """The same cache, which tells `claim` each key that it uses. If that returns False, nothing is put there."""
        part = copy.copy(self)
        part._claim = claim
        return part

    def get(self, key: str) -> CachedAnswer | None:
        if time.monotonic() < self._resting_until:
            return None
        try:
            if entry := self._store.get(key):
                self._claim(key)
        except StoreError as error:
            self._rest(error)
            return None
        if not isinstance(entry, bytes) or entry[:_SEAL_BYTES] != _seal(key, entry[_SEAL_BYTES:]):
            return None
        return CachedAnswer(**json.loads(entry[_SEAL_BYTES:].decode("utf-8", "surrogatepass")))

    def put(self, key: str, answer: CachedAnswer) -> None:
        """Only for a whole answer: a cut or looping one would come back on every run."""
        if time.monotonic() < self._resting_until:
            return
        body = json.dumps(asdict(answer), ensure_ascii=False, default=float).encode("utf-8", "surrogatepass")
        try:
            if self._claim(key):
                self._store.put(key, _seal(key, body) + body)
        except StoreError as error:
            self._rest(error)

    def remove(self, keys: Sequence[str]) -> None:
        """Unlike the others it raises StoreError, since whoever deletes must know that it failed."""
        if keys:
            self._store.remove(keys)

    def close(self) -> None:
        self._store.close()

    def _rest(self, error: StoreError) -> None:
        self.problem = str(error)
        self._resting_until = time.monotonic() + self._rest_seconds


def open_cache(
    folder: Path, *, redis_url: str | None = None, max_bytes: int = MAX_BYTES, max_age_seconds: float = MAX_AGE_SECONDS
) -> Cache:
    if redis_url:
        return Cache(RedisCacheStore(redis_url, max_bytes, max_age_seconds))
    return Cache(SqliteCacheStore(folder / "cache.sqlite", max_bytes, max_age_seconds))


def _seal(key: str, body: bytes) -> bytes:
    """Neither store notices a flipped bit, which could change a digit or return another request's answer."""
    return hashlib.sha256(f"{VERSION}:{key}:".encode() + body).digest()[:_SEAL_BYTES]
