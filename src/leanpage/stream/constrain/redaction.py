"""Replaces listed words and patterns. No text leaves until it is known to be clear of them."""

import re
import string
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from html.entities import codepoint2name
from itertools import groupby
from typing import Any

from leanpage.errors import UsageError
from leanpage.stream.constrain.patterns import compiled, source_of
from leanpage.stream.result import Reason, RefusalError
from leanpage.stream.stages import Constrain

_TIMED_OUT = "a redaction pattern timed out, so the rest of the answer is withheld"
_LOOK_BEHIND = 256  # characters of released text that a pattern may still look back on
_UNSEEN = re.compile("[\u00ad\u200b-\u200d\u2060]")  # soft hyphens and characters without width
_LONG_HOLD = 512  # characters; from here on a held text is searched again only when it has grown by an eighth


@dataclass(frozen=True, slots=True)
class _Search:
    whole: Any
    # Never matches. As a partial match, it finds the first place at which the pattern asks for more text.
    unsettled: Any
    overlaps: bool
    peeks: bool  # \B and $ give their answer at the end of the text without asking for more


class Secrets:
    """The compiled lists, shared by all runs."""

    def __init__(self, settings: Constrain) -> None:
        self.replacement, self.timeout = settings.replacement, settings.timeout
        if not all(word.strip() for word in settings.redact):
            raise UsageError("a word to redact is empty")
        self.searches = [
            _search(source_of(pattern), f"redaction pattern {number}", overlaps=False)
            for number, pattern in enumerate(settings.redact_patterns, 1)
        ]
        self._words = sorted(
            {
                " ".join(unicodedata.normalize(form, spelling).split())
                for word in settings.redact
                for spelling in ((word.lower(),) if word.isascii() else (word, word.casefold()))  # ß is SS in capitals
                for form in ("NFC", "NFD")
            }
        )
        if self._words:
            self.searches.append(self._word_search(gap=""))

    def searches_for(self, text: str) -> list[_Search]:
        """Allowing for unseen characters makes a long list slow, so only text that holds one pays for it."""
        return self.searches if text.isascii() or not _UNSEEN.search(text) else self._tolerant

    @cached_property
    def _tolerant(self) -> list[_Search]:
        return [*self.searches[:-1], self._word_search(_UNSEEN.pattern + "*")] if self._words else self.searches

    def _word_search(self, gap: str) -> _Search:
        return _search("(?i)" + _any_of(self._words, gap), "the list of words", overlaps=True)


class Redactor:
    """A text filter. Matches that overlap become one replacement."""

    def __init__(self, secrets: Secrets) -> None:
        self.count = 0
        self._secrets, self._searches = secrets, secrets.searches
        self._text = ""  # some released text, then the held text
        self._released = 0
        self._cursors = [0] * len(secrets.searches)
        self._spans: list[tuple[int, int]] = []
        self._next_search = 0

    def feed(self, text: str) -> str:
        self._text += text
        if self._searches is self._secrets.searches:
            self._searches = self._secrets.searches_for(text)
        return self._advance(final=False) if len(self._text) >= self._next_search else ""

    def finish(self, cut: bool = False) -> str:
        """What is held when an answer is cut off may be the start of a secret, and is withheld."""
        return self._advance(final=not cut)

    def scalar(self, value: Any) -> Any:
        """A whole JSON scalar. It is searched as decoded, so that escapes hide nothing."""
        if value is None or isinstance(value, bool):
            return value
        text, secrets = value if isinstance(value, str) else repr(value), self._secrets
        searches = secrets.searches_for(text)
        try:
            if not any(search.whole.search(text, timeout=secrets.timeout) for search in searches):
                return value
        except TimeoutError:
            raise RefusalError(Reason.REDACTION_FAILED, _TIMED_OUT) from None
        once = Redactor(secrets)
        once._text, once._searches = text, searches
        text = once.finish()
        self.count += once.count
        return text if once.count else value

    def _advance(self, final: bool) -> str:
        try:
            for number, search in enumerate(self._searches):
                self._cursors[number] = self._scan(search, self._cursors[number], final)
        except TimeoutError:
            self._text, self._released, self._spans, self._cursors = "", 0, [], [0] * len(self._cursors)
            raise RefusalError(Reason.REDACTION_FAILED, _TIMED_OUT) from None
        clear, passed = min(self._cursors), []
        if self._spans:
            self._spans.sort(reverse=True)
            while self._spans and self._spans[-1][0] < clear:
                start, end = self._spans.pop()
                if start >= self._released:
                    passed += [self._text[self._released : start], self._secrets.replacement]
                    self.count += 1
                self._released = max(self._released, end)
        passed.append(self._text[self._released : clear])
        self._released = max(self._released, clear)
        if clear > 2 * _LOOK_BEHIND:
            self._forget(clear - _LOOK_BEHIND)
            clear = _LOOK_BEHIND
        held = len(self._text) - clear
        self._next_search = len(self._text) + held // 8 if held > _LONG_HOLD else 0
        return "".join(passed)

    def _scan(self, search: _Search, cursor: int, final: bool) -> int:
        """Note the matches that more text cannot change, and return the place before which none can begin."""
        text, timeout, hold = self._text, self._secrets.timeout, -1
        while True:
            if hold < cursor:
                hold = len(text) if final else _first_unsettled(search, text, cursor, timeout)
            match = search.whole.search(text, cursor, timeout=timeout) if cursor < hold else None
            if not match or match.start() >= hold:
                return hold
            start, end = match.span()
            if end > start:
                self._spans.append((start, end))
            cursor = start + 1 if search.overlaps else max(end, start + 1)

    def _forget(self, count: int) -> None:
        self._text, self._released = self._text[count:], self._released - count
        self._cursors = [cursor - count for cursor in self._cursors]
        self._spans = [(start - count, end - count) for start, end in self._spans]


def _first_unsettled(search: _Search, text: str, cursor: int, timeout: float) -> int:
    first = len(text)
    for end in (len(text), max(cursor, len(text) - 1)) if search.peeks else (len(text),):
        match = search.unsettled.search(text, cursor, end, partial=True, timeout=timeout)
        first = min(first, match.start() if match else end)
    return first


def _search(source: str, label: str, overlaps: bool) -> _Search:
    whole = compiled(source, label)
    comment_end = "\n" if whole.flags & re.VERBOSE else ""
    unsettled = compiled(rf"(?>{source}{comment_end})\Z[\s\S]", label)
    return _Search(whole, unsettled, overlaps, peeks=bool(re.search(r"\\B|(?<!\\)\$", source)))


def _any_of(words: Iterable[str], gap: str, lead: str = "") -> str:
    """Sorted words as a tree of their shared beginnings, so that a long list costs little more than a short one."""
    branches, optional = [], False
    for letter, group in groupby(words, key=lambda word: word[:1]):
        if not letter:
            optional = True
            continue
        alike = list(group)
        shared = next((at for at, (a, b) in enumerate(zip(alike[0], alike[-1], strict=False)) if a != b), len(alike[0]))
        beginning = gap.join(map(_spellings, alike[0][:shared]))
        branches.append(beginning + _any_of((word[shared:] for word in alike), gap, lead=gap))
    choice = f"{lead}(?:{'|'.join(branches)})" if branches else ""
    return f"(?:{choice})?" if choice and optional else choice


def _spellings(sign: str) -> str:
    """Markdown and HTML escape punctuation, and the reader still sees it."""
    if sign not in string.punctuation:
        return r"\s+" if sign == " " else re.escape(sign)
    name = "apos" if sign == "'" else codepoint2name.get(ord(sign))
    entities = [f"#{ord(sign)}", f"#x{ord(sign):x}", *([name] if name else [])]
    return rf"(?:&(?:{'|'.join(entities)});|\\?{re.escape(sign)})"
