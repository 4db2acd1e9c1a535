"""The document's stored form, which holds everything."""

from collections.abc import Iterable

from leanpage.document.model import DocumentData, Page
from leanpage.document.storage import json_parts


def write(document: DocumentData, pages: Iterable[Page]) -> Iterable[bytes]:
    return map(str.encode, json_parts(document, pages))
