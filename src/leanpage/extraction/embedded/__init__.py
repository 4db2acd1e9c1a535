"""Data in the file: form widgets, an electronic invoice's XML, QR codes and machine-readable zones."""

from leanpage.extraction.embedded.reading import invoices_in, read_file_data, without_debited

__all__ = ["invoices_in", "read_file_data", "without_debited"]
