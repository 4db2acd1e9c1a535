"""A page's second reading, by a model; or the forecast of what that would take."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from leanpage.errors import ModelError
from leanpage.layout.draft import Draft
from leanpage.pipeline.regions.open_page import OpenPage
from leanpage.pipeline.regions.routing import ModelRegion, declined, route
from leanpage.pipeline.regions.whole_page import is_beyond_regions, page_forecast, read_whole
from leanpage.vlm.counting import own_count
from leanpage.vlm.profiles.profile import Profile
from leanpage.vlm.questions import Forecast, Place, forecast

if TYPE_CHECKING:
    from leanpage.vlm.model import ModelClient


class ModelReader:
    """Has the model read a page in part or whole."""

    def __init__(self, model: ModelClient, mode: str, file: str) -> None:
        self._model, self._is_whole, self._file = model, mode == "full", file
        self.baselines: list[tuple[Place, Forecast]] = []  # what each whole page would have taken, for the ledger

    def __call__(self, page: OpenPage) -> list[Draft]:
        place, is_whole = Place(self._file, page.number, page.language()), self._is_whole
        with suppress(ModelError):  # with no server to say what it has, there is no saving to speak of
            is_whole = is_whole or is_beyond_regions(page, self._model.profile())
            self.baselines.append((place, page_forecast(page, self._model.profile(), is_sent=is_whole)))
        if is_whole:
            return read_whole(page, self._model, place)
        if not (regions := regions_of(page)):
            return page.drafts
        from leanpage.pipeline.regions.asking import with_regions_read

        return with_regions_read(page, regions, self._model, place)


def regions_of(page: OpenPage) -> list[ModelRegion]:
    return route(page.drafts, page.reading.handwritten, page.min_quality)


@dataclass(slots=True)
class Forecasts:
    calls: list[Forecast] = field(default_factory=list)
    second_calls: list[Forecast] = field(default_factory=list)  # that are made if a first answer loops or is cut off
    whole_pages: list[Forecast] = field(default_factory=list)


class Forecaster:
    """Builds the questions that a `ModelReader` would ask, and asks none."""

    def __init__(self, profile: Profile, mode: str) -> None:
        self._profile, self._mode, self.forecasts = profile, mode, Forecasts()

    def __call__(self, page: OpenPage) -> list[Draft]:
        from leanpage.pipeline.regions.asking import may_ask_twice, question_for

        profile = self._profile

        def asked(region: ModelRegion, roomy: bool) -> Forecast:
            return forecast(profile, question_for(region, page, profile, roomy).brief, own_count(profile))

        is_whole = self._mode == "full" or (self._mode == "auto" and is_beyond_regions(page, profile))
        whole = page_forecast(page, profile, is_sent=is_whole)
        regions = [
            region
            for region in (regions_of(page) if self._mode == "auto" and not is_whole else ())
            if not declined(region, profile)
        ]
        self.forecasts.calls += [whole] if is_whole else [asked(region, roomy=False) for region in regions]
        self.forecasts.second_calls += (asked(region, roomy=True) for region in regions if may_ask_twice(region))
        self.forecasts.whole_pages.append(whole)
        return []
