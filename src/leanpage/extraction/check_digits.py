"""Identifiers that carry their own check. Spaces, dots, hyphens, case and full-width forms make no difference."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import cycle
from typing import NamedTuple

_IBAN_COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
IBAN_LENGTHS = {code: length for length, codes in _IBAN_COUNTRIES_BY_LENGTH.items() for code in codes.split()}

_RESIDENT_ID = re.compile(r"[1-9]\d{5}(?:18|19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\d{3}[\dX]", re.A)
_CREDIT_CODE = re.compile(r"[1-9ANY][1-9]\d{6}[\dA-Z]{10}", re.A)
_CREDIT_CODE_SIGNS = "0123456789ABCDEFGHJKLMNPQRTUWXY"  # GB 32100 leaves out I, O, S, V and Z


class Verdict(NamedTuple):
    kind: str  # for a message, such as "IBAN"
    holds: bool


def verdict_on(text: str) -> Verdict | None:
    """None unless the text has the shape of an identifier that is known here."""
    code = compact(text)
    if re.fullmatch(r"[A-Z]{2}\d\d[\dA-Z]{11,30}", code, re.A) and abs(len(code) - IBAN_LENGTHS.get(code[:2], 0)) < 3:
        return Verdict("IBAN", is_iban(code))
    if re.fullmatch(r"RF\d\d[\dA-Z]{1,21}", code, re.A):
        return Verdict("creditor reference", is_creditor_reference(code))
    if _RESIDENT_ID.fullmatch(code):
        return Verdict("Chinese resident ID number", is_resident_id(code) or is_credit_code(code))
    if _CREDIT_CODE.fullmatch(code) and (code[0] == "9" or not code.isdigit()):
        return Verdict("unified social credit code", is_credit_code(code))
    holds = vat_number_holds(code)
    return None if holds is None else Verdict("VAT number", holds)


def compact(text: str) -> str:
    return re.sub(r"[\s.\-]", "", unicodedata.normalize("NFKC", text)).upper()


def is_iban(text: str) -> bool:
    code = compact(text)
    return len(code) == IBAN_LENGTHS.get(code[:2]) and _leaves_one(code)


def is_creditor_reference(text: str) -> bool:
    """ISO 11649."""
    code = compact(text)
    return code.startswith("RF") and len(code) <= 25 and _leaves_one(code)


def is_resident_id(text: str) -> bool:
    """The 18 signs on a Chinese ID card (GB 11643)."""
    code = compact(text)
    if not _RESIDENT_ID.fullmatch(code):
        return False
    return sum((10 if sign == "X" else int(sign)) << place for place, sign in enumerate(reversed(code))) % 11 == 1


def is_credit_code(text: str) -> bool:
    """A Chinese organisation's unified social credit code, which is also its taxpayer number."""
    code = compact(text)
    if not _CREDIT_CODE.fullmatch(code) or not set(code) <= set(_CREDIT_CODE_SIGNS):
        return False
    *values, check = map(_CREDIT_CODE_SIGNS.index, code)
    return (sum(value * 3**place for place, value in enumerate(values)) + check) % 31 == 0


def mrz_digit(text: str) -> str:
    """The check digit of a stretch of a machine-readable zone (ICAO 9303), which holds only A-Z, 0-9 and <."""
    return str(sum(int(sign, 36) * weight for sign, weight in zip(text.replace("<", "0"), cycle((7, 3, 1)))) % 10)


def passes_luhn(text: str) -> bool:
    code = compact(text)
    if not re.fullmatch(r"[0-9]{2,}", code):
        return False
    return sum(sum(divmod(int(digit) * weight, 10)) for digit, weight in zip(code[::-1], cycle((1, 2)))) % 10 == 0


def vat_number_holds(text: str) -> bool | None:
    """None unless it starts with the code of a country whose rule is known, and has that country's shape."""
    code = compact(text)
    for shape, rule in _VAT_RULES.items():
        if match := re.fullmatch(shape, code, re.A):
            return rule(match[1])
    return None


def _leaves_one(code: str) -> bool:
    """ISO 7064 MOD 97-10, with the first four signs moved to the end."""
    if not re.fullmatch(r"[A-Z]{2}\d\d[\dA-Z]+", code, re.A):
        return False
    return int("".join(str(int(sign, 36)) for sign in code[4:] + code[:4])) % 97 == 1


def _weighted(digits: str, weights: Iterable[int]) -> int:
    return sum(int(digit) * weight for digit, weight in zip(digits, weights, strict=False))


def _hybrid(digits: str) -> bool:
    """ISO 7064 MOD 11,10."""
    product = 10
    for digit in digits[:-1]:
        product = 2 * ((product + int(digit)) % 10 or 10) % 11
    return (product + int(digits[-1])) % 10 == 1


_VAT_RULES: dict[str, Callable[[str], bool]] = {
    r"BE([01]\d{9})": lambda digits: (int(digits[:8]) + int(digits[8:])) % 97 == 0,
    r"CHE(\d{9})(?:MWST|TVA|IVA)?": lambda digits: _weighted(digits, (5, 4, 3, 2, 7, 6, 5, 4, 1)) % 11 == 0,
    r"DE(\d{9})": _hybrid,
    r"DK(\d{8})": lambda digits: _weighted(digits, (2, 7, 6, 5, 4, 3, 2, 1)) % 11 == 0,
    r"FI(\d{8})": lambda digits: _weighted(digits, (7, 9, 10, 5, 8, 4, 2, 1)) % 11 == 0,
    r"FR(\d{11})": lambda digits: int(digits[:2]) == (12 + 3 * int(digits[2:])) % 97,
    r"HR(\d{11})": _hybrid,
    r"IT(\d{11})": passes_luhn,
    r"LU(\d{8})": lambda digits: int(digits[:6]) % 89 == int(digits[6:]),
    r"PL(\d{10})": lambda digits: _weighted(digits, (6, 5, 7, 2, 3, 4, 5, 6, 7, -1)) % 11 == 0,
    r"SE(\d{10})01": passes_luhn,
}
