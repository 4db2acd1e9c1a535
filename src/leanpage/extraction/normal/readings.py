"""What normalising takes and gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

Order = Literal["DMY", "MDY", "YMD"]


@dataclass(frozen=True, slots=True)
class Conventions:
    """How one document writes its values. None where nothing settles it."""

    date_order: Order | None = None
    decimal_mark: str | None = None
    currency: str | None = None  # ISO 4217
    groups_by_spaces: bool = True  # whether `2 150.00` may be one number
    languages: tuple[str, ...] = ()  # BCP 47; their month names come first


@dataclass(frozen=True, slots=True)
class Reading:
    """The value of `text[start:end]`."""

    start: int
    end: int
    value: Any  # the likeliest
    alternatives: tuple[Any, ...] = ()  # what else it may be


def without_overlaps(readings: Iterable[Reading]) -> list[Reading]:
    """From the left. Of two that overlap, the one that was given first stays."""
    taken: set[int] = set()
    kept = []
    for reading in readings:
        if taken.isdisjoint(span := range(reading.start, reading.end)):
            taken.update(span)
            kept.append(reading)
    return sorted(kept, key=lambda reading: reading.start)
