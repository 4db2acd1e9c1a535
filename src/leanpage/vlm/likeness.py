"""Whether an answer is a reading of the picture at all, judged by the cheap reading. Pure.

It is lenient, since it decides what may be cached. `pipeline.regions.checking` decides whether each digit is right.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from leanpage.document import latex
from leanpage.document.content import UNREAD, Word
from leanpage.document.model import Kind, MarkStyle
from leanpage.document.text import UNSPACED, folded
from leanpage.vlm.profiles.profile import Piece

DECLINED, UNRELATED = "it declined the task", "it is unrelated to the picture"
LEAVES_OUT, ADDS = "it leaves out much of the text", "it says much more than the picture holds"

RUN_LETTERS = 5  # two unrelated pages in one language share about a tenth of such runs
LEAST_RUNS, LEAST_SURENESS = 12, 0.25  # less proves nothing
PASSAGE_RUNS = 80  # a shorter block may be a label or a running head, which a model rightly leaves out
LEAST_SHARE = 0.6  # of the runs that the cheap reading is expected to have right
CHANCE_SHARE = 0.25  # of those; below it, the answer is about something else
LEAST_SIGNS = 0.4  # of a formula's letters and digits
LEAST_LENGTH, MOST_LENGTH, SPARE_LETTERS = 0.3, 3.0, 12  # of an answer, to the cheap reading's
_LETTERS_QUOTED = 40
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_OCR_DOUBT = 12  # the power of OCR's confidence that gives the share of its runs that are right; it is overconfident
_PRINTED_SHARE = 0.8  # of a refusal's words, if the page itself says it; OCR may have misread the rest
# The whole answer is one short paragraph, in which a chat model says that it will not do the task.
_REFUSAL = re.compile(
    r"(?:(?:I['’]m |I am )?(?:very |so )?sorry|I apologi[sz]e|unfortunately|I['’]m afraid|as an AI[\w ]{0,20})?"
    r"[,. ]*(?:but )?(?:I(?: can['’]t| cannot| can not| won['’]t|(?:['’]m| am) (?:unable|not able) to)(?: be able to)? "
    r"(?:help|assist|comply|do|provide|transcribe|read|see|view|process|extract|fulfil+|identify|analy[sz]e)\b"
    r"|(?:很|非常)?(?:抱歉|对不起|對不起)[，,。！ ]*我?(?:无法|無法|不能)|申し訳(?:ありません|ございません)"
    r"|(?:es )?tut mir leid[,. ]+(?:aber )?(?:ich kann|dabei kann|das kann)|(?:je suis )?désolée?[,. ]+(?:mais )?je ne "
    r"|lo siento[,. ]+(?:pero )?no puedo|desculpe[,. ]+(?:mas )?não (?:posso|consigo)"
    r"|mi dispiace[,. ]+(?:ma )?non posso|извините[,. ]+(?:но )?я не могу)[^\n]{0,300}",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Reference:
    """What an answer is compared with."""

    text: str  # that was read
    sureness: float  # the share of their runs that is expected to be right
    room: int  # the letters that the picture holds, read or not
    is_formula: bool = False
    is_partial: bool = False  # the picture may hold much more

    @classmethod
    def of(cls, words: Sequence[Word], *, is_formula: bool = False, is_partial: bool = False) -> "Reference":
        read = [word for word in words if not (word.recognition and word.recognition.trouble)]
        texts = [latex.printed(word.formula.latex) if word.formula else word.text for word in read]
        sureness = fmean((word.confidence or 1.0) ** _OCR_DOUBT for word in read) if read else 0.0
        room = sum(len(_letters(word.text)) + word.text.count(UNREAD) for word in words)
        return cls(" ".join(texts), sureness, room, is_formula, is_partial)

    def objection(self, pieces: Sequence[Piece]) -> str | None:
        answer = _text_of(pieces)
        said = _letters(answer)
        if self.is_formula:
            known = Counter(_letters(self.text))
            lacks = (known - Counter(said)).total() - 1 > (1 - LEAST_SIGNS * self.sureness) * known.total()
            return UNRELATED if lacks or self._is_far_longer(said) else None
        runs = _runs(self.text).total()
        is_telling = self.sureness >= LEAST_SURENESS and self.sureness * runs >= LEAST_RUNS
        # The fewer the runs, the more their share may fall short by chance.
        if is_telling and shared(self.text, answer) < LEAST_SHARE * (self.sureness - runs**-0.5):
            return UNRELATED if shared(answer, self.text) < CHANCE_SHARE * self.sureness else LEAVES_OUT
        if len(said) + SPARE_LETTERS < LEAST_LENGTH * self.room:
            return LEAVES_OUT
        return ADDS if self._is_far_longer(said) else None

    def _is_far_longer(self, said: str) -> bool:
        return (
            not self.is_partial and len(said) > MOST_LENGTH * max(self.room, len(_letters(self.text))) + SPARE_LETTERS
        )


def left_out(blocks: Iterable[Sequence[Word]], pieces: Sequence[Piece]) -> str | None:
    """The first words of a passage that an answer lacks, though it has most of the others."""
    said = _runs(_text_of(pieces))
    for words in blocks:
        passage = Reference.of(words)
        runs = _runs(passage.text)
        expected = passage.sureness * runs.total()
        is_telling = passage.sureness >= 2 * LEAST_SURENESS and expected >= PASSAGE_RUNS
        if is_telling and sum(n for run, n in runs.items() if run in said) < LEAST_SHARE * expected:
            return " ".join(word.text for word in words)[:_LETTERS_QUOTED].strip() + "..."
    return None


def _text_of(pieces: Iterable[Piece]) -> str:
    """As it is printed: without the names of LaTeX's commands."""
    return " ".join(f"{piece.marker or ''} {_printed(piece)}" for piece in pieces)


def shared(known: str, said: str) -> float:
    """The share of the first's runs of letters that the second has, in any order."""
    runs = _runs(known)
    return (runs & _runs(said)).total() / runs.total() if runs else 1.0


def declines(answer: str, printed: str = "") -> bool:
    """Not if the page itself says so."""
    if not _REFUSAL.fullmatch(answer.strip()):
        return False
    return shared(answer, printed) < _PRINTED_SHARE**2


def _printed(piece: Piece) -> str:
    if piece.kind is Kind.FORMULA:
        return latex.printed(piece.text)
    has_maths = piece.table or any(mark.style is MarkStyle.MATH for mark in piece.marks)
    return re.sub(r"\\[A-Za-z]+", lambda name: latex.printed(name[0]), piece.text) if has_maths else piece.text


def _letters(text: str) -> str:
    """An ideograph tells as much as three letters."""
    return UNSPACED.sub(r"\g<0>\g<0>\g<0>", folded(text))


def _runs(text: str) -> Counter[str]:
    """A number counts by itself, since two readings of a table may give its cells in another order."""
    text = unicodedata.normalize("NFKC", text)
    letters = _letters(_NUMBER.sub("", text))
    runs = Counter(letters[at : at + RUN_LETTERS] for at in range(len(letters) - RUN_LETTERS + 1))
    return runs + Counter(_NUMBER.findall(text))
