"""Which options a result depends on. Whatever is not listed here does, so a new option is safe by default."""

import re
from dataclasses import fields
from typing import Any

from leanpage.batch.products import Product
from leanpage.batch.resume.manifest import digest_of_json
from leanpage.conversion.options import Options

_SECRETS = ("password", "api_key_env", "redis_url", "ray")
_OF_THE_RUN = ("workers", "progress", "page_timeout", "concurrency", "timeout", "tag", "no_cache")
_OF_MONEY = ("price_", "budget", "currency", "tokens_per_second")  # the starts of names
_OF_THE_MODEL = ("model", "endpoint", "profiles")
_OF_THE_OUTPUT = ("include_headers_footers",)


def reading_options(options: Options, product: Product) -> dict[str, Any]:
    """Those that a saved page or reply depends on."""
    ignored = (*_SECRETS, *_OF_THE_RUN, *_OF_THE_MODEL, *_OF_THE_OUTPUT, "to")
    names = [field.name for field in fields(options) if field.name not in ignored]
    chosen = {name: getattr(options, name) for name in names if not name.startswith(_OF_MONEY)}
    return chosen | {"lines": product.needs_lines} | ({} if options.mode == "fast" else _model(options))


def output_options(options: Options, product: Product) -> dict[str, Any]:
    return (
        reading_options(options, product)
        | {name: getattr(options, name) for name in _OF_THE_OUTPUT}
        | product.settings()
    )


def _model(options: Options) -> dict[str, Any]:
    """A named model is the same on any server. An unnamed one is known only by its address."""
    described: dict[str, Any] = {"model": options.model, "served": bool(options.endpoint)}
    if options.endpoint and not options.model:
        from leanpage.engines.served.address import shown_endpoint

        described["endpoint"] = sorted(map(shown_endpoint, options.endpoint))
    # A function's address differs from run to run.
    profiles = {name: re.sub(r" at 0x\w+", "", repr(profile)) for name, profile in options.profiles.items()}
    return described | ({"profiles": digest_of_json(profiles)} if profiles else {})
