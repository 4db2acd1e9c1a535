"""Writes a document's outputs. A file is either whole or not there."""

import json
import os
import secrets
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from leanpage.batch.discovery import FIGURE_FOLDER_SUFFIX
from leanpage.conversion.document import Document
from leanpage.errors import OutputError, cause_of

ENDINGS = {"md": ".md", "html": ".html", "json": ".json", "chunks": ".chunks.jsonl"}
RENDERERS: dict[str, Callable[[Document], str]] = {
    "md": Document.to_markdown,
    "html": Document.to_html,
    "json": Document.to_json,
    "chunks": lambda document: "".join(json.dumps(chunk, ensure_ascii=False) + "\n" for chunk in document.to_chunks()),
}
_IMAGE_ENDINGS = {"image/png": ".png", "image/jpeg": ".jpg"}


def check_writable(folder: Path) -> None:
    """Fail before any work is done."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise _cannot_write(folder, error) from error


def write_outputs(
    document: Document, base: Path, formats: Sequence[str], overlays: Iterable[tuple[int, bytes]]
) -> None:
    """Figures come first, so that no finished file links to one that is missing."""
    folder = base.with_name(base.name + FIGURE_FOLDER_SUFFIX)
    for page in document.pages:
        for number, image in enumerate(filter(None, (block.image for block in page.blocks)), 1):
            name = f"page-{page.number}-figure-{number}{_IMAGE_ENDINGS[image.media_type]}"
            image.path = f"{folder.name}/{name}"
            write_atomically(folder / name, image.data or b"")
    for number, picture in overlays:
        write_atomically(folder / f"page-{number}-overlay.png", picture)
    for name in formats:
        write_atomically(base.with_name(base.name + ENDINGS[name]), RENDERERS[name](document).encode())


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    partial = path.with_name(f".leanpage-{secrets.token_hex(8)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as stream:
            stream.writelines([data] if isinstance(data, bytes) else data)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _cannot_write(path: Path, error: OSError) -> OutputError:
    cause = "a file is in the folder's place" if isinstance(error, FileExistsError) else cause_of(error)
    return OutputError(f"{path}: cannot be written: {cause}")
