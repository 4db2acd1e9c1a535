"""Options, validated once. An argument beats a LEANPAGE_* variable, which beats leanpage.toml."""

import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict
from urllib.parse import urlsplit

from leanpage.conversion import values
from leanpage.conversion.values import Amount, PageSelection
from leanpage.errors import UsageError
from leanpage.textfiles import read_text

if TYPE_CHECKING:
    from leanpage.cost import Limit, Price
    from leanpage.inference.settings import ModelSettings
    from leanpage.profiles.profile import Profile

SETTINGS_FILE = "leanpage.toml"
SERVE_TABLE = "serve"
FORMATS = ("md", "html", "json", "chunks")
KEY_VARIABLE = "LEANPAGE_ENDPOINT_KEY"
_PRICES = ("price_input", "price_output", "price_request", "price_hour")
_OF_A_PROFILE = (*_PRICES, "currency", "endpoint", "api_key_env", "concurrency", "timeout", "tokens_per_second")

Money = str | int | float | Decimal


class Arguments(TypedDict, total=False):
    """What the library's functions take. None is the same as leaving one out."""

    mode: str | None
    pages: str | int | Iterable[int] | None
    lang: str | Iterable[str] | None
    password: str | None
    include_headers_footers: bool | None
    ocr_precision: str | None
    models_dir: str | os.PathLike[str] | None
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


@dataclass(frozen=True, slots=True)
class Options:
    mode: str = "auto"
    pages: PageSelection | None = None
    lang: tuple[str, ...] = ()  # BCP 47 tags
    password: str | None = field(default=None, repr=False)
    include_headers_footers: bool = False
    ocr_precision: str = "auto"
    models_dir: Path | None = None  # further OCR models
    to: tuple[str, ...] = ("md",)
    model: str | None = None
    image_scale: float = 1.0
    weight_bits: int = 8  # of the embedded model's decoder
    endpoint: tuple[str, ...] = field(default=(), repr=False)
    api_key_env: str | None = None
    concurrency: int = 8
    timeout: float = 120.0
    price_input: Amount | None = None  # for a million tokens
    price_output: Amount | None = None
    price_request: Amount | None = None
    price_hour: Amount | None = None
    currency: str | None = None
    tokens_per_second: float = 500.0
    budget: Amount | None = None
    budget_day: Amount | None = None
    budget_month: Amount | None = None
    budget_tokens: int | None = None
    budget_tokens_day: int | None = None
    budget_tokens_month: int | None = None
    no_cache: bool = False
    redis_url: str | None = field(default=None, repr=False)
    tag: str = ""
    workers: int | None = None
    page_timeout: float = 180.0
    ray: str | None = field(default=None, repr=False)
    progress: str = "auto"
    profiles: Mapping[str, "Profile"] = field(default_factory=dict)

    @property
    def requests_at_once(self) -> int:
        return self.concurrency if self.endpoint and self.mode != "fast" else 0

    def model_settings(self) -> "ModelSettings":
        """Raises UsageError for options that contradict one another."""
        from leanpage.inference.settings import ModelSettings

        price, limits = self.price(), self.limits()
        if self.endpoint and price is None and any(limit.money for limit in limits):
            raise UsageError(
                "a budget in money needs a price: set --price-input and --price-output, or --budget-tokens"
            )
        return ModelSettings(
            model=self.model,
            endpoints=self.endpoint,
            api_key=self._api_key(),
            profiles=self.profiles,
            precision=self.ocr_precision,
            concurrency=self.concurrency,
            timeout_seconds=self.timeout,
            price=price,
            tokens_per_second=self.tokens_per_second,
            limits=limits,
            caches=not self.no_cache,
            redis_url=self.redis_url,
            tag=self.tag,
            image_scale=self.image_scale,
            weight_bits=self.weight_bits,
        )

    def price(self) -> "Price | None":
        from leanpage.cost import Price

        rates: list[Amount | None] = [getattr(self, name) for name in _PRICES]
        named = {currency for currency in (self.currency, *(rate[1] for rate in rates if rate)) if currency}
        if len(named) > 1:
            raise UsageError(f"the prices are in {' and '.join(sorted(named))}, and currencies are not converted")
        # A price without a currency is in that of the budget, or else in dollars.
        budgets = (budget[1] for budget in (self.budget, self.budget_day, self.budget_month) if budget and budget[1])
        currency = next(iter(named), None) or next(budgets, "USD")
        return Price(currency, *(rate[0] if rate else Decimal(0) for rate in rates)) if any(rates) else None

    def limits(self) -> tuple["Limit", ...]:
        from leanpage.cost import Limit

        return (
            Limit("run", self.budget_tokens, *self.budget or ()),
            Limit("day", self.budget_tokens_day, *self.budget_day or ()),
            Limit("month", self.budget_tokens_month, *self.budget_month or ()),
        )

    def _api_key(self) -> str | None:
        """OpenAI's own variable is read for OpenAI alone, lest that key be sent to someone else's server."""
        if self.api_key_env and self.endpoint and not os.environ.get(self.api_key_env):
            raise UsageError("the variable that api-key-env names is not set")  # a key may have been given in its place
        is_openai = {urlsplit(url).hostname for url in self.endpoint} == {"api.openai.com"}
        names = [self.api_key_env] if self.api_key_env else [KEY_VARIABLE, *(["OPENAI_API_KEY"] if is_openai else [])]
        return next((key for name in names if (key := os.environ.get(name, "").strip())), None)


def resolve_options(defaults: Mapping[str, Any] | None = None, /, **given: Any) -> Options:
    """Options from arguments, the environment and the settings file. An argument of None is not given."""
    settings = _read_settings(Path(SETTINGS_FILE))
    settings.pop(SERVE_TABLE, None)
    tables = _profile_tables(settings.pop("profiles", {}))
    variables = {name: os.environ.get(f"LEANPAGE_{name.upper()}") or None for name in _PARSERS}
    model = str(given.get("model") or variables["model"] or settings.get("model") or "").strip().casefold()
    chosen = next((name for name in tables if name.casefold() == model), None)
    of_profile = {key: value for key, value in tables.get(chosen or "", {}).items() if key in _OF_A_PROFILE}
    layers: list[tuple[Mapping[str, Any], Callable[[str], str]]] = [
        (given, lambda name: name.replace("_", "-")),
        (variables, lambda name: f"LEANPAGE_{name.upper()}"),
        (of_profile, lambda name: f"{SETTINGS_FILE}: profiles.{chosen}.{name}"),
        (settings, lambda name: f"{SETTINGS_FILE}: {name}"),
        (defaults or {}, str),
    ]
    found = _parsed(layers)
    return Options(**found, profiles={name: _profile(name, table) for name, table in tables.items()})


def with_options(options: Options, given: Mapping[str, Any]) -> Options:
    """`options`, but for those that are given. Raises UsageError."""
    return replace(options, **_parsed([(given, str)]))


def serve_table() -> Any:
    return _read_settings(Path(SETTINGS_FILE)).get(SERVE_TABLE, {})


def _parsed(layers: Iterable[tuple[Mapping[str, Any], Callable[[str], str]]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for layer, label in layers:
        for name, value in layer.items():
            if name not in _PARSERS:
                hint = f"a key goes in {KEY_VARIABLE}" if "key" in name else f"there are {', '.join(_PARSERS)}"
                raise UsageError(f"{label(name)}: no such option; {hint}")
            if value is not None and name not in found:
                try:
                    found[name] = _PARSERS[name](value)
                except ValueError as error:
                    raise UsageError(f"{label(name)}: {error}") from None
    return found


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path)) if os.path.exists(path) else {}  # noqa: PTH110 (Path's can raise)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}") from None
    return _plain_keys(settings)


def _plain_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    return {name.lower().replace("-", "_"): value for name, value in table.items()}


def _profile_tables(tables: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise UsageError(f"{SETTINGS_FILE}: each profile is a table, headed [profiles.NAME]")
    return {name: _plain_keys(table) for name, table in tables.items()}


def _profile(name: str, table: Mapping[str, Any]) -> "Profile":
    from leanpage.profiles.choosing import built_in
    from leanpage.profiles.user import user_profile

    base = {"based_on": name} if name in built_in() else {}  # such a table adds to the built-in profile
    try:
        return user_profile(name, base | {key: value for key, value in table.items() if key not in _OF_A_PROFILE})
    except ValueError as error:
        raise UsageError(f"{SETTINGS_FILE}: {error}") from None


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "mode": values.choice("fast", "auto", "full"),
    "pages": values.pages,
    "lang": values.languages,
    "password": values.secret,
    "include_headers_footers": values.truth,
    "ocr_precision": values.choice("auto", "f32"),
    "models_dir": values.folder,
    "to": lambda value: tuple(dict.fromkeys(map(values.choice(*FORMATS), values.parts(value)))),
    "model": values.name,
    "image_scale": values.image_scale,
    "weight_bits": lambda value: int(values.choice("16", "8", "4")(value)),
    "endpoint": values.endpoints,
    "api_key_env": values.name,
    "concurrency": values.at_least_one,
    "timeout": values.above_zero,
    **dict.fromkeys(_PRICES, values.amount),
    "currency": values.currency,
    "tokens_per_second": values.above_zero,
    **dict.fromkeys(("budget", "budget_day", "budget_month"), values.amount),
    **dict.fromkeys(("budget_tokens", "budget_tokens_day", "budget_tokens_month"), values.count),
    "no_cache": values.truth,
    "redis_url": values.name,
    "tag": values.name,
    "workers": values.at_least_one,
    "page_timeout": values.above_zero,
    "ray": values.name,
    "progress": values.choice("auto", "plain", "json", "none"),
}
