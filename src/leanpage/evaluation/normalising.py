"""Removes what two right transcriptions of a page may differ in. Case, accents and punctuation stay."""

import re
import unicodedata

import regex

from leanpage.document.latex import FUNCTIONS, SYMBOLS, tokens_of
from leanpage.document.text import line_joint

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\u3001-\u303f\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_SPACE_BY_UNSPACED = regex.compile(rf"(?<=[{_UNSPACED}]) | (?=[{_UNSPACED}])")
_SPACED_SIGN = re.compile(" ?([=+×÷±≈≠≤≥<>→]) ?")  # spaces around these are a matter of typesetting
_WORD = regex.compile(rf"(?=[{_UNSPACED}])\X ?|[^ {_UNSPACED}]+ ?")
_UNSEEN = regex.compile(r"[\p{Cf}\p{Cs}\x00-\x08\x0e-\x1b\x7f]")
_BULLET = re.compile(r"^(?:[-+–] (?!\d)|[*·] )|[•◦▪●○■‣∙\uf0b7\uf0a7]")
_LEADER = re.compile(r"(?:\. ?){4,}|_{3,}")
_ALIKE = str.maketrans(
    {
        **dict.fromkeys("‘’‚‛′", "'"),
        **dict.fromkeys("“”„‟", '"'),
        **dict.fromkeys("‐‒–—―−", "-"),
        **dict.fromkeys("☑☒", "[x]"),
        "☐": "[ ]",
    }
)
_CHARACTERS = {command: char for char, command in reversed(SYMBOLS.items()) if command[0] == "\\"}
_CHARACTERS |= {f"\\{name}": name for name in FUNCTIONS}
_SYNONYMS = {
    r"\le": r"\leq", r"\ge": r"\geq", r"\ne": r"\neq", r"\rightarrow": r"\to", r"\dfrac": r"\frac", r"\tfrac": r"\frac",
    r"\dots": r"\ldots", r"\lbrace": r"\{", r"\rbrace": r"\}", r"\vert": "|", r"\mid": "|", r"\Vert": r"\|",
    r"\prime": "'", r"\boldsymbol": r"\mathbf", r"\widehat": r"\hat", r"\overline": r"\bar", r"\widetilde": r"\tilde",
}  # fmt: skip
_SETTING_ONLY = re.compile(
    r"[{}~]|\\(?:[ ,;:!]|q?quad|left|right|[bB]igg?[lr]?|(?:no)?limits|\w+style|text|mbox|mathrm|operatorname)"
)


def normalised(text: str) -> str:
    """One line, with single spaces. A word that a line's end has cut is whole again."""
    parts: list[str] = []
    for raw in unicodedata.normalize("NFKC", text).splitlines():
        is_cut = raw.rstrip().endswith("\xad")
        line = " ".join(_UNSEEN.sub("", raw).split())
        line = " ".join(_LEADER.sub(" ", _BULLET.sub(" ", line)).split())
        if line and parts:
            drop, joint = line_joint(parts[-1], line)
            parts[-1] = parts[-1][: len(parts[-1]) - drop] + joint
        parts += [line + "\xad" * is_cut] if line else []
    text = "".join(parts).replace("\xad", "").translate(_ALIKE)
    return _SPACED_SIGN.sub(r"\1", _SPACE_BY_UNSPACED.sub("", text))


def words_of(text: str) -> list[str]:
    """Of normalised text, each with the space after it. In scripts without spaces, each character is one."""
    return _WORD.findall(text)


def formula_tokens(latex: str) -> list[str]:
    """Without braces, spacing and sizes, which say how it was typed and not what it shows."""
    return [_SYNONYMS.get(token, token) for token in tokens_of(latex) if not _SETTING_ONLY.fullmatch(token)]


def formula_as_text(latex: str) -> str:
    """The signs that it prints, as someone would type them without LaTeX."""
    tokens = (token for token in formula_tokens(latex) if token not in ("^", "_", "&"))
    return "".join(_CHARACTERS.get(token, "") if token[0] == "\\" else token for token in tokens)
