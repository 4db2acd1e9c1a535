"""Pydantic models. Their validators may convert a value or compare fields, so they judge the whole at the end."""

import json
from typing import Any

from leanpage.stream.constrain.faults import Fault
from leanpage.stream.events import Path


class Model:
    def __init__(self, model: Any) -> None:
        self._model = model

    def instance(self, value: Any) -> Any:
        # As JSON, so that a strict model takes a date from its string.
        return self._model.model_validate_json(json.dumps(value))

    def faults(self, value: Any) -> list[Fault]:
        from pydantic import ValidationError

        try:
            self.instance(value)
        except ValidationError as error:
            return [_fault(value, detail) for detail in error.errors(include_url=False, include_input=False)]
        return []


def _fault(value: Any, detail: Any) -> Fault:
    path: Path = ()
    for step in detail["loc"]:  # it also names the members of unions, which are no steps in the value
        present = step in value if isinstance(value, dict) else isinstance(value, list) and step in range(len(value))
        if present:
            path, value = (*path, step), value[step]
    if detail["type"] == "missing":
        return Fault((*path, detail["loc"][-1]), "is missing", fatal=False)
    incomplete = isinstance(value, dict | list) and detail["type"] in ("too_short", "too_long", "value_error")
    return Fault(path, f"is refused ({detail['msg']})", fatal=not incomplete)
