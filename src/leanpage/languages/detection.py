"""Which language a text is in, by its script, its small words and its letters."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from leanpage.languages.clues import CLUES, USUAL_LANGUAGE
from leanpage.languages.scripts import HAN, KANA, LATIN, MARKED_LATIN, letters_by_script, script_of, script_of_language

SAMPLE = 600  # characters; a longer text is judged by three stretches of it
LETTER_WEIGHT = 0.7  # of a word's
MIN_EVIDENCE = 1.0  # one word that only this language has
OVERRULING = 2.0  # more evidence than for a hinted language, by which another wins
MIN_KANA = 0.05  # of the letters of Japanese text
_BETWEEN_WORDS = re.compile(r"[\s!-@\[-`{-¿‐-‧،؛؟۔।።፡]+")

Weights = Mapping[str, Sequence[tuple[str, float]]]


def language_of(text: str, hints: Iterable[str] = ()) -> str | None:
    """The BCP 47 tag of most of the text, or None if it has no letters or too few to tell.

    `hints` are tags that are likely, the likeliest first. One is given back, with its region, unless the script or
    the words speak against it.
    """
    if len(text) > SAMPLE:
        text = " ".join(text[len(text) * part // 3 :][: SAMPLE // 3] for part in range(3))
    script = (LATIN if any(map(str.isalpha, text)) else None) if text.isascii() else script_of(text)
    if script is None:
        return None
    fitting = [hint for hint in hints if _is_written_in(hint, script)]
    if script == HAN:
        return _chinese_or_japanese(text, fitting)
    evidence = _evidence(text.lower(), script)
    best = max(CLUES[script], key=evidence.__getitem__) if evidence else None
    most = evidence[best] if best else 0.0
    if hint := max(fitting, key=lambda hint: evidence[_language(hint)], default=None):
        # A language without clues of its own cannot be spoken against, save by plain English.
        is_unknown = _language(hint) not in CLUES.get(script, ()) and best != "en"
        if is_unknown or most < OVERRULING + 1.5 * evidence[_language(hint)]:
            return hint
    return best if most >= MIN_EVIDENCE else USUAL_LANGUAGE.get(script)


def language_by_words(text: str, script: str) -> str | None:
    """For text whose letters may be those of a related language, because a recogniser had no others."""
    script = LATIN if script == MARKED_LATIN else script
    evidence = _evidence(text.lower(), script, letter_weight=0)
    best = max(CLUES[script], key=evidence.__getitem__) if evidence else None
    rival = max((weight for language, weight in evidence.items() if language != best), default=0)
    return best if best and evidence[best] >= rival + MIN_EVIDENCE else None


def _language(tag: str) -> str:
    return tag.partition("-")[0]


def _is_written_in(tag: str, script: str) -> bool:
    # The tags that this module gives are known without loading Babel's tables.
    if known := _scripts_of_tags().get(tag):
        return known == script
    return script_of_language(tag) == script


@cache
def _scripts_of_tags() -> dict[str, str]:
    with_clues = {language: script for script, languages in CLUES.items() for language in languages}
    usual = {language: script for script, language in USUAL_LANGUAGE.items()}
    return with_clues | usual | dict.fromkeys(("zh", "zh-Hans", "zh-Hant", "ja"), HAN)


def _evidence(text: str, script: str, letter_weight: float = LETTER_WEIGHT) -> defaultdict[str, float]:
    words, letters = _weights(script)
    evidence = defaultdict[str, float](float)
    for word in words.keys() & _BETWEEN_WORDS.split(_with_arabic_letters(text)):
        for language, weight in words[word]:
            evidence[language] += weight
    for letter in () if text.isascii() else letters.keys() & text:
        for language, weight in letters[letter]:
            evidence[language] += letter_weight * weight
    return evidence


def _with_arabic_letters(text: str) -> str:
    """Persian and Urdu are often typed, and read, with the Arabic forms of these."""
    return text.replace("ک", "ك").replace("ی", "ي").replace("ى", "ي")


@cache
def _weights(script: str) -> tuple[Weights, Weights]:
    """A clue weighs the less, the more languages share it. A letter on its own may be a symbol, and weighs little."""

    def shared_out(clues: Mapping[str, Iterable[str]], single: float) -> Weights:
        users = defaultdict[str, list[str]](list)
        for language, found in clues.items():
            for clue in found:
                users[clue].append(language)
        return {
            clue: [(language, (single if len(clue) == 1 else 1) / len(languages) ** 0.5) for language in languages]
            for clue, languages in users.items()
        }

    clues = CLUES.get(script, {})
    return (
        shared_out(
            {language: _with_arabic_letters(found.words).split() for language, found in clues.items()}, single=0.4
        ),
        shared_out({language: found.letters for language, found in clues.items()}, single=1),
    )


def _chinese_or_japanese(text: str, hints: Sequence[str]) -> str:
    letters = letters_by_script(text)
    if letters[KANA] > MIN_KANA * (letters[KANA] + letters[HAN]):
        return next((hint for hint in hints if _language(hint) == "ja"), "ja")
    # Each national standard lacks the other's forms.
    simplified, traditional, japanese = (len(text.encode(codec, "ignore")) for codec in ("gb2312", "big5", "shift_jis"))
    form = "zh-Hans" if simplified > traditional else "zh-Hant" if traditional > simplified else "zh"
    for hint in hints:
        if _language(hint) == "ja":
            fits = japanese >= max(simplified, traditional)
        else:
            is_traditional = bool({"Hant", "TW", "HK", "MO"} & {*hint.split("-")})
            fits = "-" not in hint or form != ("zh-Hans" if is_traditional else "zh-Hant")
        if fits:
            return form if hint == "zh" else hint
    return form
