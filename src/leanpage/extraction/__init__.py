"""A document to the fields of a schema, each with its evidence."""
