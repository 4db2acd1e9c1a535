"""Numbers Word's lists so that they show the markers that the document has, since clauses are cited by them."""

import re
from typing import Any, NamedTuple

from leanpage.document.numerals import numeral
from leanpage.writers.word.elements import element

_LEVELS, _INDENT = 9, 400  # twentieths of a point
_FORMATS = {"1": "decimal", "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_VALUES = {type_: {numeral(number, type_): number for number in range(1, 100)} for type_ in "aAiI"}
_MARKER = re.compile(r"(.*?)([1-9]\d{0,3}|[a-z]+|[A-Z]+)(\W*)")
_SIGNS = {"[x]": "☒", "[ ]": "☐"}


class _Counter(NamedTuple):
    id: int
    type: str | None  # None for a sign, which does not count
    before: str
    after: str
    last: int

    def following(self) -> str:
        return self.before + (numeral(self.last + 1, self.type) if self.type else "") + self.after


class Lists:
    def __init__(self, numbering: Any) -> None:
        self._numbering, self._open, self._signs = numbering, dict[int, _Counter](), dict[tuple[str, int], _Counter]()
        self._first_instance, self._id = numbering.find("{*}num"), 1000  # above those of the template

    def properties(self, marker: str, level: int) -> Any:
        """For the next item. One that follows from the last at its level is in the same list, and is counted on."""
        level, marker = min(max(level, 1), _LEVELS) - 1, _SIGNS.get(marker, marker)
        counter = self._open.get(level)
        if counter and counter.following() == marker:
            counter = counter._replace(last=counter.last + 1)
        else:
            counter = self._signs.get((marker, level)) or self._new(marker, level)
        self._open = {at: one for at, one in self._open.items() if at < level} | {level: counter}
        return element("numPr", element("ilvl", val=level), element("numId", val=counter.id))

    def _new(self, marker: str, level: int) -> _Counter:
        self._id += 1
        counter, parts = _Counter(self._id, None, marker, "", 1), _MARKER.fullmatch(marker)
        if parts and parts[2].isdecimal():
            counter = _Counter(self._id, "1", parts[1], parts[3], int(parts[2]))
        elif parts and (readings := [(one[parts[2]], type_) for type_, one in _VALUES.items() if parts[2] in one]):
            counter = _Counter(self._id, min(readings)[1], parts[1], parts[3], min(readings)[0])
        else:
            self._signs[marker, level] = counter
        levels = (_level(at, counter) for at in range(level + 1))
        definition = element("abstractNum", *levels, abstractNumId=self._id)
        self._first_instance.addprevious(definition)
        self._numbering.append(element("num", element("abstractNumId", val=self._id), numId=self._id))
        return counter


def _level(level: int, counter: _Counter) -> Any:
    return element(
        "lvl",
        element("start", val=counter.last),
        element("numFmt", val=_FORMATS[counter.type] if counter.type else "bullet"),
        element("lvlText", val=counter.before + f"%{level + 1}" * bool(counter.type) + counter.after),
        element("pPr", element("ind", left=_INDENT * (level + 1), hanging=_INDENT)),
        ilvl=level,
    )
