"""Prepares Word 97 files. Their text cannot grow, so characters are exchanged in place.

The offsets and the numbers of properties are those of Microsoft's specification, [MS-DOC].
"""

import io
import struct
from bisect import bisect_right
from collections.abc import Iterator

import olefile

from leanpage.sources.flowing.office import Prepared

_HIDING = {0x0800: "tracked deletions", 0x083C: "hidden text"}
_SCRIPT = 0x2A48
_SCRIPTS = {1: str.maketrans("0123456789+-n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ"), 2: str.maketrans("0123456789+-", "₀₁₂₃₄₅₆₇₈₉₊₋")}
_UNSEEN = "\xad"  # a soft hyphen, which is dropped later
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # by the top three bits of a property's number; 0 if it gives its own length
_PAGE_BYTES, _WORD_97 = 512, 0xC0
LEVELLED = "some raised or lowered digits were read as plain ones, as 10⁴ would be as 104; save it as .docx"


def prepared(data: bytes) -> Prepared:
    result, file = Prepared(data), io.BytesIO(data)
    container = olefile.OleFileIO(file, write_mode=True)
    text = bytearray(container.openstream("WordDocument").read())
    version, flags = struct.unpack_from("<2xH6xH", text)
    if version < _WORD_97 or flags & 0x100:  # or it is locked; anydoc says which
        return result
    table = container.openstream(f"{flags >> 9 & 1}Table").read()
    if struct.unpack_from("<I", text, 0x5C)[0]:
        result.left_out.add("comments")
    pieces = sorted(_pieces(text, table))
    for start, end, properties in list(_runs(text, table)):
        hidden = [what for number, what in _HIDING.items() if properties.get(number) in (1, 0x81)]
        script = _SCRIPTS.get(properties.get(_SCRIPT, 0))
        if not (hidden or script):
            continue
        for first, last, encoding in pieces[
            max(bisect_right(pieces, (start + 1,)) - 1, 0) : bisect_right(pieces, (end,))
        ]:
            span = slice(max(start, first), min(end, last))
            old = text[span].decode(encoding, "surrogatepass")
            if hidden:  # control characters hold the structure
                new = "".join(char if char < " " else _UNSEEN * (1 + (char > "\uffff")) for char in old)
                result.left_out.update(hidden if new != old else ())
            elif encoding == "latin-1" and max(old.translate(script or {}), default="") > "\xff":
                new, result.problem = old, LEVELLED if any(map(str.isdigit, old)) else result.problem
            else:
                new = old.translate(script or {})
            text[span] = new.encode(encoding, "surrogatepass")
    container.write_stream("WordDocument", bytes(text))
    result.data = file.getvalue()
    return result


def _part(text: bytearray, table: bytes, pointer: int) -> bytes:
    start, length = struct.unpack_from("<II", text, pointer)
    return table[start : start + length]


def _pieces(text: bytearray, table: bytes) -> Iterator[tuple[int, int, str]]:
    """The stretches of bytes that are text, each with its encoding."""
    listing = _part(text, table, 0x1A2)
    while listing[0] == 1:
        listing = listing[3 + struct.unpack_from("<H", listing, 1)[0] :]
    count = (struct.unpack_from("<I", listing, 1)[0] - 4) // 12
    bounds = struct.unpack_from(f"<{count + 1}I", listing, 5)
    for number in range(count):
        place, length = (
            struct.unpack_from("<I", listing, 11 + 4 * count + 8 * number)[0],
            bounds[number + 1] - bounds[number],
        )
        if place & 0x40000000:
            yield (start := (place & 0x3FFFFFFF) // 2), start + length, "latin-1"
        else:
            yield place, place + 2 * length, "utf-16-le"


def _runs(text: bytearray, table: bytes) -> Iterator[tuple[int, int, dict[int, int]]]:
    """Stretches of bytes, each with the first byte of each of its characters' properties."""
    listing = _part(text, table, 0xFA)
    count = (len(listing) - 4) // 8
    for number in struct.unpack_from(f"<{count}I", listing, 4 * count + 4):
        page = text[(start := (number & 0x3FFFFF) * _PAGE_BYTES) : start + _PAGE_BYTES]
        bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for run in range(page[-1]):
            if at := 2 * page[4 * len(bounds) + run]:
                yield bounds[run], bounds[run + 1], dict(_properties(page[at + 1 : at + 1 + page[at]]))


def _properties(packed: bytearray) -> Iterator[tuple[int, int]]:
    while len(packed) > 2:
        number, first = struct.unpack_from("<HB", packed)
        yield number, first
        packed = packed[2 + (_OPERAND_BYTES[number >> 13] or 1 + first) :]
