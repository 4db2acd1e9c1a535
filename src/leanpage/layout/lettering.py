"""Words that are printed in pieces: after a drop cap, or with their letters spaced out."""

import re
import unicodedata
from dataclasses import replace
from itertools import pairwise
from statistics import median

from leanpage.document.content import Origin, Word
from leanpage.document.geometry import Box
from leanpage.document.lexicon import Vocabulary, is_english
from leanpage.layout.lines import runs_of

MAX_INITIALS = 20
MIN_SPACED_LETTERS, MAX_LETTER_GAP, MAX_WORD_GAP = 4, 1.3, 3.2
_VOWEL = re.compile("[aeiouyаеиоуыэюяіαεηιουω]")
# These follow "along" or "around", but not "a long" or "a round".
_AFTER_PREPOSITION = re.compile("an?|the|this|that|these|those|his|her|its|our|their|my|your|with|from|to|of", re.I)


def with_drop_caps_joined(words: list[Word], em: float, vocabulary: Vocabulary) -> list[Word]:
    """A large initial goes before the first word of the top line beside it, as its first letter or as a word."""
    initials = [word for word in words if word.size > 1.9 * em and len(word.text) == 1 and word.text.isupper()]
    for initial in initials[:MAX_INITIALS]:
        box = initial.box
        beside = [
            word
            for word in words
            if -0.4 * em < word.box.left - box.right < 1.2 * em
            and box.top < word.box.center_y < initial.baseline
            and word.size < initial.size / 1.8
        ]
        if len(beside) > 1 and (first := min(beside, key=lambda word: word.box.top)).origin is not Origin.FORM_FIELD:
            following = words[words.index(first) + 1 :][:1]
            is_word = _is_word(initial.text, first.text, "".join(word.text for word in following), vocabulary)
            text = initial.text + " " * is_word + first.text
            whole = replace(first, text=text, box=first.box._replace(left=box.left), scripts=())
            words = [whole if word is first else word for word in words if word is not initial]
    return words


def _is_word(initial: str, rest: str, following: str, vocabulary: Vocabulary) -> bool:
    letters = rest.rstrip(".,;:!?")
    if initial not in "AIO" or not vocabulary.is_english or not is_english(letters) or len(letters) < 2:
        return False
    if not is_english(initial + letters):
        return True
    return initial == "A" and len(letters) > 3 and letters == rest and not _AFTER_PREPOSITION.fullmatch(following)


def with_spaced_letters_joined(words: list[Word]) -> list[Word]:
    """ "M A I N   R E S U L T S" becomes one word with one space in it, so that no gutter runs through it."""

    def is_break(before: Word, word: Word) -> bool:
        if len(word.text) > 2 or len(before.text) > 2 or word.font != before.font or word.font.math:
            return True
        gap = word.box.left - before.box.right
        return abs(word.baseline - before.baseline) > 0.15 * word.size or not 0 < gap < MAX_WORD_GAP * word.size

    return [
        word for run in runs_of(words, is_break) for word in (_joined(run) if len(run) >= MIN_SPACED_LETTERS else run)
    ]


def _joined(letters: list[Word]) -> list[Word]:
    size, gaps = letters[0].size, [b.box.left - a.box.right for a, b in pairwise(letters)]
    usual = median(gaps)
    if usual > MAX_LETTER_GAP * size or sum(len(word.text) == 1 for word in letters) < 0.8 * len(letters):
        return letters
    joints = ["", *(" " * (gap > usual + 0.2 * size) for gap in gaps)]
    text = "".join(joint + word.text for joint, word in zip(joints, letters, strict=True))
    if not _can_be_spoken(text):
        return letters
    return [replace(letters[0], text=text, box=Box.around(word.box for word in letters), scripts=())]


def _can_be_spoken(text: str) -> bool:
    """Not the cells of a row, such as "A B C D", "Y N Y N" or "M T W T F S S"."""
    letters = [char for char in unicodedata.normalize("NFD", text.lower()) if char.isalpha()]
    if len(letters) < max(MIN_SPACED_LETTERS, 0.7 * len(text.replace(" ", ""))) or len(set(letters)) < 3:
        return False
    counts_up = sum(ord(b) - ord(a) == 1 for a, b in pairwise(letters)) > 0.6 * (len(letters) - 1)
    is_cased = text.isupper() or text[1:].islower() or text.istitle()
    return is_cased and not counts_up and 0.15 < len(_VOWEL.findall("".join(letters))) / len(letters) < 0.7
