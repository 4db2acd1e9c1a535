"""Finds the QR codes of a document."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from leanpage.document.geometry import Affine, Box
from leanpage.document.model import DocumentData, Page, Status
from leanpage.document.pixels import Pixels
from leanpage.extraction.embedded.qr_payloads import read_payload, stated_text
from leanpage.extraction.embedded.statement import Statement

PAGES_AT_EACH_END = 2  # an invoice's code is on its first page, and a payment slip on its last
QUIET_ZONE = 16  # pixels; a figure is cut out without the white that a code needs around it
MAX_FIGURE_PIXELS = 12_000_000

PagePixels = Callable[[int], Pixels | None]


def read_codes(document: DocumentData, pixels: PagePixels) -> list[Statement]:
    pages = [page for page in document.pages if page.status not in (Status.FAILED, Status.BLANK)]
    del pages[PAGES_AT_EACH_END:-PAGES_AT_EACH_END]
    statements = {}
    for page in pages:
        for picture, area in _pictures(page, pixels):
            for text, box in _codes(picture, area):
                if text not in statements and (statement := read_payload(text)):
                    facts = statement.facts.items()
                    statement.facts = {concept: replace(fact, page=page.number, box=box) for concept, fact in facts}
                    statements[text] = statement
    return list(statements.values())


def _pictures(page: Page, pixels: PagePixels) -> Iterator[tuple[Pixels, Box]]:
    from PIL import Image

    if (whole := pixels(page.number)) is not None:
        yield whole, Box(0, 0, page.width, page.height)
        return
    for block in page.blocks:
        if block.image and block.image.data and block.box:
            try:
                image = Image.open(io.BytesIO(block.image.data), formats=("PNG", "JPEG"))
                if image.width * image.height <= MAX_FIGURE_PIXELS:
                    yield np.asarray(image.convert("RGB")), block.box
            except (OSError, ValueError, Image.DecompressionBombError):
                continue  # a damaged figure has no code to give, and the page is still read


def _codes(picture: Pixels, area: Box) -> Iterator[tuple[str, Box]]:
    import zxingcpp

    # The darkest channel, since codes are also printed in blue or brown.
    gray = np.pad(np.minimum(np.minimum(picture[..., 0], picture[..., 1]), picture[..., 2]), QUIET_ZONE, "maximum")
    across, down = area.width / picture.shape[1], area.height / picture.shape[0]
    to_page = Affine(across, 0, 0, down, area.left - QUIET_ZONE * across, area.top - QUIET_ZONE * down)
    formats = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)
    for code in zxingcpp.read_barcodes(gray, formats, text_mode=zxingcpp.TextMode.Plain):
        place = code.position
        corners = (place.top_left, place.top_right, place.bottom_right, place.bottom_left)
        box = to_page.box(Box.around(Box(corner.x, corner.y, corner.x, corner.y) for corner in corners))
        yield stated_text(code.bytes) or code.text, Box(*(round(edge, 2) for edge in box.clipped(area)))
