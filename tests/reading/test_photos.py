"""A photographed page reads as its scan would, and its boxes lie on the photograph."""

from functools import cache

import numpy as np
import pytest
from making import OTHER_PROSE, PROSE, Pdf, blocks, cells, encoded, texts
from PIL import Image, ImageChops, ImageDraw, ImageOps
from wearing import Photo

import leanpage
from leanpage.document.geometry import Affine, Box
from leanpage.document.mesh import Mesh

ROWS = [["Part", "Count", "Price"], ["Copper pipe", "12", "48.60"], ["Valve", "3", "17.25"], ["Solder", "10", "9.99"]]
SCALE = 150 / 72


@cache
def order():
    pdf = Pdf((400, 340)).text(40, 40, "Order number: PO-5521", 12).prose(40, 70, width=320, size=12)
    return pdf.table(ROWS, 145, (40, 170, 260, 360)).prose(40, 255, OTHER_PROSE, 320, 12).image(150)


def read(image, **options):
    return leanpage.convert(encoded(image), mode="fast", **options)


def holds(box, point):
    return box[0] < point[0] < box[2] and box[1] < point[1] < box[3]


PHOTOS = {
    "at an angle": lambda: Photo(order()).image,
    "curled and in shadow": lambda: Photo(order(), curl=0.025).shadowed().image,
    "on its side": lambda: Photo(order(), curl=0.01).image.rotate(90, expand=True),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", PHOTOS)
def test_text_and_table_come_out_whole(way):
    document = read(PHOTOS[way]())
    assert texts(document, "paragraph")[-2:] == [PROSE, OTHER_PROSE]
    assert [cells(table) for table in blocks(document, "table")] == [ROWS]
    assert document.pages[0].status == "ok" and not blocks(document, "figure")


@pytest.mark.slow
def test_boxes_and_evidence_point_at_the_print_on_the_upright_photograph(tmp_path):
    photo = Photo(order(), curl=0.02)
    document = read(photo.image.rotate(180))
    [page], [table] = document.pages, blocks(document, "table")
    assert (page.width, page.height, page.rotation) == (*photo.image.size, 180)
    [price] = [cell.box for cell in table.table.cells if cell.text == "17.25"]
    assert holds(price, photo.point(277 * SCALE, 196 * SCALE))
    assert not holds(price, photo.point(277 * SCALE, 216 * SCALE))
    (saved := tmp_path / "order.json").write_text(document.to_json())
    assert leanpage.Document.load(saved).pages[0].mesh == page.mesh
    found = leanpage.extract(saved, {"type": "object", "properties": {"order_number": {"type": "string"}}})
    assert found.data == {"order_number": "PO-5521"}
    box = found.evidence["/order_number"]["box"]
    assert holds(box, photo.point(135 * SCALE, 36 * SCALE)) and not holds(box, photo.point(70 * SCALE, 36 * SCALE))


@pytest.mark.slow
def test_a_photograph_in_a_pdf_is_flattened_too():
    [page] = Pdf((500, 425)).picture(Photo(order()).image, 0, 0, 500, 425).convert(mode="fast").pages
    assert (page.width, page.height, page.unit) == (500, 425, "pt") and page.mesh
    assert page.blocks[-1].text == OTHER_PROSE


@pytest.mark.slow
def test_a_flat_scan_with_a_black_border_is_left_as_it_is():
    [page] = read(ImageOps.expand(order().rotate(1.5, 3, fillcolor="white"), 12, "black")).pages
    assert page.mesh is None and page.skew == pytest.approx(1.5, abs=0.2)


@pytest.mark.slow
def test_a_shaded_panel_is_not_taken_for_the_sheet():
    page = Pdf((400, 400)).prose(70, 80, width=260).prose(70, 170, OTHER_PROSE, 260).text(30, 380, "Printed in spring")
    shade = Image.new("RGB", (picture := page.image(130)).size, "white")
    shade.paste((205, 205, 205), (90, 90, 640, 500))
    document = read(ImageChops.darker(picture, shade))
    assert document.pages[0].mesh is None and texts(document)[-1] == "Printed in spring"


@pytest.mark.slow
def test_a_dark_picture_is_brightened():
    assert texts(read(order().point(lambda shade: 14 + shade // 12)), "paragraph")[-2:] == [PROSE, OTHER_PROSE]


def facing(left, right):
    pdf = Pdf((600, 330))
    for x, lines in ((22, left), (312, right)):
        pdf.lines(x, 90, lines, 13)
    return pdf.image(130)


@pytest.mark.slow
def test_facing_pages_are_read_one_after_the_other():
    left, right = (
        [f"{word} {number}" for word in words.split() for number in (17, 42)]
        for words in ("Barley Harvest Orchard", "Timber Harbour Ladder")
    )
    spread = facing(left, right)
    assert "Barley 17 | Timber 17" in read(spread).to_markdown()  # without a fold it is a wide table
    ImageDraw.Draw(spread).line((spread.width // 2, 0, spread.width // 2, spread.height), (170, 170, 170), 9)
    assert " ".join(texts(read(spread))).split() == " ".join(left + right).split()


@pytest.mark.slow
def test_a_photograph_of_no_page_is_not_flattened_or_doubted():
    grain = np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8)
    [page] = read(Image.fromarray(grain).resize((800, 600), Image.Resampling.BICUBIC)).pages
    assert (page.status, page.mesh, [block.kind for block in page.blocks]) == ("ok", None, ["figure"])


def test_a_mesh_leads_there_and_back():
    mesh = Mesh(100, 200, 3, (0, 60, 130, 10, 65, 120, 20, 70, 110), (5, 0, 8, 100, 90, 104, 200, 195, 210))
    assert mesh.point(50, 100) == (65, 90)
    for x, y in ((3, 4), (70, 160), (99, 20)):
        assert mesh.around(*mesh.point(x, y)).inverse().point(*mesh.point(x, y)) == pytest.approx((x, y), abs=0.1)
    assert mesh.box(Box(0, 0, 100, 200)) == (0, 0, 130, 210)
    turned = mesh.reframed(Affine.quarter_turns(1, 100, 200).inverse(), 200, 100, Affine())
    assert turned.point(200, 0) == mesh.point(0, 0)
