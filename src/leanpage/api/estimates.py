"""What a conversion or an extraction would cost. Every page is read as it would be, and no model is called."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from leanpage.document.model import Usage
from leanpage.errors import UsageError
from leanpage.pipeline.model_reader import Forecasts
from leanpage.vlm import backends
from leanpage.vlm.meter import Tariff, total
from leanpage.vlm.profiles.scaling import with_image_scale
from leanpage.vlm.settings import ModelSettings

SCHEMA_VERSION = 1


@dataclass(frozen=True, slots=True)
class Estimate:
    source: str
    model: str  # the profile's name
    pages: int
    calls: int
    usage: Usage  # as expected, with nothing in the cache
    worst: Usage  # if every answer runs to its limit, and is asked for twice where that is done
    full: Usage  # as expected of whole pages
    is_priced: bool  # false if a served model was given no price
    failed_pages: int = 0  # these could not be read, and are left out

    @property
    def saving(self) -> float:
        """The share of the tokens of whole pages that is not spent."""
        full = self.full.input_tokens + self.full.output_tokens
        return 1 - (self.usage.input_tokens + self.usage.output_tokens) / full if full else 0.0

    def plus(self, other: "Estimate") -> "Estimate":
        names = ("pages", "calls", "usage", "worst", "full", "failed_pages")
        return replace(self, **{name: getattr(self, name) + getattr(other, name) for name in names})

    def for_pages(self, pages: int) -> Usage:
        """The expected usage of so many pages like these."""
        usage, share = self.usage, Decimal(pages) / max(self.pages - self.failed_pages, 1)
        tokens = round(usage.input_tokens * share), round(usage.output_tokens * share)
        return Usage(*tokens, float(round(Decimal(str(usage.cost)) * share, 9)) or 0, usage.currency)

    def to_dict(self) -> dict[str, Any]:
        counts = {
            name: getattr(self, name) for name in ("source", "model", "pages", "failed_pages", "calls", "is_priced")
        }
        usages = {name: usage_dict(getattr(self, name)) for name in ("usage", "worst", "full")}
        return {**counts, **usages, "saving": round(self.saving, 4)}

    def to_json(self) -> str:
        return json.dumps({"schema_version": SCHEMA_VERSION, **self.to_dict()}, ensure_ascii=False) + "\n"


def usage_dict(usage: Usage) -> dict[str, Any]:
    return {name: getattr(usage, name) for name in ("input_tokens", "output_tokens", "cost", "currency")}


class Estimator:
    def __init__(self, settings: ModelSettings) -> None:
        """Asks a server for its list of models if there is one. Raises UsageError and ModelError."""
        self.is_served = not backends.is_embedded(settings)
        self._tariff = Tariff(settings, is_free=not self.is_served)
        profile = backends.named_profile(settings)
        if settings.endpoints:
            profile = backends.served_profile(settings, profile)
        elif profile:
            profile = with_image_scale(profile, settings.image_scale)
        if profile is None:
            raise UsageError(f"there is no profile for {settings.model}; give --endpoint, or --model generic")
        self.profile = profile

    def estimate(self, name: str, pages: Sequence[Forecasts | None]) -> Estimate:
        """A page that failed has no forecasts."""
        tariff, read = self._tariff, [page for page in pages if page]
        expected = [tariff.expected(call) for page in read for call in page.calls]
        worst = (tariff.worst(call) for page in read for call in (*page.calls, *page.second_calls))
        full = (tariff.expected(whole) for page in read for whole in page.whole_pages)
        usage, at_worst, in_full = (tariff.usage(total(spends)) for spends in (expected, worst, full))
        failed = len(pages) - len(read)
        return Estimate(
            name, self.profile.name, len(pages), len(expected), usage, at_worst, in_full, tariff.is_known, failed
        )
