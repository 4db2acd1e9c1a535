"""--to pdf, as PDFium, pdftotext and qpdf see it."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2
import pytest
from batches import numbered, put
from making import Pdf, encoded, raw_pdf
from office import needs, written
from PIL import Image, ImageDraw, ImageFont, ImageOps

pytestmark = pytest.mark.slow

LINES = [
    "The river rises in the northern hills",
    "and runs down to the harbour wall,",
    "where the boats wait for the tide.",
]
SIZE = (320, 140)
NOTO = Path("/usr/share/fonts")


def scan():
    return Pdf(SIZE).lines(30, 50, LINES, 14).image(150)


def searchable(data, **options):
    needs("qpdf", "pdftotext")
    files, notes = written(data, "pdf", **options)
    put("out.pdf", files[".searchable.pdf"])
    password = options.get("password", "")
    subprocess.run(["qpdf", f"--password={password}", "--check", "out.pdf"], check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "-upw", password, "out.pdf", "-"], text=True)
    return files[".searchable.pdf"], text.translate(dict.fromkeys(range(0x202A, 0x202F))).split(), notes


def shown(data):
    return np.asarray(pypdfium2.PdfDocument(data)[0].render(2).to_pil().convert("L"))


def selected(data, word):
    """The pixels that PDFium's selection of the word covers."""
    document = pypdfium2.PdfDocument(data)
    page = document[0]
    text, bitmap = page.get_textpage(), page.render(2)
    start, count = text.search(word).get_next()
    place, covered = bitmap.get_posconv(page), np.zeros((bitmap.height, bitmap.width), bool)
    for left, bottom, right, top in map(text.get_charbox, range(start, start + count)):
        xs, ys = map(sorted, zip(place.to_bitmap(left, bottom), place.to_bitmap(right, top), strict=True))
        covered[ys[0] : ys[1] + 1, xs[0] : xs[1] + 1] = True
    return covered


def assert_selects(data, word, ink):
    """`ink` is a picture, lying as the page is shown, of that word alone."""
    covered = selected(data, word)
    own = np.asarray(ink.convert("L").resize(covered.shape[::-1])) < 128
    assert (own & covered).sum() > 0.9 * own.sum() and (covered & (shown(data) < 128)).sum() < 1.6 * own.sum()


def only_harbour():
    pdf = Pdf(SIZE)
    return pdf.text(30 + pdf.canvas.stringWidth("and runs down to the ", "Times-Roman", 14), 67.5, "harbour", 14).image(
        150
    )


@pytest.mark.parametrize("angle", [0, 3, -6, 90, 182])
def test_a_word_selects_its_print_on_a_turned_or_skewed_picture(angle):
    picture, ink = (one.rotate(angle, 3, expand=True, fillcolor="white") for one in (scan(), only_harbour()))
    data, words, _ = searchable(jpeg := encoded(picture, "JPEG", quality=85))
    assert jpeg in data and sorted(words) == sorted(" ".join(LINES).split())
    read = pypdfium2.PdfDocument(data)[0].get_textpage().get_text_range().split()
    assert sorted(read) == sorted(words) if angle == 182 else read == " ".join(LINES).split()
    assert_selects(data, "harbour", ink)


@pytest.mark.parametrize("orientation", [6, 2])
def test_a_photo_stands_as_its_camera_said(orientation):
    (exif := Image.Exif())[0x0112] = orientation
    stored = scan().rotate(90, expand=True) if orientation == 6 else ImageOps.mirror(scan())
    assert_selects(searchable(encoded(stored, "JPEG", exif=exif))[0], "harbour", only_harbour())


def test_a_cropped_and_rotated_pdf_keeps_its_look_and_its_digital_page():
    source = Pdf((400, 300)).picture(scan(), 50, 100, 370, 240).page().text(30, 50, "Typed words").data()
    with pikepdf.open(io.BytesIO(source)) as pdf:
        pdf.pages[0].CropBox, pdf.pages[0].Rotate = [50, 60, 370, 200], 90
        typed = pdf.pages[1].Contents.read_bytes()
        pdf.save(file := io.BytesIO())
    data, words, notes = searchable(file.getvalue())
    assert (shown(data) == shown(file.getvalue())).all() and words[-2:] == ["Typed", "words"] and not notes
    with pikepdf.open(io.BytesIO(data)) as pdf:
        assert pdf.pages[1].Contents.read_bytes() == typed
    assert_selects(data, "harbour", only_harbour().rotate(-90, expand=True))


def test_a_fax_of_two_pages_is_not_decoded():
    page = scan().convert("1", dither=0)
    data, words, _ = searchable(encoded(page, "TIFF", compression="group4", save_all=True, append_images=[page]))
    assert b"/CCITTFaxDecode" in data and words.count("harbour") == 2


@pytest.mark.parametrize(
    ("font", "text", "word"),
    [
        ("opentype/noto/NotoSansCJK-Regular.ttc", "这条河发源于北方的群山，流向大海。", "北方"),
        ("truetype/noto/NotoNaskhArabic-Regular.ttf", "ينبع النهر من التلال في الشمال ثم يجري إلى البحر", "الشمال"),
    ],
    ids=["Chinese", "Arabic"],
)
def test_other_scripts(font, text, word):
    needs("tesseract")
    face, picture = ImageFont.truetype(NOTO / font, 40), Image.new("RGB", (1100, 220), "white")
    ImageDraw.Draw(picture).text((60, 80), text, "black", face)
    before = text.partition(word)[2 if " " in text else 0]
    ink, left = Image.new("RGB", picture.size, "white"), 60 + round(face.getlength(before))
    ink.paste(picture.crop((left, 0, left + round(face.getlength(word)), 220)), (left, 0))
    data, words, _ = searchable(encoded(picture))
    assert words == text.split()
    assert_selects(data, word, ink)


def test_a_wrong_hidden_layer_is_replaced_and_a_sound_one_is_left():
    def with_layer(lines):
        return Pdf(SIZE).picture(scan(), 0, 0, *SIZE).lines(30, 50, lines, 14, mode=3).data()

    data, words, _ = searchable(with_layer(["Tbe rlver 9999", "xqz"]))
    assert words == " ".join(LINES).split() == pypdfium2.PdfDocument(data)[0].get_textpage().get_text_range().split()
    assert searchable(sound := with_layer(LINES))[0] == sound


def test_a_garbled_font_gives_way_to_what_it_shows():
    pairs = b"".join(b"<%02X> <%04X>\n" % (code, 0xE000 + code) for code in range(33, 127))
    meanings = (
        b"begincmap 1 begincodespacerange <00> <FF> endcodespacerange 94 beginbfchar %s endbfchar endcmap" % pairs
    )
    content = b"BT /Sound 12 Tf 72 740 Td (Terms follow.) Tj /F 12 Tf 0 -40 Td (%s) Tj ET" % LINES[0].encode()
    source = raw_pdf(content, "/BaseFont /Helvetica /ToUnicode 6 0 R", more_streams=[meanings])
    data, words, _ = searchable(source)
    assert words == ["Terms", "follow.", *LINES[0].split()] and (shown(data) == shown(source)).all()


def test_a_signature_is_kept_if_it_can_be_and_else_its_loss_is_told():
    def signed(data):
        with pikepdf.open(io.BytesIO(data)) as pdf:
            field = pikepdf.Dictionary(FT=pikepdf.Name.Sig, T="a", V=pikepdf.Dictionary(ByteRange=[0, 1, 2, 3]))
            pdf.Root.AcroForm = pikepdf.Dictionary(Fields=[pdf.make_indirect(field)], SigFlags=3)
            pdf.save(file := io.BytesIO())
        return file.getvalue()

    assert searchable(digital := signed(numbered(1)))[::2] == (digital, [])
    assert "signature will not be valid" in searchable(signed(Pdf(SIZE).picture(scan(), 0, 0, *SIZE).data()))[2][0]


def test_a_locked_pdf_stays_locked():
    data, words, _ = searchable(Pdf(SIZE, encrypt="secret").picture(scan(), 0, 0, *SIZE).data(), password="secret")
    assert "harbour" in words
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(io.BytesIO(data))
