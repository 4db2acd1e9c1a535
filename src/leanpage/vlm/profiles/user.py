"""A profile from a table `[profiles.NAME]` in the settings."""

import math
import os
from collections.abc import Collection, Mapping
from dataclasses import MISSING, fields, replace
from pathlib import Path
from typing import Any

from leanpage.languages.scripts import known_scripts
from leanpage.vlm.profiles.catalogue import sizes_of, with_format, with_image_rule
from leanpage.vlm.profiles.choosing import built_in
from leanpage.vlm.profiles.formats import FORMATS
from leanpage.vlm.profiles.framing import MOST_PIXELS, Framing
from leanpage.vlm.profiles.image_tokens import Fixed, Grid, ImageRule, OpenAIPatches, OpenAITiles
from leanpage.vlm.profiles.profile import THINKING_TOKENS, Profile, Task

_TEXTS = ("model", "licence")
_COUNTS = {"context_tokens": 1024, "most_answer_tokens": 16}  # with the least of each
_SIZES = {"pixels_per_em": "legible", "formula_pixels_per_em": "legible_in_formula"}
_FACTS = ("scripts", "tokenizer")
KEYS = ("based_on", *_TEXTS, "prompts", "system", "format", "image_tokens", "sampling", *_COUNTS, *_SIZES, *_FACTS)
_SAMPLING = {
    "temperature": (0, 2),
    "top_p": (0.001, 1),
    "top_k": (-1, 10**6),
    "repetition_penalty": (0.01, 2),
    "presence_penalty": (-2, 2),
}
_RULES: dict[str, type[Fixed | Grid | OpenAITiles | OpenAIPatches]] = {
    "fixed": Fixed,
    "grid": Grid,
    "tiles": OpenAITiles,
    "patches": OpenAIPatches,
}
_RULE_RANGES = {"patch": (8, 256), "least_pixels": (1, MOST_PIXELS), "factor": (0.01, 1000), "most_patches": (1, 10**6)}
_LARGEST = 10**9


def user_profile(name: str, table: Mapping[str, Any]) -> Profile:
    """Raises ValueError, in one line that begins with the key at fault."""
    try:
        return _profile(name, table)
    except ValueError as error:
        raise ValueError(" ".join(f"profiles.{name}{error}".split())) from None


def _profile(name: str, table: Mapping[str, Any]) -> Profile:
    _table("", table, KEYS)
    base = built_in()[_choice(".based_on", table.get("based_on", "generic"), built_in())]
    changes: dict[str, Any] = {key: _text(f".{key}", table[key]) for key in _TEXTS if key in table}
    changes |= {key: _whole(f".{key}", table[key], low, _LARGEST) for key, low in _COUNTS.items() if key in table}
    if "licence" in table:
        changes["restrictions"] = ""
    if "scripts" in table:
        changes["scripts"] = _scripts(table["scripts"])
    if "tokenizer" in table:
        changes["tokenizer"] = Path(_text(".tokenizer", table["tokenizer"])).expanduser()
        if not os.path.isfile(changes["tokenizer"]):  # noqa: PTH113 (Path's can raise)
            raise ValueError(f".tokenizer must be a tokenizer.json file, and there is none at {table['tokenizer']}")
    if "prompts" in table:
        prompts = _table(".prompts", table["prompts"], list(Task))
        changes["prompts"] = {**base.prompts, **{Task(k): _text(f".prompts.{k}", v) for k, v in prompts.items()}}
    chat = replace(base.chat, sampling={**base.chat.sampling, **_sampling(table.get("sampling", {}))})
    if "system" in table:
        chat = replace(chat, system="" if table["system"] == "" else _text(".system", table["system"]))
    profile = replace(base, name=name, chat=chat, tried=False, **changes)
    if "format" in table:
        profile = with_format(profile, _choice(".format", table["format"], FORMATS))
    if "image_tokens" in table:
        profile = with_image_rule(profile, *_rules(table["image_tokens"]))
    sizes: dict[str, Any] = {to: _number(f".{key}", table[key], 6, 100) for key, to in _SIZES.items() if key in table}
    return replace(profile, frame=Framing(profile.image_rule, replace(sizes_of(profile), **sizes)))


def _scripts(value: object) -> frozenset[str] | None:
    if value == "all":
        return None
    if not isinstance(value, list):
        raise ValueError(f'.scripts must be "all" or a list such as ["Latn", "Cyrl"], not {value!r}')
    return frozenset(_choice(".scripts", script, known_scripts()) for script in value)


def _sampling(value: object) -> dict[str, float | str]:
    def checked(key: str, item: object) -> float | str:
        if key == "reasoning_effort":
            return _choice(f".sampling.{key}", item, THINKING_TOKENS)
        return (_whole if key == "top_k" else _number)(f".sampling.{key}", item, *_SAMPLING[key])

    return {
        key: checked(key, item) for key, item in _table(".sampling", value, [*_SAMPLING, "reasoning_effort"]).items()
    }


def _rules(value: object) -> tuple[ImageRule, tuple[ImageRule, ...]]:
    """A built-in profile's by its name, or from a table with `rule` and that rule's figures."""
    if not isinstance(value, Mapping):
        other = built_in()[_choice(".image_tokens", value, built_in())]
        return other.image_rule, other.other_image_rules
    kind = _RULES[_choice(".image_tokens.rule", value.get("rule"), _RULES)]
    _table(".image_tokens", value, ["rule", *(field.name for field in fields(kind))])
    figures: dict[str, Any] = {}
    for field in fields(kind):
        key = f".image_tokens.{field.name}"
        if field.name in value:
            check = _number if field.name == "factor" else _whole
            figures[field.name] = check(key, value[field.name], *_RULE_RANGES.get(field.name, (0, _LARGEST)))
        elif field.default is MISSING:
            raise ValueError(f"{key} is missing")
    rule = kind(**figures)
    if isinstance(rule, Grid) and rule.most_pixels < 2 * max(rule.least_pixels, rule.patch**2):
        raise ValueError(".image_tokens.most_pixels must be at least twice least_pixels, and two patches")
    return rule, ()


def _table(key: str, value: object, keys: Collection[str]) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{key} must be a table, not {value!r}")
    for unknown in (name for name in value if name not in keys):
        raise ValueError(f"{key}.{unknown} is not a setting; there are {', '.join(keys)}")
    return value


def _choice(key: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{key} must be one of {', '.join(choices)}, not {value!r}")
    return value


def _text(key: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{key} must be some text, not {value!r}")
    return value


def _number(key: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise ValueError(f"{key} must be a number from {low} to {high}, not {value!r}")
    return value


def _whole(key: str, value: object, low: float, high: float) -> int:
    if (number := _number(key, value, low, high)) != math.floor(number):
        raise ValueError(f"{key} must be a whole number, not {value!r}")
    return int(number)
