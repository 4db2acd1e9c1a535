"""The parts of a formula that stand above one another: fractions, roots, accents, limits and matrices.

Each is folded into one atom, until only a line is left. Distances are in ems.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from leanpage.document import latex
from leanpage.document.content import Glyph
from leanpage.document.geometry import Box
from leanpage.layout.lines import runs_of
from leanpage.layout.maths.atoms import Atom, Role, atoms_of
from leanpage.layout.maths.line import SAME_SIZE, main_line, read_line

FIRST_GAP, NEXT_GAP = 0.85, 0.22  # from a bar to its numerator, and within that
LIMIT_GAP = 0.6
COLUMN_GAP = 0.7
MATRIX = "it has a matrix or cases"
_TAKES_LIMITS = {r"\lim", r"\max", r"\min", r"\sup", r"\inf", r"\limsup", r"\liminf", r"\det", r"\gcd"}
# These are rare in print, and common where a formula was misread.
_ODD = re.compile(r"\\underline|\\surd|\\not(?![a-z])|^\{\}[_^]\{[^0-9]|[=+(\[,{-][_^]")
_RELATIONS = set(latex.RELATIONS.values())
_ENVIRONMENTS = {
    "()": "pmatrix",
    "[]": "bmatrix",
    "||": "vmatrix",
    r"\{\}": "Bmatrix",
    r"\|\|": "Vmatrix",
    r"\{": "cases",
}


class Reading:
    """One formula."""

    def __init__(self, glyphs: Sequence[Glyph], bars: Sequence[Box]) -> None:
        self.doubts: list[str] = []
        self.is_flat = not bars
        self._bars = sorted(bars, key=lambda bar: bar.width)
        self.whole = self._read(atoms_of(glyphs, self.doubts))
        if self._bars:
            self.doubts.append("it has a stroke that belongs to nothing")
        if _ODD.search(self.whole.latex):
            self.doubts.append("its parts do not fit together")

    def _read(self, given: Sequence[Atom]) -> Atom:
        atoms, box = list(given), Box.around(atom.box for atom in given)
        # The widest bar is the outermost. It takes the others with it, into its numerator and denominator.
        near = box.grown(0.3 * atoms[0].size)
        for bar in [bar for bar in reversed(self._bars) if near.holds_center(bar) and bar.width <= near.width]:
            if bar in self._bars:
                atoms = self._fold_bar(bar, atoms)
        for accent in [atom for atom in atoms if atom.role is Role.ACCENT]:
            atoms = self._fold_accent(accent, atoms) if accent in atoms else atoms
        for atom in sorted(atoms, key=lambda atom: atom.box.left):
            if atom in atoms and (atom.role is Role.LARGE or atom.latex in _TAKES_LIMITS or atom.latex in _RELATIONS):
                atoms = self._fold_limits(atom, atoms)
        for opener in sorted(
            (atom for atom in atoms if atom.is_tall), key=lambda atom: (atom.box.height, atom.box.left)
        ):
            if opener in atoms and opener.role in (Role.OPENER, Role.BAR):
                atoms = self._fold_rows(opener, atoms)
        self.is_flat &= all(atom.axis is None for atom in atoms)
        return read_line(atoms, self._read, self.doubts)

    def _fold_bar(self, bar: Box, atoms: list[Atom]) -> list[Atom]:
        size = max(atom.size for atom in atoms)
        under = [atom for atom in atoms if bar.left < atom.box.center_x < bar.right]
        above = _next_to(bar, [atom for atom in under if atom.box.center_y < bar.top], size)
        below = _next_to(bar, [atom for atom in under if atom.box.center_y > bar.bottom], size)
        radical = next((atom for atom in atoms if atom.role is Role.RADICAL and _leads_to(atom, bar)), None)
        if not below and not above:
            return atoms
        self._bars.remove(bar)
        if radical and below:
            inside = [atom for atom in under if bar.bottom < atom.box.center_y < radical.box.bottom] or below
            crook = radical.box._replace(left=radical.box.left - 0.1 * size, bottom=radical.box.center_y + 0.1 * size)
            degree = [a for a in atoms if a.size < SAME_SIZE * size and a is not radical and crook.holds_center(a.box)]
            degree = [atom for atom in degree if atom not in inside]
            root = self._read(inside)
            text = rf"\sqrt{f'[{self._read(degree).latex}]' if degree else ''}{{{root.latex}}}"
            axis = None if any(atom.axis is None for atom in inside) else inside[0].axis
            return _folded(atoms, [radical, *degree, *inside], replace(root, latex=text, axis=axis), bar)
        if above and below and not _is_overline(bar, above, below, size):
            top, bottom = self._read(above), self._read(below)
            fraction = replace(top, latex=rf"\frac{{{top.latex}}}{{{bottom.latex}}}", axis=bar.center_y)
            return _folded(atoms, above + below, replace(fraction, size=max(top.size, bottom.size)), bar)
        lined = self._read(below or above)
        text = rf"\{'over' if below else 'under'}line{{{lined.latex}}}"
        return _folded(atoms, below or above, replace(lined, latex=text), bar)

    def _fold_accent(self, accent: Atom, atoms: list[Atom]) -> list[Atom]:
        size, box = accent.size, accent.box
        near = [atom for atom in atoms if atom is not accent and -0.15 * size < atom.box.top - box.bottom < 0.5 * size]
        is_wide = box.width > 0.75 * size
        under = [atom for atom in near if is_wide and box.left < atom.box.center_x < box.right]
        # Over a slanted letter, an accent is shifted to the right.
        under = under or sorted(near, key=lambda atom: abs(atom.box.center_x + 0.08 * size - box.center_x))[:1]
        if not under or under[0].box.overlap_x(box) < -0.1 * size:
            self.doubts.append("it has an accent that belongs to nothing")
            return _folded(atoms, [accent], replace(accent, latex=accent.latex + "{}", role=Role.PLAIN))
        letter = self._read(under)
        command = (
            accent.latex.replace("\\", r"\wide") if is_wide and accent.latex in (r"\hat", r"\tilde") else accent.latex
        )
        self.is_flat = False
        accented = replace(letter, latex=f"{command}{{{letter.latex}}}", box=letter.box._replace(top=box.top))
        return [*(atom for atom in atoms if atom is not accent and atom not in under), accented]

    def _fold_limits(self, sign: Atom, atoms: list[Atom]) -> list[Atom]:
        size, box = sign.size, sign.box
        small = [atom for atom in atoms if atom.size < SAME_SIZE * size and atom is not sign]
        above = _centred(sign, [atom for atom in small if atom.box.bottom < box.top + 0.05 * size])
        below = _centred(sign, [atom for atom in small if atom.box.top > box.bottom - 0.05 * size])
        if not above and not below:
            return atoms
        text = sign.latex
        for limit, mark, command in ((below, "_", "underset"), (above, "^", "overset")):
            if limit:
                rows = [self._read(row).latex for row in _rows(limit)]
                said = rows[0] if len(rows) == 1 else r"\substack{" + r"\\".join(rows) + "}"
                text = rf"\{command}{{{said}}}{{{text}}}" if sign.latex in _RELATIONS else f"{text}{mark}{{{said}}}"
        self.is_flat = False
        return _folded(atoms, [sign, *above, *below], replace(sign, latex=text, role=Role.PLAIN))

    def _fold_rows(self, opener: Atom, atoms: list[Atom]) -> list[Atom]:
        box = opener.box
        beyond = [
            a for a in atoms if a.box.center_x > box.right and box.top - 0.2 * a.size < a.box.center_y < box.bottom
        ]
        closers = [
            a for a in beyond if a.role in (Role.CLOSER, Role.BAR) and abs(a.box.height - box.height) < 0.2 * a.size
        ]
        closer = min(closers, key=lambda atom: atom.box.left, default=None)
        inside = [atom for atom in beyond if not closer or atom.box.center_x < closer.box.left]
        environment = _ENVIRONMENTS.get(opener.latex + (closer.latex if closer else ""))
        if not inside or not environment or len(rows := _rows(inside)) < 2:
            return atoms
        columns = _columns(inside, opener.size)
        cells = [[[atom for atom in row if atom in column] for column in columns] for row in rows]
        texts = [[self._read(cell).latex if cell else "" for cell in row] for row in cells]
        if environment == "pmatrix" and len(rows) == 2 and len(columns) == 1:
            text = rf"\binom{{{texts[0][0]}}}{{{texts[1][0]}}}"
        else:
            text = rf"\begin{{{environment}}}" + r"\\".join("&".join(row) for row in texts) + rf"\end{{{environment}}}"
            self.doubts.append(MATRIX)
        return _folded(
            atoms, [opener, *inside, *([closer] if closer else [])], replace(opener, latex=text, role=Role.PLAIN)
        )


def _folded(atoms: list[Atom], parts: list[Atom], whole: Atom, *more: Box) -> list[Atom]:
    whole.box = Box.around([*(atom.box for atom in parts), *more])
    return [*(atom for atom in atoms if atom not in parts), whole]


def _next_to(bar: Box, atoms: list[Atom], size: float) -> list[Atom]:
    """Those that follow on from a bar, with no gap as wide as that between two rows."""
    taken: list[Atom] = []
    reach = FIRST_GAP * size
    for atom in sorted(atoms, key=lambda atom: -atom.box.overlap_y(bar)):
        if (distance := -atom.box.overlap_y(bar)) > reach:
            break
        reach = max(reach if taken else 0.0, distance + atom.box.height + NEXT_GAP * size)
        taken.append(atom)
    return taken


def _leads_to(radical: Atom, bar: Box) -> bool:
    return (
        abs(radical.box.right - bar.left) < 0.3 * radical.size and abs(radical.box.top - bar.top) < 0.25 * radical.size
    )


def _is_overline(bar: Box, above: list[Atom], below: list[Atom], size: float) -> bool:
    """With the row above, or a superscript, close over it. A fraction's parts are centred."""
    over = Box.around(atom.box for atom in above)
    is_close = Box.around(atom.box for atom in below).top - bar.bottom < 0.2 * size
    return is_close and abs(over.center_x - bar.center_x) > 0.2 * size


def _centred(sign: Atom, atoms: list[Atom]) -> list[Atom]:
    """The limit of a sign: what is close, and reaches equally far to both sides of it."""
    size, middle = sign.size, sign.box.center_x
    close = sorted(_next_to(sign.box, atoms, LIMIT_GAP / FIRST_GAP * size), key=lambda atom: atom.box.left)
    for run in runs_of(close, lambda a, b: b.box.left - a.box.right > 0.5 * size):
        box = Box.around(atom.box for atom in run)
        if box.left < middle < box.right:
            half = min(middle - box.left, box.right - middle) + 0.15 * size
            # An integral's limits are shifted with its slant.
            half = box.width if "int" in sign.latex else half
            return [atom for atom in run if abs(atom.box.center_x - middle) < half]
    return []


def _rows(atoms: list[Atom]) -> list[list[Atom]]:
    size = main_line(atoms)[0]
    lines = sorted(atom.baseline_at(size) for atom in atoms if atom.size > SAME_SIZE * size)
    baselines = [line for before, line in zip([-1e9, *lines], lines, strict=False) if line - before > 0.8 * size]
    rows: list[list[Atom]] = [[] for _ in baselines]
    for atom in atoms:
        distances = [abs(line - 0.3 * size - atom.box.center_y) for line in baselines]
        rows[distances.index(min(distances))].append(atom)
    return list(filter(None, rows))


def _columns(atoms: list[Atom], size: float) -> list[list[Atom]]:
    columns: list[list[Atom]] = []
    right = -1e9
    for atom in sorted(atoms, key=lambda atom: atom.box.left):
        columns += [[]] if atom.box.left - right > COLUMN_GAP * size else []
        columns[-1].append(atom)
        right = max(right, atom.box.right)
    return columns
