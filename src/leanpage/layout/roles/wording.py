"""What the classifier sees of a block's text: its shape, and a few signs and words that many documents share."""

import math
import re

from leanpage.document.text import ends_sentence, letter_count, starts_caseless, visual_length
from leanpage.layout import patterns

SAMPLE = 160  # characters from each end of a long text

_CUES = [
    re.compile(cue)
    for cue in (
        r"://|www\.",
        r"@",
        r"doi\b|issn|isbn|arxiv",
        r"©|copyright|rights reserved|licen[cs]e|published by|creative commons",
        r"download|printed|updated|revis|version|confidential",
        r"\bvol(?:ume)?\b|\bissue\b|\bpp?\. ?\d|\bn[or°º]?\. ?\d|№",
        r"journal|proceedings|review\b|revista|revue|zeitschrift",
        r"et al\b",
        r"(?:19|20)\d\d",
        r"\d[./-]\d\d?[./-]\d\d|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d",
        r"\d:\d\d",
        r"\d ?[-–] ?\d",
        r"\b(?:page|seite|página|pagina|strona|стр)\b\W{0,3}\d|\d\W{1,3}page\b",
        r"[|•·]| [-–—/] ",
        r"\b(?:tel|fax|phone)\b|\d{3}[ -]\d{4}",
        r"\b(?:iban|vat|bic|ust|tva|total)\b|[$€£¥]",
        r"\b(?:inc|ltd|gmbh|llc|universit\w+)\b",
        r"^[^:]{2,30}: \S",
        r"\w\w\. \w",
        r"=",
        r"___",
        r"^\d{1,4}\s|\s\d{1,4}$",
    )
]
_OPENINGS = [
    re.compile(cue)
    for cue in (
        r"(?:[\divx.]+ )?(?:abstract|introduction|background|methods?|results|discussion|conclusions?|references"
        r"|summary|contents|acknowledge?ments?|appendix|overview|notes|definitions|bibliography|preface)\b.{0,16}$",
        r"(?:invoice|credit note|(?:purchase )?order|statement|quot(?:e|ation)|receipt|delivery note|memorandum|agenda"
        r"|form|rechnung|facture|factura|fattura)\b",
        r"(?:exercise|lesson|item|note|schedule|step) \d",
        r"keywords|received|theorem|lemma|definition \d",
        r"[\"“'(—-]",
        r"\d",
        r"\[\d",
    )
]
_INITIAL = re.compile(r"\b[A-Z]\.")


def wording_features(text: str) -> list[float]:
    length = visual_length(text)
    sample = text if len(text) <= 2 * SAMPLE else text[:SAMPLE] + text[-SAMPLE:]
    lower, size, words = sample.lower(), len(sample) or 1, sample.split()
    letters, number = letter_count(sample), patterns.section_number(text)
    long_words = [word for word in words if len(word) > 3]
    return [
        math.log1p(length),
        min(length, 120) / 40,
        letters / size,
        sum(map(str.isdigit, sample)) / size,
        sum(map(str.isupper, sample)) / (letters or 1),
        sum(word[0].isupper() for word in long_words) / (len(long_words) or 1),
        min(sample.count(","), 4) / 2,
        min(len(_INITIAL.findall(sample)), 3) / 2,
        text[:1].islower(),
        starts_caseless(text),
        ends_sentence(text),
        text.endswith((":", "：")),
        text.endswith("?"),
        text.endswith((",", ";", "-", "，", "；", "،")),
        text[-1:].isdigit(),
        number is not None,
        number is not None and "." in number,
        patterns.is_division(text),
        patterns.is_caption(text),
        patterns.is_source_note(text),
        patterns.is_page_number(text),
        patterns.is_numeric(text),
        patterns.note_label(text) is not None,
        *(cue.search(lower) is not None for cue in _CUES),
        *(cue.match(lower) is not None for cue in _OPENINGS),
    ]
