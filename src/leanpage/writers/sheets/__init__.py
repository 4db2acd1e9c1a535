"""A document's tables, for a spreadsheet."""
