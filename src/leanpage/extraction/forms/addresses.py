"""Forms cut addresses otherwise than schemas do: over two boxes, or in one box with the name."""

import re
from dataclasses import replace

from leanpage.document.geometry import Box
from leanpage.extraction.fields import Path, Wanted
from leanpage.extraction.forms.entries import Entry
from leanpage.extraction.meaning.terms import terms_in

NEXT_BOX = 2.5  # ems
_TOWN = {"city", "postcode"}


def with_addresses_whole(chosen: dict[Path, tuple[Wanted, Entry]], entries: list[Entry]) -> dict[Path, Entry]:
    taken = {entry for _, entry in chosen.values()}
    asked = {path: _terms(f"{one.field.name}, {one.field.description}") for path, (one, _) in chosen.items()}
    named = {entry for path, (_, entry) in chosen.items() if "name" in asked[path] and "address" not in asked[path]}
    whole = {}
    for path, (_, entry) in chosen.items():
        whole[path] = replace(entry)
        if not isinstance(entry.value, str) or not entry.value or entry.options:
            continue
        printed = _terms(entry.label)
        if entry in named and {"name", "address"} <= printed and "\n" in entry.value:
            name, _, address = entry.value.partition("\n")
            whole[path] = _with_value(entry, address if "address" in asked[path] else name)
        elif "address" in asked[path] and "street" not in _terms(str(path[-1])) and not printed & _TOWN:
            for town in [other for other in entries if other not in taken and _is_town_under(entry, other)][:1]:
                box = Box.around(one.evidence.box for one in (entry, town) if one.evidence.box)
                joined = _with_value(entry, f"{entry.value}\n{town.value}")
                whole[path] = replace(joined, evidence=replace(joined.evidence, box=box))
        if "address" in asked[path]:
            whole[path].value = re.sub(r",?\s*\n\s*", ", ", str(whole[path].value))
    return whole


def _terms(text: str) -> set[str]:
    return {term.name for term in terms_in(text)}


def _with_value(entry: Entry, value: str) -> Entry:
    return replace(entry, value=value, evidence=replace(entry.evidence, text=" ".join(value.split())))


def _is_town_under(street: Entry, other: Entry) -> bool:
    reach, gap = NEXT_BOX * street.form.em, other.box.top - street.box.bottom
    is_next = other.form is street.form and -reach / 4 < gap < reach and abs(other.box.left - street.box.left) < reach
    return is_next and isinstance(other.value, str) and bool(other.value) and bool(_terms(other.label) & _TOWN)
