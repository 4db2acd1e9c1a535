"""Documents typed as plain text, where two spaces or more part the phrases of a row."""

import re
import unicodedata

import leanpage
from leanpage.document.geometry import Box
from leanpage.document.model import DocumentData, Line, Page, Reader, Status
from leanpage.extraction.encoders.running import Encoders
from leanpage.extraction.engine import may_be_english, read_fields
from leanpage.extraction.fields import wanted_in
from leanpage.extraction.normal import conventions_of
from leanpage.extraction.schema import schema_of, schema_of_fields
from leanpage.extraction.text import texts_of

EM, LETTER, LEADING, MARGIN = 10, 5, 13, 40


def width(text):
    return LETTER * sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def page_of(text, number=1, reader=Reader.TEXT):
    """A row that starts with `^` is set larger."""
    lines = []
    for at, row in enumerate(text.split("\n")):
        size, top = 1.6 * EM if row.startswith("^") else EM, MARGIN + at * LEADING
        for match in re.finditer(r"\S+(?: \S+)*", row.replace("^", " ", 1) if size > EM else row):
            left = MARGIN + width(row[: match.start()])
            box = Box(left, top, left + width(match[0]), top + EM)
            lines.append(Line(match[0], box, reader, size, (0.0, 1.0)))
    return Page(number, 595, 842, Status.OK, lines=lines)


def read(text, fields, reader=Reader.TEXT, languages=(), has_encoders=True):
    """`fields` is a list as `--fields` takes it, or a schema's properties. A form feed parts pages."""
    schema = (
        schema_of_fields(fields) if isinstance(fields, str) else schema_of({"type": "object", "properties": fields})
    )
    pages = [page_of(page, number, reader) for number, page in enumerate(text.split("\f"), 1)]
    texts = texts_of(DocumentData("typed", pages))
    return read_fields(
        texts,
        wanted_in(schema.whole),
        conventions_of(texts, languages),
        Encoders() if has_encoders and may_be_english(texts) else None,
    )


def values(text, fields, **options):
    findings = read(text, fields, **options)
    return {".".join(map(str, path)): finding.value for path, finding in findings.values.items()}


def document_of(text):
    return leanpage.Document("typed", [page_of(page, number) for number, page in enumerate(text.split("\f"), 1)])
