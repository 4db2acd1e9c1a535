"""What a conversion would cost. It reads and routes every page as a conversion does, and calls no model."""

import json
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Unpack

from leanpage.conversion.hard.regions import may_ask_twice, needs_of, question_for
from leanpage.conversion.hard.routing import Need, declined
from leanpage.conversion.hard.sheet import Sheet
from leanpage.conversion.hard.whole_page import page_forecast
from leanpage.conversion.options import Arguments, Options, resolve_options
from leanpage.conversion.pipeline import OnPage, read_pages
from leanpage.cost import Spend
from leanpage.document.model import Status, Usage
from leanpage.errors import UsageError
from leanpage.inference import backends
from leanpage.inference.counting import own_count
from leanpage.inference.meter import Tariff, total
from leanpage.inference.questions import Forecast, forecast
from leanpage.layout.draft import Draft
from leanpage.profiles.scaling import with_image_scale
from leanpage.sources.opening import Source, name_of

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


def estimate(source: Source, **options: Unpack[Arguments]) -> Estimate:
    """Tokens and money that `convert` would spend with the same options. It raises what `convert` raises."""
    resolved = resolve_options(**options)
    return Estimator(resolved).estimate(source, name_of(source))


class Estimator:
    def __init__(self, options: Options) -> None:
        """Asks a server for its list of models if there is one. Raises UsageError and ModelError."""
        settings = options.model_settings()
        self._options, self._tariff = options, Tariff(settings, is_free=backends.is_embedded(settings))
        profile = backends.named_profile(settings)
        if settings.endpoints:
            profile = backends.served_profile(settings, profile)
        elif profile:
            profile = with_image_scale(profile, settings.image_scale)
        if profile is None:
            raise UsageError(f"there is no profile for {settings.model}; give --endpoint, or --model generic")
        self.profile = profile

    def estimate(self, source: Source, name: str, on_page: OnPage | None = None) -> Estimate:
        expected: list[Spend] = []
        worst: list[Spend] = []
        full: list[Spend] = []
        profile, tariff, mode = self.profile, self._tariff, self._options.mode

        def asked(need: Need, sheet: Sheet, roomy: bool) -> Forecast:
            return forecast(profile, question_for(need, sheet, profile, roomy).brief, own_count(profile))

        def count(sheet: Sheet) -> list[Draft]:
            whole = page_forecast(sheet, profile, is_sent=mode == "full")
            needs = [need for need in (needs_of(sheet) if mode == "auto" else ()) if not declined(need, profile)]
            first = [asked(need, sheet, roomy=False) for need in needs]
            first += [whole] if mode == "full" else []
            second = [asked(need, sheet, roomy=True) for need in needs if may_ask_twice(need)]
            full.append(tariff.expected(whole))
            expected.extend(list(map(tariff.expected, first)))
            worst.extend(list(map(tariff.worst, first + second)))
            return []

        pages = [draft.page for draft in read_pages(source, self._options, name, count, on_page)[0]]
        failed = sum(page.status is Status.FAILED for page in pages)
        usage, at_worst, in_full = (tariff.usage(total(spends)) for spends in (expected, worst, full))
        return Estimate(
            name, profile.name, len(pages), len(expected), usage, at_worst, in_full, tariff.is_known, failed
        )
