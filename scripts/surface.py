"""The public surface, read from the code: python scripts/surface.py

It writes docs/reference.md, and adds what is new to tests/data/surface.txt. Nothing ever leaves that file.
"""

import dataclasses
import enum
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import typer.main

import leanpage
import leanpage.stream
from leanpage.cli import app
from leanpage.options import Arguments
from leanpage.server.app import create_app

ROOT = Path(__file__).resolve().parent.parent
REFERENCE, PINNED = ROOT / "docs/reference.md", ROOT / "tests/data/surface.txt"


def commands(group=None, name="leanpage") -> Iterator[tuple[str, object]]:
    for word, command in getattr(group or typer.main.get_command(app), "commands", {}).items():
        yield f"{name} {word}", command
        yield from commands(command, f"{name} {word}")


def exports() -> Iterator[tuple[str, object]]:
    for module in (leanpage, leanpage.stream):
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in module.__all__)


def methods(kind: type) -> Iterator[tuple[str, object]]:
    own = [base for base in kind.__mro__ if base.__module__.startswith("leanpage")]
    for name in dict.fromkeys(name for base in own for name in vars(base) if not name.startswith("_")):
        member = getattr(kind, name, None)
        if inspect.isroutine(member) or isinstance(member, property):
            yield name, member


def openapi() -> dict:
    from types import SimpleNamespace

    # Routes are only listed, so the service behind them is never called.
    return create_app(SimpleNamespace(settings=None, metrics=SimpleNamespace(count_request=None))).openapi()


def routes() -> Iterator[tuple[str, dict]]:
    for path, operations in openapi()["paths"].items():
        yield from ((f"{method.upper()} {path}", operation) for method, operation in operations.items())


def parameters(name: str, function: object) -> Iterator[str]:
    """One that becomes required, or moves, changes its line."""
    listed = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for place, one in enumerate(listed):
        position = f" at {place}" * (one.kind is one.POSITIONAL_OR_KEYWORD)
        yield f"{name}({one.name}{position}{'' if one.default is one.empty else ', optional'})"


def surface() -> set[str]:
    lines = {f"option {name}" for name in Arguments.__annotations__}
    for name, command in commands():
        lines |= {name, *(f"{name} {flag}" for one in command.params for flag in (*one.opts, *one.secondary_opts))}
    for name, export in exports():
        lines.add(name)
        if inspect.isfunction(export) or dataclasses.is_dataclass(export):
            lines.update(parameters(name, export))
        if isinstance(export, enum.EnumType):
            lines.update(f"{name}.{member.name} = {member.value}" for member in export)
        elif inspect.isclass(export):
            lines.update(
                f"{name} is a {base.__name__}" for base in export.__mro__[1:] if base.__name__ in leanpage.__all__
            )
            for word, member in methods(export):
                lines |= {f"{name}.{word}", *(parameters(f"{name}.{word}", member) if callable(member) else ())}
    for name, operation in routes():
        lines |= {name, *(f"{name} {one['name']}" for one in operation.get("parameters", ()))}
    for name, schema in openapi()["components"]["schemas"].items():
        lines.update(f"JSON {name}.{member}" for member in schema.get("properties", ()))
    return lines


def reference() -> str:
    lines = ["# Reference", "", "Made from the code by `make reference`.", "", "## Commands"]
    shown: set[tuple[str, str]] = set()
    for name, command in commands():
        words = [one.metavar or one.name.upper() for one in command.params if one.param_type_name == "argument"]
        lines += ["", f"### `{' '.join([name, *words])}`", "", " ".join(command.help.split())]
        visible = [one for one in command.params if one.param_type_name == "option" and not one.hidden]
        known = [one for one in visible if (one.name, one.help) in shown]
        rows = [
            _row(f"`{', '.join([*o.opts, *o.secondary_opts])}{f' {o.metavar}' * bool(o.metavar)}`", o.help)
            for o in visible
            if o not in known
        ]
        lines += ["", "| Option | Meaning |", "|---|---|", *rows] * bool(rows)
        lines += ["", f"As above: {', '.join(f'`{one.opts[0]}`' for one in known)}."] * bool(known)
        shown.update((one.name, one.help) for one in visible)
    lines += ["", "## Python", "", f"`**options` are {', '.join(f'`{name}`' for name in Arguments.__annotations__)}."]
    lines += ["", "| Name | Has | Meaning |", "|---|---|---|"]
    lines += [_row(f"`{name}`", _members(export), _summary(export)) for name, export in exports()]
    lines += [
        "",
        "## HTTP",
        "",
        "A running server describes each in full, at `/docs`.",
        "",
        "| Route | Does |",
        "|---|---|",
    ]
    lines += [_row(f"`{name}`", one.get("description", one["summary"]).partition("\n")[0]) for name, one in routes()]
    return "\n".join(lines) + "\n"


def _members(export: object) -> str:
    if inspect.isfunction(export):
        names = [
            "**" * (one.kind is one.VAR_KEYWORD) + one.name for one in inspect.signature(export).parameters.values()
        ]
    elif isinstance(export, enum.EnumType):
        names = [member.name for member in export]
    else:
        names = [field.name for field in dataclasses.fields(export)] if dataclasses.is_dataclass(export) else []
        names += [name + "()" * callable(member) for name, member in methods(export)]
    return ", ".join(f"`{name}`" for name in names)


def _summary(export: object) -> str:
    """A dataclass without a docstring has its signature as one."""
    first = (export.__doc__ or "").strip().partition("\n")[0]
    return "" if re.match(r"\w+\(", first) else first


def _row(*cells: str | None) -> str:
    return "| " + " | ".join((cell or "").replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
    pinned = set(PINNED.read_text("utf-8").splitlines()) if PINNED.exists() else set()
    PINNED.write_text("\n".join(sorted(pinned | surface())) + "\n", "utf-8")
