"""The public surface, read from the code: python scripts/surface.py

It writes docs/reference.md, and adds what is new to tests/data/surface.txt. Nothing ever leaves that file.
"""

import dataclasses
import enum
import inspect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import typer.main

import leanpage
import leanpage.stream
from leanpage.cli import app
from leanpage.document.model import Kind, MarkStyle
from leanpage.options import Arguments
from leanpage.options.groups import PARSERS
from leanpage.server.app import create_app
from leanpage.server.settings import ServerSettings
from leanpage.sources.registry import FORMATS
from leanpage.vlm.profiles.choosing import built_in
from leanpage.vlm.profiles.formats import FORMATS as ANSWER_FORMATS
from leanpage.vlm.profiles.user import _RULES as IMAGE_RULES
from leanpage.writers.registry import WRITERS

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
    sections = (_commands, _settings, _formats, _profiles, _python, _routes)
    parts = ["# Reference", "This page is generated from the code by `make reference`."]
    return "\n\n".join([*parts, *(part for section in sections for part in section())]) + "\n"


def _commands() -> Iterator[str]:
    options = {name: [one for one in command.params if _is_shown(one)] for name, command in commands()}
    # Commands may word the same flag differently, and each wording is then a row.
    uses = Counter(_option_row(one) for listed in options.values() for one in listed)
    yield "## Commands"
    yield "Each command is listed with its own options. Its `--help` also shows which shared options it takes."
    for name, command in commands():
        words = [one.metavar or one.name.upper() for one in command.params if one.param_type_name == "argument"]
        yield f"### `{' '.join([name, *words])}`"
        yield " ".join(command.help.split())
        if own := [row for row in map(_option_row, options[name]) if uses[row] == 1]:
            yield _table(("Option", "Meaning"), own)
    yield "## Shared options"
    yield _table(("Option", "Meaning"), [row for row, count in uses.items() if count > 1])


def _is_shown(parameter) -> bool:
    return parameter.param_type_name == "option" and not parameter.hidden


def _option_row(option) -> tuple[str, str]:
    flags = ", ".join([*option.opts, *option.secondary_opts])
    return f"`{flags}{f' {option.metavar}' * bool(option.metavar)}`", option.help.replace("<", "&lt;")


def _settings() -> Iterator[str]:
    yield "## Settings"
    yield "`leanpage.toml` takes these names, and each is also a variable such as `LEANPAGE_MODE`:"
    yield _code(PARSERS) + "."
    no_keywords = [name for name in PARSERS if name not in Arguments.__annotations__]
    yield f"Python takes them as keywords too, except {_code(no_keywords)}."
    yield "The [server's](serve.md) settings go under `[serve]`. All but `keys` are variables too."
    defaults = {one.name: str(one.default or "").removesuffix(".0") for one in dataclasses.fields(ServerSettings)}
    yield _table(("Setting", "Default"), [(f"`{name}`", default or "Not set") for name, default in defaults.items()])


def _formats() -> Iterator[str]:
    yield "## Formats"
    yield _table(("Input", "Endings"), [(one.name, _code(one.suffixes)) for one in FORMATS])
    names = {one.name: f"`NAME{'_files/table-1' * one.is_many}{one.ending}`" for one in WRITERS}
    yield _table(("`--to`", "Writes"), [(f"`{name}`", file) for name, file in names.items()])
    yield f"A block's `kind` is one of {_code(Kind)}. A mark's `style` is one of {_code(MarkStyle)}."


def _profiles() -> Iterator[str]:
    alike = defaultdict(list)
    for one in built_in().values():
        scripts = ", ".join(sorted(one.scripts)) if one.scripts else "Any"
        licence = "; ".join(filter(None, (one.licence, one.restrictions)))
        alike[scripts, licence, "Yes" if one.tried else "No"].append(one.name)
    yield "## Model profiles"
    yield "Scripts are ISO 15924 codes, with `Viet` for Vietnamese."
    header = ("Profile", "Scripts it is asked to read", "Licence", "Run against the model")
    yield _table(header, [(_code(names), *facts) for facts, names in alike.items()])
    yield f"In your own profile, `format` is one of {_code(ANSWER_FORMATS)}. `image_tokens` may have these rules:"
    keys = {name: _code(one.name for one in dataclasses.fields(rule)) for name, rule in IMAGE_RULES.items()}
    yield _table(("`rule`", "Other keys"), [(f"`{name}`", listed) for name, listed in keys.items()])


def _python() -> Iterator[str]:
    yield "## Python"
    yield "These names and the two [loaders](retrieval.md) are public. Other modules may change."
    for module in (leanpage, leanpage.stream):
        members = {name: _members(getattr(module, name)) for name in module.__all__}
        rows = [(f"`{name}`", listed) for name, listed in members.items() if listed]
        yield _table((f"In `{module.__name__}`", "Parameters or members"), rows)
        yield f"There are also {_code(name for name, listed in members.items() if not listed)}."


def _members(export: object) -> str:
    if inspect.isfunction(export):
        listed = inspect.signature(export).parameters.values()
        own = [one for one in listed if one.name not in Arguments.__annotations__]
        return _code("**" * (one.kind is one.VAR_KEYWORD) + one.name for one in own)
    if isinstance(export, enum.EnumType):
        return _code(member.name for member in export)
    names = [field.name for field in dataclasses.fields(export)] if dataclasses.is_dataclass(export) else []
    return _code(names + [name + "()" * callable(member) for name, member in methods(export)])


def _routes() -> Iterator[str]:
    yield "## HTTP routes"
    yield "A running server describes each one at `/docs`."
    paths = openapi()["paths"]
    yield _table(("Path", "Methods"), [(f"`{path}`", ", ".join(map(str.upper, paths[path]))) for path in paths])


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join([_row(header), "|---" * len(header) + "|", *map(_row, rows)])


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
    pinned = set(PINNED.read_text("utf-8").splitlines()) if PINNED.exists() else set()
    PINNED.write_text("\n".join(sorted(pinned | surface())) + "\n", "utf-8")
