"""With this folder on PYTHONPATH, leanpage has one more source and one more writer, added as real ones are."""

import gzip

from leanpage.document.model import Block, Cell, Kind, Page, Reader, Status, Table
from leanpage.sources import registry as sources
from leanpage.sources.protocol import SourceFormat, StatedFile
from leanpage.writers import registry as writers


def open_memo(stream, _options):
    """A line is a paragraph, or a table's row if it has tabs. A form feed starts a page."""
    texts = stream.read().decode().removeprefix("MEMO\n").split("\f")
    pages = (list(map(block, text.splitlines(), range(1, 99))) for text in texts)
    return StatedFile([Page(number, 0, 0, Status.OK, blocks) for number, blocks in enumerate(pages, 1)])


def block(line, number):
    cells = [Cell(0, column, text, None) for column, text in enumerate(line.split("\t"))]
    table = Table(1, len(cells), cells) if len(cells) > 1 else None
    return Block(
        Kind.TABLE if table else Kind.PARAGRAPH, line, None, Reader.TEXT, table=table, locator=f"line {number}"
    )


def write(_document, pages):
    return (gzip.compress(f"{block.text}\n".encode()) for page in pages for block in page.blocks)


sources.FORMATS.append(SourceFormat("Memo", (".memo",), lambda sample: sample.head.startswith(b"MEMO\n"), open_memo))
writers.WRITERS.append(writers.Writer("gz", ".txt.gz", "application/gzip", __name__, needs_languages=False))
