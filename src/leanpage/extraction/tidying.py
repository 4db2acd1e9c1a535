"""What holds for a value whichever source it came from."""

import datetime
import re
import unicodedata
from typing import Any

from leanpage.extraction.fields import Field, Type
from leanpage.extraction.findings import Finding
from leanpage.extraction.meaning.wordings import wording_of

_FULL_WIDTH = re.compile(r"[０-９Ａ-Ｚａ-ｚ]+(?:[－．／＠][０-９Ａ-Ｚａ-ｚ]+)*")
_ISO_DATE = re.compile(r"20\d\d-\d\d-\d\d")


def tidied(finding: Finding, field: Field) -> Any:
    value = finding.value
    if not isinstance(value, str) or field.choices:
        return value
    if _is_unborn(value, finding.evidence.text, field):
        value = f"19{value[2:]}"
    if field.format == "date-time" and len(value) == len("YYYY-MM-DD"):
        return f"{value}T00:00:00"
    if field.type is Type.TEXT:
        return _FULL_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), value)
    return value


def _is_unborn(value: str, printed: str, field: Field) -> bool:
    """A date of birth whose two-digit year was put in the future."""
    if not _ISO_DATE.fullmatch(value) or value <= datetime.date.today().isoformat() or value[:4] in printed:
        return False
    return any(
        term.name == "birth" for text in (field.name, field.title, field.description) for term in wording_of(text)
    )
