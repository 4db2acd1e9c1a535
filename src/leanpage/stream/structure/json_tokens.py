"""Cuts JSON text into punctuation and scalars for the tree, passing over comments and stray markers."""

import re

from leanpage.stream.clean.markers import SPECIAL_TOKEN
from leanpage.stream.structure.json_scalars import (
    CLOSING_QUOTES,
    LITERALS,
    PYTHON_LITERALS,
    StringReader,
    bare_value,
)
from leanpage.stream.structure.json_tree import Tree

_SPACE = re.compile(r"[\s\ufeff\u200b]*")
_PUNCTUATION: dict[str, tuple[str, str | None]] = {  # the sign that is meant, and the repair
    **{sign: (sign, None) for sign in "{}[],:"},
    **{wide: (sign, "full-width punctuation") for wide, sign in zip("｛｝［］，、：", "{}[],,:", strict=True)},
    "(": ("[", "a Python tuple"),
    ")": ("]", None),
}
_COMMENT_ENDS = {"//": "\n", "#": "\n", "/*": "*/"}
_LONGEST_WORD = 10_000  # characters; bounds how often a bare word is scanned
_BARE_KEY = re.compile(r"""[^\n:：,，{}\[\]｛｝［］"]*""")
_LETTER = r"""(?:[^\s,，、{}\[\]｛｝［］"`<()/]|/(?![/*])|(?<=:)//|\([^()\n,]*\))"""
_WORD_PART = rf"{_LETTER}|[ \t]+(?![#'])(?={_LETTER})"  # a space ends the word before a comment or a quote
_BARE_IN_ARRAY = re.compile(rf"(?:{_WORD_PART})*+")
# Unless a key follows, a comma between digits is part of the number: 1,234.50 must not be read as 1.
_BARE_IN_OBJECT = re.compile(rf"(?:{_WORD_PART}|(?<=\d)[,，](?=\d[\w.]*+(?!\s*[:：])))*+")
# Without a comma there is no tuple: (100) is an amount owed, and (555) an area code.
_PARENTHESIS = re.compile(r"""\((?:[^(),\n'"\[{]+(\))|[^(),\n'"\[{]*\Z)""")
_WORD_MAY_GO_ON = re.compile(r"\s*(?:/|\([^()\n,]*)?\Z")
_NUMBER_MAY_GO_ON = re.compile(r"[,，](?:\d[\w.]*\s*)?\Z")


class Tokens:
    """Keeps only the token in hand. Each step returns where to go on, or None to wait for more text."""

    def __init__(self, tree: Tree) -> None:
        self.ended = False  # by a closing code fence
        self._tree = tree
        self._rest = ""
        self._string: StringReader | None = None
        self._comment_end = ""

    @property
    def inside_scalar(self) -> bool:
        return self._string is not None or (bool(self._rest.strip("\r\n\t /`")) and not self._comment_end)

    def feed(self, text: str, final: bool = False) -> str:
        """Returns the text that follows the value, if that has closed."""
        text, self._rest = self._rest + text, ""
        tree, at, size = self._tree, 0, len(text)
        while at < size and not tree.closed and not self.ended:
            if self._string:
                at = self._string.read(text, at, final)
                if not self._string.done:
                    break
                string, self._string = self._string, None
                if string.overran:
                    raise tree.malformed("a string whose end is unclear")
                tree.scalar(string.value, quoted=True)
            elif self._comment_end:
                if (end := text.find(self._comment_end, at)) < 0:
                    at = size - 1  # it may be the star of the end
                    break
                at, self._comment_end = end + len(self._comment_end), ""
            elif (at := _SPACE.match(text, at).end()) < size:  # type: ignore[union-attr]
                if (following := self._token(text, at, final)) is None:
                    break
                at = following
        if tree.closed or self.ended:
            return text[at:]
        self._rest = text[at:]
        return ""

    def _token(self, text: str, at: int, final: bool) -> int | None:
        sign = text[at]
        if sign == "(" and (parenthesis := _PARENTHESIS.match(text, at, at + 50)):
            if parenthesis[1]:
                return self._bare(text, at, final)
            if len(text) - at < 50:
                return None
        if sign in _PUNCTUATION:
            self._tree.punctuation(*_PUNCTUATION[sign])
            return at + 1
        if sign in CLOSING_QUOTES:
            self._string = StringReader(sign, self._tree.wants_key)
            return at + 1
        return self._aside(text, at, final) if sign in "/#`<" else self._bare(text, at, final)

    def _aside(self, text: str, at: int, final: bool) -> int | None:
        ahead = text[at : at + 50]
        for opener, end in _COMMENT_ENDS.items():
            if ahead.startswith(opener):
                self._tree.repaired("a comment")
                self._comment_end = end
                return at + len(opener)
        if ahead.startswith("```"):
            self.ended = True
            return at + 3
        if token := SPECIAL_TOKEN.match(ahead):
            self._tree.repaired("a special token")
            return at + token.end()
        if len(ahead) < 50 and re.fullmatch(r"/|``?|<[^<>\s]*", ahead):
            return None
        return self._bare(text, at, final)

    def _bare(self, text: str, at: int, final: bool) -> int | None:
        tree = self._tree
        is_key, in_object = tree.wants_key, tree.in_object
        pattern = _BARE_KEY if is_key else _BARE_IN_OBJECT if in_object else _BARE_IN_ARRAY
        end = pattern.match(text, at, at + _LONGEST_WORD).end()  # type: ignore[union-attr]
        word = text[at:end].rstrip()
        if not word or end == at + _LONGEST_WORD:
            raise tree.malformed("text that is not JSON")
        if len(text) - at < _LONGEST_WORD:
            # Only what follows shows that a number is whole: "12" may be the start of "125".
            literal = word in LITERALS or word in PYTHON_LITERALS
            if _WORD_MAY_GO_ON.match(text, end) and not (final and literal and not is_key):
                return None
            may_be_grouped = in_object and not is_key and word[-1].isdecimal() and _NUMBER_MAY_GO_ON.match(text, end)
            if may_be_grouped and (not final or text[end + 1 :]):
                return None
        tree.scalar((lambda report: word) if is_key else (lambda report: bare_value(word, report)), quoted=False)
        return end
