"""The OpenAPI document, and a page made from it that needs no script and no other site."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from leanpage.server.api.common import BODIES

_HEAD = """<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>leanpage API</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<style>body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; }
details { border-top: 1px solid #8886; padding: .5rem 0; overflow-x: auto; } summary { cursor: pointer; }
th, td { padding: .15rem 1rem .15rem 0; text-align: start; vertical-align: top; }</style>
<h1>leanpage API</h1><p>Programs can read <a href="openapi.json">openapi.json</a>. Where the server has keys, send
<code>Authorization: Bearer KEY</code>. An error is <code>{"error": {"message", "type", "param", "code"}}</code>.</p>"""


class ErrorDetails(BaseModel):
    message: str
    type: str
    param: str | None
    code: str


class Refusal(BaseModel):
    error: ErrorDetails


def openapi_of(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, routes=app.routes)
    shapes = [(shape, "validation") for shape in dict.fromkeys(BODIES)]
    bodies = models_json_schema(shapes, ref_template="#/components/schemas/{model}")[1]  # type: ignore[arg-type]
    document["components"]["schemas"] |= bodies["$defs"]
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return document | {"security": [{"key": []}, {}]}


def page_of(document: Mapping[str, Any]) -> str:
    groups: dict[str, list[str]] = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            title = f"<code><b>{method.upper()}</b> {escape(path)}</code> {escape(operation['summary'])}"
            body = f"<p>{escape(operation.get('description', ''))}</p>{''.join(_tables(operation, document))}"
            groups.setdefault(operation["tags"][0], []).append(f"<details><summary>{title}</summary>{body}</details>")
    return _HEAD + "".join(f"<h2>{escape(tag)}</h2>{''.join(parts)}" for tag, parts in groups.items())


def _tables(operation: Mapping[str, Any], document: Mapping[str, Any]) -> Iterator[str]:
    def fields(content: Mapping[str, Any]) -> Mapping[str, Any]:
        name = next((kind.get("schema", {}).get("$ref", "") for kind in content.values()), "").rpartition("/")[2]
        return dict(document["components"]["schemas"].get(name, {}).get("properties", {}))

    body, answer = operation.get("requestBody", {}), next(iter(operation["responses"].values()))
    for caption, rows in (
        ("Parameters", {f"{p['name']} ({p['in']})": p["schema"] for p in operation.get("parameters", ())}),
        (f"Body: {', '.join(body.get('content', ()))}", fields(body.get("content", {}))),
        (f"Answer: {', '.join(answer.get('content', ()))}", fields(answer.get("content", {}))),
    ):
        if rows or caption.startswith("Answer: "):
            cells = ((name, _type_of(schema), schema.get("description", "")) for name, schema in rows.items())
            lines = "".join(f"<tr><td>{'</td><td>'.join(map(escape, row))}</td></tr>" for row in cells)
            yield f"<p><b>{escape(caption)}</b></p><table>{lines}</table>"


def _type_of(schema: Mapping[str, Any]) -> str:
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(_type_of(choice) for choice in choices if choice.get("type") != "null")
    plain = schema.get("format") or schema.get("type") or schema.get("$ref", "any").rpartition("/")[2]
    return " | ".join(map(str, schema.get("enum", [plain])))
