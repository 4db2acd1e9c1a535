"""Fields from the printed page alone: values are found by their type, and ranked by labels, place and agreement."""

from leanpage.extraction.page.reading import read_page_fields

__all__ = ["read_page_fields"]
