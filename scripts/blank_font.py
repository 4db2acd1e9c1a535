"""Writes the font of a searchable PDF's invisible text. It needs fontTools.

Its one glyph fills its cell, so that a viewer that goes by the ink still selects the whole height of a line.
"""

from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

ASCENT, DESCENT, WIDTH = 800, -200, 500

pen = TTGlyphPen(None)
pen.moveTo((0, DESCENT))
for corner in ((0, ASCENT), (WIDTH, ASCENT), (WIDTH, DESCENT)):
    pen.lineTo(corner)
pen.closePath()
builder = FontBuilder(1000, isTTF=True)
builder.setupGlyphOrder([".notdef", "cell"])
builder.setupCharacterMap({32: "cell"})
builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "cell": pen.glyph()})
builder.setupHorizontalMetrics({".notdef": (WIDTH, 0), "cell": (WIDTH, 0)})
builder.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
builder.setupNameTable({"familyName": "LeanpageBlank", "styleName": "Regular"}, mac=False)
builder.setupPost(keepGlyphNames=False)
builder.save(Path(__file__).parents[1] / "src/leanpage/writers/searchable/blank.ttf")
