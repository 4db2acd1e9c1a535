"""Gives a model's LaTeX what the text layer knows better, and its matrices their usual names. Pure."""

import re

from leanpage.document.latex import is_balanced, tokens_of

# One letter in an alphabet; names and words, which are passed over; one plain letter or other command.
_LETTER = re.compile(
    r"(\\(?:math(?:bf|bb|cal|frak|sf|tt)|boldsymbol))\{([A-Za-z]|\\[A-Za-z]+)\}"
    r"|\\(?:math[a-z]+|text[a-z]*|operatorname|begin|end)\{[^{}]*\}(?:\{[lcr|]+\})?|(\\[A-Za-z]+|[A-Za-z])"
)
_NAME = re.compile(r"(\\mathrm|\\text)\{([A-Za-z]{2,})\}")
_GRID = r"\\begin\{(?:array\}\{[lcr]+|matrix)\}((?:(?!\\begin|\\end).)*)\\end\{(?:array|matrix)\}"
_BRACKETED = re.compile(rf"\\left(\(|\[|\||\\\{{)\{{?{_GRID}\}}?\\right(\)|\]|\||\.)")
_WRAPPED = re.compile(r"\\begin\{array\}\{[lcr]\}\{?(\\begin\{(\w+)\}(?:(?!\\begin).)*\\end\{\2\})\}?\\end\{array\}")
_ENVIRONMENTS = {"()": "pmatrix", "[]": "bmatrix", "||": "vmatrix", r"\{.": "cases"}
_DOUBLED = re.compile(r"(?<!&)&&(?!&)")


def with_named_matrices(latex: str) -> str:
    def named(match: re.Match[str]) -> str:
        if not (name := _ENVIRONMENTS.get(match[1] + match[3])):
            return match[0]
        cells = "".join(map(_unbraced, re.split(r"(&|\\\\)", match[2])))
        return rf"\begin{{{name}}}{cells}\end{{{name}}}"

    latex = _BRACKETED.sub(named, latex)
    if "&" not in _DOUBLED.sub("", latex):  # an empty column between every two is only spacing
        latex = _DOUBLED.sub("&", latex)
    return wrapped[1] if (wrapped := _WRAPPED.fullmatch(latex)) else latex


def with_rows_enclosed(latex: str) -> str:
    """Rows and columns do not render outside an environment, which a model may forget."""
    is_loose = r"\begin" not in latex and r"\substack" not in latex and {"&", r"\\"} & set(tokens_of(latex))
    return rf"\begin{{aligned}}{latex}\end{{aligned}}" if is_loose else latex


def _unbraced(cell: str) -> str:
    while cell[:1] == "{" and cell[-1] == "}" and is_balanced(cell[1:-1]):
        cell = cell[1:-1]
    return cell


def with_alphabets_of(known: str, latex: str) -> str:
    """Sets words upright, and letters in bold or script, as the known reading has them. Models overlook that."""
    alphabets: dict[str, set[str]] = {}
    for alphabet, letter, plain in _LETTER.findall(known):
        alphabets.setdefault(letter or plain, set()).add(alphabet)

    def restored(match: re.Match[str]) -> str:
        [alphabet, *others] = alphabets.get(match[2] or match[3] or "", {""})
        return f"{alphabet}{{{match[2] or match[3]}}}" if alphabet and not others else match[0]

    for command, name in dict.fromkeys(_NAME.findall(known)):
        latex = _outside_commands(latex, name, f"{command}{{{name}}}")
    return _LETTER.sub(restored, latex)


def _outside_commands(latex: str, letters: str, written: str) -> str:
    """Replaces letters that stand as maths, and not those in a command's name or in words."""
    pattern = rf"\\(?:math[a-z]+|text[a-z]*|operatorname|begin|end)\{{[^{{}}]*\}}|\\[A-Za-z]+|({letters})"
    return re.sub(pattern, lambda match: written if match[1] else match[0], latex)
