"""Maths in a text layer: finding it among the words, and writing its LaTeX from the places of its glyphs.

It runs before layout. Fonts and signs mark the words, and their order in the file and the fraction bars group them.
The glyphs are then folded, from the widest bar inwards, into fractions, roots, accents, limits and matrices, until a
line with scripts is left. Whatever does not fit is recorded as a doubt, and a formula with doubts goes to a model.
"""
