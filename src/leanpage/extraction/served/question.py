"""The instruction, the answer's schema and its size. Pure."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from leanpage.extraction.assembly import column_name
from leanpage.extraction.fields import Field, Path, Type, Wanted
from leanpage.extraction.served.planning import Request
from leanpage.vlm.profiles.profile import Frame, Profile, Task
from leanpage.vlm.questions import Brief, Form

# Small models disregard a format that they are asked for, so they copy, and code normalises.
INSTRUCTION = (
    "Fill in this JSON from the {source}. Copy each value exactly as it is printed. "
    "Keep null for what the {source} does not show. Answer with the JSON alone."
)
LONGEST_HINT = 200  # characters
_USUAL_TOKENS = {Type.BOOLEAN: 2, Type.INTEGER: 5, Type.NUMBER: 8, Type.DATE: 12, Type.TEXT: 16}
_MOST_TOKENS = {Type.BOOLEAN: 4, Type.INTEGER: 16, Type.NUMBER: 24, Type.DATE: 32, Type.TEXT: 128}
_MOST_TOKENS_IN_AN_ITEM = 48  # of a text; one long name is made up for by the other rows
_AROUND_A_MEMBER = 5  # tokens: quotes, colon, comma and indentation
_SPARE_TOKENS = 32  # for a fence, or a word of chatter
_SPARE_ROWS, _LEAST_ROWS = 1.5, 8


def asked_part(whole: Field, asked: Sequence[Wanted]) -> Field:
    """Servers want an object at the top, so a schema that is one array is asked for as `items`."""
    if whole.type is Type.ARRAY:
        return Field("", Type.OBJECT, members=(replace(whole, name="items"),))
    return _pruned(whole, (), {one.path[:length] for one in asked for length in range(len(one.path) + 1)})


def brief_for(request: Request, whole: Field, profile: Profile) -> Brief:
    """A picture is taken to have the size that its frame gives it."""
    form, page = _form(asked_part(whole, request.asked), request.rows, request.text, profile), request.pages[0].page
    if request.text is not None:
        return Brief(Task.PAGE, Frame(1.0, None, (0, 0), 0), (0, 0), (), form=form)
    frame = profile.frame(Task.PAGE, page.width, page.height, 0, False)
    return Brief(Task.PAGE, frame, (round(page.width * frame.scale), round(page.height * frame.scale)), (), form=form)


def _form(part: Field, rows: int, text: str | None, profile: Profile) -> Form:
    blank = json.dumps(_blank(part), ensure_ascii=False)
    shown = [] if text is None else ["<document>", text.replace("</document>", "</ document>"), "</document>"]
    instruction = INSTRUCTION.format(source="document" if shown else "picture")
    prompt = "\n".join((*shown, instruction, blank, *_hints(part, ())))
    most_rows = max(math.ceil(_SPARE_ROWS * rows), _LEAST_ROWS)
    usual, most = _tokens(part, rows, _USUAL_TOKENS, profile), _tokens(part, most_rows, _MOST_TOKENS, profile)
    return Form(prompt, _strict(part), blank, usual, most + _SPARE_TOKENS)


def _pruned(field: Field, path: Path, kept: set[Path]) -> Field:
    members = (_pruned(m, (*path, m.name), kept) for m in field.members if (*path, m.name) in kept)
    return replace(field, members=tuple(members))


def _blank(field: Field) -> Any:
    if field.type is Type.OBJECT:
        return {member.name: _blank(member) for member in field.members}
    return [_blank(field.item)] if field.item else None


def _hints(field: Field, path: Path) -> Iterator[str]:
    said = " ".join((field.description or field.title).split())[:LONGEST_HINT]
    hints = [said] if said.casefold() != field.name.replace("_", " ").casefold() else []
    hints += ["true or false"] if field.type is Type.BOOLEAN else []
    hints += [f"one of {json.dumps(field.choices, ensure_ascii=False)}"] if field.choices else []
    if path and any(hints):
        yield f"{column_name(path)}: {'; '.join(filter(None, hints))}"
    for member in (field.item or field).members:
        yield from _hints(member, (*path, member.name))


def _strict(field: Field) -> dict[str, Any]:
    """In the subset that OpenAI's strict mode takes, which vLLM and llama.cpp take too."""
    if field.type is Type.OBJECT:
        members = {member.name: _strict(member) for member in field.members}
        return {"type": "object", "properties": members, "required": list(members), "additionalProperties": False}
    if field.item:
        return {"type": "array", "items": _strict(field.item)}
    choices = {"enum": [*field.choices, None]} if field.choices and field.type is Type.TEXT else {}
    return {"type": ["boolean" if field.type is Type.BOOLEAN else "string", "null"], **choices}


def _tokens(field: Field, rows: int, of_a_value: dict[Type, int], profile: Profile) -> int:
    name = profile.vocabulary.tokens(field.name) + _AROUND_A_MEMBER
    if field.item:
        in_an_item = of_a_value | {Type.TEXT: min(of_a_value[Type.TEXT], _MOST_TOKENS_IN_AN_ITEM)}
        return name + rows * _tokens(field.item, min(rows, _LEAST_ROWS), in_an_item, profile)
    inner = sum(_tokens(member, rows, of_a_value, profile) for member in field.members)
    return name + inner + of_a_value.get(field.type, 0)
