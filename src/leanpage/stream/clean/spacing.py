"""White space: none at either end of the answer or at the end of a line, and one blank line at most."""

import re
from collections.abc import Callable

_RUNS = re.compile(r"([ \t\n]+)")
_HARD_BREAK = "  \n"  # Markdown's


class Spacing:
    """Indentation and runs within a line carry meaning, and stay. So does everything within fenced code."""

    def __init__(self, all_is_code: Callable[[], bool]) -> None:
        self._all_is_code = all_is_code
        self._held: list[str] = []
        self._begun = self._in_code = False
        self._line_start = ""  # its first three characters, indentation aside

    def feed(self, text: str) -> str:
        if len(self._line_start) == 3 and not self._held and "\n" not in text and text[-1] not in " \t":
            return text
        passed = []
        for number, part in enumerate(_RUNS.split(text)):
            if number % 2:
                self._held.append(part)
            elif part:
                passed += [self._tidied("".join(self._held)), part]
                self._held.clear()
                if len(self._line_start) < 3:
                    self._line_start = (self._line_start + part)[:3]
                    self._in_code ^= self._line_start in ("```", "~~~")
        return "".join(passed)

    def finish(self) -> str:
        return ""

    def _tidied(self, run: str) -> str:
        begun, self._begun = self._begun, True
        indentation = run.rpartition("\n")[2]
        if not begun:
            return indentation if self._all_is_code() else ""
        if "\n" not in run:
            self._line_start = (self._line_start + run)[:3]
            return run
        self._line_start = ""
        if self._in_code or self._all_is_code():
            return run
        if run.count("\n") > 1:
            return "\n\n" + indentation
        return run if run.startswith(_HARD_BREAK) else "\n" + indentation
