"""Words of many languages as shared terms, so that "Rechnungsnr.", "N° de facture" and `invoiceNo` compare equal."""

import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー"
_WORD = regex.compile(
    rf"[{_UNSPACED}](?: [{_UNSPACED}](?![{_UNSPACED}]))+"  # labels are often spaced out: 合 计
    rf"|(?:[{_UNSPACED}]\p{{M}}*)+|(?<![\p{{L}}\d])[A-Za-z]\d\d?(?![\p{{L}}\d]|[.,]\d)"  # vitamin B12
    rf"|[Nn]\.? ?[°º]|[#№%]|\p{{Lu}}+(?=\p{{Lu}}\p{{Ll}}{{2}})|[\p{{L}}\p{{M}}--[{_UNSPACED}]]+|\d+",
    regex.V1,
)
_CAMEL = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}]")
_WITH_DIGITS = regex.compile(r"\b(?=[01]*[A-Za-z])[A-Za-z]*[01][A-Za-z01]*\b")
_LOOK_ALIKES = ("ilt", "mn", "ceo", "aou", "nhr", "uv", "vy", "bh", "do", "fp", "gq", "as")
_SIGNS = {"#": "no", "%": "percent"}
_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "°": "o", " ": "", ".": ""})
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_PLURALS = ("s", "es", "en", "n", "e")
_JOINTS = ("", "s", "n", "en", "es", "e")
_SHORT_PARTS = frozenset(("nr", "no", "id"))  # other words of two letters would be found in any word
_LONGEST_WORDING, _LONGEST_COMPOUND, _LONGEST_PART = 4, 40, 20  # in words, letters and letters
# Only these are mended. With more, sound words would turn into others: "reading" into "heading".
_OFTEN_SCANNED = frozenset(
    """
    invoice receipt bill number date time total subtotal amount due payment tax with without cash change rounding
    discount quantity description item cashier phone email address name
    """.split()  # noqa: SIM905
)


class Term(NamedTuple):
    name: str  # for a word that the glossary lacks, the folded word
    start: int
    end: int
    is_known: bool


def folded(text: str) -> str:
    """Without case and Latin accents."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    bare = "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")
    return unicodedata.normalize("NFC", bare)


def is_unspaced(letter: str) -> bool:
    """Whether its script puts no spaces between words."""
    return letter > "\u0dff" and _IS_UNSPACED.match(letter) is not None


def terms_in(text: str, is_scanned: bool = False) -> list[Term]:
    """Words that add nothing, such as articles, are left out. Scanned words may have a letter wrong."""
    words = _words(_WITH_DIGITS.sub(_without_digits, text) if is_scanned else text)
    if is_scanned:
        words = [(_respelt(word), start, end) for word, start, end in words]
    terms: list[Term] = []
    at = 0
    while at < len(words):
        length, found = _wording_at(words[at : at + _LONGEST_WORDING], text)
        terms += found
        at += length
    if words and not (terms and terms[-1].end == words[-1][2]):
        word = words[-1][0]
        if (len(word) == 1 and word.isascii() and word != "s") or (len(words) == 1 and word in ("from", "to")):
            terms.append(Term(*words[-1], False))  # the D of "vitamin D" is no article
    return terms


def _wording_at(words: list[tuple[str, int, int]], text: str) -> tuple[int, list[Term]]:
    """The terms that these words begin with, and how many of the words they take."""
    word, start, end = words[0]
    for length in range(len(words), 1, -1):
        if (names := _glossary().get(" ".join(one[0] for one in words[:length]))) is not None:
            return length, [Term(name, start, words[length - 1][2], True) for name in names]
    parts = _parts(word)
    if len(words) > 1 and text[end : words[1][1]] == " " and word.isascii() and text[words[1][1]].islower():
        is_torn = _is_stranger(word) and _is_stranger(words[1][0])  # by a stray space: "Br uttosumme"
        if (is_torn or (_is_stranger(word) and word + words[1][0] in _glossary())) and all(
            part.is_known for part in _parts(word + words[1][0])
        ):
            return 2, [Term(part.name, start, words[1][2], True) for part in _parts(word + words[1][0])]
    if len(word) != end - start:
        return 1, [part._replace(start=start, end=end) for part in parts]
    return 1, [part._replace(start=start + part.start, end=start + part.end) for part in parts]


def _is_stranger(word: str) -> bool:
    return word.isalpha() and _parts(word) == (Term(word, 0, len(word), False),)


def _without_digits(match: regex.Match[str]) -> str:
    """Such as "T0TAL" and "Bi11"."""
    spellings = (match[0].lower().replace("0", "o").replace("1", one) for one in "li")
    options = (*spellings, match[0].lower().replace("1", "i", 1).replace("1", "l"))
    return next((one for one in options if one in _glossary()), match[0])


@lru_cache(maxsize=20_000)
def _respelt(word: str) -> str:
    if not (3 < len(word) < 16 and word.isascii() and _is_stranger(word)):
        return word
    options = [word.replace("rn", "m"), word.replace("in", "m")]
    for alike in _LOOK_ALIKES if len(word) > 4 else _LOOK_ALIKES[:2]:  # a short word is too soon another
        places = (at for at, letter in enumerate(word) if letter in alike)
        options += [word[:at] + other + word[at + 1 :] for at in places for other in alike]
    return next((one for one in options if _OFTEN_SCANNED.intersection(_glossary().get(one, ()))), word)


def _words(text: str) -> list[tuple[str, int, int]]:
    words = []
    for match in _WORD.finditer(text):
        start, whole = match.start(), match[0]
        # "MwSt" and "GmbH" are one word each, but `invoiceNo` is two.
        for piece in [whole] if len(whole) < 5 else _CAMEL.split(whole):
            words.append((_key(piece), start, start + len(piece)))
            start += len(piece)
    return words


@lru_cache(maxsize=20_000)
def _key(word: str) -> str:
    return _SIGNS.get(word) or folded(word).translate(_LETTERS)


@cache
def _glossary() -> dict[str, tuple[str, ...]]:
    glossary: dict[str, tuple[str, ...]] = {}
    for name in ("trade.txt", "general.txt"):
        for line in files(__package__).joinpath(name).read_text("utf-8").splitlines():
            if not line.startswith("#"):
                terms, _, wordings = line.partition(": ")
                for wording in wordings.split(", "):
                    for spelling in {wording, wording.translate(_SPELT_OUT)}:
                        key = " ".join(word for word, _, _ in _words(spelling))
                        glossary.setdefault(key, tuple(terms.strip("-").split()))
    return glossary


@cache
def _terms() -> frozenset[str]:
    return frozenset(name for names in _glossary().values() for name in names)


@cache
def _joined() -> dict[str, tuple[str, ...]]:
    """What a compound may be made of. OCR loses spaces, so wordings of several words count too."""
    glossary = _glossary()
    return {key.replace(" ", ""): names for key, names in glossary.items() if len(key) > 5} | glossary


@lru_cache(maxsize=20_000)
def _parts(word: str) -> tuple[Term, ...]:
    if _IS_UNSPACED.match(word):
        return _segments(word)
    stems = [word, *(word.removesuffix(end) for end in _PLURALS if len(word) - len(end) > 3)]
    for stem in stems:
        if (names := _joined().get(stem)) is not None:
            return tuple(Term(name, 0, len(word), True) for name in names)
    if 4 < len(word) <= _LONGEST_COMPOUND:
        if whole := _compound(word, 0):
            return whole
        for cut in range(4, len(word) - 3):  # an unknown word with a known head, such as "Parzellennummer"
            if (head := _joined().get(word[cut:])) and head[0] in ("number", "date", "amount", "name", "invoice"):
                return (Term(word[:cut], 0, cut, False), *(Term(name, cut, len(word), True) for name in head))
    return (Term(word, 0, len(word), False),)


@lru_cache(maxsize=2_000)
def _compound(word: str, start: int) -> tuple[Term, ...] | None:
    """The word from `start` as known parts, the longest first."""
    if start == len(word):
        return ()
    for end in range(min(len(word), start + _LONGEST_PART), start + 1, -1):
        part = word[start:end]
        names = _joined().get(part)
        if not names or (len(part) == 2 and not (start and part in _SHORT_PARTS)):
            continue
        for joint in _JOINTS if len(part) > 3 else ("",):
            if word.startswith(joint, end) and (rest := _compound(word, end + len(joint))) is not None:
                return (*(Term(name, start, end + len(joint), True) for name in names), *rest)
    return None


def _segments(run: str) -> tuple[Term, ...]:
    """Text without spaces, cut at the longest known words."""
    terms: list[Term] = []
    at = 0
    while at < len(run):
        ends = range(min(len(run), at + _LONGEST_PART), at, -1)
        end = next((end for end in ends if run[at:end] in _glossary()), None)
        if end:
            terms += [Term(name, at, end, True) for name in _glossary()[run[at:end]]]
        else:
            terms.append(Term(run[at], at, at + 1, False))
        at = end or at + 1
    return tuple(terms)
