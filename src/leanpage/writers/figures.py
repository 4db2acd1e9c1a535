"""The files that lie beside a document's outputs, in a folder named after it."""

from collections.abc import Iterator

from leanpage.document.model import Image, Page

FOLDER_SUFFIX = "_files"
NO_OVERLAY = "no overlay was drawn, as it has no printed pages"
_ENDINGS = {"image/png": ".png", "image/jpeg": ".jpg"}


def figures_of(page: Page) -> list[Image]:
    return [block.image for block in page.blocks if block.image]


def linked_figures(page: Page, stem: str) -> Iterator[tuple[str, bytes]]:
    """Each figure's name, as far as it follows the stem, and its bytes. Writers then link to it by that name."""
    for number, image in enumerate(figures_of(page), 1):
        if image.data:  # a saved document may have lost its figures, and then keeps its links
            name = f"{FOLDER_SUFFIX}/page-{page.number}-figure-{number}{_ENDINGS[image.media_type]}"
            image.path = stem + name
            yield name, image.data


def overlay_name(page: int) -> str:
    return f"{FOLDER_SUFFIX}/page-{page}-overlay.png"


def table_name(number: int) -> str:
    return f"{FOLDER_SUFFIX}/table-{number}.csv"
