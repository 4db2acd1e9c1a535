"""Prepares Rich Text."""

import re
from typing import NamedTuple

from leanpage.errors import InputError
from leanpage.sources.flowing.office import LEVEL, LOWERED, RAISED, Prepared

_TOKEN = re.compile(rb"\\([a-z]+)(-?\d+)? ?|(\\'..|\\[\\{}~_]|[^\\{}\r\n]+)|\\.|.", re.S)
_TITLE_STYLE = re.compile(rb" (Title;\})")
_SCRIPTS = {b"super": RAISED, b"sub": LOWERED, b"nosupersub": LEVEL}
_HIDING = {b"deleted": "tracked deletions", b"v": "hidden text"}
_PRINTED = frozenset((b"u", b"tab", b"emdash", b"endash", b"lquote", b"rquote", b"ldblquote", b"rdblquote", b"bullet"))
_NO_TEXT = frozenset((b"fonttbl", b"colortbl", b"stylesheet", b"listtable", b"info", b"pict", b"fldinst", b"bkmkstart"))


class _State(NamedTuple):
    script: str = LEVEL
    hidden: frozenset[bytes] = frozenset()
    is_text: bool = True


def prepared(data: bytes) -> Prepared:
    result, parts, states, marked, at = Prepared(), list[bytes](), [_State()], LEVEL, 0
    while token := _TOKEN.match(data, at):
        word, is_on, state, at = token[1], token[2] != b"0", states[-1], token.end()
        if token[0] == b"{":
            states.append(state)
        elif token[0] == b"}" and len(states) > 1:
            states.pop()
        elif word == b"bin":  # raw bytes follow
            at += max(int(token[2] or 0), 0)
        elif word == b"plain":
            states[-1] = _State(is_text=state.is_text)
        elif word in _NO_TEXT:
            states[-1] = state._replace(is_text=False)
        elif word in _SCRIPTS:
            states[-1] = state._replace(script=_SCRIPTS[word] if is_on else LEVEL)
        elif word in _HIDING:
            states[-1] = state._replace(hidden=state.hidden | {word} if is_on else state.hidden - {word})
        elif word == b"annotation":
            result.left_out.add("comments")
        elif word in (b"par", b"cell", b"footnote"):
            marked = LEVEL
        elif state.is_text and (token[3] or word in _PRINTED):
            if state.hidden:
                result.left_out.update(_HIDING[word] for word in state.hidden)
                continue
            if state.script != marked:
                parts.append(rb"{\uc0\u%d }" % (ord(marked := state.script) - 0x10000))
        parts.append(data[token.start() : at])
    if len(states) > 1:
        raise InputError("the file is cut short")
    result.data = _TITLE_STYLE.sub(rb"\\outlinelevel0 \1", b"".join(parts), count=1)
    return result
