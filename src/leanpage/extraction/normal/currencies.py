"""Currencies in a text, by code, sign or name."""

import regex

from leanpage.extraction.normal.characters import THIN, plain
from leanpage.extraction.normal.locales import currency_codes
from leanpage.extraction.normal.readings import Conventions, Reading

_DOLLARS = "USD CAD AUD MXN NZD SGD HKD TWD ARS CLP COP UYU DOP"
# The likeliest first.
_SIGNS = {
    "$": _DOLLARS, "€": "EUR", "£": "GBP", "¥": "CNY JPY", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS",
    "₫": "VND", "฿": "THB", "₱": "PHP", "₴": "UAH", "₦": "NGN", "₸": "KZT", "₾": "GEL", "৳": "BDT", "₡": "CRC",
    "US$": "USD", "U$S": "USD", "C$": "CAD", "CA$": "CAD", "CAN$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD",
    "S$": "SGD", "SG$": "SGD", "HK$": "HKD", "NT$": "TWD", "R$": "BRL", "MX$": "MXN", "RD$": "DOP", "E£": "EGP",
    "CN¥": "CNY", "JP¥": "JPY", "RMB": "CNY", "NTD": "TWD", "zł": "PLN", "Kč": "CZK", "руб": "RUB", "грн": "UAH",
    "лв": "BGN", "VNĐ": "VND", "人民币": "CNY", "人民幣": "CNY", "新台幣": "TWD", "新臺幣": "TWD", "港币": "HKD",
    "港幣": "HKD", "港元": "HKD", "美元": "USD", "欧元": "EUR", "日元": "JPY", "บาท": "THB", "ر.س": "SAR", "د.إ": "AED",
    "ج.م": "EGP", "د.ك": "KWD", 'ש"ח': "ILS", "ש״ח": "ILS",
}  # fmt: skip
# These are also words or initials, and are money only beside a figure.
_BESIDE_FIGURES = {
    "RM": "MYR", "Rp": "IDR", "Rs": "INR PKR LKR NPR", "kr": "SEK NOK DKK ISK", "Kr": "SEK NOK DKK ISK", "Ft": "HUF",
    "Fr": "CHF", "SFr": "CHF", "lei": "RON", "Lei": "RON", "TL": "TRY", "zl": "PLN", "Kc": "CZK", "KSh": "KES",
    "Ksh": "KES", "S/": "PEN", "đ": "VND", "元": "CNY TWD HKD", "圆": "CNY", "円": "JPY", "원": "KRW",
}  # fmt: skip
_NAMES = {
    "euro": "EUR", "euros": "EUR", "us dollar": "USD", "us dollars": "USD", "dollars": _DOLLARS, "sterling": "GBP",
    "canadian dollars": "CAD", "australian dollars": "AUD", "singapore dollars": "SGD", "ringgit": "MYR",
    "rupiah": "IDR", "rupees": "INR PKR LKR NPR", "yen": "JPY", "yuan": "CNY", "baht": "THB", "franken": "CHF",
}  # fmt: skip
# Other codes are money only beside a figure or in brackets: BHD ends the names of Malaysian firms.
_PLAIN_CODES = "USD EUR GBP CHF JPY CNY CAD AUD NZD SGD HKD TWD KRW INR IDR MYR THB VND SEK NOK DKK PLN CZK HUF BRL MXN"
_CODES_THAT_ARE_WORDS = "ALL AMD BOB CUP DEM ESP GEL MOP SOS STD TOP YUM"
_NAMES_A_CURRENCY = regex.compile(r"(?i)currenc|währung|devise|moneda|moeda|valuta|waluta|\bin [A-Z]{3}\b")
_CURRENCY = regex.compile(
    r"(?:(?<![\p{Latin}\p{Cyrillic}])(?:\L<signs>|[A-Z]{3}|(?i:\L<names>))(?![\p{Latin}\p{Cyrillic}]))|\p{Sc}",
    signs=[*_SIGNS, *_BESIDE_FIGURES],
    names=list(_NAMES),
)
_FIGURE_BEFORE = regex.compile(r"[\d壹贰叁肆伍陆柒捌玖拾佰仟万]-? ?$|\($")
_FIGURE_AFTER = regex.compile(r"[.:]? ?-?\d")
_COMPANY_FORM = regex.compile(r"(?i)S[DO0]N\W*$")


def currencies_in(text: str, conventions: Conventions) -> list[Reading]:
    text = plain(text).replace(THIN, " ")
    readings = []
    for match in _CURRENCY.finditer(text):
        start, end = match.span()
        is_all = match[0] == text.strip() and match[0] in currency_codes()
        if codes := [match[0]] if is_all else _codes(match[0], _is_beside_figure(text, start, end)):
            settled = [conventions.currency] if conventions.currency in codes else codes
            readings.append(Reading(start, end, settled[0], tuple(settled[1:])))
    return readings


def _is_beside_figure(text: str, start: int, end: int) -> bool:
    if _COMPANY_FORM.search(text, max(start - 6, 0), start):
        return False
    is_alone = end - start == len(text.strip(" :.")) or bool(_NAMES_A_CURRENCY.search(text, max(start - 30, 0), end))
    return is_alone or bool(_FIGURE_BEFORE.search(text[max(start - 3, 0) : start]) or _FIGURE_AFTER.match(text, end))


def _codes(sign: str, is_beside_figure: bool) -> list[str]:
    if codes := _SIGNS.get(sign) or _NAMES.get(sign.lower()) or (is_beside_figure and _BESIDE_FIGURES.get(sign)):
        return codes.split()
    is_plain = sign in _PLAIN_CODES.split() or (is_beside_figure and sign not in _CODES_THAT_ARE_WORDS.split())
    return [sign] if is_plain and sign in currency_codes() else []
