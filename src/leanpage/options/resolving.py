"""Options, validated once. An argument beats a LEANPAGE_* variable, which beats leanpage.toml."""

import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from leanpage.errors import UsageError
from leanpage.options.groups import PARSERS, Options
from leanpage.textfiles import read_text

SETTINGS_FILE = "leanpage.toml"
SERVE_TABLE = "serve"
KEY_VARIABLE = "LEANPAGE_ENDPOINT_KEY"
PRICES = ("price_input", "price_output", "price_request", "price_hour")
_OF_A_PROFILE = (*PRICES, "currency", "endpoint", "api_key_env", "concurrency", "timeout", "tokens_per_second")
_USELESS_TO = {"inline": ("workers", "page_timeout", "ray"), "processes": ("ray",)}  # by executor


def resolve_options(defaults: Mapping[str, Any] | None = None, /, **given: Any) -> Options:
    """Options from arguments, the environment and the settings file. An argument of None is not given."""
    settings = _read_settings(Path(SETTINGS_FILE))
    settings.pop(SERVE_TABLE, None)
    tables = _profile_tables(settings.pop("profiles", {}))
    variables = {name: os.environ.get(f"LEANPAGE_{name.upper()}") or None for name in PARSERS}
    model = str(given.get("model") or variables["model"] or settings.get("model") or "").strip().casefold()
    chosen = next((name for name in tables if name.casefold() == model), None)
    of_profile = {key: value for key, value in tables.get(chosen or "", {}).items() if key in _OF_A_PROFILE}
    layers: list[tuple[Mapping[str, Any], Callable[[str], str]]] = [
        (given, lambda name: name.replace("_", "-")),
        (variables, lambda name: f"LEANPAGE_{name.upper()}"),
        (of_profile, lambda name: f"{SETTINGS_FILE}: profiles.{chosen}.{name}"),
        (settings, lambda name: f"{SETTINGS_FILE}: {name}"),
        (defaults or {}, str),
    ]
    found = _parsed(layers)
    # A setting that is meant for another executor is passed over, but an argument is never ignored.
    if useless := [name for name in _USELESS_TO.get(found.get("executor", ""), ()) if given.get(name) is not None]:
        raise UsageError(f"{useless[0].replace('_', '-')}: the executor {found['executor']} has no use for it")
    profiles = {name: {k: v for k, v in table.items() if k not in _OF_A_PROFILE} for name, table in tables.items()}
    return Options().updated(**found, profiles=profiles)


def with_options(options: Options, given: Mapping[str, Any]) -> Options:
    """`options`, but for those that are given. Raises UsageError."""
    return options.updated(**_parsed([(given, str)]))


def serve_table() -> Any:
    return _read_settings(Path(SETTINGS_FILE)).get(SERVE_TABLE, {})


def _parsed(layers: Iterable[tuple[Mapping[str, Any], Callable[[str], str]]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for layer, label in layers:
        for name, value in layer.items():
            if name not in PARSERS:
                hint = f"a key goes in {KEY_VARIABLE}" if "key" in name else f"there are {', '.join(PARSERS)}"
                raise UsageError(f"{label(name)}: no such option; {hint}")
            if value is not None and name not in found:
                try:
                    found[name] = PARSERS[name](value)
                except ValueError as error:
                    raise UsageError(f"{label(name)}: {error}") from None
    return found


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path)) if os.path.exists(path) else {}  # noqa: PTH110 (Path's can raise)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}") from None
    return _plain_keys(settings)


def _plain_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    return {name.lower().replace("-", "_"): value for name, value in table.items()}


def _profile_tables(tables: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise UsageError(f"{SETTINGS_FILE}: each profile is a table, headed [profiles.NAME]")
    return {name: _plain_keys(table) for name, table in tables.items()}
