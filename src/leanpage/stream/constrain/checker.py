"""The constraints, compiled once, and their use in one run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from leanpage.errors import UsageError
from leanpage.stream.constrain.faults import Fault, pruned
from leanpage.stream.constrain.models import Model
from leanpage.stream.constrain.redaction import Redactor, Secrets
from leanpage.stream.result import ABSENT, Note
from leanpage.stream.stages import Constrain, Json, Structure
from leanpage.stream.structure.json_scalars import bare_value

if TYPE_CHECKING:
    from leanpage.stream.constrain.schema import Schema


class Constraints:
    def __init__(self, settings: Constrain, structure: Structure | None) -> None:
        self.secrets = Secrets(settings) if settings.redact or settings.redact_patterns else None
        self.model: Model | None = None
        self.schema: Schema | None = None
        self.whole_answer: Schema | None = None
        self.reads_number = structure is None and (settings.minimum is not None or settings.maximum is not None)
        given = settings.schema
        if given is not None and not isinstance(structure, Json):
            raise UsageError("a schema needs the Json() stage before it")
        if hasattr(given, "model_validate_json"):
            self.model = Model(given)
        elif isinstance(given, Mapping | bool):
            self.schema = _schema(dict(given) if isinstance(given, Mapping) else given, settings.timeout)
        elif given is not None:
            raise UsageError(f"a schema is a dict or a Pydantic model, not {type(given).__name__}")
        if rules := _rules_for_whole_answer(settings):
            if structure is not None and not isinstance(structure, Json):
                raise UsageError("choices, a range or a pattern apply to text or JSON, not to tags or Markdown")
            self.whole_answer = _schema(rules, settings.timeout)


class Checker:
    """The gate of the JSON tree, and the last word on any value."""

    def __init__(self, constraints: Constraints) -> None:
        self.redactor = Redactor(constraints.secrets) if constraints.secrets else None
        self._constraints, self._schema = constraints, constraints.schema

    def censor(self, scalar: Any) -> Any:
        return self.redactor.scalar(scalar) if self.redactor else scalar

    def enter(self, rules: Any, step: str | int | None, is_object: bool) -> Any:
        return (rules.at(step) if rules else self._schema.top).container(is_object) if self._schema else None

    def objection(self, rules: Any, step: str | int, scalar: Any) -> str | None:
        return (rules.at(step) if rules else self._schema.top).objection(scalar) if self._schema else None

    def final(self, value: Any, cut: bool, problems: list[Note]) -> Any:
        constraints = self._constraints
        if constraints.whole_answer and isinstance(value, str):
            value = value.strip()
            if cut:  # "12" or "no" may be the start of something else
                problems.append(Note("was cut short, and is dropped"))
                return ABSENT
            if constraints.reads_number and type(number := bare_value(value, lambda fault: None)) in (int, float):
                value = number
        return pruned(value, self._faults, problems)

    def instance(self, value: Any) -> Any:
        return self._constraints.model.instance(value) if self._constraints.model else None

    def _faults(self, value: Any) -> list[Fault]:
        judges = (self._constraints.whole_answer, self._schema, self._constraints.model)
        return [fault for judge in judges if judge for fault in judge.faults(value)]


def _rules_for_whole_answer(settings: Constrain) -> dict[str, Any]:
    given = {"enum": settings.choices, "minimum": settings.minimum, "maximum": settings.maximum}
    rules: dict[str, Any] = {keyword: rule for keyword, rule in given.items() if rule is not None}
    if "minimum" in rules or "maximum" in rules:
        rules["type"] = "number"
    if settings.pattern is not None:
        if "type" in rules:
            raise UsageError("a range is for numbers and a pattern for text; give one of them")
        rules |= {"type": "string", "pattern": rf"\A(?:{settings.pattern})\Z"}
    return rules


def _schema(schema: Mapping[str, Any] | bool, timeout: float) -> "Schema":
    from leanpage.stream.constrain.schema import Schema  # jsonschema takes a tenth of a second to import

    return Schema(schema, timeout)
