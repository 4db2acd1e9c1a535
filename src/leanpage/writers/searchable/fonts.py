"""The font of the invisible text, and the muting of fonts whose text is wrong."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from pikepdf import Array, Dictionary, Name, Object, Pdf, String

from leanpage.document.text import visual_length

WIDTH = 500  # of a glyph, in thousandths of the font's size; an ideograph has twice that
_NAME = Name("/LeanpageBlank")
_MOST_CODES, _ENTRIES_A_BLOCK = 0xFFFF, 100


class BlankFont:
    """Every character gets a code of its own, and one of two glyphs: a narrow and a wide one."""

    def __init__(self, pdf: Pdf) -> None:
        self._pdf, self._codes = pdf, {" ": 1}
        self.object = pdf.make_indirect(Dictionary(Type=Name.Font, Subtype=Name.Type0, BaseFont=_NAME))

    def encoded(self, text: str) -> str:
        codes = (self._codes.setdefault(char, len(self._codes) + 1) for char in text)
        return "".join(f"{code:04x}" for code in codes if code <= _MOST_CODES)

    def finish(self) -> None:
        pdf, characters = self._pdf, list(self._codes)[:_MOST_CODES]
        program = files(__package__).joinpath("blank.ttf").read_bytes()
        descriptor = Dictionary(
            Type=Name.FontDescriptor, FontName=_NAME, Flags=4, FontBBox=[0, -200, 2 * WIDTH, 800], ItalicAngle=0,
            Ascent=800, Descent=-200, CapHeight=800, StemV=80, FontFile2=pdf.make_stream(program, Length1=len(program)),
        )  # fmt: skip
        glyphs = Dictionary(
            Type=Name.Font, Subtype=Name.CIDFontType2, BaseFont=_NAME, FontDescriptor=pdf.make_indirect(descriptor),
            CIDSystemInfo=Dictionary(Registry=String("Adobe"), Ordering=String("Identity"), Supplement=0),
            W=[1, [WIDTH * visual_length(char) for char in characters]],
            CIDToGIDMap=pdf.make_stream(b"\0\0" + b"".join(visual_length(char).to_bytes(2) for char in characters)),
        )  # fmt: skip
        self.object.Encoding, self.object.DescendantFonts = Name("/Identity-H"), Array([pdf.make_indirect(glyphs)])
        meanings = (
            f"<{at:04x}> <{char.encode('utf-16-be', 'replace').hex()}>" for at, char in enumerate(characters, 1)
        )
        self.object.ToUnicode = pdf.make_stream(_cmap(2, "bfchar", meanings))


class Muting:
    """Copies of fonts that draw as before, but whose every character is a space to whoever searches or selects."""

    def __init__(self, pdf: Pdf) -> None:
        self._pdf, self._copies = pdf, dict[tuple[int, int], Object]()
        self._spaces = cache(lambda size: pdf.make_stream(_all_spaces(size)))

    def resources(self, resources: Any) -> Dictionary:
        """Other pages may share the originals, so those stay as they are."""
        copy = Dictionary(dict(resources.items()))
        for kind in (kind for kind in ("/Font", "/XObject") if isinstance(copy.get(kind), Dictionary)):
            copy[kind] = Dictionary({name: self._muted(one) for name, one in copy[kind].items() if one is not None})
        return copy

    def _muted(self, thing: Any) -> Any:
        if not isinstance(thing, Object) or thing.objgen in self._copies:
            return self._copies.get(getattr(thing, "objgen", (0, 0)), thing)
        if isinstance(thing, Dictionary):
            copy: Object = self._pdf.make_indirect(Dictionary(dict(thing.items())))
            copy.ToUnicode = self._spaces(2 if thing.get("/Subtype") == Name.Type0 else 1)
        elif thing.get("/Subtype") == Name.Form and isinstance(thing.get("/Resources"), Dictionary):
            own = {key: value for key, value in thing.items() if key not in ("/Length", "/Filter", "/DecodeParms")}
            copy = self._copies[thing.objgen] = self._pdf.make_stream(thing.read_bytes(), own)  # it may hold itself
            copy.Resources = self.resources(thing.Resources)
        else:
            return thing
        if thing.is_indirect:
            self._copies[thing.objgen] = copy
        return copy


def _all_spaces(size: int) -> bytes:
    starts = (f"{high:02x}" for high in range(256)) if size == 2 else [""]
    return _cmap(size, "bfrange", (f"<{start}00> <{start}ff> [{'<0020>' * 256}]" for start in starts))


def _cmap(size: int, operator: str, entries: Iterable[str]) -> bytes:
    """`size` is the number of bytes in a code."""
    listed = list(entries)
    blocks = (listed[start : start + _ENTRIES_A_BLOCK] for start in range(0, len(listed), _ENTRIES_A_BLOCK))
    return "\n".join(
        [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            f"1 begincodespacerange <{'00' * size}> <{'ff' * size}> endcodespacerange",
            *(line for block in blocks for line in (f"{len(block)} begin{operator}", *block, f"end{operator}")),
            "endcmap CMapName currentdict /CMap defineresource pop end end",
        ]
    ).encode()
