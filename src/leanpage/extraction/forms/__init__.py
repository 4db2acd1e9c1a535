"""Forms: their widgets, their ticks, and values that stand under a caption."""

from leanpage.extraction.forms.reading import read_form_fields, read_widgets

__all__ = ["read_form_fields", "read_widgets"]
