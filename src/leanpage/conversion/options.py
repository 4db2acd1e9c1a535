"""Options, validated once. An argument beats a LEANPAGE_* variable, which beats leanpage.toml."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from leanpage.errors import UsageError
from leanpage.textfiles import read_text

SETTINGS_FILE = "leanpage.toml"
FORMATS = ("md", "html", "json", "chunks")
_RANGE = re.compile(r"(\d{1,9})(?:\s*([-–])\s*(\d{1,9})?)?")
_TRUTHS = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


@dataclass(frozen=True, slots=True)
class PageSelection:
    ranges: tuple[tuple[int, int | None], ...]  # first and last, from 1; None for "to the end"

    def within(self, count: int) -> list[int]:
        return sorted({page for first, last in self.ranges for page in range(first, min(last or count, count) + 1)})

    def exceeds(self, count: int) -> bool:
        return any((last or first) > count for first, last in self.ranges)

    def __str__(self) -> str:
        return ",".join(str(first) if first == last else f"{first}-{last or ''}" for first, last in self.ranges)


@dataclass(frozen=True, slots=True)
class Options:
    mode: str = "auto"
    pages: PageSelection | None = None
    password: str | None = field(default=None, repr=False)
    include_headers_footers: bool = False
    ocr_precision: str = "auto"
    to: tuple[str, ...] = ("md",)


def resolve_options(**given: Any) -> Options:
    """Options from arguments, the environment and the settings file. An argument of None is not given."""
    values: dict[str, Any] = {}
    variables = {name: os.environ.get(f"LEANPAGE_{name.upper()}") or None for name in _PARSERS}
    layers: list[tuple[Mapping[str, Any], Callable[[str], str]]] = [
        (given, lambda name: name.replace("_", "-")),
        (variables, lambda name: f"LEANPAGE_{name.upper()}"),
        (_read_settings(Path(SETTINGS_FILE)), lambda name: f"{SETTINGS_FILE}: {name}"),
    ]
    for layer, label in layers:
        for name, value in layer.items():
            if name not in _PARSERS:
                raise UsageError(f"{label(name)}: no such option; there are {', '.join(_PARSERS)}")
            if value is not None and name not in values:
                try:
                    values[name] = _PARSERS[name](value)
                except ValueError as error:
                    raise UsageError(f"{label(name)}: {error}") from None
    return Options(**values)


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path)) if os.path.exists(path) else {}  # noqa: PTH110 (Path's can raise)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}") from None
    return {name.lower().replace("-", "_"): value for name, value in settings.items()}


def _choice(*allowed: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if (word := str(value).strip().lower()) not in allowed:
            raise ValueError(f"{value!r} is not one of {', '.join(allowed)}")
        return word

    return parse


def _parts(value: Any) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, Iterable) else [value]
    parts = [part for item in items if (part := str(item).strip())]
    if not parts:
        raise ValueError("the list is empty")
    return parts


def _pages(value: Any) -> PageSelection:
    ranges = []
    for part in _parts(value):
        match = _RANGE.fullmatch(part)
        if not match:
            raise ValueError(f"{part!r} is not a page or a range; write it like 1-5,9")
        first = int(match[1])
        last = int(match[3]) if match[3] else None if match[2] else first
        if first < 1 or (last is not None and last < first):
            raise ValueError(f"{part!r} is out of order; pages count from 1, upwards")
        ranges.append((first, last))
    return PageSelection(tuple(ranges))


def _password(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text, in quotes")
    return value


def _truth(value: Any) -> bool:
    if (truth := _TRUTHS.get(str(value).strip().lower())) is None:
        raise ValueError(f"{value!r} is neither true nor false")
    return truth


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "mode": _choice("fast", "auto", "full"),
    "pages": _pages,
    "password": _password,
    "include_headers_footers": _truth,
    "ocr_precision": _choice("auto", "f32"),
    "to": lambda value: tuple(dict.fromkeys(map(_choice(*FORMATS), _parts(value)))),
}
