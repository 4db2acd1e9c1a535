"""Makes the PDFs and pictures that the tests read. Places are in points from the top left."""

import io

import pypdfium2
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfgen.canvas import Canvas

import leanpage

WIDTH, HEIGHT = 595, 842
PROSE = (
    "The river rises in the northern hills and runs for ninety miles before it meets the sea. Along the way it "
    "turns three mills, waters the orchards of the lower valley and carries timber down to the harbour, where "
    "the boats wait for the tide."
)
OTHER_PROSE = (
    "Every spring the bridge is inspected by an engineer who walks its whole length and taps each stone with a "
    "small hammer. Loose stones are marked with chalk and replaced in the summer, when the water stands low "
    "enough for a ladder."
)


class Pdf:
    def __init__(self, size=(WIDTH, HEIGHT), **options):
        self._file, self.height = io.BytesIO(), size[1]
        self.canvas = Canvas(self._file, pagesize=size, **options)

    def text(self, x, y, text, size=11, font="Times-Roman", align="left", mode=0):
        self.canvas.saveState()
        self.canvas.setFont(font, size)
        draw = {"left": "drawString", "right": "drawRightString", "centre": "drawCentredString"}[align]
        getattr(self.canvas, draw)(x, self.height - y, text, mode=mode)
        self.canvas.restoreState()
        return self

    def lines(self, x, y, lines, size=11, **style):
        for number, line in enumerate(lines):
            self.text(x, y + 1.25 * size * number, line, size, **style)
        return self

    def prose(self, x, y, text=PROSE, width=450, size=11, **style):
        return self.lines(x, y, simpleSplit(text, style.get("font", "Times-Roman"), size, width), size, **style)

    def rule(self, x, y, other_x, other_y):
        self.canvas.line(x, self.height - y, other_x, self.height - other_y)
        return self

    def rectangle(self, left, top, right, bottom, fill=None):
        self.canvas.saveState()
        if fill:
            self.canvas.setFillColorRGB(*fill)
        self.canvas.rect(left, self.height - bottom, right - left, bottom - top, stroke=not fill, fill=bool(fill))
        self.canvas.restoreState()
        return self

    def picture(self, image, left=0, top=0, right=WIDTH, bottom=HEIGHT):
        self.canvas.drawImage(ImageReader(image), left, self.height - bottom, right - left, bottom - top)
        return self

    def table(self, rows, top=200, xs=(72, 220, 320, 420), step=20, rules="grid"):
        """`rules` is "grid", "horizontal" (above, under the header and below) or "none"."""
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                self.text(xs[column] + 5, top + step * number + 14, cell, 10, "Helvetica")
        bottom = top + step * len(rows)
        levels = {"grid": range(top, bottom + 1, step), "horizontal": (top, top + step, bottom), "none": ()}[rules]
        for y in levels:
            self.rule(xs[0], y, xs[-1], y)
        for x in xs if rules == "grid" else ():
            self.rule(x, top, x, bottom)
        return self

    def page(self):
        self.canvas.showPage()
        return self

    def data(self):
        if not self._file.tell():
            self.canvas.save()
        return self._file.getvalue()

    def image(self, dpi=170):
        with pypdfium2.PdfDocument(self.data()) as document:
            return document[0].render(scale=dpi / 72).to_pil().convert("RGB")

    def convert(self, **options):
        return leanpage.convert(self.data(), **options)

    def convert_scan(self, angle=1.0):
        return leanpage.convert(encoded(self.image().rotate(angle, 3, fillcolor="white"), "JPEG", quality=75))


def encoded(image, format_="PNG", **options):
    file = io.BytesIO()
    image.save(file, format_, **options)
    return file.getvalue()


def raw_pdf(content, font="/BaseFont /Helvetica", stream_entries="", more_streams=()):
    """A page with one font, for what a PDF library would refuse to write. More streams count from object 6."""

    def stream(data, entries=""):
        return b"<< /Length %d %s >>\nstream\n%s\nendstream" % (len(data), entries.encode(), data)

    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /Font << /F 5 0 R "
        b"/Sound << /Type /Font /Subtype /Type1 /BaseFont /Times-Roman >> >> >> >>",
        stream(content, stream_entries),
        b"<< /Type /Font /Subtype /Type1 %s >>" % font.encode(),
        *map(stream, more_streams),
    ]
    data, places = b"%PDF-1.4\n", []
    for number, body in enumerate(objects, 1):
        places.append(len(data))
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    table += b"".join(b"%010d 00000 n \n" % place for place in places)
    return (
        data + table + b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(data))
    )


def blocks(document, kind=None):
    return [block for page in document.pages for block in page.blocks if kind in (None, block.kind)]


def texts(document, kind=None):
    return [block.text for block in blocks(document, kind)]


def cells(block):
    return [[cell.text for cell in row] for row in block.table.by_row()]
