"""Pieces of a document for retrieval. None crosses a heading or passes its limit, and each says where it came from.

`pieces` and `tables` cut each block to fit, `packing` fills chunks with the pieces, and `records` describes them.
"""
