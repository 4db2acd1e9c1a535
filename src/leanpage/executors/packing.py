"""Pages and a model's replies as bytes, to be kept until their file is written.

A manifest stores these bytes. What another version of leanpage stored is used if it still loads, and is otherwise read
anew. So a field that changes its meaning needs a new name, and a new field needs a line in `_ADDED`.
"""

import io
import pickle
import tempfile
import weakref
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from importlib import import_module
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from leanpage.errors import writing_temporary

IN_MEMORY = 32  # pages; a longer document is kept in a temporary file
_CHECKSUM_BYTES = 4
_OURS = ("leanpage.document.", "leanpage.layout.", "leanpage.vlm.profiles.", "leanpage.vlm.questions")
_OTHERS = {("collections", "Counter"), ("numpy", "dtype"), ("numpy._core.multiarray", "scalar")}
# Since version 0.1.0:
_MOVED = {"leanpage.inference.": "leanpage.vlm.", "leanpage.profiles.": "leanpage.vlm.profiles."}
_ADDED: dict[str, dict[str, object]] = {
    "leanpage.document.model.Block": {"locator": None, "kind_confidence": None, "description": None},
    "leanpage.document.model.Line": {"turns": None},
    "leanpage.document.model.Page": {
        "label": None,
        "quality": None,
        "mesh": None,
        "attachment": None,
        "text_layer": None,
    },
    "leanpage.document.model.Table": {"continues_row": False, "sheet_rows": (), "sheet_columns": ()},
    "leanpage.layout.draft.Draft": {"roles": None, "stated_level": None, "is_aside": False},
    "leanpage.vlm.questions.Reply": {"takes_no_pictures": False},
}

T = TypeVar("T")


def pack(value: object) -> bytes:
    body = pickle.dumps(value, 5)
    return _checksum(body) + body


def unpack(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data[_CHECKSUM_BYTES:])).load()


def unpack_stored(data: bytes) -> Any:
    """None if it is damaged, or no longer fits its classes."""
    if data[:_CHECKSUM_BYTES] == _checksum(data[_CHECKSUM_BYTES:]):
        with suppress(pickle.UnpicklingError, ImportError, AttributeError, TypeError, ValueError):
            return unpack(data)
    return None


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECKSUM_BYTES)


class _Unpickler(pickle.Unpickler):
    """Others may write to an output folder, so what lies there can build plain data and call nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        return _class_of(module, name)


@cache
def _class_of(module: str, name: str) -> Any:
    if (module, name) in _OTHERS:
        return getattr(import_module(module), name)
    module = next((new + module.removeprefix(old) for old, new in _MOVED.items() if module.startswith(old)), module)
    found = getattr(import_module(module), name, None) if module.startswith(_OURS) else None
    is_ours = isinstance(found, type) and found.__module__ == module
    if not (is_ours and (is_dataclass(found) or issubclass(found, Enum | tuple))):  # type: ignore[arg-type]
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a saved page")
    added = _ADDED.get(f"{module}.{name}")
    return _with_defaults(found, added) if added else found


def _with_defaults(class_: Any, defaults: dict[str, object]) -> type:
    """Pickle makes an empty object, and then sets the fields that it has stored."""

    def new(_: type) -> object:
        instance = object.__new__(class_)
        for name, value in defaults.items():
            object.__setattr__(instance, name, value)  # the class may be frozen
        return instance

    return type(class_.__name__, (), {"__new__": new})


def spooled(items: Iterable[T]) -> Iterable[T]:
    """Takes in all the items, and gives them as often as asked. Those of a long document come back as copies."""
    items = iter(items)
    first = list(islice(items, IN_MEMORY + 1))
    return first if len(first) <= IN_MEMORY else _Spool(chain(first, items))


class _Spool(Generic[T]):
    def __init__(self, items: Iterable[T]) -> None:
        with writing_temporary():
            # It has no name, and goes with the spool. Without a buffer, closing it cannot fail.
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._sizes = [self._written(pickle.dumps(item, 5)) for item in items]

    def _written(self, data: bytes) -> int:
        done = 0
        with writing_temporary():
            while done < len(data):
                done += self._file.write(data[done:])
        return done

    def __iter__(self) -> Iterator[T]:
        start = 0
        for size in self._sizes:
            self._file.seek(start)
            start += size
            yield pickle.loads(self._file.read(size))
