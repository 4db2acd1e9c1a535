"""PDFium's functions on plain addresses.

A page takes thousands of calls. pypdfium2's own bindings check types, wrap each returned pointer in an object and
release the interpreter lock; these do none of that, and their handles are integers that can key a dictionary.
"""

import ctypes
import threading
from collections.abc import Callable
from ctypes import c_float, c_int, c_uint, c_ulong, c_void_p
from typing import Any

import pypdfium2.raw as raw

from leanpage.document.content import Color
from leanpage.document.geometry import Affine, Box

# PDFium is not thread-safe, even across documents: hold this around every call.
LOCK = threading.RLock()


def address(pointer: Any) -> int:
    return ctypes.cast(pointer, c_void_p).value or 0


def _bind(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)(address(getattr(raw, name)))


TEXT_OBJECT, PATH_OBJECT, IMAGE_OBJECT, SHADING_OBJECT, FORM_OBJECT = 1, 2, 3, 4, 5

_P = c_void_p
char_code = _bind("FPDFText_GetUnicode", c_uint, _P, c_int)
char_object = _bind("FPDFText_GetTextObject", _P, _P, c_int)
char_loose_box = _bind("FPDFText_GetLooseCharBox", c_int, _P, c_int, _P)
_char_box = _bind("FPDFText_GetCharBox", c_int, _P, c_int, _P, _P, _P, _P)
char_origin = _bind("FPDFText_GetCharOrigin", c_int, _P, c_int, _P, _P)
char_matrix = _bind("FPDFText_GetMatrix", c_int, _P, c_int, _P)
char_font_size = _bind("FPDFText_GetFontSize", ctypes.c_double, _P, c_int)
char_is_generated = _bind("FPDFText_IsGenerated", c_int, _P, c_int)
char_is_unmapped = _bind("FPDFText_HasUnicodeMapError", c_int, _P, c_int)
text_font = _bind("FPDFTextObj_GetFont", _P, _P)
text_render_mode = _bind("FPDFTextObj_GetTextRenderMode", c_int, _P)
font_name = _bind("FPDFFont_GetBaseFontName", ctypes.c_size_t, _P, _P, ctypes.c_size_t)
font_flags = _bind("FPDFFont_GetFlags", c_int, _P)
font_weight = _bind("FPDFFont_GetWeight", c_int, _P)
page_object_count = _bind("FPDFPage_CountObjects", c_int, _P)
page_object = _bind("FPDFPage_GetObject", _P, _P, c_int)
form_object_count = _bind("FPDFFormObj_CountObjects", c_int, _P)
form_object = _bind("FPDFFormObj_GetObject", _P, _P, c_ulong)
object_type = _bind("FPDFPageObj_GetType", c_int, _P)
set_active = _bind("FPDFPageObj_SetIsActive", c_int, _P, c_int)
path_segment_count = _bind("FPDFPath_CountSegments", c_int, _P)
path_segment = _bind("FPDFPath_GetPathSegment", _P, _P, c_int)
segment_type = _bind("FPDFPathSegment_GetType", c_int, _P)
image_bitmap = _bind("FPDFImageObj_GetBitmap", _P, _P)
destroy_bitmap = _bind("FPDFBitmap_Destroy", None, _P)
remove_mark = _bind("FPDFPageObj_RemoveMark", c_int, _P, _P)
_mark_count = _bind("FPDFPageObj_CountMarks", c_int, _P)
_mark = _bind("FPDFPageObj_GetMark", _P, _P, c_ulong)
_mark_bytes = _bind("FPDFPageObjMark_GetParamBlobValue", c_int, _P, ctypes.c_char_p, _P, c_ulong, _P)
_mark_name = _bind("FPDFPageObjMark_GetName", c_int, _P, _P, c_ulong, _P)
_mark_text = _bind("FPDFPageObjMark_GetParamStringValue", c_int, _P, ctypes.c_char_p, _P, c_ulong, _P)
content_id = _bind("FPDFPageObj_GetMarkedContentID", c_int, _P)
_glyph_width = _bind("FPDFFont_GetGlyphWidth", c_int, _P, c_uint, c_float, _P)
_segment_point = _bind("FPDFPathSegment_GetPoint", c_int, _P, _P, _P)
_bounds = _bind("FPDFPageObj_GetBounds", c_int, _P, _P, _P, _P, _P)
_matrix = _bind("FPDFPageObj_GetMatrix", c_int, _P, _P)
_fill_color = _bind("FPDFPageObj_GetFillColor", c_int, _P, _P, _P, _P, _P)
_stroke_color = _bind("FPDFPageObj_GetStrokeColor", c_int, _P, _P, _P, _P, _P)
_draw_mode = _bind("FPDFPath_GetDrawMode", c_int, _P, _P, _P)
_pixel_size = _bind("FPDFImageObj_GetImagePixelSize", c_int, _P, _P, _P)
_clip = _bind("FPDFPageObj_GetClipPath", _P, _P)
_clip_path_count = _bind("FPDFClipPath_CountPaths", c_int, _P)
_clip_segment_count = _bind("FPDFClipPath_CountPathSegments", c_int, _P, c_int)
_clip_segment = _bind("FPDFClipPath_GetPathSegment", _P, _P, c_int, c_int)

# Room for results, shared under LOCK.
_floats, _integers, _doubles = (c_float * 6)(), (c_uint * 4)(), (ctypes.c_double * 4)()
_F = [ctypes.addressof(_floats) + 4 * place for place in range(4)]
_I = [ctypes.addressof(_integers) + 4 * place for place in range(4)]
_D = [ctypes.addressof(_doubles) + 8 * place for place in range(4)]
_MAX_CLIP_SEGMENTS = 64


def bounds(handle: int) -> Box | None:
    return Box(*_floats[:4]) if _bounds(handle, *_F) else None


def matrix(handle: int) -> Affine:
    return Affine(*_floats) if _matrix(handle, _F[0]) else Affine()


def placement(text_page: int, index: int) -> tuple[float, float, float, float, float, float]:
    """A character's directions along and across its line, and its origin."""
    char_matrix(text_page, index, _F[0])
    char_origin(text_page, index, _D[0], _D[1])
    return _floats[0], _floats[1], _floats[2], _floats[3], _doubles[0], _doubles[1]


def origin(text_page: int, index: int) -> tuple[float, float]:
    char_origin(text_page, index, _D[0], _D[1])
    return _doubles[0], _doubles[1]


def letter_width(font: int, letter: str) -> float:
    """In ems. All letters that the font's map lacks have the same."""
    return _floats[0] if _glyph_width(font, ord(letter), 1.0, _F[0]) else 0.0


def marks(handle: int) -> list[int]:
    """The marked-content sequences around an object, outermost first."""
    return [_mark(handle, index) for index in range(_mark_count(handle))]


def mark_value(mark: int, key: bytes) -> bytes | None:
    length = c_ulong()
    if not _mark_bytes(mark, key, None, 0, ctypes.addressof(length)):
        return None
    buffer = ctypes.create_string_buffer(length.value)
    _mark_bytes(mark, key, buffer, length.value, ctypes.addressof(length))
    return buffer.raw


def mark_text(mark: int, key: bytes | None = None) -> str:
    """The start of its name, or of the value of one of its keys."""
    buffer, length = ctypes.create_string_buffer(64), c_ulong()
    room = (buffer, len(buffer), ctypes.addressof(length))
    found = _mark_text(mark, key, *room) if key else _mark_name(mark, *room)
    return buffer.raw.decode("utf-16-le", "replace").partition("\0")[0] if found else ""


def ink(text_page: int, index: int) -> Box:
    _char_box(text_page, index, *_D)
    left, right, bottom, top = _doubles
    return Box(left, bottom, right, top)


def point(segment: int) -> tuple[float, float]:
    _segment_point(segment, _F[0], _F[1])
    return _floats[0], _floats[1]


def paint(handle: int, stroke: bool = False) -> tuple[Color, int]:
    """An object's colour, and its opacity from 0 to 255. A pattern has no one colour, and counts as grey."""
    if not (_stroke_color if stroke else _fill_color)(handle, *_I):
        return (128, 128, 128), 254
    return (_integers[0], _integers[1], _integers[2]), _integers[3]


def draw_mode(handle: int) -> tuple[bool, bool]:
    """Whether a path is filled, and whether it is stroked."""
    _draw_mode(handle, _I[0], _I[1])
    return bool(_integers[0]), bool(_integers[1])


def pixel_size(handle: int) -> tuple[int, int]:
    return (_integers[0], _integers[1]) if _pixel_size(handle, _I[0], _I[1]) else (0, 0)


def clip_bounds(handle: int, known: dict[int, Box]) -> Box | None:
    """The box outside which an object is cut off, in the frame of its bounds.

    Thousands of objects may share a path, so `known` keeps each one's box by the address of its first segment.
    """
    clip, found = _clip(handle), None
    for path in range(_clip_path_count(clip) if clip else 0):
        if (box := known.get(first := _clip_segment(clip, path, 0))) is None:
            if not 0 < (count := _clip_segment_count(clip, path)) <= _MAX_CLIP_SEGMENTS:
                continue
            xs, ys = zip(*(point(_clip_segment(clip, path, index)) for index in range(count)), strict=True)
            box = known[first] = Box(min(xs), min(ys), max(xs), max(ys))
        found = found.clipped(box) if found else box
    return found


def string(getter: Callable[..., int], *arguments: Any) -> str:
    """Call one of pypdfium2's getters twice: for the length, then for the UTF-16 text."""
    length = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (length // 2 + 1))()
    getter(*arguments, buffer, length)
    return bytes(buffer)[:length].decode("utf-16-le", "replace").replace("\0", "")
