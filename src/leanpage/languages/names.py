"""A language as people name it, to its BCP 47 tag."""

import re
from functools import cache

from leanpage.languages.clues import CLUES, USUAL_LANGUAGE

# Tesseract's endings, which are neither scripts nor countries.
_ENDINGS = {"sim": "Hans", "tra": "Hant", "vert": ""}
_OTHER_NAMES = {"farsi": "fa", "mandarin": "zh", "bengali": "bn", "myanmar": "my", "oriya": "or", "tagalog": "fil"}


def language_tag(name: str) -> str:
    """`zh`, `zh-CN`, `chi_sim` and `Chinese` give zh, zh-CN, zh-Hans and zh. Raises ValueError."""
    from babel.core import Locale, get_global, parse_locale

    english = Locale("en")
    plain = name.strip().casefold()
    is_code = re.fullmatch("[a-z]{2,3}([-_.].*)?", plain)
    code = _english_names().get(plain) or (name if is_code else _own_names().get(plain, name))
    first, *rest = re.split("[-_]", code.strip().lower().partition(".")[0])  # as in de_DE.UTF-8
    first = (
        first if len(first) == 2 and first in english.languages else get_global("language_aliases").get(first, first)
    )
    try:
        language, country, script, *_ = parse_locale("_".join(filter(None, [first, *map(_ENDINGS.get, rest, rest)])))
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
    from babel import Locale

    return {name.casefold(): code for code, name in Locale("en").languages.items()} | _OTHER_NAMES


@cache
def _own_names() -> dict[str, str]:
    """As in Deutsch or 中文. Each takes a file to load, so only the more printed languages are here."""
    from babel import Locale, localedata

    codes = {*USUAL_LANGUAGE.values(), *(code for clues in CLUES.values() for code in clues), "zh", "ja"}
    return {(Locale.parse(code).language_name or code).casefold(): code for code in codes if localedata.exists(code)}


def language_name(tag: str) -> str:
    from babel import Locale

    return str(Locale("en").languages.get(tag.partition("-")[0], tag))
