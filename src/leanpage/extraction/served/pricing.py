"""What asking for a document's fields would take. Pure."""

from collections.abc import Callable, Iterable

from leanpage.extraction.schema import Schema
from leanpage.extraction.served.planning import Plan, Request
from leanpage.extraction.served.question import brief_for
from leanpage.pipeline.model_reader import Forecasts
from leanpage.vlm.profiles.profile import Profile
from leanpage.vlm.questions import Forecast, forecast


def forecasts_of(plan: Callable[[bool], Plan], schema: Schema, mode: str, profile: Profile) -> Forecasts:
    """`plan` is told whether to ask for all fields. A request counts even if an answer may spare it."""

    def of(requests: Iterable[Request]) -> list[Forecast]:
        return [forecast(profile, brief_for(request, schema.whole, profile)) for request in requests]

    requests = [] if mode == "fast" else plan(mode == "full").requests
    return Forecasts(of(requests), of(one.fallback for one in requests if one.fallback), of(plan(True).requests))
