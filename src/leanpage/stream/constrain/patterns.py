"""Regular expressions that can time out, which those of the standard library cannot."""

import re
from functools import lru_cache
from typing import Any

from leanpage.errors import UsageError

_FLAGS = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}


def source_of(pattern: str | re.Pattern[str]) -> str:
    if isinstance(pattern, str):
        return pattern
    letters = "".join(letter for flag, letter in _FLAGS.items() if pattern.flags & flag)
    return f"(?{letters}){pattern.pattern}" if letters else pattern.pattern


@lru_cache(maxsize=512)
def compiled(source: str, label: str = "") -> Any:
    """`label` names a pattern that is not to be shown."""
    import regex

    try:
        return regex.compile(source)
    except (regex.error, RecursionError, OverflowError) as error:
        raise UsageError(f"{label or repr(source)} is not a regular expression: {error}") from None
