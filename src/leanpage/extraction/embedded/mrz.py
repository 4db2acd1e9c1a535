"""The machine-readable zone of a passport or an ID card (ICAO 9303), from its lines as OCR gives them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import product

from leanpage.extraction.check_digits import mrz_digit
from leanpage.extraction.concepts import Concept
from leanpage.extraction.embedded.statement import CERTAIN, Fact, Statement, date_fact

UNCHECKED = 0.95  # names, countries and the sex have no check digit
CORRECTED = 0.75  # one digit cannot prove a mended number: one wrong guess in ten passes too
MAX_YEARS_VALID = 50
MAX_MISCOUNT = 3  # signs too many on a line
_TO_DIGITS = str.maketrans("OQDILZSGB", "000112568")
_TO_LETTERS = str.maketrans("012568", "OIZSGB")
_LOOK_ALIKES = {"O": "0", "0": "O", "Q": "0", "D": "0", "I": "1", "1": "I", "Z": "2", "S": "5", "B": "8"}
_FILLERS = str.maketrans({"«": "<<", "≪": "<<", "《": "<<", "‹": "<", "〈": "<", "く": "<", " ": ""})

Span = tuple[int, int, int]  # a line, and a start and an end in it


@dataclass(frozen=True, slots=True)
class Layout:
    """Number, dates and personal number are each followed by their check digit."""

    lines: int
    width: int
    names: Span
    number: Span
    nationality: Span
    birth: Span  # the sex and the expiry date follow it
    overall: tuple[Span, ...]  # what the last check digit covers, which ends the second line
    personal: Span | None = None
    overflow: int | None = None  # where a number of more than nine signs goes on, in its line

    @property
    def sex(self) -> Span:
        return 1, self.birth[2] + 1, self.birth[2] + 2

    @property
    def expiry(self) -> Span:
        return 1, self.birth[2] + 2, self.birth[2] + 8


_ISSUER = (0, 2, 5)
_TD1_OVERALL = ((0, 5, 30), (1, 0, 7), (1, 8, 15), (1, 18, 29))
_LAYOUTS = (
    Layout(2, 44, (0, 5, 44), (1, 0, 9), (1, 10, 13), (1, 13, 19), ((1, 0, 10), (1, 13, 20), (1, 21, 43)), (1, 28, 42)),
    Layout(2, 36, (0, 5, 36), (1, 0, 9), (1, 10, 13), (1, 13, 19), ((1, 0, 10), (1, 13, 20), (1, 21, 35)), overflow=28),
    Layout(3, 30, (2, 0, 30), (0, 5, 14), (1, 15, 18), (1, 0, 6), _TD1_OVERALL, overflow=15),
)  # TD3, TD2 and TD1
# MRV-A and MRV-B. All that follows the expiry date is the issuer's own, and has no check digit.
_VISAS = tuple(replace(layout, overall=(), personal=None, overflow=None) for layout in _LAYOUTS[:2])


def zone_line(text: str) -> str:
    """The text in the zone's alphabet; empty if it cannot be a line of one."""
    line = unicodedata.normalize("NFKC", text).translate(_FILLERS).upper()
    line = re.sub(r"[^A-Z0-9<]", "<", line) if len(re.findall(r"[^A-Z0-9<]", line)) <= 2 else ""
    return line if "<<" in line or len(line) >= 28 else ""


def read_zone(lines: Sequence[str], today: date) -> tuple[Statement, dict[Concept, int]] | None:
    """What the zone that starts at the first line states, and on which line each fact stands."""
    if not re.match(r"[PIACV1]", lines[0]):
        return None
    zones = [
        _Zone(layout, list(fitted))
        for layout in (_VISAS if lines[0].startswith("V") else _LAYOUTS)
        if len(lines) >= layout.lines
        for fitted in product(*(_fitted(line, layout.width) for line in lines[: layout.lines]))
    ]
    zones = [zone for zone in zones if zone.is_plausible()]
    if not zones:
        return None
    best = max(zones, key=lambda zone: (zone.checks_held(), -abs(zone.layout.width - len(lines[1]))))
    return best.statement(today) if best.checks_held() >= 2 else None


def _fitted(line: str, width: int) -> Iterator[str]:
    """OCR miscounts fillers. These are the line's likeliest forms at its full width."""
    runs = [run.span() for run in re.finditer("<+", line)]
    if len(line) > width + MAX_MISCOUNT and not line.endswith("<"):
        return
    if len(line) != width:
        for start, end in sorted(runs, key=lambda run: run[1] < len(line) - 2)[:4]:
            if (count := end - start + width - len(line)) > 0:
                yield line[:start] + "<" * count + line[end:]
    yield line[:width].ljust(width, "<")


@dataclass(slots=True)
class _Zone:
    layout: Layout
    lines: list[str]

    def is_plausible(self) -> bool:
        dates = self._digits(self.layout.birth) + self._digits(self.layout.expiry)
        return bool(re.fullmatch(r"[0-9<]{6}[0-9]{6}", dates)) and not self._at(self.layout.sex).isdigit()

    def checks_held(self) -> int:
        dates = sum(self._holds(self._digits(span), span) for span in (self.layout.birth, self.layout.expiry))
        return dates + bool(self._number()) + self._holds_overall()

    def statement(self, today: date) -> tuple[Statement, dict[Concept, int]]:
        layout, statement, places = self.layout, Statement("mrz", "the machine-readable zone"), {}
        surname, given = self._names()
        unchecked = {
            Concept.SURNAME: (layout.names, surname),
            Concept.GIVEN_NAMES: (layout.names, given),
            Concept.FULL_NAME: (layout.names, f"{given} {surname}".strip()),
            Concept.NATIONALITY: (layout.nationality, self._country(layout.nationality)),
            Concept.ISSUING_COUNTRY: (_ISSUER, self._country(_ISSUER)),
            Concept.SEX: (layout.sex, {"M": "M", "F": "F", "X": "X", "<": "X"}.get(self._at(layout.sex), "")),
        }
        for concept, (span, value) in unchecked.items():
            if value:
                statement.facts[concept] = Fact(value, self._at(span).rstrip("<") or "<", UNCHECKED)
                places[concept] = span[0]
        checked = {
            Concept.DOCUMENT_NUMBER: (layout.number, self._number()),
            Concept.BIRTH_DATE: (layout.birth, self._date(layout.birth, today)),
            Concept.EXPIRY_DATE: (layout.expiry, self._date(layout.expiry, date(today.year + MAX_YEARS_VALID, 1, 1))),
        }
        if layout.personal and self._at(layout.personal).strip("<"):
            checked[Concept.PERSONAL_NUMBER] = (layout.personal, self._code(self._at(layout.personal), layout.personal))
        for concept, (span, fact) in checked.items():
            if fact:
                statement.facts[concept], places[concept] = fact, span[0]
            elif not self._holds(self._digits(span), span):
                message = f"{self._at(span).rstrip('<')} in the machine-readable zone fails its check digit"
                statement.faults.append((concept, "check_digit", message))
        if not (statement.faults or self._holds_overall() or self._may_lack_last_digit()):
            message = "the machine-readable zone fails its last check digit"
            statement.faults.append((Concept.DOCUMENT_NUMBER, "check_digit", message))
        return statement, places

    def _at(self, span: Span) -> str:
        return self.lines[span[0]][span[1] : span[2]]

    def _digits(self, span: Span) -> str:
        return self._at(span).translate(_TO_DIGITS)

    def _holds(self, text: str, span: Span) -> bool:
        return mrz_digit(text) == self._digits((span[0], span[2], span[2] + 1))

    def _holds_overall(self) -> bool:
        layout, lines = self.layout, [list(line) for line in self.lines]
        if not layout.overall:
            return False
        number = self._number()
        for line, start, end in (layout.birth, layout.expiry, (layout.number[0], layout.number[2], layout.number[2])):
            lines[line][start : end + 1] = self._digits((line, start, end + 1))
        if number and len(str(number.value)) <= 9:
            line, start, end = layout.number
            lines[line][start:end] = str(number.value).replace(" ", "<").ljust(9, "<")
        covered = "".join("".join(lines[line][start:end]) for line, start, end in layout.overall)
        return self._holds(covered, (1, 0, layout.width - 1))

    def _may_lack_last_digit(self) -> bool:
        return not self.layout.overall or self.lines[1].endswith("<")  # OCR may drop it

    def _number(self) -> Fact | None:
        line, _, end = span = self.layout.number
        text = self._at(span)
        if (start := self.layout.overflow) and self.lines[line][end] == "<":  # its check digit ends the rest
            rest = self.lines[line][start:].partition("<")[0]
            return self._code(text + rest[:-1], (line, 0, start + len(rest) - 1))
        return self._code(text, span)

    def _code(self, text: str, span: Span) -> Fact | None:
        """Mended only if exactly one look-alike makes the check digit hold."""
        swaps = {
            text[:at] + _LOOK_ALIKES[sign] + text[at + 1 :] for at, sign in enumerate(text) if sign in _LOOK_ALIKES
        }
        for candidates, confidence in (({text}, CERTAIN), (swaps | {text.replace("O", "0")}, CORRECTED)):
            holding = [candidate for candidate in candidates if self._holds(candidate, span)]
            if len(holding) == 1 and holding[0].strip("<"):
                return Fact(holding[0].replace("<", " ").strip(), text.rstrip("<"), confidence)
        return None

    def _date(self, span: Span, latest: date) -> Fact | None:
        digits = self._digits(span)
        century = "20" if f"20{digits}" <= f"{latest:%Y%m%d}" else "19"
        fact = date_fact(century + digits) if self._holds(digits, span) else None
        return fact and Fact(fact.value, self._at(span))

    def _country(self, span: Span) -> str:
        code = self._at(span).translate(_TO_LETTERS)
        return "DEU" if code == "D<<" else code if code.isalpha() else ""

    def _names(self) -> tuple[str, str]:
        # What follows three fillers is more of them, misread.
        surname, _, given = self._at(self.layout.names).translate(_TO_LETTERS).partition("<<<")[0].partition("<<")
        return surname.replace("<", " ").strip(), given.partition("<<")[0].replace("<", " ").strip()
