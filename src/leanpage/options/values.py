"""Reads an option's value, be it typed on a command line, set in a variable or written in TOML. Raises ValueError."""

import math
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

_RANGE = re.compile(r"(\d{1,9})(?:\s*([-–])\s*(\d{1,9})?)?")
_COUNT = re.compile(r"(\d{1,15}(?:\.\d{1,6})?|\d{1,3}(?:[,_ ]\d{3}){1,4})\s*([kKmM]?)")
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


def choice(*allowed: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if (word := str(value).strip().lower()) not in allowed:
            raise ValueError(f"{value!r} is not one of {', '.join(allowed)}")
        return word

    return parse


def parts(value: Any) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, Iterable) else [value]
    found = [part for item in items if (part := str(item).strip())]
    if not found:
        raise ValueError("the list is empty")
    return found


def words(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part.lower() for part in parts(value)))


def pages(value: Any) -> PageSelection:
    ranges = []
    for part in parts(value):
        match = _RANGE.fullmatch(part)
        if not match:
            raise ValueError(f"{part!r} is not a page or a range; write it like 1-5,9")
        first = int(match[1])
        last = int(match[3]) if match[3] else None if match[2] else first
        if first < 1 or (last is not None and last < first):
            raise ValueError(f"{part!r} is out of order; pages count from 1, upwards")
        ranges.append((first, last))
    return PageSelection(tuple(ranges))


def languages(value: Any) -> tuple[str, ...]:
    from leanpage.languages.names import language_tag

    # Tesseract's users write eng+deu.
    return tuple(dict.fromkeys(language_tag(name) for part in parts(value) for name in part.split("+")))


def folder(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.path.isdir(path := os.path.expanduser(value)):  # noqa: PTH111, PTH112 (Path's can raise)
        raise ValueError(f"{value} is no folder")
    return Path(path).absolute()


def secret(value: Any) -> str:
    """Taken as it stands, and never repeated in a message."""
    if not isinstance(value, str):
        raise ValueError("must be text, in quotes")
    return value


def name(value: Any) -> str:
    if not (text := secret(value).strip()):
        raise ValueError("is empty")
    return text


def truth(value: Any) -> bool:
    if (found := _TRUTHS.get(str(value).strip().lower())) is None:
        raise ValueError(f"{value!r} is neither true nor false")
    return found


def count(value: Any) -> int:
    match = _COUNT.fullmatch(str(value).strip())
    if match and not match[2] and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", match[1]) and isinstance(value, str):
        raise ValueError(f"{value!r} is ambiguous; write it without a point, as in 50000 or 50k")
    number = (
        Decimal(re.sub("[,_ ]", "", match[1])) * {"": 1, "k": 1000, "m": 10**6}[match[2].lower()] if match else None
    )
    if number is None or number != int(number):
        raise ValueError(f"{value!r} is not a whole number, such as 50000 or 50k")
    return int(number)


def at_least_one(value: Any) -> int:
    if (number := count(value)) < 1:
        raise ValueError("must be at least 1")
    return number


def above_zero(value: Any) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 < number < 1e6:
        raise ValueError(f"{value!r} is not a number above 0 and below a million")
    return number


def image_scale(value: Any) -> float:
    try:
        scale = above_zero(value)
    except ValueError:
        scale = math.nan
    if not 0.25 <= scale <= 2:
        raise ValueError(f"{value!r} is not a factor from 0.25 to 2, such as 0.75")
    return scale


def weight_bits(value: Any) -> int:
    return int(choice("16", "8", "4")(value))


def share(value: Any) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number <= 1:
        raise ValueError(f"{value!r} is not a share from 0 to 1, such as 0.8")
    return number


def encoding(value: Any) -> str:
    try:
        b"a".decode(name(value), "ignore")
    except LookupError:
        raise ValueError(f"{value!r} is not known; write it like cp1252, gbk or shift_jis") from None
    return name(value)
