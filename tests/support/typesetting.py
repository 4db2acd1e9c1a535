"""Sets formulas as a word processor does: Times and Symbol, with every part put in its place."""

from making import Pdf
from reportlab.pdfbase.pdfmetrics import stringWidth

SIZE = 12


def _font(char):
    return "Symbol" if not char.isascii() else "Times-Italic" if char.isalpha() else "Times-Roman"


def width_of(parts, size=SIZE):
    return _set(None, 0, 0, parts, size)


def put(pdf, x, y, *parts):
    """Returns where the line ends. A part is maths, or a tuple that starts with what it is."""
    return x + _set(pdf, x, y, parts, SIZE)


def _set(pdf, left, y, parts, size):
    x = left
    for part in parts:
        kind, *rest = ("maths", part) if isinstance(part, str) else part
        x += _SETTERS[kind](pdf, x, y, size, *rest)
    return x - left


def _text(pdf, x, y, size, text, font="Times-Roman"):
    if pdf:
        pdf.text(x, y, text, size, font)
    return stringWidth(text, font, size)


def _maths(pdf, left, y, size, text):
    x = left
    for char in text:
        x += 0.28 * size if char == " " else _text(pdf, x, y, size, char, _font(char))
    return x - left


def _scripts(pdf, x, y, size, lowered, raised=""):
    return max(_maths(pdf, x, y + 0.2 * size, 0.7 * size, lowered), _maths(pdf, x, y - 0.4 * size, 0.7 * size, raised))


def _bar(pdf, x, y, width):
    if pdf:
        pdf.canvas.setLineWidth(0.5)
        pdf.rule(x, y, x + width, y)


def _fraction(pdf, x, y, size, above, below):
    width = max(width_of(above, size), width_of(below, size)) + 2
    for parts, baseline in ((above, y - 0.65 * size), (below, y + 0.72 * size)):
        _set(pdf, x + (width - width_of(parts, size)) / 2, baseline, parts, size)
    _bar(pdf, x, y - 0.25 * size, width)
    return width


def _root(pdf, x, y, size, parts):
    sign = _text(pdf, x, y, size, "√", "Symbol")
    _bar(pdf, x + sign, y - 0.91 * size, width_of(parts, size))
    return sign + _set(pdf, x + sign, y, parts, size)


def _sum(pdf, x, y, size, below, above):
    width = _text(pdf, x, y + 0.22 * size, 1.5 * size, "∑", "Symbol")
    for text, baseline in ((above, y - 1.1 * size), (below, y + 1.1 * size)):
        _maths(pdf, x + (width - width_of([text], 0.7 * size)) / 2, baseline, 0.7 * size, text)
    return width + 0.25 * size


def _matrix(pdf, x, y, size, *rows):
    tall, start = 1.3 * size * len(rows), x
    x += _text(pdf, x, y - 0.25 * size + 0.25 * tall, tall, "[")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            _maths(pdf, x + 1.7 * size * column, y + 1.2 * size * (number - (len(rows) - 1) / 2), size, cell)
    x += 1.7 * size * (len(rows[0]) - 1) + 0.6 * size
    return x + _text(pdf, x, y - 0.25 * size + 0.25 * tall, tall, "]") - start


_SETTERS = {
    "text": _text,
    "maths": _maths,
    "scripts": _scripts,
    "fraction": _fraction,
    "root": _root,
    "sum": _sum,
    "matrix": _matrix,
}


def displayed(*parts, number=None):
    """A formula between two paragraphs."""
    pdf = Pdf().prose(72, 200, size=SIZE)
    put(pdf, 297 - width_of(parts) / 2, 275, *parts)
    if number:
        pdf.text(522, 275, number, SIZE, align="right")
    return pdf.prose(72, 325, size=SIZE)


def inline(*parts):
    """A formula in the last line of a paragraph."""
    pdf = Pdf().text(
        72, 200, "The level of the water in the lower basin was measured at every tide that year, and", SIZE
    )
    put(pdf, 72, 215, ("text", "we found that "), *parts)
    return pdf


MATRIX = ("A = ", ("matrix", ["1", "7"], ["4", "2"]))
QUOTIENT = ("y = ", ("fraction", ["3x + 1"], ["x", ("scripts", "", "2"), " + 5"]))
