"""A document's conventions: from what it prints unambiguously, then from its languages, then from its country."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from leanpage.extraction.normal import locales
from leanpage.extraction.normal.amounts import marks_shown
from leanpage.extraction.normal.currencies import currencies_in
from leanpage.extraction.normal.dates import dates_in, orders_shown
from leanpage.extraction.normal.readings import Conventions, Order
from leanpage.extraction.text import PageText

T = TypeVar("T")

_MOST_LINES = 2000  # from each end of a long document
_MAJORITY = 2 / 3
_STATES = (
    "AL AK AZ AR CA CO CT DC DE FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM NY NC ND OH OK OR "
    "PA RI SC SD TN TX UT VT VA WA WV WI WY"
)
# Addresses, tax numbers and scripts of the countries that share a currency's sign.
_COUNTRY_SIGNS = {
    country: re.compile(pattern)
    for country, pattern in {
        "US": rf"[A-Za-z](?:, ?| )(?:{'|'.join(_STATES.split())}),? ?\d{{5}}(?! ?\w)|\bUSA\b|United States",
        "CA": r"\b(?:AB|BC|MB|NB|NL|NS|ON|PE|QC|SK),? ?[A-Z]\d[A-Z] ?\d[A-Z]\d\b|\bCanada\b|\b[HQ]ST\b",
        "AU": r"\bABN\b|\b(?:NSW|VIC|QLD|TAS|ACT) \d{4}\b|\bAustralia\b",
        "NZ": r"New Zealand|\bNZBN\b|\.co\.nz\b",
        "SG": r"(?i)\bSingapore\b|\bPte\.? Ltd",
        "HK": r"Hong Kong|香港",
        "MX": r"\bRFC\b|\bM[eé]xico\b",
        "AR": r"\bCUIT\b|\bArgentina\b",
        "CL": r"\bChile\b",
        "CO": r"\bColombia\b",
        "IN": r"\bGSTIN\b|\bIndia\b",
        "PK": r"\bPakistan\b",
        "MY": r"(?i)\bMalaysia\b|\bSdn\.? ?Bhd\b",
        "GB": r"United Kingdom|\bGB ?\d{3} ?\d{4} ?\d\d\b",
        "SE": r"\bSverige\b|\bSweden\b|\bSE\d{12}\b|\bBankgiro\b",
        "NO": r"\bNorge\b|\bNorway\b|\bMVA\b",
        "DK": r"\bDanmark\b|\bDenmark\b|\bCVR\b",
        "JP": r"[ぁ-んァ-ン]|〒|消費税|請求書|領収",
        "CN": r"[发税][票额]|纳税|合计|金额",
        "TW": r"統一編號|[台臺][灣北]",
    }.items()
}
_DOLLARS_BY_THOUSANDS = re.compile(r"(?<![A-Z])[$£¥] ?[1-9]\d{0,2},\d{3}(?![.,]?\d)")
_LANGUAGES_OF_MANY_COUNTRIES = ("en", "es", "ar")  # their bare tags settle no currency or decimal mark
_WIDELY_USED_ABROAD = ("USD",)


def conventions_of(texts: list[PageText], languages: tuple[str, ...]) -> Conventions:
    lines = [phrase.text for text in texts for phrase in text.phrases]
    if len(lines) > 2 * _MOST_LINES:
        lines = lines[:_MOST_LINES] + lines[-_MOST_LINES:]
    telling = [tag for tag in languages if tag not in _LANGUAGES_OF_MANY_COUNTRIES]
    whole = "\n".join(lines)
    countries = [country for country, signs in _COUNTRY_SIGNS.items() if signs.search(whole)]
    currency = _currency(lines, list(filter(None, map(locales.country_of, telling))), countries)
    if currency and currency not in _WIDELY_USED_ABROAD and not currency.startswith(("X", "EU")):
        countries = [currency[:2]]

    marks = [shown for line in lines for shown in marks_shown(line)]
    groups = {group for _, group in marks if group}
    # One misread `590,50` must not make 48 of `$ 48,000`.
    decimal_mark = _majority([*(mark for mark, _ in marks), *("." for _ in _DOLLARS_BY_THOUSANDS.finditer(whole))])
    usual_mark = _decimal_mark(telling, countries)
    if len(marks) == 1 and not groups and usual_mark and decimal_mark and decimal_mark != usual_mark:
        decimal_mark = usual_mark = None
    conventions = Conventions(
        decimal_mark=decimal_mark or usual_mark,
        currency=currency,
        groups_by_spaces=not groups & set(".,'") and (decimal_mark != "." or " " in groups),
        languages=languages,
    )
    return replace(conventions, date_order=_date_order(lines, conventions, countries))


def _currency(lines: list[str], told: list[str], seen: list[str]) -> str | None:
    readings = [reading for line in lines for reading in currencies_in(line, Conventions())]
    if not readings:
        return None
    named = Counter(reading.value for reading in readings if not reading.alternatives)
    votes = Counter(named)
    for codes, count in Counter((r.value, *r.alternatives) for r in readings if r.alternatives).items():
        for hints in (named, map(locales.currency_in, told), map(locales.currency_in, seen)):
            if len(fitting := set(codes).intersection(hints)) == 1:
                votes[fitting.pop()] += count
                break
        else:
            votes[""] += count
    return votes.most_common(1)[0][0] or None


def _decimal_mark(languages: list[str], countries: list[str]) -> str | None:
    for found in (map(locales.locale_of, languages), map(locales.locale_in, countries)):
        if mark := _unanimous(locales.decimal_mark_of(locale) for locale in found if locale):
            return mark
    return None


def _date_order(lines: list[str], conventions: Conventions, countries: list[str]) -> Order | None:
    if shown := [order for line in lines for order in orders_shown(line)]:
        return _majority(shown)
    dates = [date for line in lines for date in dates_in(line, conventions)]
    certain = {date.value for date in dates if not date.alternatives}
    repeated: list[Order] = [
        "DMY" if date.value in certain else "MDY"
        for date in dates
        if date.alternatives and (date.value in certain) != (date.alternatives[0] in certain)
    ]
    told = [locales.locale_of(tag) for tag in conventions.languages if tag != "en"]
    # Canada writes dates in all three orders.
    seen = (locales.locale_in(country) for country in ([] if "CA" in countries else countries))
    is_european = conventions.decimal_mark == "," or conventions.currency == "EUR"
    return (
        _unanimous(repeated)
        or _unanimous(locales.date_order_of(locale) for locale in told if locale)
        or _unanimous(locales.date_order_of(locale) for locale in seen if locale)
        or ("DMY" if is_european else None)
    )


def _majority(votes: Iterable[T]) -> T | None:
    counts = Counter(votes)
    return next((vote for vote, count in counts.items() if count >= _MAJORITY * counts.total()), None)


def _unanimous(votes: Iterable[T]) -> T | None:
    distinct = set(votes)
    return distinct.pop() if len(distinct) == 1 else None
