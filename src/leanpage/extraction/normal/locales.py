"""What Babel knows of languages and countries. A locale takes some 10 ms to load, so each is loaded when needed."""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

from leanpage.extraction.normal.characters import bare
from leanpage.extraction.normal.readings import Order

if TYPE_CHECKING:
    from babel import Locale

# By the first word of a letter's Unicode name. Where two languages give one word to different months, the first wins.
_LANGUAGES = {
    "LATIN": "en de fr es it pt nl pl cs tr sv da nb fi hu ro id ms sk sl hr ca lt lv et fil sw",
    "CYRILLIC": "ru uk bg sr kk be",
    "GREEK": "el",
    "ARABIC": "ar ar-SY ar-MA ar-DZ fa ur",
    "HEBREW": "he",
    "THAI": "th",
    "DEVANAGARI": "hi mr ne",
    "BENGALI": "bn",
    "TAMIL": "ta",
    "TELUGU": "te",
    "GUJARATI": "gu",
    "GEORGIAN": "ka",
    "ARMENIAN": "hy",
}
_NOT_IN_BABEL = {"janner": 1, "feber": 2, "maerz": 3, "mrz": 3, "setiembre": 9}
_SHORTEST_ABBREVIATION = 3


@cache
def locale_of(tag: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    for name in (tag.replace("-", "_"), tag.partition("-")[0]):
        try:
            return Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            continue
    return None


def month_named(word: str, languages: tuple[str, ...]) -> int | None:
    name = bare(word)
    if len(name) < 2:
        return None
    script = unicodedata.name(name[0], "").partition(" ")[0]
    for tag in (*languages, *_LANGUAGES.get(script, "").split()):
        if month := _months(tag).get(name) or _months(tag).get(name.removeprefix("ב")):  # Hebrew's "in"
            return month
    return _NOT_IN_BABEL.get(name)


def date_order_of(locale: "Locale") -> Order:
    pattern = locale.date_formats["short"].pattern
    first = min("yMd", key=lambda letter: pattern.find(letter) % (len(pattern) + 1))
    return "YMD" if first == "y" else "MDY" if first == "M" else "DMY"


def decimal_mark_of(locale: "Locale") -> str:
    return str(locale.number_symbols["latn"]["decimal"])


def country_of(tag: str) -> str | None:
    """The one that a tag names, or else the language's likeliest."""
    from babel.core import get_global

    named = next((part for part in tag.split("-")[1:] if len(part) == 2), None)
    likely = get_global("likely_subtags")
    full = likely.get(tag.replace("-", "_")) or likely.get(tag.partition("-")[0]) or ""
    return (named or full.rpartition("_")[2]).upper() or None


def locale_in(country: str) -> "Locale | None":
    from babel.core import get_global

    language = get_global("likely_subtags").get(f"und_{country}", "en").partition("_")[0]
    return locale_of(f"{language}-{country}")


def currency_in(country: str) -> str | None:
    from babel.numbers import get_territory_currencies

    return next(iter(get_territory_currencies(country)), None)


@cache
def currency_codes() -> frozenset[str]:
    """Those in use, and those given up since the euro's notes came."""
    from babel.core import get_global

    spans = (span for spans in get_global("territory_currencies").values() for span in spans)
    return frozenset(code for code, _, end, is_tender in spans if is_tender and (end is None or end[0] >= 2002))


def decimals_of(currency: str) -> int:
    from babel.numbers import get_currency_precision

    return get_currency_precision(currency)


@cache
def _months(tag: str) -> dict[str, int]:
    if not (locale := locale_of(tag)):
        return {}
    names = {
        bare(name).removeprefix("de ").removeprefix("d’"): month
        for context in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for month, name in locale.months[context][width].items()
    }
    # Printers cut names shorter than Babel does: "Sept", "fév".
    cuts: dict[str, set[int]] = {}
    for name, month in names.items():
        for length in (_SHORTEST_ABBREVIATION, _SHORTEST_ABBREVIATION + 1):
            cuts.setdefault(name[:length], set()).add(month)
    is_latin = locale.language in _LANGUAGES["LATIN"].split()[:7]
    return {cut: min(months) for cut, months in cuts.items() if is_latin and len(months) == 1} | names
