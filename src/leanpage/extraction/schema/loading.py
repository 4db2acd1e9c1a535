"""Finds the schema that a user means: a preset, a file, or one that is given outright."""

import json
import os
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from leanpage.errors import UsageError
from leanpage.extraction.schema.field_table import entries_of
from leanpage.extraction.schema.schema import Schema, schema_of, schema_of_fields
from leanpage.textfiles import read_text

MAX_BYTES = 4 * 1024 * 1024
_PRESETS = files("leanpage.extraction") / "presets"
_TABLE_ENDINGS = (".csv", ".tsv")
_LIST_ENDINGS = (".txt", *_TABLE_ENDINGS)
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|```(?:json)?|//[^\n]*|/\*.*?\*/|[\xa0\u3000\u200b\ufeff]", re.DOTALL)


def load_schema(given: Any) -> Schema:
    """From whatever `leanpage.extract` takes. It may open a file, so a client's schema goes to `stated_schema`."""
    if isinstance(given, Schema):
        return given
    if isinstance(given, list | tuple):
        return schema_of_fields(given)
    if not isinstance(given, str | os.PathLike):
        return schema_of(given)
    name = os.fspath(given)
    if name.lstrip().startswith("{"):
        return schema_of(_parsed(name))
    if isinstance(given, str) and name.strip().casefold() in preset_names():
        return preset(name.strip().casefold())
    if os.path.exists(name):  # noqa: PTH110 (Path's can raise)
        return _of_file(Path(name), is_list=name.lower().endswith(_LIST_ENDINGS))
    if isinstance(given, str) and re.search("[,:，：]", name) and not re.search(r"[/\\]|\.json$", name):
        return schema_of_fields(name)
    raise UsageError(f"{name}: no such schema file or preset; the presets are {', '.join(preset_names())}")


def load_fields(given: str) -> Schema:
    """From a list of fields, or the name of a file that holds one."""
    if given.startswith("@") or given.lower().endswith(_LIST_ENDINGS):
        return _of_file(Path(given.removeprefix("@")), is_list=True)
    return schema_of_fields(given)


def preset_names() -> list[str]:
    return sorted(file.name.removesuffix(".json") for file in _PRESETS.iterdir() if file.name.endswith(".json"))


def preset(name: str) -> Schema:
    if name not in preset_names():
        raise UsageError(f"no preset {name!r}; there are {', '.join(preset_names())}")
    return schema_of(json.loads((_PRESETS / f"{name}.json").read_bytes()))


def _of_file(path: Path, is_list: bool) -> Schema:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path}: a schema may have {MAX_BYTES // 2**20} MiB")
    text = read_text(path)
    try:
        if is_list and not text.lstrip().startswith("{"):
            text = re.sub(r"(?m)^\s*#.*", "", text)
            return schema_of_fields(entries_of(text) if path.suffix.lower() in _TABLE_ENDINGS else text)
        return schema_of(_parsed(text))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _parsed(text: str) -> Any:
    """Comments, code fences and odd spaces give way to plain spaces, so that a fault keeps its line and column."""
    plain = _COMMENT.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
    if not plain.strip():
        raise UsageError("the schema is empty")
    try:
        return json.loads(plain, object_pairs_hook=_without_twins)
    except json.JSONDecodeError as error:
        raise UsageError(f"not valid JSON at line {error.lineno}, column {error.colno}: {_cause(error)}") from None
    except (RecursionError, ValueError):
        raise UsageError("not valid JSON: it nests too deeply, or holds an endless number") from None


def _cause(error: json.JSONDecodeError) -> str:
    here, before = error.doc[error.pos : error.pos + 1], error.doc[: error.pos].rstrip()[-1:]
    if here and here in "“”„‘’'":
        return f'{here} must be a straight double quote, "'
    if here and here in "}]" and before == ",":
        return f"remove the comma before {here}"
    return error.msg[0].lower() + error.msg[1:] if here else "the text ends too soon"


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if members.setdefault(key, value) != value:
            raise UsageError(f"{key!r} stands twice in one object, with different values")
    return members


def stated_schema(schema: Any, fields: Any) -> Schema:
    """One that a client states. Unlike `load_schema`, it opens no file that is named. Raises UsageError."""
    if fields is not None and schema is None:
        return schema_of_fields(fields)
    if fields is not None or schema is None:
        raise UsageError("give either a schema or fields, such as a,b:date,c:number")
    return preset(schema.strip().casefold()) if isinstance(schema, str) else schema_of(schema)
