"""Identifiers that carry their own check. Spaces, dots, hyphens, case and full-width forms make no difference.

This module says what has the shape of which identifier, and python-stdnum checks it. That is slow to import, and so is
loaded only once a shape fits.
"""

import re
import unicodedata
from functools import cache
from importlib import import_module
from itertools import cycle
from typing import NamedTuple

_IBAN = re.compile(r"[A-Z]{2}\d\d[\dA-Z]{11,30}", re.A)
_RESIDENT_ID = re.compile(r"[1-9]\d{5}(?:18|19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\d{3}[\dX]", re.A)
_CREDIT_CODE = re.compile(r"[1-9ANY][1-9]\d{6}[\dA-Z]{10}", re.A)
# With stdnum's module for each.
_VAT_NUMBERS = {
    r"BE([01]\d{9})": "be.vat",
    r"(CHE\d{9})(?:MWST|TVA|IVA)?": "ch.uid",
    r"DE(\d{9})": "de.vat",
    r"DK(\d{8})": "dk.cvr",
    r"FI(\d{8})": "fi.alv",
    r"FR(\d{11})": "fr.tva",
    r"HR(\d{11})": "hr.oib",
    r"IT(\d{11})": "it.iva",
    r"LU(\d{8})": "lu.tva",
    r"PL(\d{10})": "pl.nip",
    r"SE(\d{10}01)": "se.vat",
}


class Verdict(NamedTuple):
    kind: str  # for a message, such as "IBAN"
    holds: bool


def verdict_on(text: str) -> Verdict | None:
    """None unless the text has the shape of an identifier that is known here."""
    code = compact(text)
    if _IBAN.fullmatch(code) and abs(len(code) - _iban_length(code[:2])) < 3:
        return Verdict("IBAN", is_iban(code))
    if re.fullmatch(r"RF\d\d[\dA-Z]{1,21}", code, re.A):
        return Verdict("creditor reference", _is_valid("iso11649", code))
    if _RESIDENT_ID.fullmatch(code):
        return Verdict("Chinese resident ID number", is_resident_id(code) or _is_valid("cn.uscc", code))
    if _CREDIT_CODE.fullmatch(code) and (code[0] == "9" or not code.isdigit()):
        return Verdict("unified social credit code", _is_valid("cn.uscc", code))
    holds = vat_number_holds(code)
    return None if holds is None else Verdict("VAT number", holds)


def compact(text: str) -> str:
    return re.sub(r"[\s.\-]", "", unicodedata.normalize("NFKC", text)).upper()


def is_iban(text: str) -> bool:
    """By its length and its check digits. The bank's own checks, which specimens often fail, are not applied."""
    code = compact(text)
    if not _IBAN.fullmatch(code) or len(code) != _iban_length(code[:2]):
        return False
    return _is_valid("iso7064.mod_97_10", code[4:] + code[:4])


def is_resident_id(text: str) -> bool:
    """The 18 signs on a Chinese ID card (GB 11643). Its district is not looked up, since districts change."""
    if not _RESIDENT_ID.fullmatch(code := compact(text)):
        return False
    return _is_valid("iso7064.mod_11_2", code)


def mrz_digit(text: str) -> str:
    """The check digit of a stretch of a machine-readable zone (ICAO 9303), which holds only A-Z, 0-9 and <."""
    return str(sum(int(sign, 36) * weight for sign, weight in zip(text.replace("<", "0"), cycle((7, 3, 1)))) % 10)


def vat_number_holds(text: str) -> bool | None:
    """None unless it starts with the code of a country whose rule is known, and has that country's shape."""
    code = compact(text)
    for shape, module in _VAT_NUMBERS.items():
        if match := re.fullmatch(shape, code, re.A):
            return _is_valid(module, match[1])
    return None


def _is_valid(module: str, code: str) -> bool:
    return bool(import_module(f"stdnum.{module}").is_valid(code))


@cache
def _iban_length(country: str) -> int:
    """0 for a country that has none. The registry gives the account's parts, as in "8!n10!n"."""
    from stdnum import numdb

    parts = re.findall(r"\d+", numdb.get("iban").info(country)[0][1].get("bban", ""))
    return 4 + sum(map(int, parts)) if parts else 0
