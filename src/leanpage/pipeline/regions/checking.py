"""A model's answer beside the cheap reading: is everything there, and is every digit right? Pure policy."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from leanpage.document import latex
from leanpage.document.content import Word
from leanpage.document.text import folded, shared_runs
from leanpage.pipeline.trust import MEANINGLESS

SURE = 0.9  # OCR's confidence in a word, from which its digits count as known
MIN_COVERAGE, MIN_SCANNED_COVERAGE = 0.9, 0.6
MIN_LIKENESS = 0.75  # of a text; a small model's inventions stay below
_UNPRINTED = re.compile(r"\\[ ,;!]|[\s{}^_]")
_UNNAMED = re.compile(r"\\text\{[^\x00-\x7f]\}")  # how the cheap reading writes a glyph that it does not know


def formula_objection(answer: str, words: Sequence[Word]) -> str | None:
    if not answer or not latex.is_balanced(answer):
        return "its LaTeX is unfinished"
    known = Counter(_signs("".join(map(_shown, words))))
    said = Counter(_signs(latex.printed(answer)))
    is_scanned = any(word.is_scanned for word in words)
    cheap = " ".join(word.formula.latex for word in words if word.formula)
    unnamed = len(_UNNAMED.findall(cheap))
    formulas = [word.formula for word in words if word.formula]
    spots = sum(word.formula.spots if word.formula else len(word.text) for word in words)
    room = max(spots - known.total(), 2) if is_scanned else unnamed
    if any(figure not in _UNPRINTED.sub("", answer) for formula in formulas for figure in formula.figures):
        return "its digits are not the page's"
    if objection := _digit_objection(said, words, room):
        return objection
    if (known & said).total() < (MIN_SCANNED_COVERAGE if is_scanned else MIN_COVERAGE) * known.total():
        return "it leaves out part of the region"
    if not is_scanned and _operators(cheap) - _operators(answer):
        return "it leaves out a sign"
    if said.total() > known.total() + room + (1 - MIN_COVERAGE) * known.total() + is_scanned * 2:
        return "it says more than the region holds"
    return None


def text_objection(answer: str, words: Sequence[Word], outreads_ocr: bool = False) -> str | None:
    """A model that outreads OCR need agree with it only as far as OCR was sure."""
    sureness = fmean(1.0 if word.confidence is None else word.confidence for word in words)
    likeness = MIN_LIKENESS * (sureness**2 if outreads_ocr else 1)
    cheap = "".join(word.text for word in words)
    known, said, holes = folded(cheap), folded(answer), len(MEANINGLESS.findall(cheap))
    if objection := _digit_objection(Counter(said), words, holes):
        return objection
    shared = sum(shared_runs(known, said))
    if shared < likeness * len(known):
        return "it leaves out part of the region"
    return "it says more than the region holds" if likeness * len(said) > shared + holes else None


def unknown_numbers(answer: str, cheap_text: str) -> list[str]:
    """The answer's figures that the cheap reading does not have."""
    known = _digits(cheap_text)
    return [word for word in answer.split() if (digits := _digits(word)) and digits not in known]


def _digit_objection(said: Counter[str], words: Sequence[Word], room: float) -> str | None:
    """Known digits must all be there. Further ones can only stand where the cheap reader was unsure or blind."""
    sure = [word for word in words if word.confidence is None or word.confidence >= SURE]
    known = Counter(_digits("".join(map(_shown, sure))))
    digits = Counter({sign: count for sign, count in said.items() if sign.isdecimal()})
    unsure = sum(len(word.text) for word in words) - sum(len(word.text) for word in sure)
    if known - digits or (digits - known).total() > room + unsure:
        return "its digits are not the page's"
    return None


def _shown(word: Word) -> str:
    return latex.printed(_UNNAMED.sub("", word.formula.latex)) if word.formula else word.text


def _operators(formula: str) -> Counter[str]:
    """Those that have one spelling, and are no part of another sign."""
    return Counter(token for token in latex.tokens_of(formula) if token in ("+", r"\cdot", r"\times", r"\pm", r"\sum"))


def _signs(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, unicodedata.normalize("NFKC", text)))
