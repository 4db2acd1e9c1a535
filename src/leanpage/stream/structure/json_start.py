"""Finds where the JSON value begins in an answer that may open with talk."""

import re

_LOOKAHEAD = 200  # characters after a bracket that may decide on it
_BRACKET = re.compile(r"[{\[｛［]")
_QUOTE = "[\"'“‘＂]"
_OBJECT = re.compile(rf"[{{｛]\s*(?:{_QUOTE}|/[/*]|#|[\w$@][\w$@. -]*[:：]|(?P<weak>[}}｝]))")
_ARRAY = re.compile(
    rf"[\[［]\s*(?:{_QUOTE}|[{{\[｛［]|/[/*]|(?P<weak>[\]］]|[-+.]?\d|(?:true|false|null|True|False|None)\W))"
)
_UNDECIDED = re.compile(r"[{｛]\s*[\w$@. -]*/?\Z|[\[［]\s*(?:[-+./]|[A-Za-z]{1,5})?\Z")
_FENCE_LINE = re.compile(r"\s*(?:(?:```|~~~)\w*)?\s*")


class Seeker:
    """A bracket in a sentence, as in "see [1]" or "use {name}", is taken only if nothing better follows."""

    def __init__(self) -> None:
        self._skipped: list[str] = []
        self._length = 0
        self._held = ""
        self._line = ""  # the end of the current line
        self._opens_with_quote: bool | None = None
        self._second_best: int | None = None

    @property
    def skipped(self) -> str:
        return "".join(self._skipped)

    def feed(self, text: str) -> str | None:
        """The text from the value's first character on, once that is found."""
        if self._opens_with_quote is None and (start := text.lstrip("\ufeff \t\r\n")):
            self._opens_with_quote = start[0] == '"'
        if self._opens_with_quote:  # the whole answer may be one string, brackets and all
            self._skipped.append(text)
            return None
        return self._search(self._held + text, final=False)

    def finish(self) -> str | None:
        """A last look, when the answer has ended with no value found and is no scalar."""
        text = self._held
        if self._opens_with_quote:
            text, self._skipped, self._length = self.skipped, [], 0
        found = self._search(text, final=True)
        if found is None and self._second_best is not None:
            everything = self.skipped
            self._skipped, found = [everything[: self._second_best]], everything[self._second_best :]
        return found

    @property
    def everything(self) -> str:
        return self.skipped + self._held

    def _search(self, text: str, final: bool) -> str | None:
        self._held, done = "", 0
        for bracket in _BRACKET.finditer(text):
            at = bracket.start()
            self._skip(text[done:at])
            done, ahead = at, text[at : at + _LOOKAHEAD]
            start = _OBJECT.match(ahead) or _ARRAY.match(ahead)
            alone = bool(_FENCE_LINE.fullmatch(self._line)) or self._line.rstrip().endswith((":", "："))
            if start and (alone or not start["weak"]):
                return text[at:]
            if not start and _UNDECIDED.match(ahead):
                if len(ahead) < _LOOKAHEAD and not final:
                    self._held = ahead
                    return None
                if alone:
                    return text[at:]
            if start and self._second_best is None:
                self._second_best = self._length
        self._skip(text[done:])
        return None

    def _skip(self, text: str) -> None:
        self._skipped.append(text)
        self._length += len(text)
        self._line = (self._line + text.replace("\ufeff", "")).rpartition("\n")[2][-_LOOKAHEAD:]
