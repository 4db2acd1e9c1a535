"""One file to a Document."""
