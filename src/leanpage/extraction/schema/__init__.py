"""What to extract, in any of the ways that a user may say it."""

from leanpage.extraction.schema.loading import load_fields, load_schema, preset, preset_names
from leanpage.extraction.schema.schema import Schema, schema_of, schema_of_fields

__all__ = ["Schema", "load_fields", "load_schema", "preset", "preset_names", "schema_of", "schema_of_fields"]
