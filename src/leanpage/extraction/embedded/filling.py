"""From what the data states to the fields of a schema."""

from datetime import date
from decimal import Decimal
from typing import Any

from leanpage.extraction.concepts import Concept
from leanpage.extraction.embedded.statement import Fact, Facts, Value
from leanpage.extraction.fields import Field, Path, Type, Wanted, wanted_in
from leanpage.extraction.findings import Evidence, Finding
from leanpage.extraction.meaning import meaning_of
from leanpage.extraction.normal import Conventions, value_of

_AS_DATA_IS_WRITTEN = Conventions(date_order="YMD", decimal_mark=".")
_SEXES = (("F", "女", "weiblich", "woman"), ("M", "男", "homme"), ("X", "unspecified", "other"))


def finding_of(fact: Fact, field: Field, reader: str) -> Finding | None:
    """None if the field cannot hold the value."""
    value = _as_json(fact.value, field)
    return None if value is None else Finding(value, Evidence(fact.page, fact.box, fact.text, reader, fact.confidence))


def item_findings(array: Wanted, items: list[Facts], reader: str) -> dict[Path, Finding]:
    members = wanted_in(array.field.item, (), (*array.parents, array.field)) if array.field.item else []
    meant: list[tuple[Wanted, Concept]] = [(one, concept) for one in members if (concept := meaning_of(one))]
    rows = [
        {
            member.path: finding
            for member, concept in meant
            if concept in item and (finding := finding_of(item[concept], member.field, reader))
        }
        for item in items
    ]
    return {
        (*array.path, index, *path): finding
        for index, row in enumerate(filter(None, rows))
        for path, finding in row.items()
    }


def _as_json(value: Value, field: Field) -> Any:
    if isinstance(value, date) and field.type in (Type.DATE, Type.TEXT):
        return value.isoformat()
    if field.type in (Type.NUMBER, Type.INTEGER) and isinstance(value, str) and not value.isdecimal():
        return None  # INV-17 is not the number 17
    text = format(value, "f") if isinstance(value, Decimal) else str(value)
    wordings = (text, *(wording for same in _SEXES if text in same for wording in same))
    readings = (value_of(wording, field, _AS_DATA_IS_WRITTEN) for wording in wordings)
    return next((reading.value for reading in readings if reading), None)
