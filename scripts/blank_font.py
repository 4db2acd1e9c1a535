"""Writes the font of a searchable PDF's invisible text. It needs fontTools.

Each glyph fills its cell, so that a viewer that goes by the ink still selects the whole height of a line.
"""

from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

ASCENT, DESCENT = 800, -200
WIDTHS = {".notdef": 500, "narrow": 500, "wide": 1000}


def cell(width: int):
    pen = TTGlyphPen(None)
    pen.moveTo((0, DESCENT))
    for corner in ((0, ASCENT), (width, ASCENT), (width, DESCENT)):
        pen.lineTo(corner)
    pen.closePath()
    return pen.glyph()


builder = FontBuilder(1000, isTTF=True)
builder.setupGlyphOrder(list(WIDTHS))
builder.setupCharacterMap({32: "narrow"})
builder.setupGlyf({name: cell(width) for name, width in WIDTHS.items()})
builder.setupHorizontalMetrics({name: (width, 0) for name, width in WIDTHS.items()})
builder.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
builder.setupNameTable({"familyName": "LeanpageBlank", "styleName": "Regular"}, mac=False)
builder.setupPost(keepGlyphNames=False)
builder.save(Path(__file__).parents[1] / "src/leanpage/writers/searchable/blank.ttf")
