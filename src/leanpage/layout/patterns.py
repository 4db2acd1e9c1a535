"""What a piece of text looks like: a list marker, a number, a caption, a page number."""

import re

from leanpage.document.content import TICKED, UNTICKED
from leanpage.document.text import LOWERED

BULLETS = "•◦▪▫■●○◆◇❖➢➤►▶▸‣⁃·∙⋅✓✔➔→★"
_ROMAN = r"(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})"
_LETTER_COUNTER = "[a-zA-Zא-תأابجدهوزحطيก-ฮक-ञ가나다라마바사아자차]|هـ"
_COUNTER = rf"(?:\d{{1,3}}|{_LETTER_COUNTER}|(?i:{_ROMAN}))"
_ENUMERATOR = re.compile(rf"{_COUNTER}[.)]|\({_COUNTER}\)|\[\d{{1,3}}\]|[①-⑳]|\d{{1,2}}、|（\d{{1,2}}）")
_SECTION_NUMBER = re.compile(
    r"((?:\d{1,2}|[A-Z])(?:\.\d{1,2})+|\d{1,2}|[IVX]{1,4}(?=\.)|[A-Z](?=\.))\.?(?:\s+|(?<=\.))(?=[^\W\d]|[\"“'(])"
)
_NUMERIC = re.compile(
    r"[(\[<>≤≥~±+\-–−$€£¥#]{0,3} ?\.?\d[\d.,:/'’ %±×()\-–−+]*(?:[%‰$€£¥)\]*†‡]|[a-zA-Zµμ]{1,3}\b| ){0,4}"
)
_PLACEHOLDER = re.compile(r"[-–—−‡†#*.…]{1,3}|n[./]?a\.?|\([A-Z]{1,2}\)", re.I)
_CAPTION = re.compile(
    r"(?i:fig(?:ure|ura|uur)?s?|tab(?:le|el|elle|la|ella|leau|ela)?|chart|diagram|graph(?:ique)?|exhibit|plate"
    r"|photo|map|scheme|listing|illustration|abb(?:ildung)?|cuadro|gráfico|image|рис(?:унок)?|таблица"
    r"|(?:ال)?(?:جدول|ش[كک]ل)|טבלה|איור|तालिका|चित्र|ตารางที่|รูปที่|그림|표)"
    r"(?:\.? ?(?:[A-Z]{1,2}[.\-–]?)?\d+(?:[.\-–]\d+)*[a-z]?| ?\(\d+\)|\.? [IVX]+\b|\.? [A-Z]\b|(?=:))"
    r"|[图表圖図] ?\d+(?:[.\-]\d+)*"
)
_DIVISION = re.compile(
    r"(?i:chapter|part|section|appendix|annex|article|kapitel|teil|anhang|chapitre|capítulo|§) ?(?:\d+|[IVX]+|[A-Z])\b"
    r"|第.{1,4}[章节節条條]|[一二三四五六七八九十]{1,3}、"
)
_SOURCE_NOTE = re.compile(r"(?:sources?|notes?|quelle|fuente|资料来源|注)\s?[:：.]", re.I)
_PAGE_NUMBER = re.compile(
    rf"[-–—\[(]? ?(?:(?:page|p\.|seite|página|pagina|第) ?)?(?:(?:[A-Z]{{1,2}} ?[-–] ?)?\d{{1,4}}|{_ROMAN})"
    r"(?: ?(?:/|of|von|de|sur|di) ?\d{1,4})? ?[-–—\])页]?",
    re.I,
)
NOTE_LABEL = re.compile(r"(?:\d{1,3}|[*∗†‡§]{1,3}|[⁰¹²³⁴-⁹]{1,3}|\(\d{1,3}\))(?=[.)]? ?(?:[^\d\s.,%]|\d{4})|[.)]? \d)")
LEADER = re.compile(r"(?:[.·…_] ?){4,}|…{2,}")
CHECKBOXES = {"☐": UNTICKED, "□": UNTICKED, "❑": UNTICKED, "❒": UNTICKED, "☑": TICKED, "☒": TICKED, "⊠": TICKED}


def is_bullet(text: str) -> bool:
    return len(text) == 1 and (text in BULLETS or text in "-–*\ufffd" or "\ue000" <= text <= "\uf8ff")


def is_checkbox(text: str) -> bool:
    return text in (TICKED, UNTICKED)


def is_marker(text: str) -> bool:
    return len(text) <= 7 and (is_bullet(text) or is_checkbox(text) or bool(_ENUMERATOR.fullmatch(text)))


def section_number(text: str) -> str | None:
    match = _SECTION_NUMBER.match(text)
    return match[1] if match else None


def division(text: str) -> str | None:
    """Such as "Chapter 2", at the start of the text."""
    match = _DIVISION.match(text)
    return match[0] if match else None


def is_division(text: str) -> bool:
    return bool(_DIVISION.match(text))


def is_numeric(text: str) -> bool:
    """A figure as tables print them, or the dash that stands for a missing one."""
    return len(text) < 30 and bool(_NUMERIC.fullmatch(text) or _PLACEHOLDER.fullmatch(text))


def is_caption(text: str) -> bool:
    """A label such as "Table 2. Results", but not a sentence that starts "Table 2 shows"."""
    match = _CAPTION.match(text)
    if not match or text[0].islower():
        return False
    rest = text[match.end() :].lstrip()
    return not (rest[:1].islower() or rest[:1] in (",", ")"))


def is_source_note(text: str) -> bool:
    return bool(_SOURCE_NOTE.match(text))


def note_label(text: str) -> str | None:
    """The number or sign that a footnote would start with."""
    match = NOTE_LABEL.match(text)
    return match[0].strip("()").translate(LOWERED).replace("∗", "*") if match else None


def is_typed_rule(text: str) -> bool:
    return len(text) >= 12 and not text.strip("-=─━═+")


def is_page_number(text: str) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(text))


def runs_on(text: str) -> bool:
    """Whether a line starts in the middle of a sentence."""
    return text[:1].islower()
