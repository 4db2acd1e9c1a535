"""Builds the JSON value from its tokens, mending the punctuation between them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol

from leanpage.stream.events import Event, Field, Path, pointer
from leanpage.stream.result import ABSENT, Note, Reason, RefusalError
from leanpage.stream.stages import MAX_DEPTH
from leanpage.stream.structure.json_scalars import Report


class Gate(Protocol):
    """The constraints' say on each part, before it is emitted or stored."""

    def censor(self, scalar: Any) -> Any:
        """The key or scalar, redacted."""

    def enter(self, rules: Any, step: str | int | None, is_object: bool) -> Any:
        """The rules for a container at a step below those rules; the step is None for the top-level value."""

    def objection(self, rules: Any, step: str | int, scalar: Any) -> str | None:
        """Why a scalar may not stand at a step below the rules."""


class _Next(Enum):
    KEY = auto()
    COLON = auto()
    VALUE = auto()
    COMMA = auto()


@dataclass(slots=True)
class _Open:
    value: Any
    path: Path
    rules: Any  # ABSENT if the container itself is not allowed here
    step: Any  # the key or index being read
    next: _Next
    after_comma: bool = False


class Tree:
    def __init__(self, events: list[Event], repairs: list[Note], problems: list[Note], gate: Gate | None) -> None:
        self.closed = False
        self.mismatched = False  # a closing bracket was not the one that was due
        self.value: Any = ABSENT
        self._events, self._repairs, self._problems, self._gate = events, repairs, problems, gate
        self._open: list[_Open] = []

    @property
    def in_object(self) -> bool:
        return type(self._open[-1].value) is dict

    @property
    def wants_key(self) -> bool:
        top = self._open[-1]
        return top.next is _Next.KEY or (top.next is _Next.COMMA and type(top.value) is dict)

    @property
    def place(self) -> str:
        """The pointer to what is being read."""
        if not self._open:
            return ""
        top = self._open[-1]
        return pointer((*top.path, top.step) if top.next in (_Next.COLON, _Next.VALUE) else top.path)

    def repaired(self, fault: str) -> None:
        self._repairs.append(Note(f"repaired {fault}", self.place))

    def malformed(self, what: str) -> RefusalError:
        return RefusalError(Reason.MALFORMED, f"found {what}; the rest was not read", self.place)

    def punctuation(self, sign: str, fault: str | None) -> None:
        if fault:
            self.repaired(fault)
        if sign == ",":
            self._comma(self._open[-1])
        elif sign == ":":
            if self._open[-1].next is not _Next.COLON:
                raise self.malformed("a colon without a key")
            self._open[-1].next = _Next.VALUE
        elif sign in "{[":
            self._begin(sign == "{")
        else:
            self._end(dict if sign == "}" else list)

    def scalar(self, read: Callable[[Report], Any], quoted: bool) -> None:
        top = self._before_token()
        if top.next is _Next.KEY:
            faults = [] if quoted else ["a key without quotes"]
            key = read(faults.append)
            top.step, top.next, top.after_comma = self._gate.censor(key) if self._gate else key, _Next.COLON, False
            if top.step in top.value and top.step != key:
                self._problems.append(Note("equals an earlier key once redacted, whose value is dropped", self.place))
            elif top.step in top.value:
                faults.append("a repeated key; the last counts")
            for fault in faults:
                self.repaired(fault)
            return
        value = read(self.repaired)
        objection = "is no value that JSON can hold" if value is ABSENT else None
        if self._gate and not objection:
            value = self._gate.censor(value)
            objection = self._gate.objection(top.rules, top.step, value) if top.rules is not ABSENT else None
        self._store(top, value, objection)

    def close_all(self, inside_scalar: bool) -> None:
        """The answer has ended early. Containers that got nothing are dropped, since [] would claim "none"."""
        top = self._open[-1]
        if top.next is _Next.COLON or (top.next is _Next.VALUE and (inside_scalar or self.in_object)):
            self._problems.append(Note("was cut short, and is dropped", self.place))
        self._problems.append(Note("the JSON value was never closed"))
        while self._open:
            top = self._open.pop()
            self._repairs.append(Note("repaired a missing closing bracket", pointer(top.path)))
            if top.value and top.rules is not ABSENT and self._open:
                self._store(self._open[-1], top.value, None, emit=False)
            elif top.value and not self._open:
                self.value = top.value

    def _before_token(self) -> _Open:
        top = self._open[-1]
        if top.next is _Next.COMMA:
            self.repaired("a missing comma")
            self._comma(top)
        elif top.next is _Next.COLON:
            raise self.malformed("a key without a colon")
        return top

    def _comma(self, top: _Open) -> None:
        is_object = type(top.value) is dict
        if top.next is _Next.COLON:
            raise self.malformed("a key without a colon")
        if top.next is _Next.KEY:
            self.repaired("a needless comma")
        elif top.next is _Next.VALUE:
            self._store(top, ABSENT, "has no value")
        top.next, top.after_comma = _Next.KEY if is_object else _Next.VALUE, True

    def _begin(self, is_object: bool) -> None:
        path: Path = ()
        rules = step = None
        if self._open:
            top = self._before_token()
            if top.next is _Next.KEY:
                raise self.malformed("a bracket in place of a key")
            path, rules, step = (*top.path, top.step), top.rules, top.step
        if len(self._open) >= MAX_DEPTH:
            raise RefusalError(Reason.TOO_DEEP, f"the answer nests deeper than {MAX_DEPTH} levels")
        if self._gate and rules is not ABSENT:
            rules = self._gate.enter(rules, step, is_object)
        self._open.append(_Open({} if is_object else [], path, rules, 0, _Next.KEY if is_object else _Next.VALUE))

    def _end(self, kind: type) -> None:
        self.mismatched |= type(self._open[-1].value) is not kind
        if not any(type(container.value) is kind for container in reversed(self._open)):
            self.repaired("a wrong closing bracket")
            kind = type(self._open[-1].value)
        while True:
            top = self._open[-1]
            if top.next is _Next.COLON or (top.next is _Next.VALUE and type(top.value) is dict):
                self._store(top, ABSENT, "has no value")
            elif top.after_comma:
                self._repairs.append(Note("repaired a trailing comma", pointer(top.path)))
            if type(top.value) is not kind:
                self._repairs.append(Note("repaired a missing closing bracket", pointer(top.path)))
            self._open.pop()
            if self._open:
                self._store(self._open[-1], top.value, "is not allowed here" if top.rules is ABSENT else None)
            else:
                self.value, self.closed = top.value, True
                self._events += [Field((), top.value)] if top.rules is not ABSENT else []
            if type(top.value) is kind:
                return

    def _store(self, top: _Open, value: Any, objection: str | None, emit: bool = True) -> None:
        path, is_object = (*top.path, top.step), type(top.value) is dict
        if objection and top.rules is not ABSENT:
            self._problems.append(Note(f"{objection}, and is dropped", pointer(path)))
        if not objection:
            if is_object:
                top.value[top.step] = value
            else:
                top.value.append(value)
            if emit and top.rules is not ABSENT:
                self._events.append(Field(path, value))
        elif is_object:
            top.value.pop(top.step, None)  # the last of two equal keys counts
        if not is_object:
            top.step += 1
        top.next, top.after_comma = _Next.COMMA, False
