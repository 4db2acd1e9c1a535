"""Every option, with its default and its parser. Users name them flat, and the code reads them by group."""

# ruff: noqa: RUF009 - `_option` only calls `field`

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar

from leanpage.options import values
from leanpage.options.endpoints import parse_endpoints
from leanpage.options.money import Amount, parse_amount, parse_currency
from leanpage.options.values import PageSelection

T = TypeVar("T")
Money = str | int | float | Decimal


class Arguments(TypedDict, total=False):
    """What the library takes as keywords. None is the same as leaving one out."""

    mode: str | None
    pages: str | int | Iterable[int] | None
    lang: str | Iterable[str] | None
    password: str | None
    encoding: str | None
    include_headers_footers: bool | None
    page_markers: bool | None
    chunk_tokens: int | None
    chunk_overlap: int | None
    tokenizer: str | os.PathLike[str] | None
    ocr_precision: str | None
    ocr_device: str | None
    models_dir: str | os.PathLike[str] | None
    min_quality: float | None
    review_below: float | None
    model: str | None
    image_scale: float | None
    weight_bits: int | None
    endpoint: str | Iterable[str] | None
    api_key_env: str | None
    concurrency: int | None
    timeout: float | None
    price_input: Money | None
    price_output: Money | None
    price_request: Money | None
    price_hour: Money | None
    currency: str | None
    tokens_per_second: float | None
    budget: Money | None
    budget_tokens: int | None
    no_cache: bool | None
    tag: str | None
    executor: str | None
    workers: int | None
    page_timeout: float | None
    ray: str | None


def _option(default: T, parse: Callable[[Any], T], *, is_secret: bool = False) -> T:
    return field(default=default, repr=not is_secret, metadata={"parse": parse})


@dataclass(frozen=True, slots=True)
class ReadingOptions:
    """All that a worker needs to read a page."""

    mode: str = _option("auto", values.choice("fast", "auto", "full"))
    pages: PageSelection | None = _option(None, values.pages)
    lang: tuple[str, ...] = _option((), values.languages)  # BCP 47 tags
    password: str | None = _option(None, values.secret, is_secret=True)
    ocr_precision: str = _option("auto", values.choice("auto", "f32"))
    models_dir: Path | None = _option(None, values.folder)  # further OCR models
    min_quality: float = _option(0.8, values.share)  # below it a page is degraded, and a block goes to the model
    encoding: str | None = _option(None, values.encoding)  # of text files that are not Unicode
    ocr_device: str = _option("cpu", values.choice("cpu", "gpu"))

    @property
    def ocr_backend(self) -> str:
        return "gpu" if self.ocr_device == "gpu" else self.ocr_precision


@dataclass(frozen=True, slots=True)
class OutputOptions:
    include_headers_footers: bool = _option(False, values.truth)
    to: tuple[str, ...] = _option(("md",), values.words)  # names of writers
    progress: str = _option("auto", values.choice("auto", "plain", "json", "none"))
    review_below: float = _option(0.8, values.share)  # a field of lower confidence is listed, and a model is asked
    page_markers: bool = _option(False, values.truth)
    chunk_tokens: int | None = _option(None, values.at_least_one)
    chunk_overlap: int = _option(0, values.count)
    tokenizer: str | None = _option(
        None, lambda value: values.name(os.fspath(value) if isinstance(value, Path) else value)
    )


@dataclass(frozen=True, slots=True)
class VlmOptions:
    model: str | None = _option(None, values.name)
    image_scale: float = _option(1.0, values.image_scale)
    weight_bits: int = _option(8, values.weight_bits)  # of the embedded model's decoder
    endpoint: tuple[str, ...] = _option((), parse_endpoints, is_secret=True)
    api_key_env: str | None = _option(None, values.name)
    concurrency: int = _option(8, values.at_least_one)
    timeout: float = _option(120.0, values.above_zero)
    profiles: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # the settings' tables, by name


@dataclass(frozen=True, slots=True)
class CostOptions:
    price_input: Amount | None = _option(None, parse_amount)  # for a million tokens
    price_output: Amount | None = _option(None, parse_amount)
    price_request: Amount | None = _option(None, parse_amount)
    price_hour: Amount | None = _option(None, parse_amount)
    currency: str | None = _option(None, lambda value: parse_currency(values.name(value)))
    tokens_per_second: float = _option(500.0, values.above_zero)
    budget: Amount | None = _option(None, parse_amount)
    budget_day: Amount | None = _option(None, parse_amount)
    budget_month: Amount | None = _option(None, parse_amount)
    budget_tokens: int | None = _option(None, values.count)
    budget_tokens_day: int | None = _option(None, values.count)
    budget_tokens_month: int | None = _option(None, values.count)
    no_cache: bool = _option(False, values.truth)
    redis_url: str | None = _option(None, values.name, is_secret=True)
    tag: str = _option("", values.name)


@dataclass(frozen=True, slots=True)
class ExecutionOptions:
    executor: str | None = _option(None, values.choice("inline", "processes", "ray"))
    workers: int | None = _option(None, values.at_least_one)
    page_timeout: float | None = _option(None, values.above_zero)
    ray: str | None = _option(None, values.name, is_secret=True)

    def executor_or(self, default: str) -> str:
        """The one that is named, or else the one that the other options need. Only a process can be timed out."""
        needs_processes = self.workers or self.page_timeout
        return self.executor or ("ray" if self.ray else "processes" if needs_processes else default)


@dataclass(frozen=True, slots=True)
class Options:
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    output: OutputOptions = field(default_factory=OutputOptions)
    vlm: VlmOptions = field(default_factory=VlmOptions)
    cost: CostOptions = field(default_factory=CostOptions)
    execution: ExecutionOptions = field(default_factory=ExecutionOptions)

    @property
    def requests_at_once(self) -> int:
        return self.vlm.concurrency if self.vlm.endpoint and self.reading.mode != "fast" else 0

    def updated(self, **parsed: Any) -> Self:
        """With these options, by their flat names. `with_options` takes values that are yet to be parsed."""
        options = self
        for name, value in parsed.items():
            group = _FIELDS[name][0]
            options = replace(options, **{group: replace(getattr(options, group), **{name: value})})
        return options


_FIELDS = {one.name: (group.name, one) for group in fields(Options) for one in fields(getattr(Options(), group.name))}
PARSERS: dict[str, Callable[[Any], Any]] = {
    name: one.metadata["parse"] for name, (_, one) in _FIELDS.items() if one.metadata
}
