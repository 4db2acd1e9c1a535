"""Inline Markdown, HTML and LaTeX, read into plain text with marks. No part of the text is searched twice."""

import html
import re
from collections import defaultdict
from itertools import accumulate

from leanpage.document.content import TICKED, UNTICKED
from leanpage.document.model import Mark, MarkStyle
from leanpage.vlm.profiles import formulas

Marked = tuple[str, tuple[Mark, ...]]

_STYLES = {
    **dict.fromkeys(("b", "strong", "**", "__"), (MarkStyle.BOLD,)),
    **dict.fromkeys(("i", "em", "*", "_"), (MarkStyle.ITALIC,)),
    **dict.fromkeys(("***", "___"), (MarkStyle.BOLD, MarkStyle.ITALIC)),
    "sup": (MarkStyle.SUPERSCRIPT,),
    "sub": (MarkStyle.SUBSCRIPT,),
    "a": (MarkStyle.LINK,),
}
_NAMES = "b|strong|i|em|sup|sub|a|u|s|del|span|small|big|code|chem|font|mark|center|br|img|input|math"
# Attributes must have values, so that "a<b and c>d" stays text.
_ATTRIBUTES = r"""(?:\s++(?:[\w-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)|checked|disabled|display))*+"""
_HTML = rf"(?P<tag><(?P<slash>/?)(?P<name>(?i:{_NAMES})){_ATTRIBUTES}\s*+/?>)|(?P<entity>&#?\w{{1,32}};)"
_LATEX = r"(?P<formula>\\[(\[]|\$\$?)"
_MARKDOWN = (
    r"(?P<escape>\\[!-/:-@\[-`{-~])|(?P<code>`[^`]++`)|(?P<emphasis>\*++|_++)|(?P<bracket>!?\[)"
    r"""|(?P<target>\]\((?P<url>(?:[^\s()]|\([^\s()]*+\))*+)(?:\s++"[^"]{0,200}")?\))|(?P<unlinked>\])"""
    r"|<(?P<address>https?://[^\s<>]++)>"
)
_SYNTAX = {
    "html": re.compile(_HTML),
    "cell": re.compile(rf"{_HTML}|{_LATEX}|(?P<escape>\\[$%&#_])|(?P<emphasis>\*\*(?!\*))"),
    "markdown": re.compile(f"{_HTML}|{_LATEX}|{_MARKDOWN}"),
}
_CLOSERS = {"$$": re.compile(r"\$\$"), "$": re.compile(r"(?<!\\)\$"), r"\(": re.compile(r"\\\)")}
_CLOSERS |= {r"\[": re.compile(r"\\\]"), "math": re.compile("</math>")}
_VALUE = re.compile(r"""\b(href|value|type)=(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_SPACE = re.compile(r"\s+")
_RELATION = re.compile(r"[+<>|]|\w\(")


def read(text: str, syntax: str = "markdown") -> Marked:
    """`syntax` is "markdown", "html", or "cell": HTML with LaTeX and bold, as in the tables within Markdown."""
    return _Reader(text).read(_SYNTAX[syntax])


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._parts: list[str] = []
        self._spans: list[tuple[int, int, MarkStyle, str | None]] = []  # by the numbers of their parts
        self._open: dict[str, list[tuple[int, str | None]]] = defaultdict(list)
        self._closers: dict[str, re.Match[str] | None] = {}  # the next of each kind

    def read(self, syntax: re.Pattern[str]) -> Marked:
        at = 0
        while token := syntax.search(self._text, at):
            self._parts.append(self._text[at : token.start()])
            at = self._formula(token) or self._markup(token)
        self._parts.append(self._text[at:])
        return self._marked()

    def _formula(self, token: re.Match[str]) -> int | None:
        opener = "math" if token["name"] == "math" and not token["slash"] else token[0]
        if opener not in _CLOSERS:
            return None
        closer = self._closers.get(opener, token)
        if closer and closer.start() < token.end():
            closer = self._closers[opener] = _CLOSERS[opener].search(self._text, token.end())
        if not closer or closer.start() - token.end() > formulas.LONGEST_TIDIED:
            return None
        inner = self._text[token.end() : closer.start()]
        if opener == "$" and not _is_formula(inner, self._text[closer.end() : closer.end() + 1]):
            return None
        if opener in (r"\[", "$$") and not formulas.SIGNS.search(inner) and not _is_letter(inner):
            return None
        self._add(formulas.cleaned(inner), MarkStyle.MATH)
        return closer.end()

    def _markup(self, token: re.Match[str]) -> int:
        text = token[0]
        match token.lastgroup:
            case "tag":
                self._tag(token["name"].lower(), bool(token["slash"]), text)
            case "emphasis":
                self._emphasis(token)
            case "bracket":
                self._open["["].append((len(self._parts), None))
                self._parts.append(text)
            case "target" if self._open["["]:
                self._link(self._open["["].pop()[0], html.unescape(token["url"]))
            case "unlinked":
                del self._open["["][-1:]
                self._parts.append(text)
            case "address":
                self._add(token["address"], MarkStyle.LINK, token["address"])
            case "entity":
                self._parts.append(html.unescape(text))
            case "code":
                self._parts.append(text[1:-1])
            case _:
                self._parts.append(text.removeprefix("\\"))
        return token.end()

    def _add(self, text: str, style: MarkStyle, url: str | None = None) -> None:
        self._spans.append((len(self._parts), len(self._parts) + 1, style, url))
        self._parts.append(text)

    def _link(self, start: int, url: str) -> None:
        if self._parts[start] == "![":  # a picture's description is not on the page
            self._parts[start:] = [""] * (len(self._parts) - start)
            self._open["["].clear()
        else:
            self._parts[start] = ""
            self._spans.append((start, len(self._parts), MarkStyle.LINK, url))

    def _tag(self, name: str, closes: bool, tag: str) -> None:
        values = {key: html.unescape("".join(value)) for key, *value in _VALUE.findall(tag)}
        if name == "input" and values.get("type") in ("checkbox", "radio"):
            self._parts.append(f" {TICKED if 'checked' in tag else UNTICKED} ")
        elif name in ("br", "input"):
            self._parts.append(f" {values.get('value', '')} ")
        elif not closes:
            self._open[name].append((len(self._parts), values.get("href")))
        elif self._open[name]:
            start, url = self._open[name].pop()
            styles = () if name == "a" and not url else _STYLES.get(name, ())
            self._spans += ((start, len(self._parts), style, url) for style in styles)

    def _emphasis(self, token: re.Match[str]) -> None:
        run = token[0]
        before, after = (
            self._text[token.start() - 1 : token.start()] or " ",
            self._text[token.end() : token.end() + 1] or " ",
        )
        # Within a word, one sign is a product or part of a name.
        is_bound = run[0] == "_" or len(run) == 1
        closes = not before.isspace() and not (is_bound and after.isascii() and after.isalnum())
        if closes and run == "***" and not self._open[run] and self._open["*"] and self._open["**"]:
            self._close("*")
            self._close("**")
        elif closes and self._open[run]:
            self._close(run)
        else:
            if run in _STYLES and not after.isspace() and not (is_bound and before.isascii() and before.isalnum()):
                self._open[run].append((len(self._parts), None))
            self._parts.append(run)

    def _close(self, run: str) -> None:
        start, _ = self._open[run].pop()
        self._parts[start] = ""
        self._spans += ((start, len(self._parts), style, None) for style in _STYLES[run])

    def _marked(self) -> Marked:
        parts, spaced = [], True
        for part in self._parts:
            part = _SPACE.sub(" ", part)
            parts.append(part.lstrip() if spaced else part)
            spaced = part.endswith(" ") if part else spaced
        text, places = "".join(parts).rstrip(), [0, *accumulate(map(len, parts))]
        marks = set()
        for first, last, style, url in self._spans:
            start, end = places[first], min(places[last], len(text))
            if start < end:
                start, end = start + (text[start] == " "), end - (text[end - 1] == " ")
                marks |= {Mark(start, end, style, url)} if start < end else set()
        return text, tuple(sorted(marks, key=lambda mark: (mark.start, -mark.end, mark.style, mark.url or "")))


def _is_letter(text: str) -> bool:
    return len(text.strip()) == 1 and text.strip().isalpha()


def _is_formula(inner: str, following: str) -> bool:
    """Whether what stands between two dollar signs is LaTeX, and not the text between two prices."""
    bare, has_signs = inner.strip(), bool(formulas.SIGNS.search(inner))
    if not bare or inner[0].isspace() != inner[-1].isspace():
        return False
    if following.isdigit():
        return bare[0] in "\\^_"
    if inner[0].isspace():  # some models pad every formula
        return has_signs or _is_letter(bare) or bool(_RELATION.search(bare))
    return (
        has_signs
        or not bare[0].isdigit()
        or bool(_RELATION.search(bare))
        or (" " not in bare and bare[-1] not in "-/,")
    )
