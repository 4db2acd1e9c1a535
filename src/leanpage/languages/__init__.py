"""Languages and scripts: their names, and which one a text is in. Pure."""

from leanpage.languages.detection import language_of

__all__ = ["language_of"]
