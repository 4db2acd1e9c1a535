"""Tables typeset by Chromium and by LaTeX. A word's colour says which cell it is in: see `colour`."""

import random
import re
from html import escape
from pathlib import Path

from training.layout.parts import SANS, SERIF
from training.layout.printing import print_html, print_tex
from training.layout.table_specs import Cell, Row, Spec, Tables
from training.layout.wording import Wording

TABLES = 60  # in a file
IN_HEADER, SPANS_ROWS, FLAGS = 1, 2, 4
TEX_SIGNS = {"±": r"$\pm$", "×": r"$\times$", "−": "$-$", "–": "--", "—": "---",
    "↑": r"$\uparrow$", "✓": r"\checkmark{}", "€": "E",
             "•": r"\textbullet{}", "<": "$<$", "\t": " ", "$": r"\$", "%": r"\%", "[": "{[}", "*": "{*}"}  # fmt: skip


def colour(table: int, row: int, column: int, is_header: bool, cell: Cell) -> str:
    return f"{row},{column},{table % 32 * FLAGS + IN_HEADER * is_header + SPANS_ROWS * (cell.rows > 1)}"


class Design:
    """Which rules a table has, and how close it is set."""

    def __init__(self, chance: random.Random, spec: Spec) -> None:
        self.spec, self.pick = spec, chance.choice
        usual = {"results": ["few"] * 5, "accounts": ["totals"] * 8 + ["none"], "prose": ["grid"] * 4, "items": ["few"]}
        self.rules = self.pick([*usual[spec.kind], "few", "grid", "grid", "rows", "columns", "none", "stripes"])
        self.parts_groups, self.underlines_groups = chance.random() < 0.65, chance.random() < 0.65
        self.has_verticals = self.rules in ("grid", "columns")
        self.figures = self.pick(
            ["right"] * 4 if spec.kind in ("accounts", "items") else ["center", "center", "right", "left"]
        )

    def is_ruled_above(self, at: int) -> bool:
        row, above = self.spec.rows[at], self.spec.rows[at - 1]
        if self.rules in ("grid", "rows"):
            return not row.goes_on
        ends_header = at > 0 and above.is_header and not row.is_header
        if self.rules in ("few", "columns"):
            return at == 0 or ends_header or (self.parts_groups and (row.starts_group or row.is_total))
        return ends_header and self.rules != "none"

    def align(self, column: int, cell: Cell) -> str:
        is_text = column < self.spec.stubs or self.spec.widths[column]
        return "center" if cell.is_centred else "left" if is_text or cell.columns > 1 else self.figures


def _html(number: int, design: Design) -> str:
    spec, pick = design.spec, design.pick
    family = pick(SERIF + SANS + ["Liberation Mono"] * 2)
    apart = pick([0.3, 0.3, 0.6, 1.2] if "Mono" in family else [0.2, 0.25, 0.35, 0.5, 0.5, 0.8, 1.5, 2.5, 4])
    padding = f"padding:{pick([0, 0, 0.05, 0.1, 0.2, 0.35, 0.6])}em {apart}em"
    body = pick(
        ["top", "bottom", "bottom"] if spec.kind == "accounts" else ["top", "top", "top", "middle", "middle", "bottom"]
    )
    head, hang = pick(["bottom", "bottom", "middle", "top"]), pick([0, 0, 1]) * (spec.kind != "prose")
    prose, gap, centres_head = pick(["left"] * 4 + ["justify", "center"]), pick([0, 0, 0.8]), pick([False, True])

    def td(at: int, row: Row, column: int, cell: Cell) -> str:
        width, align = spec.widths[column] * (cell.columns == 1), design.align(column, cell)
        align = "center" if row.is_header and centres_head and column else prose if width and column else align
        css = [
            f"color:rgb({colour(number, at - row.goes_on, column, row.is_header, cell)})",
            padding,
            f"text-align:{align}",
        ]
        css += [f"vertical-align:{'middle' if cell.rows > 1 and body != 'top' else head if row.is_header else body}"]
        css += {"bold": ["font-weight:bold"], "italic": ["font-style:italic"]}.get(cell.face, [])
        is_group = row.is_header and cell.columns > 1 and design.underlines_groups and design.rules != "none"
        css += ["border-top:.5pt solid"] * (
            design.is_ruled_above(at) or (design.rules == "totals" and row.is_total and column > 0)
        )
        css += ["border-inline:.5pt solid"] * design.has_verticals + ["border-bottom:.5pt solid"] * is_group
        css += ["background:#def"] * (design.rules == "stripes" and (at - row.goes_on) % 2) + [
            f"padding-top:{gap}em"
        ] * bool(gap and row.starts_group)
        text = escape(cell.text).replace("\n", "<br>")
        text = re.sub(r"(.)\t(.*)", r'<span style="float:left;margin-right:1em">\1</span>\2', text)
        wrap = f"max-width:{width:.0f}em;width:max-content;min-width:100%" if width else "white-space:nowrap"
        shift = hang * (column == 0)
        inner = (
            f'<div style="{wrap};box-sizing:border-box;padding-left:{cell.indent + shift}em;text-indent:-{shift}em">'
            f"{text}</div>"
        )
        return f'<td rowspan="{cell.rows}" colspan="{cell.columns}" style="{";".join(css)}">{inner}'

    rows = (
        "<tr>" + "".join(td(at, row, column, cell) for column, cell in enumerate(row.cells) if cell)
        for at, row in enumerate(spec.rows)
    )
    font = f"font:8pt/{pick([1.0, 1.15, 1.15, 1.2, 1.3, 1.5])} '{family}'"
    closed = "border-bottom:.5pt solid" * (design.rules not in ("none", "stripes"))
    return (
        f'<table style="border-collapse:collapse;break-inside:avoid;margin-bottom:60pt;{font};{closed}">'
        f"{''.join(rows)}</table>"
    )


def _tex(number: int, design: Design) -> str:
    spec, pick, bar = design.spec, design.pick, "|" * design.has_verticals
    is_booktabs = not bar and pick([True, True, True, False])
    lines, stack = [], pick(["c", "c", "t", "b"])
    for at, row in enumerate(spec.rows):
        if design.is_ruled_above(at):
            free = [
                column + 1
                for column, cell in enumerate(row.cells)
                if cell or (column and row.cells[column - 1] and row.cells[column - 1].columns > 1)
            ]
            is_whole = row.cells[0] is not None
            lines.append(
                (r"\midrule" if is_booktabs else r"\hline") if is_whole else rf"\cline{{{free[0]}-{free[-1]}}}"
            )
        texts, under, covered = [], "", 0
        for column, cell in enumerate(row.cells):
            if cell is None:
                texts += [""] * (column >= covered)
                continue
            align, covered = design.align(column, cell)[0], column + cell.columns
            ink = rf"\textcolor[RGB]{{{colour(number, at - row.goes_on, column, row.is_header, cell)}}}"
            face = {"bold": r"\bfseries ", "italic": r"\itshape "}.get(cell.face, "")
            plain = "".join(TEX_SIGNS.get(char, char if char.isascii() else "e") for char in cell.text)
            parts = [f"{ink}{{{face}{part}}}" for part in plain.split("\n")]
            wraps = spec.widths[column] and cell.columns == cell.rows == 1
            text = r"\newline ".join(parts) if wraps else rf"\makecell[{stack}{align}]{{" + r"\\".join(parts) + "}"
            text = (
                rf"\multirow{{{cell.rows}}}{{*}}{{{text}}}" if cell.rows > 1 else rf"\hspace*{{{cell.indent}em}}{text}"
            )
            texts.append(rf"\multicolumn{{{cell.columns}}}{{{align}{bar}}}{{{text}}}" if cell.columns > 1 else text)
            if row.is_header and cell.columns > 1 and design.underlines_groups:
                under += (r"\cmidrule(lr)" if is_booktabs else r"\cline") + f"{{{column + 1}-{covered}}}"
        lines.append(" & ".join(texts) + r"\\" + under)
    box = pick("ppm")
    columns = (
        f"{box}{{{width:.0f}em}}" if width else design.align(at, Cell(""))[0] for at, width in enumerate(spec.widths)
    )
    setting = (
        rf"\setlength{{\tabcolsep}}{{{pick([6, 6, 6, 4, 3, 10])}pt}}\renewcommand{{"
        rf"\arraystretch}}{{{pick([1, 1, 1.15, 1.4])}}}"
    )
    table = rf"\begin{{tabular}}{{{bar}{bar.join(columns)}{bar}}}" + "\n".join(lines) + r"\hline\end{tabular}"
    return rf"{setting}\noindent{table}\par\vspace{{60pt}}"


def print_tables(seed: int, is_tex: bool, folder: Path) -> Path:
    chance = random.Random(f"{seed} {is_tex}")
    languages = ["en"] if is_tex else ["en"] * 14 + ["de", "fr", "ru", "zh", "hi", "ko"]
    designs = [Design(chance, Tables(chance, Wording(chance, chance.choice(languages))).spec()) for _ in range(TABLES)]
    if not is_tex:
        style = "<style>@page {size:1500pt 3000pt;margin:30pt} * {print-color-adjust:exact}</style>"
        return print_html(style + "".join(_html(*pair) for pair in enumerate(designs)), folder)
    font = chance.choice(["lmodern", "mathptmx", "mathpazo"])
    head = r"\documentclass{article}\usepackage[papersize={1400pt,3000pt},margin=30pt]{geometry}\pagestyle{empty}"
    head += rf"\usepackage{{xcolor,array,booktabs,multirow,makecell,amssymb,{font}}}\begin{{document}}"
    return print_tex("\n".join([head, *(_tex(*pair) for pair in enumerate(designs)), r"\end{document}"]), folder)
