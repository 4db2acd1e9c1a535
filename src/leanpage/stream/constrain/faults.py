"""What a check found, and the removal of what it rejects."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from leanpage.stream.events import Path, pointer
from leanpage.stream.result import ABSENT, Note

_ROUNDS = 4  # dropping one value can make another invalid


@dataclass(frozen=True, slots=True)
class Fault:
    path: Path
    message: str
    fatal: bool  # the value at the path is wrong, and not merely incomplete


def pruned(value: Any, check: Callable[[Any], list[Fault]], problems: list[Note]) -> Any:
    """The value without its invalid parts, or ABSENT. What was emitted earlier is left as it was."""
    for _ in range(_ROUNDS):
        faults = check(value)
        fatal = {fault.path: fault for fault in faults if fault.fatal}
        if not fatal:
            problems += dict.fromkeys(Note(fault.message, pointer(fault.path)) for fault in faults)
            return value
        problems += [Note(f"{fault.message}, and is dropped", pointer(path)) for path, fault in fatal.items()]
        if () in fatal:
            break
        value = _without(value, list(fatal))
    return ABSENT


def _without(value: Any, paths: list[Path]) -> Any:
    below: dict[str | int, list[Path]] = {}
    for step, *rest in paths:
        below.setdefault(step, []).append(tuple(rest))
    members = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {
        step: _without(member, below[step]) if step in below else member
        for step, member in members
        if () not in below.get(step, ())
    }
    return kept if isinstance(value, dict) else list(kept.values())
