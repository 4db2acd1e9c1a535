"""Arrays of objects: an invoice's line items, and the rows of any other table that a schema describes."""

from leanpage.extraction.items.reading import read_items

__all__ = ["read_items"]
