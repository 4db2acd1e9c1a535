"""What a schema's field asks for, from its name, title, description, type and place."""

from leanpage.extraction.meaning.resolving import meaning_of

__all__ = ["meaning_of"]
