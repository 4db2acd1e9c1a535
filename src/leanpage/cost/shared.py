"""The connection to Redis or Valkey, through which machines share a budget and a cache."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from leanpage.cost.database import StoreError
from leanpage.errors import UsageError

PREFIX = "{leanpage}:"
_TIMEOUT_SECONDS = 3.0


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
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,)),
            )
        except ValueError:
            raise UsageError(
                "the Redis URL is not like redis://[:PASSWORD@]HOST[:PORT][/DB], with the password percent-encoded"
            ) from None
        self.address = without_secrets(url)
        self._errors = (redis.RedisError, OSError, TypeError, UnicodeError)  # TypeError: an unknown option in the URL

    def run(self, script: str, keys: Sequence[str], arguments: Sequence[str | bytes | int] = ()) -> Any:
        try:
            return self._client.eval(script, len(keys), *(PREFIX + key for key in keys), *arguments)
        except self._errors as error:
            raise StoreError(f"Redis at {self.address} cannot be used: {_cause(error)}") from None

    def close(self) -> None:
        self._client.close()


def without_secrets(url: str) -> str:
    """A password or key may come before the host, or in the query."""
    scheme, mark, rest = url.partition("://") if "://" in url else ("", "", url)
    return scheme + mark + rest.rpartition("@")[2].partition("?")[0].partition("#")[0]


def _cause(error: BaseException) -> str:
    """A server that does not know a command repeats its arguments, and those may be the password."""
    return " ".join(str(error).partition(", with args")[0].split()).rstrip(".") or type(error).__name__
