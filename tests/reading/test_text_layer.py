"""The text layer is trusted region by region."""

import io
import zlib
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest
from making import HEIGHT, OTHER_PROSE, PROSE, Pdf, blocks, cells, raw_pdf, texts
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase.pdfmetrics import stringWidth

import leanpage
from leanpage.document.content import Word
from leanpage.document.geometry import Box
from leanpage.pipeline.trust import font_suspicion

SENTENCE = "Payment is due within thirty days of the invoice date"


def readings(document):
    return [(block.text, block.reader) for block in blocks(document)]


def test_sound_text_is_read_exactly_with_its_place():
    (block,) = blocks(Pdf().text(72, 300, SENTENCE, 10).convert())
    assert (block.text, block.reader, block.confidence) == (SENTENCE, "text", None)
    assert block.box == pytest.approx((72, 292, 72 + stringWidth(SENTENCE, "Times-Roman", 10), 302), abs=0.5)


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_a_rotated_page_is_stood_upright(rotation):
    pdf, saved = Pdf().prose(72, 300), io.BytesIO()
    with pypdfium2.PdfDocument(pdf.data()) as document:
        document[0].set_rotation(rotation)
        document.save(saved)
    page = leanpage.convert(saved.getvalue()).pages[0]
    assert (page.blocks, page.height, page.rotation) == (pdf.convert().pages[0].blocks, HEIGHT, 360 - rotation)


def test_a_crop_box_moves_the_origin_and_hides_what_is_outside():
    pdf = Pdf(cropBox=(50, 400, 550, 800)).text(72, 100, "inside").text(72, 700, "outside")
    (block,) = blocks(pdf.convert())
    assert (block.text, block.box.left, block.box.bottom) == ("inside", 22, pytest.approx(60, abs=1))


def garbled(meaning):
    pairs = "".join(f"<{code:02x}> <{meaning(code):04x}>\n" for code in range(33, 127))
    mapping = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange 94 beginbfchar\n{pairs}endbfchar endcmap"
    content = f"BT /Sound 12 Tf 72 600 Td (Terms of the agreement follow.) Tj /F 12 Tf 0 -40 Td ({SENTENCE}) Tj ET"
    return leanpage.convert(raw_pdf(content.encode(), "/BaseFont /Helvetica /ToUnicode 6 0 R", "", [mapping.encode()]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "meaning",
    [
        pytest.param(lambda code: 97 + (code - 94) % 26 if code >= 97 else code, id="shifted by three"),
        pytest.param(lambda code: 97 + (code - 84) % 26 if code >= 97 else code, id="shifted by thirteen"),
        pytest.param(lambda code: max(code - 29, 33), id="glyph numbers"),
        pytest.param(lambda code: 0xE000 + code, id="private use"),
        pytest.param(lambda code: 0x6000 + 37 * code, id="random ideographs"),
        pytest.param(lambda code: 0x80 + code, id="accented letters"),
    ],
)
def test_only_the_garbled_font_goes_to_ocr(meaning):
    assert readings(garbled(meaning)) == [("Terms of the agreement follow.", "text"), (SENTENCE, "ocr")]


@pytest.mark.slow
def test_a_word_with_one_unmapped_glyph_is_read_again():
    assert texts(garbled(lambda code: 0xE000 if code == ord("v") else code))[1] == SENTENCE


@pytest.mark.slow
def test_unusual_but_true_text_stays_with_the_text_layer():
    codes = "XKQZ-7741 WVBJ-0093 GPMX-5518 ZZKW-2207"
    assert readings(Pdf().text(72, 300, codes).convert()) == [(codes, "text")]


@pytest.mark.parametrize("font", ["Courier", "Helvetica", "Times-Roman"])
def test_code_is_cleared_by_the_heights_of_its_glyphs_without_ocr(font, monkeypatch):
    code = "xmm0 vmaxpd ymm2, dup8 cmpxchg bswap"
    assert font_suspicion([Word(word, Box(0, 0, 1, 1), 1) for word in code.split()], unmapped=0)
    monkeypatch.setattr("leanpage.ocr.reader.Ocr", None)
    document = Pdf().text(72, 300, code, font=font).convert()
    assert readings(document) == [(code, "text")] and document.pages[0].status == "ok"


def scan_of(text=PROSE):
    return Pdf().prose(72, 300, text, size=12).image()


@pytest.mark.slow
def test_a_scan_under_a_typed_footer_is_read():
    document = Pdf().picture(scan_of()).text(72, 810, "Received by the records office").convert()
    assert readings(document) == [(PROSE, "ocr"), ("Received by the records office", "text")]


@pytest.mark.slow
def test_a_sideways_scan_in_a_pdf_is_stood_upright():
    page = Pdf((842, 595)).picture(scan_of().rotate(90, expand=True), 0, 0, 842, 595).convert().pages[0]
    assert (page.blocks[0].text, page.width, page.rotation) == (PROSE, 595, 90)
    assert page.blocks[0].box[:2] == pytest.approx((72, 290), abs=4)


@pytest.mark.slow
def test_a_scan_cut_into_strips_is_read_whole():
    scan, pdf = scan_of(), Pdf()
    for number in range(40):
        top, bottom = (round(scan.height * edge / 40) for edge in (number, number + 1))
        scale = HEIGHT / scan.height
        pdf.picture(scan.crop((0, top, scan.width, bottom)), top=top * scale, bottom=bottom * scale)
    assert texts(pdf.convert()) == [PROSE]


@pytest.mark.slow
def test_text_inside_a_picture_is_read_and_the_picture_kept():
    sign = Image.new("RGB", (600, 400), "khaki")
    ImageDraw.Draw(sign).ellipse((200, 160, 400, 360), "red")
    ImageDraw.Draw(sign).text((110, 50), "Harbour entrance", "black", ImageFont.load_default(48))
    document = Pdf().prose(72, 150).picture(sign, 72, 250, 372, 450).convert()
    assert readings(document) == [(PROSE, "text"), ("Harbour entrance", "ocr")]
    assert Image.open(io.BytesIO(blocks(document, "figure")[0].image.data)).getpixel((300, 260)) == (255, 0, 0)


@pytest.mark.slow
def test_a_table_pasted_as_a_picture_becomes_a_table():
    rows = [["Fruit", "Crates", "Price"], ["Apples", "120", "4.50"], ["Pears", "85", "5.25"], ["Plums", "40", "6.10"]]
    pasted = Pdf((370, 100)).table(rows, top=10, xs=(10, 150, 260, 360)).image()
    (table,) = blocks(Pdf().prose(72, 150).picture(pasted, 72, 250, 442, 350).convert(), "table")
    assert (cells(table), table.reader) == (rows, "ocr")


@pytest.mark.slow
def test_text_typed_over_a_background_is_not_doubled():
    background = Image.linear_gradient("L").point(lambda shade: 200 + shade // 5)
    assert readings(Pdf().picture(background).prose(72, 300).convert()) == [(PROSE, "text")]


@pytest.mark.slow
def test_hidden_text_that_agrees_with_the_scan_is_kept_once():
    document = Pdf().picture(scan_of()).prose(72, 300, size=12, mode=3).convert()
    assert readings(document) == [(PROSE, "text")]


@pytest.mark.slow
@pytest.mark.parametrize("hiding", ["invisible", "under the scan"])
def test_hidden_text_that_contradicts_the_scan_is_dropped(hiding):
    shown, stated, pdf = "The total due is 1,250.00 euros", "The total due is 9,250.00 euros", Pdf()
    pdf.prose(72, 300, stated, size=12, mode=3 if hiding == "invisible" else 0).picture(scan_of(shown))
    document = pdf.convert()
    assert texts(document) == [shown]
    assert "hidden" in document.pages[0].notes[0]


def hide_in_white(pdf):
    pdf.canvas.setFillColorRGB(1, 1, 1)
    pdf.text(72, 400, "secret words")


def hide_by_transparency(pdf):
    pdf.canvas.setFillAlpha(0)
    pdf.text(72, 400, "secret words")


@pytest.mark.parametrize(
    "hide",
    [
        hide_in_white,
        hide_by_transparency,
        lambda pdf: pdf.text(72, 400, "secret words", mode=3),
        lambda pdf: pdf.text(72, 400, "secret words", size=0.4),
        lambda pdf: pdf.text(72, 400, "secret words").rectangle(70, 388, 200, 405, fill=(0, 0, 0)),
        lambda pdf: pdf.text(700, 400, "secret words"),
    ],
)
def test_text_that_no_one_can_see_is_left_out(hide):
    pdf = Pdf().prose(72, 200)
    hide(pdf)
    assert texts(pdf.convert()) == [PROSE]


def test_white_on_dark_and_highlighted_text_are_kept():
    pdf = Pdf().text(72, 400, "highlighted words").rectangle(70, 280, 300, 310, fill=(0, 0, 0.4))
    pdf.canvas.setFillColorRGB(1, 1, 1)
    pdf.text(72, 300, "white words")
    pdf.canvas.setFillAlpha(0.3)
    pdf.rectangle(70, 388, 200, 405, fill=(1, 1, 0))
    assert texts(pdf.convert()) == ["white words", "highlighted words"]


def test_form_fields_give_their_values_and_ticks():
    pdf = Pdf().text(72, 200, "Town:").text(95, 250, "Send a copy").text(95, 275, "Keep the original")
    pdf.text(72, 330, "Size:")
    form = pdf.canvas.acroForm
    form.textfield(name="town", value="Köln am Rhein", x=120, y=HEIGHT - 206, width=200, height=18)
    form.checkbox(name="copy", checked=True, x=72, y=HEIGHT - 253, size=13)
    form.checkbox(name="keep", checked=False, x=72, y=HEIGHT - 278, size=13)
    form.choice(name="size", value="Large", options=["Small", "Large"], x=120, y=HEIGHT - 336, width=100, height=18)
    expected = "Town: Köln am Rhein\n\n- [x] Send a copy\n- [ ] Keep the original\n\nSize: Large\n"
    assert pdf.convert().to_markdown() == expected


def test_overprinted_and_letter_spaced_words_are_read_once_and_whole():
    content = b"BT /F 12 Tf 72 600 Td (Shadow) Tj 0.4 -0.4 Td (Shadow) Tj 0 -60 Td 4 Tc (WIDE TITLE) Tj ET"
    assert texts(leanpage.convert(raw_pdf(content))) == ["Shadow", "WIDE TITLE"]


def test_a_raised_digit_does_not_join_the_number():
    content = b"BT /F 12 Tf 72 600 Td (About 10) Tj /F 8 Tf 5 Ts (3) Tj /F 12 Tf 0 Ts ( litres) Tj ET"
    assert leanpage.convert(raw_pdf(content)).to_markdown() == "About 10<sup>3</sup> litres\n"


def test_links_and_emphasis_are_kept():
    pdf = Pdf().text(72, 300, "Read").text(98, 300, "this", font="Times-Bold").text(119, 300, "page")
    pdf.canvas.linkURL("https://example.org/a b", (118, HEIGHT - 303, 142, HEIGHT - 290))
    assert pdf.convert().to_markdown() == "Read **this** [page](https://example.org/a%20b)\n"


def test_an_encrypted_pdf_needs_its_password():
    pdf = Pdf(encrypt=StandardEncryption("sesame", strength=128)).prose(72, 200)
    assert texts(pdf.convert(password="sesame")) == [PROSE]
    with pytest.raises(leanpage.PasswordError, match="encrypted"):
        pdf.convert()
    with pytest.raises(leanpage.PasswordError, match="password is wrong"):
        pdf.convert(password="barley")


def test_an_empty_page_is_blank():
    assert [page.status for page in Pdf().prose(72, 200).page().page().convert().pages] == ["ok", "blank"]


def test_a_page_whose_content_is_corrupt_is_not_blank():
    packed = zlib.compress(b"BT /F 12 Tf 72 600 Td (Some words) Tj ET")
    assert texts(leanpage.convert(raw_pdf(packed, stream_entries="/Filter /FlateDecode"))) == ["Some words"]
    with pytest.raises(leanpage.InputError, match="content is damaged"):
        leanpage.convert(raw_pdf(packed[:2] + b"\xff" * 30, stream_entries="/Filter /FlateDecode"))


def test_a_fault_on_one_page_costs_only_that_page(monkeypatch):
    from leanpage.pipeline import page as module

    def lay_out(content, real=module.lay_out):
        if content.words[0].text == "Every":
            raise ValueError("unforeseen")
        return real(content)

    monkeypatch.setattr(module, "lay_out", lay_out)
    document = Pdf().prose(72, 200).page().prose(72, 200, OTHER_PROSE).convert()
    assert [page.status for page in document.pages] == ["ok", "failed"]
    assert "unforeseen" in document.pages[1].reason


@pytest.mark.slow
def test_threads_get_the_same_results():
    files = [Pdf().prose(72, 200).page().picture(scan_of(text)).data() for text in (PROSE, OTHER_PROSE)] * 4
    with ThreadPoolExecutor(8) as pool:
        results = [texts(document) for document in pool.map(leanpage.convert, files)]
    assert results == [[PROSE, PROSE], [PROSE, OTHER_PROSE]] * 4


@pytest.mark.slow
def test_a_field_over_a_scan_is_read_once():
    pdf = Pdf().picture(scan_of())
    pdf.canvas.acroForm.textfield(name="who", value="Valley Council", x=72, y=300, width=400, height=40, fontSize=28)
    assert readings(pdf.convert()) == [(PROSE, "ocr"), ("Valley Council", "text")]


@pytest.mark.parametrize("text", ["सभी मनुष्यों को गौरव और अधिकारों के मामले में", "Все люди рождаются свободными и равными"])
def test_other_scripts_do_not_look_garbled(text):
    assert font_suspicion([Word(word, Box(0, 0, 1, 1), 1) for word in text.split()], unmapped=0) is None
