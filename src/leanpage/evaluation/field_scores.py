"""Which extracted fields are right."""

import json
import math
from collections.abc import Mapping
from typing import Any

from leanpage.evaluation.differences import Change, Difference
from leanpage.evaluation.field_truth import Either, folded
from leanpage.evaluation.scores import Ratio, Scores
from leanpage.extraction.fields import Path


def field_scores(expected: Mapping[Path, Any], data: Any) -> tuple[Scores, Difference]:
    """`data` is None if the file failed, and then not even an empty field is right."""
    got = {path: _at(data, path) for path in expected}
    missed = [path for path in expected if data is None or not _is_right(expected[path], got[path])]
    changes = [Change(f"\n{'.'.join(map(str, path))}: ", _shown(expected[path]), _shown(got[path])) for path in missed]
    count, wrong = len(expected), sum(got[path] not in (None, []) for path in missed)
    scores = Scores(fields=Ratio(count - len(missed), count), wrong_fields=Ratio(wrong, count))
    return scores, Difference("fields", None, len(missed), count, changes)


def _is_right(expected: Any, got: Any) -> bool:
    if isinstance(expected, Either):
        return any(_is_right(reading, got) for reading in expected.readings)
    if isinstance(expected, list):  # one field, which is right if every item is, in order
        items = got if isinstance(got, list) else []
        return len(items) == len(expected) and all(
            isinstance(wanted, dict) and all(_is_right(value, _at(item, path)) for path, value in wanted.items())
            for wanted, item in zip(expected, items, strict=True)
        )
    if expected is None or got is None:
        return expected is got
    if isinstance(expected, int | float) and isinstance(got, int | float):
        return expected == got or (max(abs(expected), abs(got)) < 1e15 and math.isclose(expected, got, rel_tol=1e-13))
    if isinstance(got, int | float):  # the truth is no number, and must not match one by losing its punctuation
        return False
    return folded(str(expected)) == folded(str(got))


def _at(data: Any, path: Path) -> Any:
    for step in path:
        data = data.get(step) if isinstance(data, dict) else None
    return data


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(_plain(value), ensure_ascii=False)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        named = {key if isinstance(key, str) else ".".join(key): _plain(member) for key, member in value.items()}
        return named.get("", named)
    return list(map(_plain, value)) if isinstance(value, list) else value.typed if isinstance(value, Either) else value
