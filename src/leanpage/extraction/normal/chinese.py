"""Numbers in Chinese characters, both everyday (一千二百) and capital (壹仟贰佰)."""

import re
from collections.abc import Iterator
from decimal import Decimal

from leanpage.extraction.normal.readings import Reading

_FORMS = ("零〇○", "一壹壱", "二贰貳弐两兩", "三叁參叄参", "四肆", "五伍", "六陆陸", "七柒", "八捌", "九玖")
_DIGITS = {form: value for value, forms in enumerate(_FORMS) for form in forms}
_PLACES = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
MYRIADS = {"万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}

_DIGIT = f"[{''.join(_DIGITS)}]"
NUMERAL = f"[{''.join([*_DIGITS, *_PLACES])}]"
_WHOLE = f"{NUMERAL}[{''.join([*_DIGITS, *_PLACES, *MYRIADS])}]{{0,30}}"
_MONEY = re.compile(
    rf"(?P<minus>[负負]|\(负数\) ?)?(?={NUMERAL})(?:(?P<whole>{_WHOLE})[元圆圓円])?"
    rf"(?:零?(?P<tenths>{_DIGIT})角)?(?:零?(?P<hundredths>{_DIGIT})分)?[整正]?"
)


def whole_number(numerals: str) -> int:
    if all(numeral in _DIGITS for numeral in numerals):  # digit by digit, as years are written
        return int("".join(str(_DIGITS[numeral]) for numeral in numerals))
    total = section = digit = 0
    for numeral in numerals:
        if numeral in _DIGITS:
            digit = _DIGITS[numeral]
        elif numeral in _PLACES:
            section, digit = section + (digit or 1) * _PLACES[numeral], 0
        else:
            myriad = MYRIADS[numeral]
            higher, lower = divmod(total, myriad)
            total, section, digit = (higher + lower + section + digit) * myriad, 0, 0
    return total + section + digit


def money_in(text: str) -> Iterator[Reading]:
    for match in _MONEY.finditer(text):
        whole, tenths, hundredths = match.group("whole", "tenths", "hundredths")
        # Alone, 三角 is a triangle and 一分 a minute. Capital numerals are for money only.
        if whole or (tenths or hundredths or "一") not in "一二两兩三四五六七八九零〇○":
            cents = 100 * whole_number(whole or "零") + 10 * _DIGITS.get(tenths, 0) + _DIGITS.get(hundredths, 0)
            yield Reading(*match.span(), Decimal(-cents if match["minus"] else cents).scaleb(-2))
