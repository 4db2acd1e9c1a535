"""A language as people name it, to its BCP 47 tag."""

import re
from functools import cache

from babel import Locale
from babel.core import get_global, parse_locale

# Tesseract's endings, which are neither scripts nor countries.
_ENDINGS = {"sim": "Hans", "tra": "Hant"}


def language_tag(name: str) -> str:
    """`zh`, `zh-CN`, `chi_sim` and `Chinese` give zh, zh-CN, zh-Hans and zh. Raises ValueError."""
    english = Locale("en")
    code = _english_names().get(name.strip().casefold(), name)
    first, *rest = re.split("[-_]", code.strip().lower().partition(".")[0])  # as in de_DE.UTF-8
    first = (
        first if len(first) == 2 and first in english.languages else get_global("language_aliases").get(first, first)
    )
    try:
        language, country, script, *_ = parse_locale("_".join([first, *(_ENDINGS.get(part, part) for part in rest)]))
    except ValueError:
        language, country, script = "", None, None
    if (
        language not in english.languages
        or (script and script not in english.scripts)
        or (country and country not in english.territories)
    ):
        raise ValueError(f"{name!r} is no known language; write it like de, en-US, chi_sim or Chinese")
    return "-".join(filter(None, (language, script, country)))


@cache
def _english_names() -> dict[str, str]:
    return {name.casefold(): code for code, name in Locale("en").languages.items()}


def language_name(tag: str) -> str:
    return str(Locale("en").languages.get(tag.partition("-")[0], tag))
