"""Facts about characters, and the joining of text that a line, column or page has cut."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from leanpage.document.lexicon import Vocabulary
from leanpage.document.model import Block, Cell, Mark, MarkStyle

SOFT_HYPHEN = "\u00ad"
_UNSPACED = "\u2e80-\u303f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
UNSPACED = re.compile(f"[{_UNSPACED}]")  # Chinese and Japanese, written without spaces
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
SQUARE = re.compile(f"[{_UNSPACED}\uac00-\ud7a3\ufe10-\ufe19\ufe30-\ufe48]")  # with Korean; these may run downwards
PHRASED = re.compile("[\u0e01-\u0eff\u0f00-\u109f\u1780-\u17ff]")  # Thai to Khmer: a space ends a phrase, not a word
_WIDE_SIGN = re.compile("[\u3001-\u3003\u3008-\u3011\u3014-\u301f！（），：；？]")  # these bring their own space
_HANGUL = re.compile("[\uac00-\ud7a3]")
_CASELESS = re.compile("[\u0590-\u139f\u1780-\u17ff\u2e80-\ud7a3]")
_VOWEL_SIGN = re.compile("[\u0591-\u17ff]")
# A Korean line may end within a word. These particles and endings start none.
_KOREAN_ENDING = re.compile(
    r"(?:[을를은는의에가과와로며고다]|으로[서써]?|에[서게는도]|로[서써]|부터|까지"
    r"|하[여고며는]|되[어고며는]|[한된니였었]다)\W*(?: |$)"
)
_SENTENCE_END = re.compile(r"[.!?:。！？：…؟۔।॥።፧։។៕။][\"'”’)\]»」]*[\d⁰¹²³⁴-⁹]{0,3}$")
_RAISED, LOWERED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"), str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_AMOUNT_END = re.compile(r"\d[.,]?$")
_ADDRESS = re.compile(r"://|^www\.|@")

Marked = TypeVar("Marked", Block, Cell)


def visual_length(text: str) -> int:
    """The length in Latin letters: an ideograph is as wide as two."""
    return len(text) if text.isascii() else len(text) + len(UNSPACED.findall(text))


def letter_count(text: str) -> int:
    """Vowel signs count too: they make up half of an Indic word."""
    signs = 0 if text.isascii() else sum(unicodedata.category(char)[0] == "M" for char in _VOWEL_SIGN.findall(text))
    return sum(map(str.isalpha, text)) + signs


def starts_caseless(text: str) -> bool:
    """In a script without capitals, a line's first letter does not show whether a sentence starts there."""
    return text[:1].isalpha() and bool(_CASELESS.match(text))


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-12:]))


def folded(text: str) -> str:
    """Letters and digits alone, without case or accents, for comparing two readings."""
    return "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if char.isalnum())


def letters_a_word(text: str) -> int | None:
    """In a script without spaces between its words."""
    return None if text.isascii() else 2 if UNSPACED.search(text) else 4 if PHRASED.search(text) else None


def word_count(text: str) -> float:
    """Of text without spaces. Signs alone count for little."""
    if "\ufffd" in text:
        return max(len(text) / 5, 1)
    return max(len(text) / (letters_a_word(text) or len(text)), 1) if any(map(str.isalnum, text)) else 0.1


def with_digits_raised(text: str, marks: Iterable[Mark]) -> str:
    """Raised digits after a number get characters of their own, so that even plain text tells "75²" from "752"."""
    for mark in marks:
        if mark.style is MarkStyle.SUPERSCRIPT and _AMOUNT_END.search(text, 0, mark.start):
            text = text[: mark.start] + text[mark.start : mark.end].translate(_RAISED) + text[mark.end :]
    return text


def line_joint(before: str, after: str, vocabulary: Vocabulary | None = None) -> tuple[int, str]:
    """How two lines join: the number of characters to drop from the first, and what to put between."""
    if not before or not after:
        return 0, ""
    if before[-1] == SOFT_HYPHEN:
        return 1, ""
    head = before[-80:].rsplit(" ", 1)[-1]
    if head[-1:] in ("-", "‐") and head[-2:-1].isalnum():
        tail = after.split(" ", 1)[0].rstrip(".,;:)!?")
        if tail in ("and", "or", "und", "oder"):  # "pre- and post-war"
            return 0, " "
        whole = "-" in head[:-1] or "-" in tail or _ADDRESS.search(head)
        is_compound = vocabulary is not None and vocabulary.is_compound(head[:-1].lstrip('("“'), tail)
        same_case = after[0].islower() or (len(head) > 4 and head.isupper() and tail.isupper() and tail.isalpha())
        return int(head[-2].isalpha() and same_case and not (whole or is_compound)), ""
    if not (before[-1].isascii() and after[0].isascii()) and _is_cut_without_space(before, after):
        return 0, ""
    if len(head) > 1 and (head[-1] in "–—" or (head[-1] in "/_" and _ADDRESS.search(head))):
        return 0, ""
    return 0, " "


def meet_at_wide_sign(last: str, first: str) -> bool:
    """Korean borrows such signs, but keeps its spaces around them."""
    return bool(_WIDE_SIGN.search(last + first)) and not _HANGUL.search(last + first)


def _is_cut_without_space(before: str, after: str) -> bool:
    last, first = before[-1], after[0]
    if meet_at_wide_sign(last, first) or last == "፡":  # the last is Ethiopic's mark between words
        return True
    if _HANGUL.search(last + first):
        return bool(_HANGUL.match(last) and _KOREAN_ENDING.match(after))
    if UNSPACED.match(last) or UNSPACED.match(first):
        is_translation = any(" " in text and not UNSPACED.search(text) for text in (before[-80:], after[:80]))
        return last not in ".,;:!?" and not is_translation
    in_phrase = last not in "ๆฯ။၊។៕៖" and not (last.isdigit() or first.isdigit())
    return in_phrase and bool(PHRASED.match(last) and PHRASED.match(first))


def with_text_added(first: Marked, second: Marked) -> Marked:
    drop, joint = line_joint(first.text, second.text, Vocabulary(f"{first.text[-500:]} {second.text[:500]}".split()))
    head = first.text[: len(first.text) - drop]
    kept: list[Mark] = [replace(mark, end=min(mark.end, len(head))) for mark in first.marks]
    moved: list[Mark] = [mark.shifted(len(head) + len(joint)) for mark in second.marks]
    return replace(first, text=head + joint + second.text, marks=(*kept, *moved))


def with_span_replaced(block: Block, span: tuple[int, int], text: str, style: MarkStyle) -> Block:
    """Marks around the span stretch with it, and those within it go."""
    start, end = span
    shift = len(text) - (end - start)
    around = [mark for mark in block.marks if mark.start <= start and mark.end >= end]
    marks = [
        *(mark for mark in block.marks if mark.end <= start),
        *(replace(mark, end=mark.end + shift) for mark in around),
        *([] if any(mark.style is style for mark in around) else [Mark(start, start + len(text), style)]),
        *(mark.shifted(shift) for mark in block.marks if mark.start >= end),
    ]
    return replace(block, text=block.text[:start] + text + block.text[end:], marks=tuple(marks))


def similarity(one: str, other: str) -> float:
    """From 0 to 1: the share of their characters that the two have in common, in order."""
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity(one, other)


def shared_runs(one: str, other: str) -> list[int]:
    """The lengths of the stretches that the fewest edits from one to the other leave alone."""
    from rapidfuzz.distance import Levenshtein

    return [block.size for block in Levenshtein.editops(one, other).as_matching_blocks()]


def marked_slice(text: str, marks: Iterable[Mark], start: int, end: int) -> tuple[str, tuple[Mark, ...]]:
    """`text[start:end]`, with what lies on it of each mark."""
    within = (mark for mark in marks if mark.end > start and mark.start < end)
    cut = (replace(mark, start=max(mark.start, start), end=min(mark.end, end)) for mark in within)
    return text[start:end], tuple(mark.shifted(-start) for mark in cut)
