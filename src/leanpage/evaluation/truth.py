"""Reads one file of truth. Raises InputError."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from leanpage.api.document import Document
from leanpage.errors import InputError
from leanpage.evaluation.content import Content, from_html, from_markdown, from_text
from leanpage.evaluation.table_similarity import check_size

MOST_CHARACTERS = 1_000_000  # the edit distance of two texts takes quadratic time
MOST_MARKED_UP = 3 * MOST_CHARACTERS  # beyond which it is refused without being parsed
MOST_DEPTH = 16
_TOO_LONG = f"more than {MOST_CHARACTERS:,} characters; split the document"
_INLINE_PICTURE = re.compile(r"data:image/[\w+.-]+;base64,[A-Za-z0-9+/=]+")
MARKDOWN, HTML, TEXT = (".md", ".markdown", ".mmd"), (".html", ".htm"), (".txt", ".text")
JSON, LINES, SHEETS = (".json",), (".jsonl", ".ndjson"), (".csv", ".tsv")
ENDINGS = (*MARKDOWN, *HTML, *JSON, *LINES, *TEXT, *SHEETS)  # of two for one document, the earlier is used
UNREAD = {".xlsx": "CSV", ".xls": "CSV", ".ods": "CSV", ".docx": "HTML or text", ".doc": "HTML or text", ".rtf": "text"}
_FORMULA_KEYS = {"formulas", "display", "inline"}
_TEXT_KEYS = {"text": from_text, "markdown": from_markdown, "html": from_html}
_IS_MARKED_UP = re.compile(r"<table\b|^ *\|? *:?-{3,}:? *\||^#{1,6} \S", re.M | re.I)
_BETWEEN_VALUES = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])|[\xa0\u3000\u200b\ufeff]', re.S)


@dataclass(slots=True)
class Truth:
    content: Content | None = None
    formulas: list[str] = field(default_factory=list)
    fields: dict[str, Any] | None = None


def json_of(text: str, first_line: int = 1) -> Any:
    """Comments and a last comma, which hand-written files have, do no harm."""
    plain = _BETWEEN_VALUES.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    try:
        value = json.loads(plain, strict=False, object_pairs_hook=_without_twins, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + first_line - 1}, column {error.colno}"
        raise InputError(f"not valid JSON at {place}: {error.msg.lower()}") from None
    except (RecursionError, ValueError):
        raise InputError("not valid JSON: it nests too deeply, or holds an endless number") from None
    level = [value]
    for _ in range(MOST_DEPTH):
        members = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        level = [member for some in members for member in some]
    if level:
        raise InputError(f"its JSON nests more than {MOST_DEPTH} levels deep")
    return value


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    last = dict(pairs)
    if twin := next((key for key, value in pairs if last[key] != value), None):
        raise InputError(f"{twin!r} stands twice in one object, with different values")
    return last


def transcript(text: str, ending: str) -> Truth:
    text = _INLINE_PICTURE.sub("", text)
    if ending not in HTML and len(text) > MOST_MARKED_UP:
        raise InputError(_TOO_LONG)
    is_markdown = ending in MARKDOWN or (ending in TEXT and _IS_MARKED_UP.search(text))
    return _of_content((from_html if ending in HTML else from_markdown if is_markdown else from_text)(text))


def truth_in(value: Any) -> Truth:
    """A saved document or extraction, lists of formulas, a text under its format's name, or else fields."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict) or not value:
        raise InputError('no truth in it: write an object of fields, such as {"total": 9.5}')
    if "schema_version" in value and "pages" in value:
        return _of_content(from_markdown(Document.from_json(json.dumps(value)).to_markdown()))
    if "schema_version" in value and isinstance(value.get("data"), dict):
        return Truth(fields=value["data"])
    if value.keys() <= _FORMULA_KEYS and all(isinstance(listed, list) for listed in value.values()):
        return Truth(formulas=[str(latex).strip("$ ") for listed in value.values() for latex in listed])
    [(key, text), *others] = value.items()
    if not others and key.lower() in _TEXT_KEYS and isinstance(text, str):
        return _of_content(_TEXT_KEYS[key.lower()](text))
    return Truth(fields=value)


def _of_content(content: Content) -> Truth:
    if len(content.text) > MOST_CHARACTERS:
        raise InputError(_TOO_LONG)
    check_size(content.tables)
    return Truth(content, content.displayed)
