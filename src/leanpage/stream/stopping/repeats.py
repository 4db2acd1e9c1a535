"""Finds the ways in which the end of a text repeats, exactly or but for a counter."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

NUMBER = "\0"  # stands for a number in the masked text
_HAN_DIGITS, _HAN_UNITS = "零一二三四五六七八九", {"十": 10, "百": 100, "千": 1000}
_HAN = _HAN_DIGITS + "".join(_HAN_UNITS)
_NUMBERS = re.compile(rf"(?=[\d\0{_HAN}])(?:\d{{1,18}}|\0|[{_HAN}]{{1,18}})")
_OPEN_NUMBER = re.compile(rf"(?:\d{{1,17}}|[{_HAN}]{{1,17}})\Z")
_SHORTEST_REPEAT = 24  # characters that must have come before; fewer happen by chance
_MOST_PERIODS = 400  # more than any verdict asks for
_MOST_UNITS_A_ROW = 6  # a row of bare numbers looks, once masked, like several short units


@dataclass(frozen=True, slots=True)
class Repeat:
    unit: str  # one period; if it counts, with its numbers masked
    start: int  # where the first period begins, counted back from the end of the text
    second: int  # the same for the second period
    periods: float


class Tail:
    """The recent text, and beside it the same with its numbers taken out."""

    def __init__(self, keep: int) -> None:
        self.text = ""
        self._keep = keep
        self._masked = ""
        self._numbers: list[str] = []
        self._open = ""  # digits that the next piece may continue

    def extend(self, piece: str) -> None:
        self.text += piece
        piece, self._open = self._open + piece, ""
        if (piece[-1].isdecimal() or piece[-1] in _HAN) and (digits := _OPEN_NUMBER.search(piece)):
            piece, self._open = piece[: digits.start()], digits[0]
        if numbers := _NUMBERS.findall(piece):
            self._numbers += ["0" if number == NUMBER else number for number in numbers]
            piece = _NUMBERS.sub(NUMBER, piece)
        self._masked += piece
        if len(self.text) > 1.25 * self._keep:
            self.text, self._masked = self.text[-self._keep :], self._masked[-self._keep :]
            del self._numbers[: -self._keep]

    def repeats(self, shortest: int, longest: int) -> list[Repeat]:
        """Every repeat of at least two periods, for periods within the given lengths."""
        found = [
            Repeat(self.text[-length:][:period], length, length - period, length / period)
            for period, length in _periods(self.text, shortest, longest, self._keep)
        ]
        # A table of numbers is one long repeat once masked, so its length is measured only if its numbers count.
        for period, length in _periods(self._masked, shortest, longest, 2 * longest) if self._numbers else ():
            if count := self._masked.count(NUMBER, -period):
                for units in range(1, min(_MOST_UNITS_A_ROW, length // period // 2) + 1):
                    if repeat := self._counting(period * units, count * units):
                        found.append(repeat)
                        break
        return found

    def _counting(self, period: int, count: int) -> Repeat | None:
        """The part of a masked repeat in which every number stands still or takes the same step."""
        numbers = self._numbers
        steps: list[int] = []
        stride = 0
        for back in range(1, len(numbers) - count + 1):
            step = _value(numbers[-back]) - _value(numbers[-back - count])
            if step != steps[-count] if back > count else step and stride and step != stride:
                break
            steps.append(step)
            stride = stride or step
            if (back == count and not stride) or back == _MOST_PERIODS * count:
                break
        # Any two numbers differ by some step, so a step other than one has to be seen twice.
        if not stride or len(steps) < (count if stride == 1 else 2 * count):
            return None
        counted = len(steps) + count
        length = period + _matching(self._masked, period, (counted // count + 1) * period)
        if stride != 1 and length < 3 * period:
            return None
        length = bisect_left(range(length + 1), counted + 1, key=self._count_numbers) - 1
        unit = self._masked[-length:][:period]
        return Repeat(unit, self._unmasked(length), self._unmasked(length - period), length / period)

    def _count_numbers(self, back: int) -> int:
        return self._masked.count(NUMBER, len(self._masked) - back)

    def _unmasked(self, back: int) -> int:
        count = self._count_numbers(back)
        return back - count + sum(map(len, self._numbers[len(self._numbers) - count :])) + len(self._open)


def _value(number: str) -> int:
    if number[0] not in _HAN:
        return int(number)
    total = digits = 0
    for sign in number:
        if sign in _HAN_UNITS:
            total, digits = total + (digits or 1) * _HAN_UNITS[sign], 0
        else:
            digits = 10 * digits + _HAN_DIGITS.index(sign)
    return total + digits


def _periods(text: str, shortest: int, longest: int, enough: int) -> Iterator[tuple[int, int]]:
    """Each period with which the text ends at least twice, and the length of that ending as far as `enough`."""
    size, probe = len(text), text[-max(_SHORTEST_REPEAT, shortest) :]
    lowest, period = max(0, size - len(probe) - longest), shortest
    while period < size and (at := text.rfind(probe, lowest, size - period)) >= 0:
        period = size - len(probe) - at
        # Rows of one layout share many a probe. A single character tells most of them apart.
        if 2 * period <= size and text[-period] == text[-2 * period] and text.endswith(text[-period:], 0, -period):
            length = period + _matching(text, period, enough)
            yield period, length
            period = length - period  # the periods up to here are multiples of this one
        period += 1


def _matching(text: str, period: int, enough: int) -> int:
    """How many characters at the end equal those one period before them."""

    def differs(count: int) -> bool:
        return not text.endswith(text[len(text) - count :], 0, len(text) - period)

    most, bound = min(enough, len(text) - period), 2 * period
    while bound < most and not differs(bound):
        bound *= 2
    return bisect_left(range(min(bound, most) + 1), True, lo=period, key=differs) - 1
