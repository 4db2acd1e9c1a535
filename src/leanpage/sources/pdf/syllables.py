"""Syllables of Indic and Southeast Asian scripts, from the order of their glyphs to that of their spelling."""

import re
from collections.abc import Sequence

Part = tuple[str, bool]  # a cluster's text, and whether an ActualText states it

# Signs that are spelt after their consonant and printed before it. Thai and Lao spell theirs as they print them.
_BEFORE = frozenset([*"िিেৈਿિେெேைെേൈෙෛေြេែៃ", "្រ"])
_CONSONANT = (
    "[क-ह\u0958-\u095fক-হ\u09dc-\u09dfৰৱਕ-ਹ\u0a59-\u0a5eક-હକ-ହக-ஹക-ഺක-ෆက-အဿក-អ][\u093c\u09bc\u0a3c\u0abc\u0b3c]?"
)
_JOINS = "[्্੍્୍്්္្]\u200d?"  # Tamil's dot joins nothing
_STACK = f"(?:க்(?=ஷ))?{_CONSONANT}(?:{_JOINS}{_CONSONANT})*[ျ-ှ៉៊]*"
_MOVED, _REPH = "\x01", "\x02"
_SIGN_BEFORE = re.compile(f"{_MOVED}(្រ|[^{_MOVED}])({_STACK})")
_REPH_AFTER = re.compile(f"({_STACK}[ा-ौা-ৌા-ૌ]?){_REPH}(..)")
_REPHS = ("र्", "র্", "ર્")
_STARTS_STACK = re.compile(_CONSONANT)
# Vowels that are printed in two parts and that Unicode does not compose, and Thai's own codes for shifted marks.
_RESPELT = {"\u0e4d\u0e32": "ำ", "\u0ecd\u0eb2": "ຳ", "\u17c1\u17b6": "ោ", "\u17c1\u17b8": "ើ"}
_TONES = "\u0e48\u0e49\u0e4a\u0e4b\u0e4c"
_THAI_VARIANTS = dict(
    enumerate(f"ฐ\u0e34\u0e35\u0e36\u0e37{_TONES}{_TONES}ญ\u0e31\u0e4d\u0e47{_TONES}\u0e38\u0e39\u0e3a", 0xF700)
)
_THAI = re.compile("[\u0e01-\u0e4e]")
_TONE_IN_AM = re.compile("\u0e4d([\u0e48-\u0e4b])[\u0e32\u0e33]")


def is_glyph_order(words: Sequence[Sequence[Part]]) -> bool:
    """A writer that does no shaping leaves such signs after their consonants, where they must stay."""
    votes = 0
    for parts in words:
        for at, (text, stated) in enumerate(parts):
            if text in _BEFORE and not stated:
                leads = at == 0 or not _STARTS_STACK.search(parts[at - 1][0][-2:])
                trails = at + 1 == len(parts) or not (
                    _STARTS_STACK.match(parts[at + 1][0]) or parts[at + 1][0] in _BEFORE
                )
                votes += leads - trails
    return votes > 0


def in_spelling_order(parts: Sequence[Part], as_printed: bool) -> str:
    text = "".join(_tagged(*part) if as_printed else part[0] for part in parts)
    if as_printed:
        moved = 1
        while moved:  # the inner of two signs goes first
            text, moved = _SIGN_BEFORE.subn(r"\2\1", text)
        text = _REPH_AFTER.sub(r"\2\1", text).replace(_MOVED, "").replace(_REPH, "")
    if _THAI.search(text):
        text = _TONE_IN_AM.sub("\\1\u0e33", text.translate(_THAI_VARIANTS))
    for printed, spelt in _RESPELT.items():
        text = text.replace(printed, spelt)
    return text


def _tagged(text: str, stated: bool) -> str:
    return text if stated else _MOVED + text if text in _BEFORE else _REPH + text if text in _REPHS else text
