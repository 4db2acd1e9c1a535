"""Glyphs to atoms, the pieces that a formula is put together from. Distances are in ems."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from leanpage.document import latex
from leanpage.document.content import Font, Glyph
from leanpage.document.geometry import Box

AXIS = 0.25  # the height of a fraction's bar above the baseline
TALL = 1.15  # a bracket of ordinary size is one em high
WIDEST_BRACKET = 1.0
UNKNOWN_GLYPH = "it has a glyph without a meaning"

_PIECES = dict(zip("⎛⎜⎝⎞⎟⎠⎡⎢⎣⎤⎥⎦⎧⎨⎩⎫⎬⎭", "((()))[[[]]]{{{}}}", strict=True))
_STACKING = {*_PIECES, "⎪", "|", "‖", "∣", "√"}
_GROWING = {*_STACKING, *latex.OPENERS, *latex.CLOSERS, *latex.LARGE_OPERATORS}
_OVERPRINTS = {
    "\u0338=": "≠", "\u0338∈": "∉", "/∈": "∉", "∈/": "∉", "\u0338≡": "≢", "\u0338⊆": "⊈", "\u0338|": "∤",
    "↦→": "↦", "↦−": "↦", "−→": "⟶", "−⟶": "⟶", "←−": "⟵", "=⇒": "⟹", "⇐=": "⟸",
    "⇐⇒": "⟺", "∼=": "≅", "=∼": "≅",
}  # fmt: skip
_FONT_ALPHABETS = [
    (re.compile(r"^msbm|^bbm|^dsrom|sy-?b(?!old)|blackboard", re.I), "mathbb"),
    (re.compile(r"^euf|fraktur|^[tp]xmia", re.I), "mathfrak"),
    (re.compile(r"sy(?:\d|s?$|-)|symbols|^eus|^rsfs|calligra", re.I), "mathcal"),
]
_NAMED_ALPHABETS = {
    "DOUBLE-STRUCK": "mathbb", "FRAKTUR": "mathfrak", "BLACK-LETTER": "mathfrak", "SCRIPT": "mathcal",
    "BOLD ITALIC": "boldsymbol", "BOLD": "mathbf", "SANS-SERIF": "mathsf", "MONOSPACE": "mathtt",
}  # fmt: skip
_VARIANT_GREEK = {"EPSILON": "ϵ", "THETA": "ϑ", "KAPPA": "ϰ", "PHI": "ϕ", "RHO": "ϱ", "PI": "ϖ"}
UPRIGHT = "mathrm"


class Role(Enum):
    PLAIN = auto()
    OPENER = auto()
    CLOSER = auto()
    BAR = auto()
    LARGE = auto()
    RADICAL = auto()
    ACCENT = auto()


@dataclass(slots=True, eq=False)
class Atom:
    latex: str
    box: Box
    baseline: float
    size: float
    role: Role = Role.PLAIN
    alphabet: str = ""  # the command that sets it, if it is a letter or digit that needs one
    axis: float | None = None  # given for what is centred on the line, and does not stand on it

    @property
    def is_tall(self) -> bool:
        return self.box.height > TALL * self.size

    @property
    def written(self) -> str:
        return rf"\{self.alphabet}{{{self.latex}}}" if self.alphabet else self.latex

    def baseline_at(self, size: float) -> float:
        return self.baseline if self.axis is None else self.axis + AXIS * size


def atoms_of(glyphs: Sequence[Glyph], doubts: list[str]) -> list[Atom]:
    letters = [glyph for glyph in glyphs if glyph.text.isalnum()]
    if any(glyph.text.isdigit() for glyph in letters) and all(glyph.font.bold for glyph in letters):  # in a bold line
        glyphs = [glyph._replace(font=glyph.font._replace(bold=False)) for glyph in glyphs]
    atoms = [_atom(glyph, doubts) for glyph in _overprinted(stacked(glyphs))]
    return _with_names(sorted(atoms, key=lambda atom: atom.box.left))


def with_signs_at(size: float, glyphs: Sequence[Glyph]) -> list[Glyph]:
    """Word processors enlarge a bracket or a sum by its font size. It is tall, but of the line's size all the same."""
    return [g._replace(size=size) if g.text in _GROWING and g.size > size else g for g in glyphs]


def stacked(glyphs: Sequence[Glyph]) -> list[Glyph]:
    """A very tall bracket is printed in pieces, one below the other."""
    whole = [glyph for glyph in glyphs if glyph.text not in _STACKING]
    stacks: list[Glyph] = []
    for piece in sorted((glyph for glyph in glyphs if glyph.text in _STACKING), key=lambda glyph: glyph.box.top):
        for number, stack in enumerate(stacks):
            if abs(stack.box.left - piece.box.left) < 0.08 * piece.size > piece.box.top - stack.box.bottom:
                stacks[number] = stack._replace(box=Box.around([stack.box, piece.box]))
                break
        else:
            stacks.append(piece._replace(text=_PIECES.get(piece.text, piece.text)))
    return whole + stacks


def _overprinted(glyphs: list[Glyph]) -> list[Glyph]:
    """TeX makes some signs from two that overlap."""
    made: list[Glyph] = []
    for glyph in sorted(glyphs, key=lambda glyph: glyph.box.left - 0.4 * glyph.size * (glyph.text in "\u0338↦")):
        last = made[-1] if made else None
        overlaps = (
            last and abs(last.baseline - glyph.baseline) < 0.4 * glyph.size and 0.9 < last.size / glyph.size < 1.1
        )
        both = _OVERPRINTS.get(last.text + glyph.text) if last and overlaps else None
        if last and both and last.box.overlap_x(glyph.box) > (-0.05 if last.text == "↦" else 0.08) * glyph.size:
            baseline = max(last.baseline, glyph.baseline)
            made[-1] = glyph._replace(text=both, box=Box.around([last.box, glyph.box]), baseline=baseline)
        else:
            made.append(glyph)
    return made


def _atom(glyph: Glyph, doubts: list[str]) -> Atom:
    text, alphabet = _letter(glyph.text, glyph.font)
    atom = Atom(latex.SYMBOLS.get(text, text), glyph.box, glyph.baseline, glyph.size, alphabet=alphabet)
    roles = (
        (latex.OPENERS, Role.OPENER),
        (latex.CLOSERS, Role.CLOSER),
        (latex.BARS, Role.BAR),
        (latex.LARGE_OPERATORS, Role.LARGE),
        (latex.ACCENTS, Role.ACCENT),
        (("√",), Role.RADICAL),
    )
    atom.role = next((role for signs, role in roles if text in signs), Role.PLAIN)
    if atom.role is Role.ACCENT:
        atom.latex = latex.ACCENTS[text]
    elif atom.role is Role.RADICAL:
        atom.latex = r"\surd"
    elif text == "\u0338":
        atom.latex = r"\not"
    elif text not in latex.SYMBOLS and not text.isascii() and (glyph.font.math or not text.isalpha()):
        # Fonts of signs that have no map pass them off as Latin-1: "þ" for a plus.
        atom.latex, atom.alphabet = latex.as_text(glyph.text), ""
        doubts.append(UNKNOWN_GLYPH)
    if atom.role is Role.LARGE or (atom.is_tall and not text.isalnum()):
        atom.axis = glyph.box.center_y
    # A subset font may have renumbered the glyphs that were told by their codes.
    if atom.role in (Role.OPENER, Role.CLOSER, Role.BAR) and glyph.box.width > WIDEST_BRACKET * glyph.size:
        doubts.append(UNKNOWN_GLYPH)
    return atom


def _letter(text: str, font: Font) -> tuple[str, str]:
    """The plain character, and the alphabet that it is set in."""
    name = unicodedata.name(text, "") if len(text) == 1 and text > "\u2100" else ""
    if text not in latex.SYMBOLS and name and (name.startswith("MATHEMATICAL") or text < "\u2150"):
        variant = _VARIANT_GREEK.get(name.split()[-2]) if name.endswith(" SYMBOL") else None
        alphabet = next((command for words, command in _NAMED_ALPHABETS.items() if words in name), "")
        return variant or unicodedata.normalize("NFKC", text), alphabet
    if text in latex.GREEK:
        return text, "boldsymbol" if font.bold else ""
    if text in latex.SYMBOLS or text in latex.ACCENTS or not text.isalnum():
        return text, ""
    text = unicodedata.normalize("NFKC", text)  # ligatures
    if font.bold:
        return text, "boldsymbol" if font.italic and text.isalpha() else "mathbf"
    if text.isdigit():
        return text, ""
    if font.math:
        return text, next((command for names, command in _FONT_ALPHABETS if names.search(font.name)), "")
    return text, "mathtt" if font.monospace else "" if font.italic and text.isascii() else UPRIGHT


def _with_names(atoms: list[Atom]) -> list[Atom]:
    """Upright letters in a row are one name, and three dots one sign."""
    named: list[Atom] = []
    for atom in atoms:
        last = next((other for other in reversed(named[-4:]) if abs(other.baseline - atom.baseline) < 0.05), None)
        gap = (atom.box.left - last.box.right) / atom.size if last and last.size == atom.size else 9
        letters = last and atom.alphabet == last.alphabet and (last.latex + atom.latex).isalpha() and gap < 0.1
        dots = last and atom.latex in (".", r"\cdot") and last.latex in (atom.latex, 2 * atom.latex) and gap < 0.3
        if last and (dots or (letters and (atom.alphabet or _may_be_function(last.latex + atom.latex)))):
            last.latex, last.box = last.latex + atom.latex, Box.around([last.box, atom.box])
        else:
            named.append(atom)
    return list(map(_finished, named))


def _may_be_function(letters: str) -> bool:
    """Some maths fonts hold the upright letters too, and do not say which they are."""
    return any(name.startswith(letters) for name in latex.FUNCTIONS)


def _finished(atom: Atom) -> Atom:
    if atom.latex in latex.FUNCTIONS and atom.alphabet in ("", UPRIGHT):
        return replace(atom, latex="\\" + atom.latex, alphabet="")
    if atom.latex == "mod":
        return replace(atom, latex=r"\bmod", alphabet="")
    if not atom.latex.isascii() and atom.latex.isalnum():
        return replace(atom, alphabet="text")
    return replace(atom, latex={"...": r"\ldots", 3 * r"\cdot": r"\cdots"}.get(atom.latex, atom.latex))
