"""Made-up tables of the kinds that people print, apart from how they are typeset."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from training.layout.wording import Wording

FIGURES = [
    "##.#", "##.#", "#.##", "0.###", "##.##", "###", "##", "#", "#,###",
    "##,###", "#,###,###", "# ###", "## ### ###", "##,#",
    "##.#%", "## %", "−#.##", "##.# ± #.#", "##.#±#.#", "## (##.#)",
    "### (##%)", "#.## [#.##, #.##]", "#.# (#.#–#.#)", "< 0.00#",
    "#.## × 10-#", "#.##**", "$#,###", "## / ##", "#.# to #.#", "##–##",
    "{year}", "## kg", "#.#M", "###.## €", "(#,###)",
]  # fmt: skip
SHORT = [
    "{word_}",
    "{word}",
    "{code}",
    "{name}",
    "{date}",
    "{short_title}",
    "{capital}",
    "# {word} # {word}",
    "{word}, {word}",
]
NAMES = [
    "{word_}", "{word_}", "{short_title}", "{word_}-##B", "{word_} [##]",
    "{word_} et al. ({year})", "{word} {word}", "{word}",
    "w/o {word}", "+ {word_}", "{capital}{capital}{capital} ({word})", "{word_} {word} (%)", "{phrase}",
]  # fmt: skip
HEADINGS = [
    *["{word_}"] * 5, "{word_} {word}", "{word_} (%)", "{short_title}",
    "{capital}{capital}{capital}", "{word_} ↑", "{word}",
    "{capital} = #", "{word_} of {word} ({word})", "No. of {word}",
    "{word_} (n = ###)", "{phrase}", "{capital}#", "%", "n",
]  # fmt: skip


@dataclass
class Cell:
    text: str  # a new line is a break that its author made
    rows: int = 1
    columns: int = 1
    face: str = ""  # "bold" or "italic"
    indent: float = 0
    is_centred: bool = False


@dataclass
class Row:
    cells: list[Cell | None]  # one for each place; None where another cell reaches in
    is_header: bool = False
    starts_group: bool = False
    is_total: bool = False
    goes_on: bool = False  # it is typeset as a row, but belongs to the one above


@dataclass
class Spec:
    kind: str
    widths: list[float]  # ems at which a column's text wraps, or 0
    stubs: int  # columns of labels
    rows: list[Row] = field(default_factory=list)


def _with_errors_apart(row: Row) -> list[Row]:
    parts = [cell.text.partition("\n") if cell else ("", "", "") for cell in row.cells]
    if row.is_header or not any(error for _, _, error in parts):
        return [row]
    figures, errors = ([Cell(part[at]) for part in parts] for at in (0, 2))
    return [replace(row, cells=figures), Row(errors, goes_on=True)]


class Tables:
    def __init__(self, chance: random.Random, text: Wording) -> None:
        self.chance, self.text, self.pick = chance, text, chance.choice

    def maybe(self, probability: float) -> bool:
        return self.chance.random() < probability

    def spec(self) -> Spec:
        return self.pick([self._results] * 4 + [self._accounts] * 2 + [self._prose] * 3 + [self._items])()

    def _column(self, forms: list[str], gaps: float) -> Callable[[], str]:
        missing = self.pick(["", "", "–", "-", "n/a"])
        return lambda: missing if self.maybe(gaps) else self.text.fill(forms)

    def _heading(self, breaks: float) -> str:
        words = self.text.fill(HEADINGS).split(" ")
        return words[0] + "".join(("\n" if self.maybe(breaks) else " ") + word for word in words[1:])

    def _add_header(self, spec: Spec, groups: int, form: str = "") -> None:
        stubs, count, breaks = spec.stubs, len(spec.widths) - spec.stubs, self.pick([0, 0, 0.4, 0.9])
        face = self.pick(["", "bold", "bold", "italic"])
        names = [self.text.fill(form) if form else self._heading(breaks) for _ in range(count)]
        width = count // (groups or count + 1)
        if width > 1 and self.maybe(0.6):
            names[: groups * width] = names[:width] * groups
        corner = [Cell(self._heading(breaks) * self.maybe(0.75), face=face) for _ in range(stubs)]
        lowest: list[Cell | None] = [*corner, *(Cell(name, face=face) for name in names)]
        if width > 1:
            spans = self.maybe(0.6)
            upper: list[Cell | None] = [Cell("") for _ in lowest]
            for at in range(stubs, stubs + groups * width, width):
                name = self.text.fill(
                    ["{year}", "{word_}", "{short_title}", "{word_} {word}\n{word} (%)", "{word_} ##"]
                )
                upper[at : at + width] = [Cell(name, 1, width, face, is_centred=self.maybe(0.9)), *[None] * (width - 1)]
            for at in [*range(stubs), *range(stubs + groups * width, len(lowest))] if spans else ():
                upper[at], lowest[at] = Cell(lowest[at].text, 2, face=face), None
            for at in range(stubs, stubs + groups * width, width) if width > 2 and self.maybe(0.2) else ():
                upper[at + 1] = Cell(upper[at].text, 1, width - 1, face, is_centred=True)
                upper[at], lowest[at] = (
                    Cell(f"{self.text.word_()} {self.text.word()}\n{self.text.word()}", 2, face=face),
                    None,
                )
            if groups > 1 and self.maybe(0.25):
                whole = Cell(self.text.title(4), 1, count, face, is_centred=True)
                spec.rows.append(Row([*(Cell("") for _ in corner), whole, *[None] * (count - 1)], True))
            spec.rows.append(Row(upper, True))
        if width > 1 or self.maybe(0.93):
            spec.rows.append(Row(lowest, True))

    def _add_body(self, spec: Spec, label: Callable[[], str], columns: list[Callable[[], str]], most: int) -> None:
        has_sections = spec.stubs == 1 and self.maybe(0.6 if spec.kind == "accounts" else 0.25)
        face, indent = self.pick(["", "bold", "bold", "italic"]), self.pick([0, 0.8, 1.5]) * has_sections
        is_centred, spans, ending = (
            spec.kind == "results" and self.maybe(0.4),
            self.maybe(0.7),
            self.pick(["", "", ":"]),
        )
        for _ in range(self.pick([2, 3, 4] if has_sections or spec.stubs > 1 else [1, 1, 1, 2])):
            rows, size = [], self.chance.randint(2, most)
            for at in range(size):
                cells: list[Cell | None] = [Cell(label(), indent=indent), *(Cell(column()) for column in columns)]
                if spec.stubs > 1:
                    first = Cell(self.text.title(2), size if spans else 1)
                    cells.insert(0, first if at == 0 else None if spans else Cell(""))
                rows.append(Row(cells))
            if spec.stubs == 1 and self.maybe(0.6 if spec.kind == "accounts" else 0.1):
                total = self.text.fill(["Total {word} {word}", "Total", "{phrase}", ""])
                rows.append(
                    Row([Cell(text, face=face) for text in (total, *(column() for column in columns))], is_total=True)
                )
            if has_sections:
                title = Cell(self.text.title(4) + ending, 1, len(spec.widths), face, is_centred=is_centred)
                rows.insert(0, Row([title, *[None] * len(columns)]))
            rows[0].starts_group = True
            spec.rows += rows

    def _results(self) -> Spec:
        groups, stubs = self.pick([0, 0, 0, 1, 2, 2, 3]), 1 + self.maybe(0.25)
        count = groups * self.pick([2, 2, 3, 4]) + self.maybe(0.25) if groups else self.pick([1, 1, 2, 3, 4, 5, 6, 8])
        usual = self.pick(FIGURES) + self.pick(["\n(#.##)", "\n(0.###)", "\n[#.#, #.#]"]) * self.maybe(0.16)
        others = [[self.pick(FIGURES)], [self.pick(FIGURES)], FIGURES, [self.pick(SHORT)], ["✓", "×", ""]]
        sameness, gaps = self.pick([0, 0.7, 1]), self.pick([0, 0, 0.05, 0.3])
        columns = [self._column([usual] if self.maybe(sameness) else self.pick(others), gaps) for _ in range(count)]
        names = self.pick([NAMES, NAMES[:3], [self.pick(NAMES)], [self.pick(NAMES)], [self.pick(FIGURES)], ["{count}"]])
        spec = Spec("results", [0] * (stubs - 1) + [self.pick([0, 0, 0, 6, 10])] + [0] * count, stubs)
        self._add_header(spec, groups, self.pick([""] * 6 + ["{year}", "(#)", "##"]))
        self._add_body(spec, self._column(names, 0), columns, self.pick([3, 5, 8, 16]))
        if stubs == 1 and self.maybe(0.6):
            spec.rows = [part for row in spec.rows for part in _with_errors_apart(row)]
        return spec

    def _accounts(self) -> Spec:
        """A tab parts a currency's sign from its amount, across the cell."""
        count, sign = self.pick([2, 2, 3, 3, 4, 6]), self.pick(["$\t", "$\t", "$ ", "€\t", ""])
        amounts = ["#,###", "##,###", "###", "(###)", "(#,###)", "##.#", "—"]
        columns = [self._column(self.pick([amounts] * 5 + [["#.# %", "(#.#) %"]]), 0.03) for _ in range(count)]
        spec = Spec("accounts", [self.pick([11, 16, 24, 30]), *[0] * count], 1)
        self._add_header(spec, self.pick([0, 0, 1, 2]), self.pick(["{year}", "{year}", "{month} 31,\n{year}", ""]))
        forms = ["{phrase}"] * 5 + [
            "{short_title}",
            "{phrase} {word}, {word} of {word} {word} {word_} {word}",
            "{phrase} (Note #)",
        ]
        self._add_body(spec, self._column(forms, 0), columns, self.pick([3, 6, 9]))
        body = [row for row in spec.rows if not row.is_header and row.cells[-1]]
        for cell in (cell for row in body if row is body[0] or row.is_total for cell in row.cells[1:]):
            cell.text = sign + cell.text if cell.text and "%" not in cell.text else cell.text
        return spec

    def _prose(self) -> Spec:
        count, stubs = self.pick([1, 1, 2, 2, 3, 4]), 1 + self.maybe(0.15)
        texts = [
            ["{phrase}"], ["{phrase}", "{sentence}"], ["{sentence}",
            "{sentence} {sentence}"], ["{title}"], SHORT, [self.pick(SHORT)],
            ["{sentence}\n{sentence}", "{phrase}",
            "{phrase}:\n• {phrase}\n• {phrase}"], ["{name}\n{address}", "{name}"],
            [self.pick(FIGURES)], ["{word} {word} {word}", "{word}"],
        ]  # fmt: skip
        columns = [self._column(self.pick(texts), self.pick([0, 0, 0.2])) for _ in range(count)]
        widths = [self.chance.uniform(18, 40) / count + 3 for _ in range(count)]
        spec = Spec("prose", [*(self.pick([0, 6, 9, 13]) for _ in range(stubs)), *widths], stubs)
        self._add_header(spec, 0)
        label = self.pick([NAMES, ["{title}"], ["{title}"], ["{count}"], ["{code}"], ["{phrase}"], ["{short_title}:"]])
        self._add_body(spec, self._column(label, self.pick([0, 0, 0, 0.2])), columns, self.pick([3, 4, 7]))
        return spec

    def _items(self) -> Spec:
        """An invoice's. Further lines of a description start in capitals, as a new row would."""
        descriptions = [
            "{title}",
            "{title}",
            "{title}\n{word_}: {code}",
            "{title}\n{phrase}\n{word_}: ##",
            "{title}\n{sentence}",
        ]
        forms = [["{count}", "## {word}"], ["##.##"], ["## %"], [self.pick(["###.##", "#.###,## €", "$###.##"])]]
        columns = [self._column(form, 0) for form in forms[self.pick([0, 0, 2]) :]]
        is_numbered = self.maybe(0.6)
        spec = Spec("items", [*[0] * is_numbered, self.pick([12, 20]), *[0] * len(columns)], 1)
        described = self._column(descriptions, 0)
        label = self._column([self.pick(["{count}", "{code}"])], 0) if is_numbered else described
        self._add_header(spec, 0)
        self._add_body(spec, label, [described] * is_numbered + columns, 6)
        return spec
