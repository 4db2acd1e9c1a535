"""Which model to ask, and what may be spent on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from leanpage.cost import Limit, Price
from leanpage.profiles.profile import Profile


@dataclass(frozen=True, slots=True)
class ModelSettings:
    model: str | None
    endpoints: tuple[str, ...] = field(repr=False)
    api_key: str | None = field(repr=False)
    profiles: Mapping[str, Profile]  # the user's own
    precision: str
    concurrency: int
    timeout_seconds: float
    price: Price | None  # None if the user has named none
    tokens_per_second: float  # to estimate a price by the hour
    limits: tuple[Limit, ...]
    caches: bool
    redis_url: str | None = field(repr=False)
    tag: str
    image_scale: float = 1.0
    weight_bits: int = 8
