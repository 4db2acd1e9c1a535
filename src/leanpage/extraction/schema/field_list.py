"""The short way to name fields: `number, date:date, seller.name, items[].price:number:Price of one unit`."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from leanpage.errors import UsageError

TYPES = {
    **dict.fromkeys(("", "text", "string", "str", "date", "email"), "string"),
    **dict.fromkeys(("number", "float", "decimal", "amount", "money"), "number"),
    **dict.fromkeys(("integer", "int"), "integer"),
    **dict.fromkeys(("boolean", "bool"), "boolean"),
}
_FORMATS = ("date", "email")
_BETWEEN_FIELDS = re.compile(r"[,;，；、\t\r\n]")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060]")
_QUOTES = "\"'“”‘’„"
_DOT_IN_A_PATH = re.compile(r"(?<=[\w\]])\.(?=[^\W\d])")  # not the one of "Invoice no." or "box 1.2"


def json_schema_of(fields: str | Iterable[str]) -> dict[str, Any]:
    """An entry of a list is one field, so its description may hold commas."""
    whole: dict[str, Any] = {"type": "object", "properties": {}}
    for entry in _BETWEEN_FIELDS.split(fields) if isinstance(fields, str) else fields:
        if not isinstance(entry, str):
            raise UsageError(f"a field is named by text such as 'total:number', not by {type(entry).__name__}")
        if re.search("[\ud800-\udfff]", entry):  # as Python keeps an argument's bytes that it cannot decode
            raise UsageError(f"field {entry!r} is not valid UTF-8")
        if entry := bare(unicodedata.normalize("NFC", _INVISIBLE.sub("", entry))):
            _add(whole, entry)
    if not whole["properties"]:
        raise UsageError("the list of fields is empty; give one such as number,date:date,total:number")
    return whole


def _add(whole: dict[str, Any], entry: str) -> None:
    name, kind, description, *_ = (*map(bare, re.split("[:：]", entry, maxsplit=2)), "", "")
    if (kind := kind.casefold()) not in TYPES:
        raise UsageError(f"field {entry!r}: no type {kind!r}; there are text, number, integer, date, boolean and email")
    said = {"type": TYPES[kind], "format": kind if kind in _FORMATS else "", "description": description}
    leaf = {key: value for key, value in said.items() if value}
    parent, steps = whole, _DOT_IN_A_PATH.split(name)
    for number, step in enumerate(steps, 1):
        key, is_last = step.removesuffix("[]").strip(), number == len(steps)
        if not key:
            raise UsageError(f"field {entry!r} has no name")
        inner: dict[str, Any] = leaf if is_last else {"type": "object", "properties": {}}
        made = {"type": "array", "items": inner} if step.endswith("[]") else inner
        known = parent["properties"].setdefault(key, made)
        parent = known.get("items", known)
        if known != made if is_last else known["type"] != made["type"] or "properties" not in parent:
            raise UsageError(f"field {entry!r}: {key!r} is already listed as something else")


def bare(text: str) -> str:
    return " ".join(text.split()).strip(_QUOTES + " ")
