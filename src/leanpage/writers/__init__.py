"""A document to bytes, in each format of output."""
