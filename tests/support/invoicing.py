"""One plain invoice, for tests of extraction as a whole."""

from making import Pdf

FIELDS = ["invoice_number", "date:date", "total:number"]


def invoice(number="A-4711", date="14 March 2025", total="238.00", remark="Our driver Quill will call first"):
    pdf = Pdf().text(72, 70, "Larchwood Tools Ltd", 16, "Helvetica-Bold").text(72, 130, "Invoice", 14, "Helvetica-Bold")
    pdf.lines(72, 155, [f"Invoice number: {number}", f"Invoice date: {date}"])
    rows = [("Description", "Quantity", "Unit price", "Amount"), ("Hammer", "2", "25.00", "50.00")]
    pdf.table([*rows, ("Hand saw", "3", "50.00", "150.00")], xs=(72, 220, 320, 420, 520))
    for step, (label, amount) in enumerate((("Subtotal", "200.00"), ("VAT 19%", "38.00"), ("Total", total))):
        pdf.text(330, 290 + 16 * step, label).text(515, 290 + 16 * step, amount, align="right")
    return pdf.text(72, 400, remark)
