"""Takes a long prompt from its makers' package, if that is installed.

The package's source is read and never run, so that a heavy or broken one can neither stall nor break us.
"""

import ast
import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from leanpage.vlm.profiles.profile import Task

_LARGEST_SOURCE = 500_000  # bytes


@dataclass(frozen=True)
class MakersPrompt(Mapping[Task, str]):
    """The same prompt for every task, looked up on first use."""

    distribution: str
    versions: tuple[str, ...]  # how those begin whose prompt suits the model
    file: str  # from the top package on
    name: str  # of a constant, or of a function that only returns one
    fallback: str
    blanks: tuple[tuple[str, str], ...] = ()  # that the makers' client fills in

    def __getitem__(self, task: Task) -> str:
        if task not in list(Task):
            raise KeyError(task)
        return self.makers or self.fallback

    def __iter__(self) -> Iterator[Task]:
        return iter(Task)

    def __len__(self) -> int:
        return len(Task)

    @cached_property
    def makers(self) -> str | None:
        try:
            prompt = _constants(self._source()).get(self.name)
        except (ImportError, OSError, SyntaxError, ValueError, TypeError, RecursionError):
            return None
        for blank, value in self.blanks:
            prompt = prompt.replace(blank, value) if isinstance(prompt, str) else None
        return prompt if isinstance(prompt, str) else None

    def _source(self) -> bytes:
        from importlib import metadata, util

        package, _, file = self.file.partition("/")
        spec = util.find_spec(package)  # of a top package, which this does not import
        if not spec or not str(metadata.version(self.distribution)).startswith(self.versions):
            return b""
        paths = (Path(folder, file) for folder in spec.submodule_search_locations or ())
        return next((p.read_bytes() for p in paths if p.is_file() and p.stat().st_size <= _LARGEST_SOURCE), b"")


def _constants(source: bytes) -> dict[str, object]:
    known: dict[str, object] = {}
    for statement in ast.parse(source).body:
        with contextlib.suppress(ValueError, KeyError):
            match statement:
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=value)
                    | ast.FunctionDef(name=name, body=[ast.Return(value=ast.expr() as value)])
                    | ast.FunctionDef(name=name, body=[ast.Expr(), ast.Return(value=ast.expr() as value)])
                ):
                    known[name] = _value(value, known)
    return known


def _value(node: ast.expr, known: Mapping[str, object]) -> object:
    match node:
        case ast.Name(id=name):
            return known[name]
        case ast.JoinedStr(values=parts):
            return "".join(str(_value(part, known)) for part in parts)
        case ast.FormattedValue(value=inner, conversion=-1, format_spec=None):
            return _value(inner, known)
        case ast.Call(func=ast.Attribute(value=inner, attr="strip"), args=[]):
            return str(_value(inner, known)).strip()
    return ast.literal_eval(node)
