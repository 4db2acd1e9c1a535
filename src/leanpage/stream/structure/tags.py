"""XML and HTML-like tags, as models write them: closers may be missing, and "<" may be a sign."""

import html
import re
from collections.abc import Callable, Sequence
from typing import Any

from leanpage.stream.events import Element, Event
from leanpage.stream.result import ABSENT, Note, Reason, RefusalError
from leanpage.stream.stages import MAX_DEPTH, Tags
from leanpage.stream.structure.parser import Parser

_LONGEST_TAG = 8192  # characters; anything longer is text
_NAME = r"[^\W\d][\w:.-]*+"
_ATTRIBUTES = r"""(?:[\s/](?:=\s*"[^"]*+"|=\s*'[^']*+'|=(?!\s*["'])|[^<>=])*+)?"""
_TAG = re.compile(rf"<(/?)({_NAME})({_ATTRIBUTES})>|<[?!](?!--|\[CDATA\[)[^<>]*+>")
_UNFINISHED = re.compile(rf"""</?(?:{_NAME}(?!=){_ATTRIBUTES}(?:=\s*"[^"]*+|=\s*'[^']*+)?)?\Z|<[?!][^<>]*+\Z""")
_ATTRIBUTE = re.compile(r"""([^\s=/"']+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""")
_SECTIONS = {"<!--": "-->", "<![CDATA[": "]]>"}
_ENTITY = re.compile(r"&#?\w{1,32};")  # with its semicolon, so that the "&copy=1" of an address stays

_HTML_VOID = ("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr")
# HTML lets these go unclosed. Each is ended by the opening of the tags beside it.
_CELL_ENDS = {"td", "th", "tr", "tbody", "tfoot"}
_ENDED_BY = {
    "td": _CELL_ENDS,
    "th": _CELL_ENDS,
    "tr": {"tr", "tbody", "tfoot"},
    "thead": {"tbody", "tfoot"},
    "tbody": {"tbody", "tfoot"},
    "li": {"li"},
    "dt": {"dt", "dd"},
    "dd": {"dt", "dd"},
    "option": {"option"},
    "p": _CELL_ENDS | {"p", "li", "div", "table", "ul", "ol", "pre", "h1", "h2", "h3", "h4", "h5", "h6"},
}


class TagParser(Parser):
    def __init__(self, events: list[Event], settings: Tags, censor: Callable[[str], str], stops: bool) -> None:
        super().__init__(events)
        self._settings, self._censor, self._stops = settings, censor, stops
        self._is_void = _matcher(_HTML_VOID if settings.void is None else settings.void)
        self._is_known = _matcher(("*",) if settings.known is None else settings.known)
        self._open = [Element("")]
        self._text: list[str] = []  # since the last tag
        self._rest = ""
        self._section_end = ""
        self._refused = False

    def feed(self, text: str) -> None:
        if not self._rest and not self._section_end and "<" not in text:
            self._text.append(text)
            return
        if self._rest and not self._section_end and ">" not in text and len(self._rest) < _LONGEST_TAG:
            self._rest += text  # only ">" can complete anything
            return
        self._scan(self._rest + text)

    def _scan(self, text: str) -> None:
        at = 0
        while at < len(text) and not (self.closed and self._stops):
            following = self._section(text, at) if self._section_end else self._markup(text, at)
            if following == at:
                break
            at = following
        self._rest = text[at:]
        if self.closed and self._stops:
            self.unread, self._rest = self.unread + len(self._rest), ""

    def finish(self, cut: bool) -> Any:
        if not self._refused:
            self._scan(self._rest)
        if not (self._section_end or cut or len(self._open) > 1):
            self._text.append(self._rest)  # outside any element, "a <b" is likelier than a tag that was cut
        unclosed = [element for element in self._open[1:] if cut or element.tag.lower() not in _ENDED_BY]
        if unclosed:
            self.problems.append(Note(f"<{unclosed[0].tag}> was never closed"))
            if "".join(self._text).strip():
                self.problems.append(Note(f"the text in <{self._open[-1].tag}> was cut short, and is dropped"))
            self._text.clear()
        self._end_text()
        while len(self._open) > 1:
            self._close(complete=not unclosed)
        top = self._open[0].children
        if self._settings.root:
            top = [child for child in top if isinstance(child, Element) and child.tag == self._settings.root]
            self.problems += [] if top else [Note(f"the answer holds no <{self._settings.root}>")]
        return [child for child in top if isinstance(child, Element) or child.strip()] or ABSENT

    def nests(self, unit: str) -> bool:
        tags = [tag for tag in _TAG.finditer(unit) if tag[2] and self._encloses(tag) and tag[2] not in _ENDED_BY]
        return 2 * sum(bool(tag[1]) for tag in tags) != len(tags)

    def _markup(self, text: str, at: int) -> int:
        if (start := text.find("<", at)) != at:
            self._text.append(text[at:] if start < 0 else text[at:start])
            return len(text) if start < 0 else start
        for opener, end in _SECTIONS.items():
            if text.startswith(opener, at):
                self._end_text()
                self._section_end = end
                return at + len(opener)
        tag = _TAG.match(text, at, at + _LONGEST_TAG)
        if tag and (not tag[2] or self._is_known(tag[2])):
            if tag[2]:
                self._tag(tag)
            return tag.end()
        if not tag and len(text) - at < _LONGEST_TAG and _UNFINISHED.match(text, at):
            return at
        self._text.append("<")
        return at + 1

    def _section(self, text: str, at: int) -> int:
        end = text.find(self._section_end, at)
        taken = end if end >= 0 else max(at, len(text) - 2)
        if self._section_end == "]]>":
            self._text.append(text[at:taken])
        if end < 0:
            return taken
        self._end_text(entities=False)
        self._section_end = ""
        return end + 3

    def _encloses(self, tag: re.Match[str]) -> bool:
        return self._is_known(tag[2]) and not self._is_void(tag[2]) and not tag[3].endswith("/")

    def _tag(self, tag: re.Match[str]) -> None:
        self._end_text()
        name = tag[2]
        if tag[1]:
            self._close_named(name)
            return
        while name.lower() in _ENDED_BY.get(self._open[-1].tag.lower(), ()):
            self._close()
        if len(self._open) > MAX_DEPTH:
            self._refused = True
            raise RefusalError(Reason.TOO_DEEP, f"the answer nests deeper than {MAX_DEPTH} levels")
        pairs = _ATTRIBUTE.findall(tag[3].removesuffix("/")) if tag[3] else ()
        self._open.append(Element(name, {key: self._decoded("".join(values)) for key, *values in pairs}))
        if not self._encloses(tag):
            self._close()

    def _close_named(self, name: str) -> None:
        folded = name.lower()
        if not any(element.tag.lower() == folded for element in reversed(self._open)):
            self.repairs += [] if self._is_void(name) else [Note(f"ignored </{name}>, which closes nothing")]
            return
        while (inner := self._open[-1].tag).lower() != folded:
            self.repairs += [] if inner.lower() in _ENDED_BY else [Note(f"repaired a missing </{inner}>")]
            self._close()
        self._close()

    def _close(self, complete: bool = True) -> None:
        element = self._open.pop()
        element.complete = complete
        if complete or element.children:
            self._open[-1].children.append(element)
        if complete:
            self._events.append(element)
            self.closed |= len(self._open) == 1 and element.tag == self._settings.root

    def _end_text(self, entities: bool = True) -> None:
        if text := "".join(self._text):
            self._open[-1].children.append(self._decoded(text) if entities else text)
        self._text.clear()

    def _decoded(self, text: str) -> str:
        if not self._settings.entities or "&" not in text:
            return text
        return self._censor(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))


def _matcher(names: Sequence[str]) -> Callable[[str], bool]:
    pattern = re.compile("|".join(re.escape(name).replace(r"\*", ".*") for name in names), re.I)
    return lambda name: bool(pattern.fullmatch(name))
