"""Atoms side by side, with their raised and lowered neighbours, to LaTeX. Distances are in ems."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from leanpage.document import latex
from leanpage.document.geometry import Box
from leanpage.layout.maths.atoms import UPRIGHT, Atom, Role

SAME_SIZE = 0.88
ON_LINE, ON_AXIS = 0.09, 0.17
WORD_SPACE, WIDE_SPACE = 0.22, 0.85
STACKED = "its parts are stacked"

Read = Callable[[Sequence[Atom]], Atom]


@dataclass(slots=True)
class _Base:
    atom: Atom | None  # None before a script that comes first
    scripts: list[Atom] = field(default_factory=list)

    @property
    def right(self) -> float:
        return max(atom.box.right for atom in (*self.scripts, *([self.atom] if self.atom else ())))


def main_line(atoms: Sequence[Atom]) -> tuple[float, float]:
    """The size and baseline of the atoms that are no scripts."""
    standing = [atom for atom in atoms if atom.axis is None]
    size = max(atom.size for atom in standing or atoms)
    # Large symbols often come in one size only, so they count just where they are clearly larger.
    size = max([size, *(atom.size for atom in atoms if SAME_SIZE**2 * atom.size > size)])
    full = [atom for atom in atoms if atom.size > SAME_SIZE * size]
    first = min(full, key=lambda atom: (atom.axis is not None, atom.box.left))
    leading = min(atoms, key=lambda atom: atom.box.left)
    # After a tall bracket or a small fraction, the first letter may well be a script.
    if (
        leading.axis is not None
        and first.axis is None
        and abs(first.baseline - leading.baseline_at(size)) > ON_AXIS * size
    ):
        return max(size, leading.size), leading.baseline_at(max(size, leading.size))
    return size, first.baseline_at(size)


def read_line(atoms: Sequence[Atom], read: Read, doubts: list[str]) -> Atom:
    size, baseline = main_line(atoms)
    bases: list[_Base] = []
    for atom in sorted(atoms, key=lambda atom: atom.box.left):
        offset = abs(atom.baseline_at(size) - baseline) / size
        if offset < ON_AXIS if atom.axis is not None else offset < ON_LINE and atom.size > SAME_SIZE**2 * size:
            bases.append(_Base(atom))
        else:
            bases += [] if bases else [_Base(None)]
            bases[-1].scripts.append(atom)
    if not any(base.atom for base in bases):  # nothing would get smaller, so reading on would never end
        doubts.append(STACKED)
        bases = [_Base(atom) for base in bases for atom in base.scripts]
    parts, sized = [], _sized_brackets([base.atom for base in bases if base.atom])
    for before, base in zip([None, *bases], bases, strict=False):
        if base.atom:
            parts += [_space(before, base.atom, size), sized.get(base.atom, ""), base.atom.written]
        parts.append(_scripts(base, size, baseline, read, doubts))
    return Atom(_tidied(latex.joined(parts)), Box.around(atom.box for atom in atoms), baseline, size)


def _space(before: _Base | None, atom: Atom, size: float) -> str:
    if not before or not before.atom:
        return ""
    gap = (atom.box.left - before.right) / size
    if gap > WIDE_SPACE:
        return r"\quad"
    pair = (before.atom, atom)
    is_word = any(one.alphabet in (UPRIGHT, "text") and len(one.latex) > 1 for one in pair)
    return r"\ " if is_word and gap > WORD_SPACE and all(one.latex.isalnum() for one in pair) else ""


def _sized_brackets(atoms: Sequence[Atom]) -> dict[Atom, str]:
    """\\left and \\right for the tall brackets that come in pairs."""
    sized: dict[Atom, str] = {}
    open_ones: list[Atom] = []
    for atom in (atom for atom in atoms if atom.is_tall and atom.role in (Role.OPENER, Role.CLOSER, Role.BAR)):
        fits = open_ones and (open_ones[-1].role is Role.BAR) == (atom.role is Role.BAR)
        if atom.role is not Role.OPENER and fits:
            sized |= {open_ones.pop(): r"\left", atom: r"\right"}
        elif atom.role is not Role.CLOSER:
            open_ones.append(atom)
    return sized


def _scripts(base: _Base, size: float, baseline: float, read: Read, doubts: list[str]) -> str:
    if not base.scripts:
        return ""
    largest = max(atom.size for atom in base.scripts)
    host = base.atom.box if base.atom else Box(0, baseline - size, 0, baseline)
    sides: dict[bool, list[Atom]] = {False: [], True: []}  # by whether it is raised
    for atom in base.scripts:
        line = atom.baseline_at(atom.size)
        # A script's own script goes with the nearer of the two that came before it.
        owners = [
            (abs(other.baseline_at(other.size) - line), raised)
            for raised, others in sides.items()
            for other in others[-3:]
            if SAME_SIZE * other.size > atom.size and other.box.right < atom.box.left + 0.3 * size
        ]
        nearest = min(owners, default=(size, False))
        sides[nearest[1] if nearest[0] < 0.55 * largest else line < baseline].append(atom)
        apart = atom.box.overlap_y(host) < -0.45 * size or atom.box.center_x < host.right - 0.6 * host.width
        if apart or (atom.axis is None and atom.size > SAME_SIZE * size and abs(line - baseline) > 0.55 * size):
            doubts.append(STACKED)
    lowered, raised = (read(sides[side]).latex if sides[side] else "" for side in (False, True))
    primes = raised[: len(raised) - len(raised.lstrip("'"))]
    raised = raised.removeprefix(primes)
    if primes and raised:
        primes, raised = "", latex.joined([r"\prime" * len(primes), raised])
    return (
        ("" if base.atom else "{}")
        + primes
        + (f"_{{{lowered}}}" if lowered else "")
        + (f"^{{{raised}}}" if raised else "")
    )


def _tidied(text: str) -> str:
    return re.sub(r"(?:\\quad)?\(\\bmod ?([^()]+)\)", r"\\pmod{\1}", text)
