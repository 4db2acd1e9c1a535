"""A picture gives the same text however it was saved or held."""

import io
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from making import OTHER_PROSE, PROSE, Pdf, blocks, encoded, texts
from PIL import Image, ImageDraw, ImageOps

import leanpage
from leanpage.sources.opening import open_paged

pytestmark = pytest.mark.slow


@cache
def note(text=PROSE):
    return Pdf((400, 170)).prose(30, 45, text, width=340, size=12).image()


def with_exif(orientation, transposition):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encoded(note().transpose(transposition), "JPEG", quality=90, exif=exif)


def ink_on_transparency(shade):
    image = Image.new("RGBA", note().size, (shade, shade, shade, 0))
    image.putalpha(ImageOps.invert(note().convert("L")))
    return encoded(image)


def deep(format_, white):
    return encoded(Image.fromarray((np.asarray(note().convert("L")) / 255 * white).astype(np.uint16)), format_)


SAVED = {
    "png": lambda: encoded(note()),
    "jpeg": lambda: encoded(note(), "JPEG"),
    "webp": lambda: encoded(note(), "WEBP"),
    "bmp": lambda: encoded(note(), "BMP"),
    "palette": lambda: encoded(note().quantize(16)),
    "cmyk": lambda: encoded(note().convert("CMYK"), "JPEG"),
    "16-bit png": lambda: deep("PNG", 65535),
    "12 bits in a 16-bit tiff": lambda: deep("TIFF", 4095),
    "black on transparent": lambda: ink_on_transparency(0),
    "white on transparent": lambda: ink_on_transparency(255),
    "negative": lambda: encoded(ImageOps.invert(note())),
    "exif turned": lambda: with_exif(6, Image.Transpose.ROTATE_90),
    "exif mirrored": lambda: with_exif(2, Image.Transpose.FLIP_LEFT_RIGHT),
    "fax with tall pixels": lambda: encoded(note().resize((note().width, note().height // 2)), "TIFF", dpi=(204, 102)),
    "heic": lambda: (Path(__file__).parents[1] / "data" / "note.heic").read_bytes(),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_text(way):
    assert texts(leanpage.convert(SAVED[way]())) == [PROSE]


@pytest.mark.parametrize("angle", [90, 180, 270, 3, -7, 14, 184, 266])
def test_a_turned_or_skewed_picture_gives_the_same_text(angle):
    document = leanpage.convert(encoded(note().rotate(angle, 3, expand=True, fillcolor="white")))
    assert texts(document) == [PROSE]
    assert document.pages[0].rotation == round(angle / 90) * 90 % 360


def test_boxes_are_on_the_upright_page():
    upright, sideways = (leanpage.convert(encoded(note().rotate(angle, expand=True))).pages[0] for angle in (0, 90))
    assert (sideways.width, sideways.height, sideways.unit) == (*note().size, "px")
    ink = ImageOps.invert(note()).getbbox()
    assert upright.blocks[0].box == pytest.approx(ink, abs=8)
    assert sideways.blocks[0].box == pytest.approx(ink, abs=8)


def test_ocr_is_right_without_bf16():
    (block,) = blocks(leanpage.convert(encoded(note()), ocr_precision="f32"))
    assert (block.text, block.reader, block.reason) == (PROSE, "ocr", "scanned page")
    assert 0.95 < block.confidence <= 1


def test_accents_and_figures_are_read():
    line = "Die Größe beträgt 1.100,55 € und der Café kostet à peu près 7,80 €."
    assert texts(Pdf((400, 100)).text(20, 50, line, 12, "Helvetica").convert_scan(0)) == [line]


def two_page_tiff():
    return encoded(note(), "TIFF", save_all=True, append_images=[note(OTHER_PROSE)])


def test_each_frame_of_a_tiff_is_a_page():
    assert texts(leanpage.convert(two_page_tiff())) == [PROSE, OTHER_PROSE]
    assert texts(leanpage.convert(io.BytesIO(two_page_tiff()), pages=2)) == [OTHER_PROSE]


def test_a_tiff_cut_short_keeps_its_whole_pages_and_fails_the_rest():
    data = two_page_tiff()
    document = leanpage.convert(data[: len(data) * 3 // 4])
    assert [page.status for page in document.pages] == ["ok", "failed"]
    assert "Page 2 failed" in document.to_markdown()


def test_small_print_on_a_large_sheet_is_found():
    sheet = Image.new("RGB", (4200, 5600), "white")
    small = note().resize((note().width * 2 // 3, note().height * 2 // 3), Image.Resampling.LANCZOS)
    sheet.paste(small, (2900, 4500))
    assert texts(leanpage.convert(encoded(sheet, "BMP"))) == [PROSE]


def test_grainy_empty_paper_is_blank():
    grain = np.random.default_rng(0).normal(235, 5, (900, 700)).clip(0, 255).astype(np.uint8)
    page = leanpage.convert(encoded(Image.fromarray(grain))).pages[0]
    assert (page.status, page.blocks) == ("blank", [])


def test_a_picture_without_text_is_a_figure_and_not_blank():
    image = Image.new("RGB", (600, 400), "skyblue")
    ImageDraw.Draw(image).polygon([(0, 400), (250, 90), (600, 400)], "darkgreen")
    page = leanpage.convert(encoded(image)).pages[0]
    assert (page.status, [block.kind for block in page.blocks]) == ("ok", ["figure"])


def test_text_that_cannot_be_read_is_not_passed_off_as_read():
    page = leanpage.convert(encoded(ImageOps.mirror(note())), mode="fast").pages[0]
    assert page.status == "degraded"
    assert page.quality < 0.5


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (5000, 2)])
def test_a_sliver_is_blank(size):
    assert leanpage.convert(encoded(Image.new("RGB", size, "white"))).pages[0].status == "blank"


def test_too_many_pixels_are_refused():
    with pytest.raises(leanpage.InputError, match="million pixels"):
        leanpage.convert(encoded(Image.new("1", (16000, 16000))))


@pytest.mark.parametrize(("mode", "format_"), [("L", "JPEG"), ("1", "TIFF"), ("P", "PNG"), ("I;16", "PNG")])
def test_a_very_large_picture_is_read_at_half_its_size(monkeypatch, mode, format_):
    monkeypatch.setattr("leanpage.sources.pictures.file.MOST_READ_PIXELS", 50_000)
    picture = Image.new("L", (400, 200), 255)
    picture.paste(0, (0, 0, 200, 200))
    with open_paged(encoded(picture.convert(mode), format_), None) as file:
        for _ in range(2):
            with file.page(1) as page:
                pixels = page.render(page.box, 1)
                assert (pixels.shape, pixels[50, 50, 0], pixels[50, 150, 0]) == ((100, 200, 3), 0, 255)


def test_narrow_type_loses_no_letters():
    text = "The little mill still fills its bill of 1,111.00 for the illegal filling of all the millponds in the hills."
    for font in ("Times-Roman", "Times-Bold", "Helvetica"):
        assert texts(leanpage.convert(encoded(Pdf((595, 80)).text(20, 40, text, 10, font).image(200)))) == [text]


@pytest.mark.parametrize("angle", [1, 91])
def test_figures_at_the_end_of_dotted_leaders_are_kept(angle):
    menu = {"Soup of the day": "4.50", "Bread": "6", "Trout with almonds": "12", "Plum tart": "7.25", "Tea": "3"}
    pdf = Pdf((420, 180))
    for number, (dish, price) in enumerate(menu.items()):
        pdf.text(30, 40 + 22 * number, dish, 12, "Helvetica-Bold").text(
            370, 40 + 22 * number, price, 12, "Helvetica-Bold"
        )
        pdf.text(366, 40 + 22 * number, "." * (92 - 2 * len(dish)), 12, "Helvetica-Bold", "right")
    document = leanpage.convert(encoded(pdf.image().rotate(angle, 3, expand=True, fillcolor="white")))
    assert re.findall(r"\d[\d.]*", " ".join(texts(document))) == list(menu.values())
