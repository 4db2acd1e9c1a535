"""The configurations that are to be compared, each with a name that says how it differs from the others."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from leanpage.errors import UsageError
from leanpage.options import Options, resolve_options, values
from leanpage.options.groups import ReadingOptions
from leanpage.vlm.backends import is_embedded
from leanpage.vlm.settings import ModelSettings

AXES = ("mode", "model", "image_scale", "weight_bits")  # the options that take a list
MOST_CONFIGURATIONS = 48
_SETTING = re.compile(r"(?:^|[\s,;]+)-{0,2}([A-Za-z][\w-]*)=")
_OF_THE_COMMAND = re.compile(r"budget.*|pages|password|no_cache|redis_url|to|include_headers_footers")
_NAMED = (*AXES[1:], "lang", "ocr_precision", "models_dir", "min_quality", "concurrency", "timeout")


@dataclass(frozen=True, slots=True)
class Configuration:
    name: str
    options: Options

    @property
    def is_served(self) -> bool:
        return self.options.reading.mode != "fast" and bool(self.options.vlm.endpoint)

    @property
    def currency(self) -> str | None:
        price = ModelSettings.of(self.options).price if self.is_served else None
        return price.currency if price else None

    @property
    def is_priced(self) -> bool:
        return not self.is_served or self.currency is not None

    def settings(self) -> dict[str, Any]:
        """As `convert` names them. What has no effect in this configuration is left out."""
        from leanpage.options.endpoints import shown_endpoint

        options, asks = self.options, self.options.reading.mode != "fast"
        threshold = options.reading.min_quality
        found = {
            "mode": options.reading.mode,
            "model": options.vlm.model if asks else None,
            "endpoint": ",".join(map(shown_endpoint, options.vlm.endpoint)) if asks else None,
            "image_scale": options.vlm.image_scale if asks else None,
            "weight_bits": options.vlm.weight_bits if asks and not self.is_served else None,
            "concurrency": options.vlm.concurrency if self.is_served else None,
            "timeout": options.vlm.timeout if self.is_served else None,
            "models_dir": options.reading.models_dir and str(options.reading.models_dir),
            "lang": ",".join(options.reading.lang),
            "ocr_precision": options.reading.ocr_precision,
            "min_quality": str(threshold) if threshold != ReadingOptions().min_quality else None,
        }
        return {name: value for name, value in found.items() if value}


def configurations_of(given: Mapping[str, Any], compared: Sequence[str]) -> list[Configuration]:
    """Each of `compared`, with every combination of the lists in `given`. Raises UsageError."""
    found: list[Configuration] = []
    for own in [_settings_in(text) for text in compared] or [{}]:
        name, merged = own.pop("name", ""), {**given, **own}
        lists = [_choices(axis, merged.get(axis)) for axis in AXES]
        for chosen in itertools.product(*lists):
            options = resolve_options(**merged | dict(zip(AXES, chosen, strict=True)))
            # A cached answer is free and instant, and would flatter whichever configuration came second.
            # Pages are read in this process, where the time of loading can be told from theirs.
            one = Configuration(name, options.updated(no_cache=True, executor="inline", tag=options.cost.tag or "eval"))
            if options.reading.mode != "fast" and not one.is_served and not is_embedded(ModelSettings.of(options)):
                raise UsageError(f"{options.vlm.model} needs a server; give --endpoint, or endpoint=URL in --compare")
            found += [] if any(_are_alike(one, other) for other in found) else [one]
            if len(found) > MOST_CONFIGURATIONS:
                raise UsageError(f"more than {MOST_CONFIGURATIONS} configurations; compare fewer at a time")
    if len(currencies := {one.currency for one in found if one.currency}) > 1:
        raise UsageError(f"the prices are in {' and '.join(sorted(currencies))}, and currencies are not converted")
    return _with_names(found)


def _choices(axis: str, value: Any) -> Sequence[str | None]:
    try:
        return [None] if value is None else values.parts(",".join(values.parts(value)))
    except ValueError as error:
        raise UsageError(f"{axis.replace('_', '-')}: {error}") from None


def _settings_in(text: str) -> dict[str, Any]:
    stray, *rest = _SETTING.split(text.strip())
    if stray or not rest:
        raise UsageError("compare: write settings as NAME=VALUE, such as 'mode=full image-scale=0.5'")
    settings: dict[str, Any] = {
        name.lower().replace("-", "_"): value.strip("'\" ") for name, value in zip(rest[::2], rest[1::2], strict=True)
    }
    if shared := next(filter(_OF_THE_COMMAND.fullmatch, settings), None):
        raise UsageError(f"compare: {shared.replace('_', '-')} is the same for all configurations")
    return settings | ({"endpoint": ()} if settings.get("endpoint") in ("", "none") else {})


def _are_alike(one: Configuration, other: Configuration) -> bool:
    prices = [ModelSettings.of(each.options).price if each.is_served else None for each in (one, other)]
    return one.settings() == other.settings() and prices[0] == prices[1]


def _with_names(found: Sequence[Configuration]) -> list[Configuration]:
    aspects = list(map(_aspects, found))
    varying = [key for key in _NAMED if len({own[key] for own in aspects if key in own}) > 1]
    named: list[Configuration] = []
    for one, own in zip(found, aspects, strict=True):
        words = (own[key] if key == "model" else f"{key.replace('_', '-')}={own[key]}" for key in varying if key in own)
        name = first = one.name or " ".join([own["mode"], *words])
        number = 1
        while any(name == other.name for other in named):
            name = f"{first} ({(number := number + 1)})"
        named.append(replace(one, name=name))
    return named


def _aspects(configuration: Configuration) -> dict[str, Any]:
    own = {
        "lang": "auto",
        "models_dir": "none",
        "min_quality": ReadingOptions().min_quality,
        **configuration.settings(),
    }
    if own["mode"] != "fast":
        own["model"] = own.get("model", own["endpoint"]) if configuration.is_served else "embedded"
    return own
