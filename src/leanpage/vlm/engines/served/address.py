"""An endpoint's URL, and the secrets that go with it."""

import base64
import ipaddress
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from leanpage.options.endpoints import normalised_endpoint, shown_endpoint

_TELLING_RUN = 8  # characters of a secret in a row; servers echo keys with the middle starred out
_LONGEST_QUOTE = 240


class Address:
    def __init__(self, text: str, api_key: str | None) -> None:
        """Raises ValueError."""
        if api_key and not re.fullmatch("[!-~]+", api_key):
            raise ValueError("the API key has a space, a line break or a character beyond ASCII in it")
        parts = urlsplit(normalised_endpoint(text))
        self.shown, self.scheme, self.host = shown_endpoint(text), parts.scheme, parts.hostname or ""
        self._query = f"?{parts.query}" if parts.query else ""
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        basic = base64.b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        self.authorization = f"Bearer {api_key}" if api_key else f"Basic {basic}" if basic else None
        in_query = [value or name for name, value in parse_qsl(parts.query, keep_blank_values=True)]
        self._secrets = [secret for secret in (api_key, password or user, basic, parts.query, *in_query) if secret]

    def url(self, route: str) -> str:
        return f"{self.shown}{route}{self._query}"

    @property
    def is_loopback(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host.rstrip(".").rpartition(".")[2] == "localhost"
        return address.is_loopback or address.is_unspecified  # servers announce themselves at 0.0.0.0

    def quoted(self, words: str) -> str:
        """What a server or a library said, as one short line without a secret."""
        for secret in self._secrets:
            words = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "[hidden]", words)
        runs = {s[at : at + _TELLING_RUN] for s in self._secrets for at in range(len(s) - _TELLING_RUN + 1)}
        split = "".join(sign if sign.isprintable() else " " for sign in words).split()[:_LONGEST_QUOTE]
        line = " ".join("[hidden]" if "***" in word or any(run in word for run in runs) else word for word in split)
        return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "..."
