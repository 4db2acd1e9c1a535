"""A second, slower decoding of the recogniser's frames, for the words that it was unsure of.

The result is always a path through those frames, so no word can appear that the picture does not resemble.
"""
