"""Invoices, codes and cards for the tests of data in the file. All their parties are made up."""

import ctypes
import io

import numpy as np
import pypdfium2
import zxingcpp
from making import Pdf
from PIL import Image
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

SONG = "STSong-Light"
pdfmetrics.registerFont(UnicodeCIDFont(SONG))


def qr_code(text):
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
    return Image.fromarray(np.asarray(code.to_image(scale=6))).convert("RGB")


def with_attachment(pdf, data, name="factur-x.xml"):
    file = io.BytesIO()
    with pypdfium2.PdfDocument(pdf.data()) as document:
        data = data.encode() if isinstance(data, str) else data
        document.new_attachment(name).set_data((ctypes.c_char * len(data)).from_buffer_copy(data))
        document.save(file)
    return file.getvalue()


def vat_invoice(code=None, has_headings=True):
    """A fully digital Chinese invoice, laid out as the tax office has it."""
    pdf = Pdf((595, 397))

    def put(x, y, text, size=9, align="left"):
        pdf.text(x, y, text, size, SONG, align)

    if code:
        pdf.picture(qr_code(code), 18, 14, 82, 78)
    put(297, 42, "电子发票（增值税专用发票）", 18, "centre")
    put(438, 40, "发票号码：25312000000123456789")
    put(438, 58, "开票日期：2025年03月04日")
    pdf.rectangle(14, 86, 581, 352)
    for y in (148, 272, 296):
        pdf.rule(14, y, 581, y)
    parties = (
        (14, "购买方信息", "上海云杉贸易有限公司", "91350100M000100Y43"),
        (297, "销售方信息", "杭州青石科技有限公司", "91330106MA27XK3Q18"),
    )
    for x, side, name, number in parties:
        pdf.rule(x, 86, x, 148).rule(x + 17, 86, x + 17, 148)
        for place, sign in enumerate(side if has_headings else ""):
            put(x + 4, 99 + 10.5 * place, sign)
        put(x + 21, 106, f"名称：{name}")
        put(x + 21, 134, f"统一社会信用代码/纳税人识别号：{number}")
    rows = [
        ("项目名称", "规格型号", "单 位", "数 量", "单 价", "金 额", "税率/征收率", "税 额"),
        ("*纸制品*打印纸", "A4", "箱", "10", "120.00", "1200.00", "13%", "156.00"),
        ("*文具*签字笔", "", "盒", "4", "25.00", "100.00", "13%", "13.00"),
    ]
    for number, row in enumerate(rows):
        for column, (x, cell) in enumerate(zip((20, 120, 190, 285, 355, 430, 500, 577), row, strict=True)):
            put(x, 160 + 14 * number, cell, align="left" if column < 3 else "right")
    put(58, 268, "合"), put(104, 268, "计")
    put(430, 268, "￥1300.00", align="right"), put(577, 268, "￥169.00", align="right")
    put(48, 288, "价税合计（大写）"), put(180, 288, "壹仟肆佰陆拾玖圆整"), put(408, 288, "（小写）￥1469.00")
    put(18, 318, "备"), put(18, 334, "注"), put(54, 374, "开票人：王芳")
    return pdf


def chinese_card(number="11010519491231002X"):
    pdf = Pdf((428, 270))
    for x, y, text, size in (
        *((30, 52, "姓 名", 10), (78, 52, "王小梅", 15)),
        *((30, 86, "性 别", 10), (78, 86, "女", 13), (130, 86, "民 族", 10), (172, 86, "汉", 13)),
        *((30, 120, "出 生", 10), (78, 120, "1949 年 12 月 31 日", 13)),
        *((30, 154, "住 址", 10), (78, 154, "北京市朝阳区青石路", 13), (78, 173, "18号院3号楼502室", 13)),
        *((30, 238, "公民身份号码", 10), (140, 238, number, 17)),
    ):
        pdf.text(x, y, text, size, SONG)
    return pdf


def card_with_zone(lines, printed=()):
    pdf = Pdf((500, 352))
    pdf.lines(170, 50, printed, 12, font="Helvetica")
    return pdf.lines(24, 320 - 20 * (len(lines) - 1), lines, 17, font="Courier-Bold")
