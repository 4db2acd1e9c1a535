"""The server's own settings. A flag beats a LEANPAGE_* variable, which beats [serve] in leanpage.toml."""

import ipaddress
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from leanpage.errors import UsageError
from leanpage.options import Options, values, with_options
from leanpage.options.resolving import SERVE_TABLE, SETTINGS_FILE, serve_table
from leanpage.vlm.cost import Limit
from leanpage.vlm.settings import limits_of

KEY_VARIABLE, DEFAULT_KEY = "LEANPAGE_API_KEY", "default"
MEGABYTE = 10**6
_BUDGETS = {f"budget{unit}{period}" for unit in ("", "_tokens") for period in ("", "_day", "_month")}
_WHERE = f"{SETTINGS_FILE}: {SERVE_TABLE}"

Address = tuple[str, int | None]  # a host in lower case, and its port if one was named


@dataclass(frozen=True, slots=True)
class Key:
    name: str
    secret: str = field(repr=False)
    limits: tuple[Limit, ...]
    sees_all_spending: bool = False  # in /metrics


@dataclass(frozen=True, slots=True)
class ServerSettings:
    host: str = "127.0.0.1"
    port: int = 8800
    allow_no_key: bool = False
    allowed_hosts: tuple[Address, ...] = ()  # further names by which this server is reached
    fetch_hosts: tuple[Address, ...] = ()
    max_upload_mb: float = 100.0
    max_stored_mb: float = 10_000.0  # for each key
    keep_hours: float = 24.0
    jobs_at_once: int = 4
    queue_size: int = 256
    large_pages_mb: float = 800.0  # of memory, for the very large pages being read
    grace_seconds: float = 25.0
    keys: tuple[Key, ...] = ()

    @property
    def max_upload_bytes(self) -> int:
        return round(self.max_upload_mb * MEGABYTE)

    @property
    def keep_seconds(self) -> float:
        return self.keep_hours * 3600


def resolve_settings(**given: Any) -> ServerSettings:
    """Raises UsageError, also for a server that would be open to the network by mistake."""
    table = _table(serve_table(), _WHERE)
    keys = _keys(_table(table.pop("keys", {}), f"{_WHERE}.keys", plain=False))
    if unknown := table.keys() - _PARSERS.keys():
        raise UsageError(f"{_WHERE}.{min(unknown)}: no such setting; there are {', '.join(_PARSERS)}, keys")
    found = {}
    for name, parse in _PARSERS.items():
        variable = f"LEANPAGE_{name.upper()}"
        layers = {
            f"--{name.replace('_', '-')}": given.get(name),
            # Kubernetes sets LEANPAGE_PORT to a tcp:// URL wherever a service is named leanpage.
            variable: re.sub("^tcp://.*", "", os.environ.get(variable, "")) or None,
            f"{_WHERE}.{name}": table.get(name),
        }
        if label := next((label for label, value in layers.items() if value is not None), None):
            try:
                found[name] = parse(layers[label])
            except ValueError as error:
                raise UsageError(f"{label}: {error}") from None
    settings = ServerSettings(**found, keys=keys)
    if not (is_loopback(settings.host) or keys or settings.allow_no_key):
        raise UsageError(
            f"others can reach {settings.host}; set {KEY_VARIABLE}, or give --allow-no-key to serve anyone who can"
        )
    return settings


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def address_of(text: str) -> Address:
    """From `host` or `host:port`. Raises ValueError."""
    if not re.fullmatch(r"(\[[\da-fA-F:.]+\]|[\w.-]+)(:\d{1,5})?", text, re.ASCII):
        raise ValueError(f"{text!r} is not a host, such as files.example.org or files.example.org:8443")
    parts = urlsplit(f"//{text}")
    return parts.hostname or "", parts.port


def _table(table: Any, where: str, plain: bool = True) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f"{where} must be a table")
    return {name.lower().replace("-", "_") if plain else name: value for name, value in table.items()}


def _keys(tables: Mapping[str, Any]) -> tuple[Key, ...]:
    tables = {DEFAULT_KEY: {}, **tables} if os.environ.get(KEY_VARIABLE, "").strip() else tables
    keys = tuple(_key(name, _table(table, f"{_WHERE}.keys.{name}")) for name, table in tables.items())
    if len({key.secret for key in keys}) < len(keys):
        raise UsageError(f"{_WHERE}.keys: two keys have the same secret")
    return keys


def _key(name: str, table: dict[str, Any]) -> Key:
    where, variable = f"{_WHERE}.keys.{name}", table.pop("key_env", KEY_VARIABLE if name == DEFAULT_KEY else None)
    if not re.fullmatch(r"[\w.-]{1,64}", name):
        raise UsageError(f"{where}: a key's name is letters, digits, dots and dashes")
    if not isinstance(sees_all := table.pop("sees_all_spending", False), bool):
        raise UsageError(f"{where}.sees_all_spending: it must be true or false")
    if unknown := table.keys() - _BUDGETS:
        known = ", ".join(("key_env", "sees_all_spending", *sorted(_BUDGETS)))
        raise UsageError(f"{where}.{min(unknown)}: no such setting; there are {known}")
    # The variable's name is not repeated, since the secret may have been written in its place.
    if not isinstance(variable, str) or not (secret := os.environ.get(variable, "").strip()):
        raise UsageError(f"{where}: key_env must name a variable that is set to the key")
    try:
        return Key(name, secret, limits_of(with_options(Options(), table).cost), sees_all)
    except UsageError as error:
        raise UsageError(f"{where}.{error}") from None


def _port(value: Any) -> int:
    if (port := values.count(value)) > 65535:
        raise ValueError("a port is at most 65535")
    return port


def _addresses(value: Any) -> tuple[Address, ...]:
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(address_of(part) for item in items for part in values.parts(str(item)))


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "host": lambda value: values.name(value).strip("[]").lower(),
    "port": _port,
    "allow_no_key": values.truth,
    "allowed_hosts": _addresses,
    "fetch_hosts": _addresses,
    "max_upload_mb": values.above_zero,
    "max_stored_mb": values.above_zero,
    "large_pages_mb": values.above_zero,
    "keep_hours": values.above_zero,
    "jobs_at_once": values.at_least_one,
    "queue_size": values.count,
    "grace_seconds": values.above_zero,
}
