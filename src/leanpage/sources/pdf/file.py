"""An open PDF and its pages."""

import datetime
import io
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from leanpage.document.content import Glyph, OutlineEntry, Word
from leanpage.document.geometry import Affine, Box
from leanpage.document.model import Attachment, Metadata, Status
from leanpage.document.pixels import Pixels
from leanpage.document.spatial import BoxIndex
from leanpage.errors import InputError, PageError, PasswordError
from leanpage.sources.layer import Layer
from leanpage.sources.pdf import native, tags
from leanpage.sources.pdf.annotations import Annotations, read_annotations
from leanpage.sources.pdf.attachments import invoice_attachments
from leanpage.sources.pdf.characters import Characters, read_characters
from leanpage.sources.pdf.damage import PICTURE, DamageFinder
from leanpage.sources.pdf.glyphs import GlyphReader
from leanpage.sources.pdf.graphics import PageArtwork, read_artwork
from leanpage.sources.pdf.line_ends import note_line_ends
from leanpage.sources.pdf.overprints import repeats_in_line, without_overprints
from leanpage.sources.pdf.signs import correct_signs
from leanpage.sources.pdf.spans import SHAPED, TextObjects, take_text_objects
from leanpage.sources.pdf.strikes import struck_characters
from leanpage.sources.pdf.vertical import stand_columns_up
from leanpage.sources.pdf.visibility import clipped_characters, hidden_words
from leanpage.sources.pdf.words import LayerWord, Placed, build_words, place_characters
from leanpage.sources.protocol import MOST_RENDERED_PIXELS, SCAN_SCALE, PagedFile, SourcePage

_TAIL_BYTES = 65536  # some writers pad the file after its end marker

# pypdfium2 advises a rebuild for every form with XFA data, whose widgets are read without it.
logging.getLogger(pdfium.PdfDocument.__module__).addFilter(lambda record: "XFA support" not in record.getMessage())


class PdfPage(SourcePage):
    """A page turned so that most of its text stands upright. Units are points."""

    unit, figure_scale = "pt", 2.0

    def __init__(self, document: Any, index: int, finder: DamageFinder) -> None:
        self._document, self._index, self._finder = document, index, finder
        self._page = page = document[index]
        self._text_page = page.get_textpage()
        characters, objects = self._read_characters()
        bounds = raw.FS_RECTF()
        raw.FPDF_GetPageBoundingBox(page, bounds)
        width, height = bounds.right - bounds.left, bounds.top - bounds.bottom
        if not (width > 0 and height > 0):
            raise PageError("the page has no area")
        shown_turns = page.get_rotation() // 90
        turns = characters.main_turns(shown_turns)
        self.turns = (turns - shown_turns) % 4
        self.box = Box(0, 0, height, width) if turns % 2 else Box(0, 0, width, height)
        frame = Affine(1, 0, 0, -1, -bounds.left, bounds.top).then(Affine.quarter_turns(turns, width, height))
        words: list[LayerWord] = []
        self._glyph_reader = None
        painting = read_artwork(native.address(page.raw), frame, self.box)
        annotations = read_annotations(document, page, document.formenv, frame)
        if characters.texts:
            placed = place_characters(characters, frame, turns)
            correct_signs(characters, placed, frame, self.render)
            words = _words_of(characters, placed, objects, frame, painting, annotations)
            words = [entry for entry in words if self.box.holds_center(entry.word.box)]
            self._glyph_reader = GlyphReader(characters, placed, frame, words)
        self.layer = self._layer_of(words, painting, annotations)
        structure = tags.read_structure(page) if len(document) <= tags.MAX_PAGES else tags.Structure()
        if tagged := structure.tags_of({entry.handle for entry in words}, painting.forms):
            for entry in words:
                entry.word.tag = tagged.get(entry.handle)
        self.layer.descriptions = structure.described(native.address(page.raw), frame)
        self.label = native.string(raw.FPDF_GetPageLabel, document, index).strip() or None

    def glyphs(self, word: Word) -> list[Glyph]:
        return self._glyph_reader.glyphs(word) if self._glyph_reader else []

    def render(self, area: Box, scale: float) -> Pixels:
        """Draw part of the page, with its form fields, at `scale` pixels per point."""
        width, height = max(1, math.ceil(area.width * scale)), max(1, math.ceil(area.height * scale))
        pixels = np.full((height, width, 3), 255, np.uint8)
        place = (round(-area.left * scale), round(-area.top * scale))
        size = (round(self.box.width * scale), round(self.box.height * scale))
        how = (*place, *size, self.turns, raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER)
        with native.LOCK:
            bitmap = raw.FPDFBitmap_CreateEx(width, height, raw.FPDFBitmap_BGR, pixels.ctypes.data, 3 * width)
            if not bitmap:
                raise PageError("there is not enough memory to draw the page")
            raw.FPDF_RenderPageBitmap(bitmap, self._page, *how)
            if self._document.formenv:
                raw.FPDF_FFLDraw(self._document.formenv, bitmap, self._page, *how)
            raw.FPDFBitmap_Destroy(bitmap)
        return pixels

    def damage(self, is_wordless: bool) -> str | None:
        with native.LOCK:
            for image in self.layer.images if is_wordless else ():
                if not (bitmap := native.image_bitmap(image.handle)):
                    return PICTURE
                native.destroy_bitmap(bitmap)
            return self._finder.of_page(self._index, is_empty=not raw.FPDFPage_CountObjects(self._page))

    def close(self) -> None:
        self._text_page.close()
        self._page.close()

    def _read_characters(self) -> tuple[Characters, TextObjects | None]:
        """The text objects are looked at only on a page in a script that needs shaping."""
        characters = read_characters(native.address(self._text_page.raw), self._text_page.count_chars())
        if not SHAPED.search("".join(characters.texts)):
            return characters, None
        objects = take_text_objects(native.address(self._page.raw))
        if objects.spans:
            self._text_page.close()
            self._text_page = self._page.get_textpage()
            characters = read_characters(native.address(self._text_page.raw), self._text_page.count_chars())
        return characters, objects

    def _layer_of(self, words: list[LayerWord], painting: PageArtwork, annotations: Annotations) -> Layer:
        hidden = hidden_words(words, painting, self.render)
        if annotations.links:
            index = BoxIndex(((entry.word.box, entry.word) for entry in words), band=24)
            for box, url in annotations.links:
                for word in index.touching(box):
                    if box.holds_center(word.box):
                        word.link = url
        return Layer(
            visible=[entry for entry in words if entry not in hidden],
            hidden=[entry.word for entry in words if entry in hidden],
            fields=[word for word in annotations.words if self.box.holds_center(word.box)],
            filled=annotations.filled,
            widgets=[widget for widget in annotations.widgets if self.box.holds_center(widget.box)],
            graphics=painting.graphics,
            images=painting.images,
            stamps=[box.clipped(self.box) for box in annotations.stamps],
            outlines=painting.outlines,
        )


def _words_of(
    characters: Characters,
    placed: Placed,
    objects: TextObjects | None,
    frame: Affine,
    painting: PageArtwork,
    annotations: Annotations,
) -> list[LayerWord]:
    """The rules that strike words out are taken off the `painting`."""
    stand_columns_up(characters, placed)
    clipped = clipped_characters(characters, placed, painting.text_clips)
    struck, strokes = struck_characters(placed, painting.graphics.rules, annotations.struck)
    painting.graphics.rules = [rule for rule in painting.graphics.rules if rule not in strokes]
    words = []
    if objects:
        from leanpage.sources.pdf.clusters import clusters_of
        from leanpage.sources.pdf.shaped import shaped_words

        words = shaped_words(clusters_of(characters, placed, objects, frame))
    taken = repeats_in_line(characters, placed)
    taken[[place for entry in words for place in entry.places]] = True
    words = [entry for entry in words if entry.word.text]
    words += build_words(characters, placed, taken, np.diff(clipped) | np.diff(struck))
    for entry in words if clipped.any() or struck.any() else ():
        middle = entry.places[len(entry.places) // 2]
        entry.invisible |= bool(clipped[middle])
        entry.word.is_struck = bool(struck[middle])
    words = without_overprints(sorted(words, key=lambda entry: entry.places[0]))
    note_line_ends(words, characters)
    return words


class PdfFile(PagedFile):
    def __init__(self, stream: BinaryIO, password: str | None) -> None:
        size = stream.seek(0, io.SEEK_END)
        stream.seek(max(0, size - _TAIL_BYTES))
        tail = stream.read()
        end = tail.rfind(b"%%EOF")
        self._is_cut_short = end < 0 or b" obj" in tail[end:]
        self._stream = stream
        stream.seek(0)
        with native.LOCK:
            try:
                self._document = pdfium.PdfDocument(stream, password=password)
            except pdfium.PdfiumError as error:
                raise self._explain(error.err_code, password) from error
            self.page_count, self._finder = len(self._document), DamageFinder(self._document, size)
            if raw.FPDF_GetFormType(self._document) != raw.FORMTYPE_NONE:
                self._start_forms()
            self._is_dynamic_form: bool = raw.FPDF_GetFormType(self._document) == raw.FORMTYPE_XFA_FULL

    @contextmanager
    def page(self, number: int) -> Iterator[PdfPage]:
        with native.LOCK:
            try:
                page = PdfPage(self._document, number - 1, self._finder)
            except pdfium.PdfiumError as error:
                raise PageError("the page is damaged or missing from the file") from error
        try:
            yield page
        finally:
            with native.LOCK:
                page.close()

    def most_pixels(self, number: int) -> int:
        size = raw.FS_SIZEF()
        with native.LOCK:
            raw.FPDF_GetPageSizeByIndexF(self._document, number - 1, size)
        return int(min(MOST_RENDERED_PIXELS, size.width * size.height * SCAN_SCALE**2))

    def as_pdf(self) -> BinaryIO:
        return self._stream

    def outline(self) -> list[OutlineEntry]:
        entries = []
        with native.LOCK:
            for bookmark in self._document.get_toc():
                destination = bookmark.get_dest()
                index = destination.get_index() if destination else None
                try:
                    title = bookmark.get_title()
                except UnicodeDecodeError:
                    continue
                entries.append(OutlineEntry(title, bookmark.level + 1, None if index is None else index + 1))
        return entries

    def metadata(self) -> Metadata | None:
        with native.LOCK:
            title, author, made = (
                " ".join(native.string(raw.FPDF_GetMetaText, self._document, key).split())
                for key in (b"Title", b"Author", b"CreationDate")
            )
        day = None
        with suppress(ValueError):  # as in D:20310314093000Z
            day = datetime.date.fromisoformat(made.removeprefix("D:")[:8]).isoformat()
        return Metadata(title or None, author or None, day) if title or author or day else None

    def attachments(self) -> list[Attachment]:
        with native.LOCK:
            return invoice_attachments(self._document)

    def fault(self, status: Status) -> tuple[Status, str] | None:
        if self._is_cut_short and status is Status.BLANK:
            return Status.FAILED, "the PDF is cut short, and nothing is left of this page"
        if self._is_cut_short and status is Status.OK:
            return Status.DEGRADED, "the PDF is cut short, so some content may be missing"
        if self._is_dynamic_form:
            return Status.DEGRADED, "this is the cover of an XFA form; print the form to a PDF first"
        return None

    def close(self) -> None:
        with native.LOCK:
            self._document.close()

    def _start_forms(self) -> None:
        self._document.init_forms()
        if self._document.formenv:
            raw.FPDF_RemoveFormFieldHighlight(self._document.formenv)

    def _explain(self, code: int | None, password: str | None) -> InputError:
        if code == raw.FPDF_ERR_PASSWORD:
            return PasswordError("the password is wrong" if password else "the PDF is encrypted; give its --password")
        if code == raw.FPDF_ERR_SECURITY:
            return InputError("the PDF is locked by a scheme other than a password, which leanpage cannot open")
        if code == raw.FPDF_ERR_SUCCESS:
            return InputError("the PDF has no pages")
        return InputError("the PDF is cut short" if self._is_cut_short else "the PDF is damaged")
