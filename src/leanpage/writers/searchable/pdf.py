"""Adds the invisible text to the original PDF."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

import pikepdf
from pikepdf import Dictionary, Name

from leanpage.document.geometry import Affine, Box
from leanpage.document.model import DocumentData, Line, Page, Status, TextLayer
from leanpage.document.text import visual_length
from leanpage.errors import InputError, writing_temporary
from leanpage.writers.registry import Original
from leanpage.writers.searchable.fonts import WIDTH, BlankFont, Muting
from leanpage.writers.searchable.placing import in_reading_order, levelled, lines_to_add, placed_words

SIGNATURE_LOST = "the PDF is signed, and the signature will not be valid in the searchable copy; keep the original"
_BLOCK_BYTES = 1 << 20


def write(document: DocumentData, pages: Iterable[Page], original: Original) -> Iterator[bytes]:
    """A file that needs no text is copied as it is. Raises InputError."""
    try:
        original.pdf.seek(0)
        with pikepdf.open(original.pdf, password=original.password or "") as pdf:
            font, muting, has_changed = BlankFont(pdf), Muting(pdf), False
            for page in (page for page in pages if page.status is not Status.FAILED):
                if lines := lines_to_add(page):
                    _add_text(pdf, page, in_reading_order(page, lines), font, muting)
                    has_changed = True
            if not has_changed:
                yield from _blocks(original.pdf)
                return
            font.finish()
            document.notes += [SIGNATURE_LOST] * _is_signed(pdf)
            with writing_temporary(), tempfile.TemporaryFile() as file:
                lock = {"encryption": True} if pdf.is_encrypted else {"deterministic_id": True}
                pdf.save(file, fix_metadata_version=False, **lock)  # type: ignore[arg-type]
                yield from _blocks(file)
    except (pikepdf.PdfError, pikepdf.PasswordError, IndexError) as error:
        raise InputError("the PDF is too damaged for text to be added to it") from error


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, _BLOCK_BYTES), b"")


def _is_signed(pdf: pikepdf.Pdf) -> bool:
    fields = (one for one in pdf.objects if isinstance(one, Dictionary))
    return any(isinstance(value := field.get("/V"), Dictionary) and "/ByteRange" in value for field in fields)


def _add_text(pdf: pikepdf.Pdf, page: Page, lines: list[Line], font: BlankFont, muting: Muting) -> None:
    sheet = pdf.pages[page.number - 1]
    shared = sheet.obj.get("/Resources", Dictionary())
    resources = muting.resources(shared) if page.text_layer is TextLayer.FAULTY else Dictionary(dict(shared.items()))
    fonts = dict(resources.get("/Font", Dictionary()).items())
    name = next(name for number in range(len(fonts) + 1) if (name := f"/Blank{number}") not in fonts)
    resources[Name.Font], sheet.obj.Resources = Dictionary(fonts | {name: font.object}), resources
    to_sheet = _to_sheet(page, sheet)
    placed = ([word._replace(frame=word.frame.then(to_sheet)) for word in placed_words(page, line)] for line in lines)
    text = "".join(_word(*word, name, font) for words in placed for word in levelled(words))
    # It comes first, since the page's own drawing may leave the frame changed.
    sheet.contents_add(f"q BT 3 Tr\n{text}ET Q\n".encode(), prepend=True)


def _to_sheet(page: Page, sheet: Any) -> Affine:
    """From the upright page to the coordinates in which the PDF draws it."""

    def box(edges: Any) -> Box:
        return Box.around(Box(*map(float, (x, y, x, y))) for x, y in (list(edges)[:2], list(edges)[2:4]))

    paper = box(sheet.mediabox)
    shown = cropped if (cropped := box(sheet.cropbox).clipped(paper)).area else paper
    turns = (int(sheet.obj.get("/Rotate", 0)) + page.rotation) // 90
    to_square = Affine(1 / page.width, 0, 0, 1 / page.height).then(Affine.quarter_turns(-turns, 1, 1))
    return to_square.then(Affine(shown.width, 0, 0, -shown.height, shown.left, shown.bottom))


def _word(text: str, frame: Affine, name: str, font: BlankFont) -> str:
    """Stretched to the width of its print. The space after it tells a reader where it ends."""
    width, size = math.hypot(frame.a, frame.b), math.hypot(frame.c, frame.d)
    cos, sin, x, y = frame.a / width, frame.b / width, frame.e, frame.f
    letters = visual_length(text) - 1.2 * (text[-1] in "，。、；：")  # their ink fills less than half of their cell
    stretch = 100 * width / (size * letters * WIDTH / 1000)
    place = f"{cos:.3f} {sin:.3f} {-sin:.3f} {cos:.3f} {x:.1f} {y:.1f} Tm"
    return f"{name} {size:.1f} Tf {place} {stretch:.0f} Tz <{font.encoded(text + ' ')}> Tj\n"
