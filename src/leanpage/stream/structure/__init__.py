"""The second stage: parsers that take text piece by piece and read each character a bounded number of times."""
