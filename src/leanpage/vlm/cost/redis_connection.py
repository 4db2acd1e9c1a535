"""The connection to Redis or Valkey, through which machines share a budget and a cache."""

import re
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from leanpage.database import StoreError
from leanpage.errors import UsageError

PREFIX = "{leanpage}:"
TIMEOUT_SECONDS = 3.0
_REST_SECONDS = 10.0  # after a time-out, so that a silent server does not cost one for every region
_MOST_CONNECTIONS = 4096  # one for each thread in a call; the client's default is below a large run's threads


class Redis:
    """Connects on first use. A call is repeated once if the connection broke, so every script is idempotent."""

    def __init__(self, url: str) -> None:
        try:
            import redis
            from redis.backoff import NoBackoff
            from redis.retry import Retry
        except ImportError:
            raise UsageError("sharing through Redis needs an extra: pip install 'leanpage[redis]'") from None
        try:
            parts = urlsplit(url)
            if "@" in parts.path + parts.query + parts.fragment and parts.scheme != "unix":
                raise ValueError("part of the password would be taken for the host")
            self._client = redis.Redis.from_url(
                url,
                socket_timeout=TIMEOUT_SECONDS,
                socket_connect_timeout=TIMEOUT_SECONDS,
                max_connections=_MOST_CONNECTIONS,
                retry=Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,)),
            )
        except ValueError:
            raise UsageError(
                "the Redis URL is not like redis://[:PASSWORD@]HOST[:PORT][/DB], with the password percent-encoded"
            ) from None
        self.address = without_secrets(url)
        self._errors = (redis.RedisError, OSError, TypeError, UnicodeError)  # TypeError: an unknown option in the URL
        self._timeout = redis.TimeoutError
        self._resting_until = 0.0

    def run(self, script: str, keys: Sequence[str], arguments: Sequence[str | bytes | int] = ()) -> Any:
        if time.monotonic() < self._resting_until:
            raise StoreError(f"Redis at {self.address} does not answer")
        try:
            return self._client.eval(script, len(keys), *(PREFIX + key for key in keys), *arguments)
        except self._timeout:
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise StoreError(f"Redis at {self.address} does not answer") from None
        except self._errors as error:
            raise StoreError(f"Redis at {self.address} cannot be used: {_cause(error)}") from None

    def close(self) -> None:
        self._client.close()


def without_secrets(url: str) -> str:
    """A password or key may come before the host, or in the query."""
    scheme, mark, rest = url.partition("://") if "://" in url else ("", "", url)
    place, *query = re.split("[?#]", rest, maxsplit=1)
    if "@" in "".join(query):  # the mark may be part of a password, or the @ part of a key
        return scheme + mark
    return scheme + mark + re.sub("^.*[^/]@", "", place)


def _cause(error: BaseException) -> str:
    """A server that does not know a command repeats its arguments, and those may be the password."""
    return " ".join(str(error).partition(", with args")[0].split()).rstrip(".") or type(error).__name__
