"""Finds displayed formulas in an answer, and reads an answer that should be nothing but a formula."""

import html
import re
from collections.abc import Iterator

from leanpage.document import latex
from leanpage.document.model import Kind
from leanpage.document.text import UNSPACED
from leanpage.vlm.profiles.profile import Piece

LONGEST_TIDIED = 4000  # characters; tidying takes more than linear time
MOST_WORDS = 2  # beside a formula or in place of one; more are prose
SIGNS = re.compile(r"[\\^_{=]")
NUMBER = re.compile(r"\((?:[A-Z]{1,2}[.-]?)?\d{1,3}(?:[.-]\d{1,3}){0,3}[a-z]?['′]?\)")

_DISPLAYED = re.compile(r"""(?<!\\)(?:\$\$|\\\[)|<math\s+display(?!=["']?inline)[^<>]{0,80}>""")
_ANY = re.compile(r"(?<!\\)(?:\$\$?|\\[\[(])|<math\b[^<>]{0,80}>")
_CLOSERS = {"$$": "$$", "$": "$", r"\[": r"\]", r"\(": r"\)"}
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|#\d{1,6}|#x[0-9a-fA-F]{1,5});")  # few, since "&" aligns LaTeX
_SPACED_TEXT = re.compile(r"\\text[a-z]{2,6}\s*\{[^{}]*\s")
_FENCE = re.compile(r"^ {0,3}(?:```|~~~).*$", re.M)
_ANNOUNCEMENT = re.compile(r"\A[^\n$\\<=]{1,80}[:：]\s*\n")
_UNNUMBERED = re.compile(r"\\(?:begin|end)\{(?:equation|displaymath)\*?\}")
_TAG = re.compile(r"\\tag\*?\s*+\{\s*+\(?([^{}()]{1,12}+)\)?\s*+\}")
_OTHER_BLOCK = re.compile(r"<t[dh][ >]|<img\b|!\[[^\[\]]*+\]\(|\| ?:?---")  # a table or a picture
_SENTENCE = re.compile(r"(?<![\\\w])(?:[^\W\d_]{2,}+,? ){5}")
_WORD = re.compile(r"[^\W\d_]{3,}")


def tidied(text: str) -> str:
    return text.strip() if len(text) > LONGEST_TIDIED else latex.tidied(text)


def cleaned(text: str) -> str:
    """LaTeX from between delimiters, in the form that all models' formulas are given."""
    text = _UNNUMBERED.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    # Tidying would join the words of \textbf and its kind.
    return " ".join(text.split()) if _SPACED_TEXT.search(text) else tidied(text)


def displayed(text: str) -> list[Piece]:
    tag = _TAG.search(text)
    text = cleaned(_TAG.sub("", text, count=1))
    return [Piece(Kind.FORMULA, text, marker=f"({tag[1].strip()})" if tag else None)] if text else []


def split(text: str, openers: re.Pattern[str] = _DISPLAYED) -> Iterator[tuple[str, str]]:
    """The parts of the text, each after the delimiter that opened it, or after "" if it is no formula."""
    done, at, missing = 0, 0, set[str]()
    while opener := openers.search(text, at):
        closer = _CLOSERS.get(opener[0], "</math>")
        end = -1 if closer in missing else _closer_at(text, closer, opener.end())
        if end < 0:
            missing.add(closer)
            at = opener.end()
            continue
        inner, at = text[opener.end() : end], end + len(closer)
        if openers is _DISPLAYED and closer != "</math>" and not SIGNS.search(inner):
            continue  # an escaped bracket, as around a citation, or the dollars of a price range
        yield "", text[done : opener.start()]
        yield opener[0], inner
        done = at
    yield "", text[done:]


def _closer_at(text: str, closer: str, start: int) -> int:
    end = text.find(closer, start)
    while closer[0] == "$" and end > 0 and text[end - 1] == "\\" and text[end - 2 : end] != "\\\\":
        end = text.find(closer, end + 1)
    return end


def read(answer: str) -> list[Piece]:
    """A piece for each row, with its number after a \\quad. Empty if the answer is no formula."""
    text = _FENCE.sub("", _ANNOUNCEMENT.sub("", answer.strip())).strip().strip("`")
    if _OTHER_BLOCK.search(text):
        return []
    parts = list(split(text, _ANY))
    if len(parts) == 1 or _is_bare(parts):
        is_prose = "\\" not in text and (_SENTENCE.search(text) if SIGNS.search(text) else _is_prose(text))
        rows = [] if is_prose else [text.strip("$")]
    else:
        rows = [] if _is_prose(" ".join(part for opener, part in parts if not opener)) else _rows(parts)
    texts = (cleaned(_TAG.sub(r"\\quad(\1)", row)) for row in rows)
    return [Piece(Kind.FORMULA, text) for text in texts if text]


def _is_bare(parts: list[tuple[str, str]]) -> bool:
    """Whether the delimiters are within a formula, as in \\text{if $x$ is odd}."""
    before = parts[0][1]
    return before.count("{") > before.count("}")


def _is_prose(text: str) -> bool:
    words = [word for word in _WORD.findall(text) if word not in latex.FUNCTIONS]
    return len(words) + len(UNSPACED.findall(text)) // 2 > MOST_WORDS


def _rows(parts: list[tuple[str, str]]) -> list[str]:
    rows: list[list[str]] = [[]]
    for number, (opener, part) in enumerate(parts):
        between = part.strip()
        if opener:
            rows[-1].append(part)
        elif NUMBER.fullmatch(between) and number:
            rows[-1].append(rf"\quad{between}")
        elif between:
            rows[-1].append(latex.as_text(f" {between} ") if between.isalpha() else between)
        if not opener and "\n" in part and rows[-1]:
            rows.append([])
    return [" ".join(row) for row in rows]
