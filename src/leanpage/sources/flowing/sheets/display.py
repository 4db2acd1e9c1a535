"""Numbers as Excel's number formats show them."""

import datetime
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

import anydoc
import xlsxwriter
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel

from leanpage.sources.flowing.sheets.grid import Rows

_BATCH = 20_000  # numbers, which bounds anydoc's memory
_DAY, _MOMENT = "yyyy-mm-dd", "yyyy-mm-dd hh:mm"
# How these look depends on the computer that shows them.
_LOCAL_DATES = dict.fromkeys((14, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58), _DAY) | {22: _MOMENT}
_DATE_TOKEN = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].|AM/PM|A/P|y+|m+|d+|h+|s+|\.0+|.', re.I | re.S)
_OTHER_LANGUAGE = re.compile(r"\[\$[^\]-]*-(?![0-9a-f]*09\]|en)", re.I)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905


def format_code(number: int, stated: str | None) -> str:
    """Of the format with this number in a workbook, which may state its code."""
    return _LOCAL_DATES.get(number) or stated or BUILTIN_FORMATS.get(number, "General")


class Display:
    """Takes a sheet's numbers, and has put their text into `rows` once `finish` returns."""

    def __init__(self, rows: Rows, epoch: datetime.datetime) -> None:
        self._rows, self._epoch = rows, epoch
        self._waiting: defaultdict[tuple[float, str], list[tuple[int, int]]] = defaultdict(list)

    def add(self, row: int, column: int, value: float, code: str) -> None:
        if code in ("General", "@"):
            self._rows[row][column] = f"{value:.15g}".upper()
        elif (show := _date_writer(code)) and 0 <= value < 2_900_000:
            moment = from_excel(value, self._epoch)
            is_time = isinstance(moment, datetime.time)
            self._rows[row][column] = show(datetime.datetime.combine(self._epoch, moment) if is_time else moment)
        else:
            self._waiting[value, code].append((row, column))
            if len(self._waiting) >= _BATCH:
                self.finish()

    def finish(self) -> None:
        for text, places in zip(_formatted(list(self._waiting)), self._waiting.values(), strict=True):
            for row, column in places:
                self._rows[row][column] = text
        self._waiting.clear()


def _formatted(numbers: list[tuple[float, str]]) -> Iterator[str]:
    """anydoc knows the formats, but takes only whole workbooks, and no large ones. So it is handed a small one."""
    if not numbers:
        return
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        # A section of its own keeps the writer from naming a built-in format, not all of which anydoc has.
        sheet, style = book.add_worksheet(), cache(lambda code: book.add_format({"num_format": f'""{code}'}))
        for row, (value, code) in enumerate(numbers):
            sheet.write_number(row, 0, 0)  # so that a row is kept though its number shows nothing
            sheet.write_number(row, 1, value, style(code))
    table = next(block.table for block in anydoc.to_document(file.getvalue(), "xlsx").blocks if block.table)
    for slots in table.grid:
        blocks = slots[1].cell.blocks if len(slots) > 1 and slots[1].cell else []
        yield " ".join("".join(one.text or "" for block in blocks for one in block.content or ()).split())


@cache
def _date_writer(code: str) -> Callable[[datetime.datetime], str] | None:
    """None unless it is the format of a date or a time of day. Names of months are known only in English."""
    if not is_date_format(code) or is_timedelta_format(code):
        return None
    tokens = _DATE_TOKEN.findall(code.split(";")[0])
    has_names = any(len(token) > 2 and token[0] in "mdMD" for token in tokens)
    if "f800" in code.lower() or (has_names and _OTHER_LANGUAGE.search(code)):
        tokens = _DATE_TOKEN.findall(_MOMENT if any(token[0] in "hH" for token in tokens) else _DAY)
    kinds = [token.lower() if token[0].lower() in "ymdhsa" else "" for token in tokens]
    fields, has_half_days = [at for at, kind in enumerate(kinds) if kind], bool({"am/pm", "a/p"} & set(kinds))
    for before, at, after in zip([None, *fields], fields, [*fields[1:], None], strict=False):
        is_minute = (before is not None and kinds[before][0] == "h") or (after and kinds[after][0] == "s")
        kinds[at] = kinds[at].replace("m", "n") if is_minute and kinds[at] in ("m", "mm") else kinds[at]
    return lambda moment: "".join(
        _field(*pair, moment, has_half_days) for pair in zip(kinds, tokens, strict=True)
    ).strip()


def _field(kind: str, token: str, moment: datetime.datetime, has_half_days: bool) -> str:
    if kind in ("am/pm", "a/p"):
        return token.split("/")[moment.hour >= 12]
    if token.startswith(".0"):
        return f".{moment.microsecond:06}"[: len(token)]
    if kind in ("", "a"):
        return {'"': token[1:-1], "\\": token[1:], "[": "", "_": " ", "*": ""}.get(token[0], token)
    if kind[0] == "y":
        return str(moment.year)[0 if len(kind) > 2 else 2 :]
    if len(kind) > 2 and kind[0] in "md":
        name = _MONTHS[moment.month - 1] if kind[0] == "m" else _DAYS[moment.weekday()]
        return name[: {"mmm": 3, "ddd": 3, "mmmmm": 1}.get(kind)]
    hour = (moment.hour + 11) % 12 + 1 if has_half_days else moment.hour
    value = {"m": moment.month, "d": moment.day, "h": hour, "n": moment.minute, "s": moment.second}[kind[0]]
    return str(value).zfill(min(len(kind), 2))
