"""Pages and a model's replies as bytes, to be kept until their file is written."""

import io
import pickle
import tempfile
import weakref
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from leanpage.document import model
from leanpage.layout import draft

VERSION = 1  # raise it when a field changes its meaning; `shape` notices a change of names
IN_MEMORY = 32  # pages; a longer document is kept in a temporary file
_SEAL_BYTES = 4
_OURS = ("leanpage.document.", "leanpage.layout.", "leanpage.profiles.", "leanpage.inference.questions")
_OTHERS = {("collections", "Counter"), ("numpy", "dtype"), ("numpy._core.multiarray", "scalar")}

T = TypeVar("T")


def shape() -> list[object]:
    """What was packed under another shape, by another leanpage, is read anew."""
    classes = [value for module in (model, draft) for value in vars(module).values() if is_dataclass(value)]
    return [VERSION, draft.Style._fields, *([field.name for field in fields(class_)] for class_ in classes)]  # type: ignore[attr-defined]


def pack(value: object) -> bytes:
    body = pickle.dumps(value, 5)
    return _seal(body) + body


def is_intact(data: bytes) -> bool:
    return data[:_SEAL_BYTES] == _seal(data[_SEAL_BYTES:])


def unpack(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data[_SEAL_BYTES:])).load()


def _seal(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_SEAL_BYTES)


class _Unpickler(pickle.Unpickler):
    """Others may write to an output folder, so what lies there can build plain data and call nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _OTHERS:
            return super().find_class(module, name)
        found = super().find_class(module, name) if module.startswith(_OURS) and "." not in name else None
        is_ours = isinstance(found, type) and found.__module__ == module
        if is_ours and (is_dataclass(found) or issubclass(found, Enum | tuple)):  # type: ignore[arg-type]
            return found
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a saved page")


def kept(items: Iterable[T]) -> Iterable[T]:
    """Takes in all the items, and gives them as often as asked. Those of a long document come back as copies."""
    items = iter(items)
    first = list(islice(items, IN_MEMORY + 1))
    return first if len(first) <= IN_MEMORY else _Spool(chain(first, items))


class _Spool(Generic[T]):
    def __init__(self, items: Iterable[T]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it has no name, and goes with the spool
        weakref.finalize(self, self._file.close)
        self._sizes = [self._file.write(pickle.dumps(item, 5)) for item in items]

    def __iter__(self) -> Iterator[T]:
        start = 0
        for size in self._sizes:
            self._file.seek(start)
            start += size
            yield pickle.loads(self._file.read(size))
