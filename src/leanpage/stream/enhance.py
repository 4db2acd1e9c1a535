"""The fourth stage: a fallback, metadata and a template."""

import copy
import re
from dataclasses import replace
from string import Formatter
from typing import Any

from leanpage.errors import UsageError
from leanpage.stream.result import ABSENT, Note, Result, Status
from leanpage.stream.stages import Enhance


class Enhancer:
    def __init__(self, settings: Enhance) -> None:
        self._settings = settings
        try:
            self._parts = list(Formatter().parse(settings.template or ""))
        except ValueError as error:
            raise UsageError(f"the template is faulty: {error}; write a brace as {{{{ or }}}}") from None

    def enhanced(self, result: Result) -> Result:
        settings = self._settings
        result = replace(result, metadata=dict(settings.metadata))
        if result.status is Status.NOTHING and settings.fallback is not ABSENT:
            result = replace(result, status=Status.FALLBACK, value=copy.deepcopy(settings.fallback))
        if settings.template is None or result.status is Status.NOTHING:
            return result
        problems: list[Note] = []
        rendered = "".join(
            text + (self._filled(name, form or "", result, problems) if name is not None else "")
            for text, name, form, _ in self._parts
        )
        status = Status.PARTIAL if problems and result.status is Status.WHOLE else result.status
        return replace(result, status=status, rendered=rendered, problems=(*result.problems, *problems))

    def _filled(self, name: str, form: str, result: Result, problems: list[Note]) -> str:
        """Names lead through keys and indexes alone. Unlike str.format, they reach no attribute."""
        fields = result.value if isinstance(result.value, dict) else {}
        # The caller's metadata comes last, so that an answer cannot overwrite it.
        value: Any = {"": result.value, "value": result.value, "text": result.text} | fields | dict(result.metadata)
        try:
            for step in [name] if name in value else re.findall(r"[^.\[\]]+", name):
                value = value[int(step)] if isinstance(value, list) else value[step]
            return "" if value is None else format(value, form)
        except (LookupError, TypeError, ValueError):
            problems.append(Note(f"the template has no fitting value for {{{name}}}"))
            return ""
