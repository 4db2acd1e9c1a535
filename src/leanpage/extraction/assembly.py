"""Holds findings to the schema, and gives them its shape. Pure."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from leanpage.document.model import Usage
from leanpage.extraction.fields import Field, Path, Type
from leanpage.extraction.findings import Finding, Findings, Problem
from leanpage.extraction.result import Extraction
from leanpage.extraction.schema import Schema
from leanpage.extraction.tidying import tidied
from leanpage.stream.constrain.models import Model
from leanpage.stream.events import pointer

PARTIAL_KINDS = ("page", "model")
_MISSING = "is missing"  # the checker's words for a required member; one that may be null is not missed


def admitted(findings: Findings, schema: Schema) -> Findings:
    """Without the values that the schema refuses, so that another source may fill their places."""
    kept = Findings({}, list(findings.problems), findings.settled, findings.leads)
    for path, finding in findings.values.items():
        value = tidied(finding, _field_at(schema.whole, path))
        if objection := schema.objection(path, value):
            kept.problems.append(Problem(path, "invalid", f"{_quoted(value)} was read, but it {objection}"))
        else:
            kept.values[path] = replace(finding, value=value)
    return kept


def assembled(findings: Findings, schema: Schema, source: str, usage: Usage, review_below: float) -> Extraction:
    shape = _Shape(findings.values)
    data = shape.value(schema.whole, (), ())
    given = _without_absent(data, schema.whole, keeps_required=False)
    faults = schema.checker.faults(given) if given is not None else []
    faults = [fault for fault in faults if fault.message != _MISSING or schema.objection(fault.path, None)]
    model = None
    if schema.model:
        judge, whole = Model(schema.model), _without_absent(data, schema.whole, keeps_required=True)
        refusals = judge.faults(whole)
        model = None if refusals else judge.instance(whole)
        named = {fault.path for fault in faults}
        faults += [fault for fault in refusals if fault.path not in named]
    unanswered = {problem.path for problem in findings.problems if problem.kind == "model"}
    faults = [fault for fault in faults if fault.message != _MISSING or fault.path not in unanswered]
    problems = [
        *(replace(problem, path=shape.moved(problem.path)) for problem in findings.problems),
        *(Problem(f.path, "missing" if f.message == _MISSING else "invalid", f.message) for f in faults),
    ]
    return Extraction(
        source,
        data,
        {pointer(path): _evidence(finding) for path, finding in shape.placed.items()},
        [{"path": pointer(one.path), "kind": one.kind, "message": one.message} for one in dict.fromkeys(problems)],
        usage,
        list(dict.fromkeys(_reasons(shape.placed, problems, schema, review_below))),
        any(problem.kind in PARTIAL_KINDS for problem in problems),
        model,
    )


def column_name(path: Path) -> str:
    """Such as `items[0].price`. Items count from 0, as in `data`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def review_line(path: Path, message: str) -> str:
    return f"{column_name(path)}: {message}" if path else message


class _Shape:
    """Builds the value. An array closes up over the items that were dropped, and so their paths move."""

    def __init__(self, values: dict[Path, Finding]) -> None:
        self._values = values
        self._indices: dict[Path, set[int]] = {}
        self._moves: dict[Path, Path] = {}
        self.placed: dict[Path, Finding] = {}
        for path in values:
            for length, step in enumerate(path):
                if isinstance(step, int):
                    self._indices.setdefault(path[:length], set()).add(step)

    def value(self, field: Field, found: Path, place: Path) -> Any:
        self._moves[found] = place
        if field.type is Type.OBJECT:
            return {m.name: self.value(m, (*found, m.name), (*place, m.name)) for m in field.members} or None
        if field.item:
            indices = enumerate(sorted(self._indices.get(found, ())))
            return [self.value(field.item, (*found, old), (*place, new)) for new, old in indices] or None
        if found not in self._values:
            return None
        self.placed[place] = self._values[found]
        return self._values[found].value

    def moved(self, path: Path) -> Path:
        return next(self._moves[path[:length]] for length in range(len(path), -1, -1) if path[:length] in self._moves)


def _without_absent(value: Any, field: Field, keeps_required: bool) -> Any:
    """Null means absent here, which a schema would take for a wrong type. Pydantic wants `X | None` stated, though."""
    if isinstance(value, list) and field.item:
        return [_without_absent(item, field.item, keeps_required) for item in value]
    if not isinstance(value, dict):
        return [] if value is None and field.item and keeps_required else value
    inner = {m.name: _without_absent(value[m.name], m, keeps_required) for m in field.members}
    return {
        m.name: inner[m.name]
        for m in field.members
        if not _is_absent(value[m.name]) or (m.required and (keeps_required or m.members))
    }


def _is_absent(value: Any) -> bool:
    return all(map(_is_absent, value.values())) if isinstance(value, dict) else value is None


def _reasons(placed: dict[Path, Finding], problems: list[Problem], schema: Schema, least: float) -> Iterator[str]:
    for problem in problems:
        yield review_line(problem.path, problem.message)
    named = {problem.path for problem in problems}
    filled = {path[:length] for path in placed for length in range(len(path) + 1)}
    for path, finding in placed.items():
        if finding.evidence.confidence < least and path not in named:
            yield f"{column_name(path)}: is unsure"
    if not placed and not any(problem.kind == "model" for problem in problems):
        yield "nothing was found"
    elif not any(one.field.required and schema.objection(one.path, None) for one in schema.wanted):
        # A schema that insists on no field does not say which of them matter.
        yield from (f"{column_name(one.path)}: is missing" for one in schema.wanted if one.path not in filled | named)


def _evidence(finding: Finding) -> dict[str, Any]:
    box = finding.evidence.box
    confidence = round(float(finding.evidence.confidence), 3)
    stated = {name: value for name, value in asdict(finding.evidence).items() if value or name != "locator"}
    return stated | {"box": box and [round(float(edge), 2) for edge in box], "confidence": confidence}


def _field_at(field: Field, path: Path) -> Field:
    for step in path:
        field = field.item or next(member for member in field.members if member.name == step)
    return field


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
