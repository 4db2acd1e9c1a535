"""The numbers of list items."""

_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"}
_ROMAN |= {10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}


def numeral(number: int, type_: str) -> str:
    """`type_` is 1, a, A, i or I, as in HTML. After z comes aa, and then bb."""
    text = ""
    if type_ in ("a", "A") and 0 < number <= 26 * 9:
        text = chr(ord("a") + (number - 1) % 26) * (1 + (number - 1) // 26)
    for value, letters in _ROMAN.items() if type_ in ("i", "I") and number < 4000 else ():
        text, number = text + letters * (number // value), number % value
    return (text.upper() if type_.isupper() else text) or str(number)
