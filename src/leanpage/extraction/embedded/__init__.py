"""Data in the file: form widgets, an electronic invoice's XML, QR codes and machine-readable zones."""

from leanpage.extraction.embedded.reading import read_file_data

__all__ = ["read_file_data"]
