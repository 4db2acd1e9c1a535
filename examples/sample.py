"""Makes the demo's documents: a typeset report, the same report as a crooked, sideways scan, and an invoice.

python examples/sample.py FOLDER
"""

import sys
from pathlib import Path

import pypdfium2
from PIL import Image, ImageFilter
from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.shapes import Drawing
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import (
    BaseDocTemplate,
    Frame,
    FrameBreak,
    PageTemplate,
    Paragraph,
    SimpleDocTemplate,
    Spacer,
    Table,
)

BODY = ParagraphStyle("body", fontName="Times-Roman", fontSize=11, leading=14, spaceAfter=8, alignment=4)
TITLE = ParagraphStyle("title", fontName="Helvetica-Bold", fontSize=22, leading=26)
SECTION = ParagraphStyle("section", fontName="Helvetica-Bold", fontSize=14, leading=17, spaceBefore=10, spaceAfter=6)
CAPTION = ParagraphStyle("caption", fontName="Times-Italic", fontSize=10, leading=12, spaceBefore=6, spaceAfter=6)
ITEM = ParagraphStyle("item", BODY, leftIndent=14, spaceAfter=2, alignment=0)
INNER_ITEM = ParagraphStyle("inner", ITEM, leftIndent=30, bulletIndent=16)
HARVEST = [
    ["Variety", "Harvest in tonnes", ""],
    ["", "Last year", "This year"],
    ["Apples", "41.5", "48.2"],
    ["Pears", "17.0", "15.4"],
    ["Plums", "8.3", "11.9"],
]


def chart() -> Drawing:
    bars = VerticalBarChart()
    bars.x, bars.y, bars.width, bars.height = 30, 20, 180, 90
    bars.data, bars.categoryAxis.categoryNames = [[62, 48, 35, 71]], ["April", "May", "June", "July"]
    bars.valueAxis.valueMin, bars.valueAxis.valueStep, bars.bars[0].fillColor = 0, 20, colors.steelblue
    return Drawing(220, 120, bars)


def table() -> Table:
    spans = [("SPAN", (0, 0), (0, 1)), ("SPAN", (1, 0), (2, 0))]
    looks = [("GRID", (0, 0), (-1, -1), 0.6, colors.black), ("FONT", (0, 0), (-1, 1), "Helvetica-Bold", 10)]
    return Table(HARVEST, colWidths=72, style=[*spans, *looks, ("ALIGN", (1, 0), (-1, -1), "CENTER")])


def story() -> list:
    return [
        Paragraph("Orchard report", TITLE),
        FrameBreak(),
        Paragraph("1 The season", SECTION),
        Paragraph(
            "A mild spring brought the trees into flower nine days earlier than usual, and no late frost followed. "
            "The dry weeks of June slowed the pears, while the apples, whose roots go deeper, <b>gave their best "
            "harvest</b> since the upper field was planted.",
            BODY,
        ),
        Paragraph("Figure 1. Rainfall in millimetres", CAPTION),
        chart(),
        Paragraph("2 Work for the winter", SECTION),
        Paragraph("Prune the upper field", ITEM, bulletText="•"),
        Paragraph("Repair the irrigation", ITEM, bulletText="•"),
        Paragraph("Replace the pump", INNER_ITEM, bulletText="1."),
        Paragraph("Flush the pipes", INNER_ITEM, bulletText="2."),
        FrameBreak(),
        Paragraph("3 The harvest", SECTION),
        Paragraph(
            "Picking began in the last week of August and went on for six weeks. The cold store was full by the "
            "end of September, so the remaining plums were sold at the gate or pressed for juice.",
            BODY,
        ),
        Paragraph("Table 1. Fruit picked", CAPTION),
        table(),
        Spacer(0, 12),
        Paragraph(
            "Prices held steady through the autumn, and the whole crop was sold before the end of the year.", BODY
        ),
    ]


def write_report(path: Path) -> None:
    frames = [Frame(50, 730, 495, 50), Frame(50, 70, 240, 660), Frame(305, 70, 240, 660)]
    template = PageTemplate(frames=frames, onPage=lambda canvas, _: canvas.drawCentredString(A4[0] / 2, 36, "Page 1"))
    BaseDocTemplate(str(path), pagesize=A4, pageTemplates=[template]).build(story())


def write_scan(report: Path, path: Path) -> None:
    with pypdfium2.PdfDocument(report) as document:
        page = document[0].render(scale=200 / 72).to_pil().convert("L")
    crooked = page.rotate(91.5, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    crooked.filter(ImageFilter.GaussianBlur(0.6)).save(path, quality=70)


def write_invoice(path: Path) -> None:
    facts = ["Invoice number: A-4711", "Invoice date: 14 March 2025"]
    rows = [["Description", "Quantity", "Unit price", "Amount"], ["Apples, crate", "2", "25.00", "50.00"]]
    rows += [["Plums, crate", "3", "50.00", "150.00"], [""] * 4]
    rows += [["", "", *sum_] for sum_ in (("Subtotal", "200.00"), ("VAT 19%", "38.00"), ("Total EUR", "238.00"))]
    table = Table(rows, [200, 70, 80, 80], style=[("ALIGN", (1, 0), (-1, -1), "RIGHT")])
    head = [Paragraph("Example Orchard Ltd", TITLE), Spacer(0, 24), *(Paragraph(fact, BODY) for fact in facts)]
    SimpleDocTemplate(str(path), pagesize=A4).build([*head, Spacer(0, 24), table])


def write_samples(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_report(folder / "report.pdf")
    write_scan(folder / "report.pdf", folder / "scan.jpg")
    write_invoice(folder / "invoice.pdf")


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]))
