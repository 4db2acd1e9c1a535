"""Maths in a text layer: finding it among the words, and writing its LaTeX from the places of its glyphs."""
