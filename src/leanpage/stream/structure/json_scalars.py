"""Reads JSON's strings and bare words, and the ways in which models get them wrong."""

import json
import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from leanpage.stream.result import ABSENT

Report = Callable[[str], None]

CLOSING_QUOTES = {'"': '"', "'": "'", "“": "”", "”": "”", "‘": "’", "＂": "＂"}
_INSIDE = {quote: re.compile(rf"(?:[^{quote}\\]++|\\.)*+", re.S) for quote in CLOSING_QUOTES.values()}
_ESCAPE = re.compile(r"""\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]|(.))|(")|([\x00-\x1f])""", re.S)
# Once a string shows that its backslashes were not doubled, \frac and C:\temp hold no form feed and no tab.
_UNDOUBLED = re.compile(r"[A-Za-z(\[{]")
_COMMAND = re.compile(r"\\(?:[bfrt][a-z]|n(?:u|e|eq|eg|ot|otin|abla|onumber|ewline)(?![a-z]))")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:\\[^\\]")
_SWALLOWED_KEY = re.compile(r"""[”“]\s*[,，]\s*"[^"]{1,80}"\s*[:：]""")
_LOOKAHEAD = 80  # characters after a quote that may decide whether it closes the string
_AFTER_STRING = re.compile(
    r"""[ \t]*(?:[\r\n,:\]})，：、］｝]|/[/*]|```|<[|｜/e])|[ \t]+(?:["'#{\[]|[\w$]+[ \t]*:\s)|["'][\w$ -]+["']\s*:"""
)
# While a quotation is open inside the string, a comma may belong to the sentence.
_AFTER_STRING_IN_QUOTATION = re.compile(r"""[ \t]*(?:[\r\n\]}］｝]|[,，]\s*["'“\]}])""")
_MAY_FOLLOW = re.compile(r"""[ \t]*(?:[,，]\s*|/|``?|<|[\w$]+[ \t]*:?|["'][\w$ -]*["']?\s*)?\Z""")

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_LOOSE_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
LITERALS = {"true": True, "false": False, "null": None}
PYTHON_LITERALS = {"True": True, "False": False, "None": None}
_TELEPHONE = re.compile(r"\+\d{7,}")
_NO_VALUES = ("NaN", "nan", "Infinity", "-Infinity", "inf", "-inf", "undefined", "...")


class StringReader:
    """One string, from after its opening quote."""

    def __init__(self, quote: str, is_key: bool) -> None:
        self.done = False
        self._quote, self._is_key = quote, is_key
        self._closer = CLOSING_QUOTES[quote]
        self._parts: list[str] = []
        self._inner_quotes = 0

    def read(self, text: str, at: int, final: bool) -> int:
        """Take what surely belongs to the string, and say where to go on."""
        while True:
            end = _INSIDE[self._closer].match(text, at).end()  # type: ignore[union-attr]
            self._parts.append(text[at:end])
            if end == len(text) or text[end] == "\\":
                return end
            closes = self._is_key or self._closes(text[end + 1 : end + 1 + _LOOKAHEAD], final)
            if closes is None:
                return end
            if closes:
                self.done = True
                return end + 1
            self._inner_quotes += 1
            self._parts.append(self._closer)
            at = end + 1

    def _closes(self, ahead: str, final: bool) -> bool | None:
        """A quote within a string must not pass for its end, which would hand on half a value."""
        if (_AFTER_STRING_IN_QUOTATION if self._inner_quotes % 2 else _AFTER_STRING).match(ahead):
            return True
        if ahead.isspace() and len(ahead) == _LOOKAHEAD:
            return True
        if len(ahead) == _LOOKAHEAD or not _MAY_FOLLOW.match(ahead):
            return False
        return (not ahead.strip() and not self._inner_quotes % 2) if final else None

    @property
    def overran(self) -> bool:
        """Whether a quote of the wrong kind was its end, so that it has taken in the next member."""
        return self._inner_quotes > 0 and bool(_SWALLOWED_KEY.search("".join(self._parts)))

    def value(self, report: Report) -> str:
        raw = "".join(self._parts)
        if self._quote != '"':
            report("single quotes" if self._quote == "'" else "full-width quotes")
        if self._inner_quotes:
            report("a quote without its backslash")
        if "\\" not in raw and raw.isprintable():
            return raw
        faults = set()
        undoubled = any(_UNDOUBLED.match(escape[1] or "") for escape in _ESCAPE.finditer(raw))
        is_path = undoubled and bool(_WINDOWS_PATH.match(raw))

        def repair(match: re.Match[str]) -> str:
            if (is_path and match[0][1:].isalpha()) or (undoubled and _COMMAND.match(raw, match.start())):
                faults.add("a lone backslash")
                return "\\" + match[0]
            if match[1] == "'":
                faults.update(["a needless backslash"] if self._quote == '"' else [])
                return "'"
            if match[1] or match[3]:
                faults.add("a lone backslash" if match[1] else "a raw line break or control character")
            return json.dumps(match[0])[1:-1] if match.lastindex else match[0]

        value: str = json.loads(f'"{_ESCAPE.sub(repair, raw)}"')
        for fault in sorted(faults):
            report(fault)
        return value


def bare_value(word: str, report: Report) -> Any:
    """A number, a literal, or else the text as it stands. ABSENT for what JSON cannot hold."""
    if word in LITERALS:
        return LITERALS[word]
    if number := _NUMBER.fullmatch(word):
        return _number(word, whole=not number.lastindex)
    if word in PYTHON_LITERALS:
        report("a Python literal")
        return PYTHON_LITERALS[word]
    # Only full-width forms are folded: 10² must not become 102.
    narrow = "".join(unicodedata.normalize("NFKC", sign) if sign >= "\uff00" or sign == "…" else sign for sign in word)
    if narrow in _NO_VALUES:
        return ABSENT
    if _LOOSE_NUMBER.fullmatch(narrow) and not _TELEPHONE.fullmatch(narrow):
        report("a number's spelling")
        return _number(narrow, whole=narrow.lstrip("+-").isdigit())
    report("text without quotes")  # also 007 and 1,234.50: making numbers of them would be a guess
    return word


def _number(word: str, whole: bool) -> Any:
    try:
        number = int(word) if whole else float(word)
    except ValueError:  # Python converts at most 4,300 digits
        return ABSENT
    return number if whole or math.isfinite(number) else ABSENT
