"""What lies on a page outside its content: form fields, typed notes and links."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as raw

from leanpage.document.content import ASCENT, TICKED, UNTICKED, Origin, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.model import Widget
from leanpage.document.text import visual_length
from leanpage.sources.pdf.native import string

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TICK_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICE_FIELDS = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PAINTED = (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK)
FIELD_FONT_SIZE = 10.0  # points, at most: a field's own size is often "automatic"
LETTER_WIDTH = 0.5  # ems


@dataclass(slots=True)
class Annotations:
    words: list[Word] = field(default_factory=list)
    filled: list[Box] = field(default_factory=list)  # where those words may be drawn
    widgets: list[Widget] = field(default_factory=list)
    links: list[tuple[Box, str]] = field(default_factory=list)
    stamps: list[Box] = field(default_factory=list)  # these show text only as pixels
    struck: list[Box] = field(default_factory=list)  # stretches of lines that a reviewer has struck out


def read_annotations(document: Any, page: Any, form: Any, frame: Affine) -> Annotations:
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if not (annotation := raw.FPDFPage_GetAnnot(page, index)):
            continue
        try:
            rect = raw.FS_RECTF()
            if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN or not raw.FPDFAnnot_GetRect(annotation, rect):
                continue
            box = frame.box(Box(rect.left, rect.bottom, rect.right, rect.top))
            subtype = raw.FPDFAnnot_GetSubtype(annotation)
            count = len(found.words)
            if subtype == raw.FPDF_ANNOT_WIDGET and box.area:
                if widget := _widget(form, annotation, box):
                    found.widgets.append(widget)
                    found.words += _field_words(widget.value, box)
            elif subtype == raw.FPDF_ANNOT_FREETEXT and box.area:
                found.words += _typeset(string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"), box)
            elif subtype == raw.FPDF_ANNOT_LINK and (url := _url(document, annotation)):
                found.links.append((box, url))
            elif subtype == raw.FPDF_ANNOT_STRIKEOUT:
                found.struck += [frame.box(stretch) for stretch in _stretches(annotation)] or [box]
            elif subtype in _PAINTED:
                found.stamps.append(box)
            if len(found.words) > count:
                found.filled.append(box)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _stretches(annotation: Any) -> Iterator[Box]:
    quad = raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        if raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad):
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            yield Box(min(xs), min(ys), max(xs), max(ys))


def _widget(form: Any, annotation: Any, box: Box) -> Widget | None:
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    if (value := _field_value(form, annotation, kind)) is None:
        return None
    if kind < 0:
        name, label = (string(raw.FPDFAnnot_GetStringValue, annotation, key) for key in (b"T", b"TU"))
    else:
        name = string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
        label = string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
    option = string(raw.FPDFAnnot_GetFormFieldExportValue, form, annotation) if kind in _TICK_FIELDS else ""
    return Widget(name, value, box, label or None, option or None)


def _field_value(form: Any, annotation: Any, kind: int) -> str | bool | None:
    """None for a button, a signature or a password."""
    state = string(raw.FPDFAnnot_GetStringValue, annotation, b"AS")
    if kind in _TICK_FIELDS or (kind < 0 and state):
        # The appearance state is what a viewer shows; some writers set only the field's value.
        return state != "Off" if state else bool(raw.FPDFAnnot_IsChecked(form, annotation))
    if kind < 0:  # a page copied out of a form keeps its widgets, but not the list of fields
        return string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
    if kind in _CHOICE_FIELDS:
        options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        chosen = [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, option)]
        if chosen:
            return ", ".join(string(raw.FPDFAnnot_GetOptionLabel, form, annotation, n) for n in chosen)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD:
        return None
    if raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return None
    return string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _field_words(value: str | bool, box: Box) -> list[Word]:
    if isinstance(value, str):
        return _typeset(value, box)
    size = min(FIELD_FONT_SIZE, box.height)
    tick = Box(box.left, box.center_y - size / 2, box.right, box.center_y + size / 2)
    return [Word(TICKED if value else UNTICKED, tick, size, origin=Origin.FORM_FIELD)]


def _typeset(value: str, box: Box) -> list[Word]:
    """Place a value in its field. Each line is one word, so that no rule or column can cut it."""
    lines = [" ".join(line.split()) for line in value.splitlines() if line.strip()]
    if not lines:
        return []
    size = min(FIELD_FONT_SIZE, ASCENT * box.height / len(lines))
    top = box.center_y - size / 2 if len(lines) == 1 and box.height < 3 * size else box.top + 0.2 * size
    left = box.left + min(0.2 * size, box.width / 4)
    words = []
    for number, line in enumerate(lines):
        right = min(box.right, left + LETTER_WIDTH * size * visual_length(line))
        line_top = top + 1.15 * size * number
        words.append(Word(line, Box(left, line_top, right, line_top + size), size, origin=Origin.FORM_FIELD))
    return words


def _url(document: Any, annotation: Any) -> str:
    link = raw.FPDFAnnot_GetLink(annotation)
    action = raw.FPDFLink_GetAction(link) if link else None
    if not action or raw.FPDFAction_GetType(action) != raw.PDFACTION_URI:
        return ""
    buffer = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0) + 1)
    raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
    return buffer.value.decode("utf-8", "replace").strip()
