"""Text layers in scripts that are shaped, run from the right, or run down the page."""

import io
import os
import shutil
import subprocess
import unicodedata
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from making import OTHER_PROSE, PROSE, Pdf, blocks, cells, raw_pdf, texts
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

import leanpage
from leanpage.document.text import line_joint
from leanpage.pipeline.spelling import is_misspelt
from leanpage.sources.pdf.file import PdfFile

SHAPED = [
    ("Noto Naskh Arabic", "صدر التقرير عن (World Health Organization) في 2024-05-17 بنسبة 12.5% من 1,250 دولار."),
    ("Noto Naskh Arabic", "أرسل الملف «الأول» من Microsoft Word 2019، ووزنه 50 kg، إلى info@example.com."),
    ("Noto Naskh Arabic", "ذَهَبَ الْوَلَدُ إِلَى الْمَدْرَسَةِ [انظر الفصل ٣] بسعر ١٢٬٥٠٠٫٧٥ ريال"),
    ("Noto Sans Hebrew", 'החברה (בע"מ) שילמה ₪1,200.50 ב-15/03/2024 עבור ISO 9001 ו-iPhone 15 Pro.'),
    ("Noto Serif Hebrew", "הַיֶּלֶד הָלַךְ לְבֵית הַסֵּפֶר"),
    ("Noto Sans", "The word שלום עולם means peace (سلام) in 2 languages."),
    ("Noto Sans", "Mixed: English 中文 हिन्दी ไทย 한국어 العربية end."),
    ("Noto Sans Devanagari", "किसानों ने पूर्व की स्थिति पर विचार किया।"),
    ("Noto Sans Bengali", "নৌকাটি ভোরে নদীর কিনারে পৌঁছেছিল।"),
    ("Noto Sans Tamil", "கொடியை மேலே கொண்டு போனார்கள்."),
    ("Noto Sans Thai", "แม่น้ำสายนี้ไหลจากภูเขา ลงสู่ทะเลที่กว้างใหญ่"),
    ("Noto Sans Khmer", "ខ្ញុំទៅសាលារៀន ជារៀងរាល់ព្រឹក"),
    ("Noto Sans Myanmar", "ကျောင်းသားများ မြို့ထဲသို့ သွားကြသည်။"),
]


@pytest.fixture
def typeset(tmp_path):
    """With Pango and cairo."""
    if not shutil.which("pango-view"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install the Debian packages that .ci/run names")

    def typeset(text, font, width=700):
        flags = ["-q", f"--font={font} 11", "--dpi=72", "--margin=90", f"--width={width}", "--subpixel-positions"]
        subprocess.run(["pango-view", *flags, "-o", tmp_path / "set.pdf", "--text", text], check=True)
        return leanpage.convert(tmp_path / "set.pdf", mode="fast", include_headers_footers=True)

    return typeset


class Glyphs:
    """A page whose glyphs are Courier's, 6 points wide, and claim to be whatever they are told."""

    def __init__(self):
        self.codes, self.content = {}, b""

    def put(self, x, y, glyphs):
        """`glyphs` are given from the left."""
        codes = bytes(self.codes.setdefault(glyph, 0x30 + len(self.codes)) if glyph != " " else 32 for glyph in glyphs)
        shown = b"BT /F 10 Tf %g %g Td <%s> Tj ET\n" % (x, 842 - y, codes.hex().encode())
        self.content += shown
        return self

    def stating(self, text, *placements):
        self.content += b"/Span <</ActualText <feff%s>>> BDC\n" % text.encode("utf-16-be").hex().encode()
        for placement in placements:
            self.put(*placement)
        self.content += b"EMC\n"
        return self

    def from_right(self, right, y, text):
        return self.put(right - 6 * len(text), y, text[::-1])

    def draw(self, commands):
        self.content += commands.encode() + b"\n"
        return self

    def data(self):
        pairs = " ".join(f"<{code:x}> <{glyph.encode('utf-16-be').hex()}>" for glyph, code in self.codes.items())
        letters = (
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap 1 begincodespacerange <00> <ff> "
            f"endcodespacerange {len(self.codes) + 1} beginbfchar <20> <0020> {pairs} endbfchar endcmap end end"
        )
        widths = f"/FirstChar 32 /LastChar 126 /Widths [{'600 ' * 95}]"
        return raw_pdf(self.content, f"/BaseFont /Courier {widths} /ToUnicode 6 0 R", more_streams=[letters.encode()])

    def convert(self):
        return leanpage.convert(self.data(), mode="fast", include_headers_footers=True)


@pytest.mark.slow
@pytest.mark.parametrize(("font", "text"), SHAPED, ids=[f"{at}-{font}" for at, (font, _) in enumerate(SHAPED)])
def test_shaped_text_comes_out_as_it_was_typed(typeset, font, text):
    document = typeset(text, font)
    assert texts(document) == [unicodedata.normalize("NFC", text)]
    assert (document.pages[0].status, blocks(document)[0].reader) == ("ok", "text")


@pytest.mark.parametrize(
    ("font", "paragraph"),
    [
        ("Noto Naskh Arabic", "ينبع النهر من التلال في الشمال ثم يجري إلى البحر ويسقي البساتين " * 4 + "كلها."),
        ("Noto Sans Thai", "แม่น้ำสายนี้ไหลจากภูเขาทางเหนือลงสู่ทะเลทางใต้" * 4),
        ("Noto Sans CJK SC", "这条河发源于北方的山区，全长90公里，向南流入大海。" * 4),
    ],
    ids=["Arabic", "Thai", "Chinese"],
)
def test_wrapped_lines_make_their_paragraphs_again(typeset, font, paragraph):
    assert texts(typeset(f"{paragraph}\n\n{paragraph}", font, width=300)) == [paragraph, paragraph]


@pytest.mark.parametrize("ligature", ["لا", "\ufefb"])
def test_a_ligature_keeps_its_letters_in_order(ligature):
    assert texts(Glyphs().put(300, 300, ["\ufee1", ligature, "\ufeb3"]).convert()) == ["سلام"]


@pytest.mark.parametrize("brackets", ["()", ")("])
def test_brackets_are_right_whether_named_by_shape_or_by_meaning(brackets):
    printed = f".גג {brackets[0]}בב{brackets[1]} אא"
    assert texts(Glyphs().put(300, 300, printed).convert()) == ["אא (בב) גג."]


def test_a_space_that_word_misplaces_still_parts_the_words():
    assert texts(Glyphs().put(300, 300, "ةغلPython  مدختسا").convert()) == ["استخدم Python لغة"]


def test_stated_text_is_read_once_though_its_mark_stands_out_of_line():
    page = Glyphs().stating("ว่", (100, 300, "ว"), (106.5, 300, "่")).put(106, 300, "า")
    assert texts(page.stating("ด้", (112, 300, "ด"), (118.5, 300, "้")).put(118, 300, "วย").convert()) == ["ว่าด้วย"]


@pytest.mark.parametrize(
    ("glyphs", "text"),
    [
        ([*"िकसान ", "ि", "स्", *"थित पूव", "र्"], "किसान स्थिति पूर्व"),
        ([*"ெகாடி ேமேல"], "கொடி மேலே"),
        ([*"ေြကာင ြမင"], "ကြောင မြင"),
        ([*"किसान स्थिति"], "किसान स्थिति"),  # no shaping was done
        ([*"น\u0e4d\uf70bา ป\uf701"], "น้ำ ปิ"),
    ],
)
def test_syllables_without_stated_text_are_respelt(glyphs, text):
    assert texts(Glyphs().put(100, 300, glyphs).convert()) == [text]


@pytest.mark.slow
def test_a_font_that_maps_its_glyphs_wrongly_is_not_believed():
    page = Glyphs()
    for line in range(4):
        page.put(100, 300 + 14 * line, "कीो ाम स्ा नीे ोर क्ीं")
    document = page.convert()
    assert "कीो" not in document.to_markdown()
    assert all(block.reader == "ocr" for block in blocks(document))
    assert blocks(document) or document.pages[0].status == "degraded"


@pytest.mark.slow
def test_one_unnamed_glyph_in_a_word_degrades_the_page():
    page = Glyphs().put(100, 300, "แม่น้ำสายนี้ไหลจากภูเขา").put(100, 314, "ลงส\ufffdทะเล").convert().pages[0]
    assert (page.status, "garbled" in page.reason) == ("degraded", True)


def test_sound_text_is_not_taken_for_misspelt():
    assert not any(is_misspelt(text.split() * 3) for _, text in SHAPED)
    assert is_misspelt("שלום עולם טובים"[::-1].split())


def test_right_to_left_columns_and_lists_start_on_the_right():
    first, second = "הנהר זורם מן ההרים אל הים", "הגשר נבדק בכל אביב בידי איש"
    page = Glyphs()
    for line in range(6):
        page.from_right(500, 200 + 13 * line, first).from_right(300, 200 + 13 * line, second)
    page.from_right(500, 320, " ".join([first] * 2) + ".")
    page.from_right(500, 350, "1.").from_right(480, 350, "פריט ראשון")
    page.from_right(470, 364, "א.").from_right(450, 364, "פריט פנימי")
    page.from_right(500, 378, "2(").from_right(480, 378, "פריט שני")
    document = page.convert()
    assert [text.split()[0] for text in texts(document, "paragraph")] == ["הנהר", "הגשר", "הנהר"]
    assert blocks(document)[0].box.right == pytest.approx(500, abs=1)
    assert [(item.marker, item.level, item.text) for item in blocks(document, "list_item")] == [
        ("1.", 1, "פריט ראשון"),
        ("א.", 2, "פריט פנימי"),
        ("2)", 1, "פריט שני"),
    ]
    assert '<ol dir="rtl">' in document.to_html()


def test_a_heading_under_uneven_columns_follows_them_both():
    pdf = Pdf().prose(72, 100, PROSE + " " + PROSE, width=210).prose(310, 100, OTHER_PROSE + " " + PROSE[:160], 210)
    pdf.text(72, 290, "Repairs", 16).lines(72, 320, ["1. Stones", "2. Rails", "3. Lamps"]).prose(72, 380)
    assert [text.split()[0] for text in texts(pdf.convert(mode="fast"))][:3] == ["The", "Every", "Repairs"]


@pytest.mark.parametrize("english_lines", [0, 5])
def test_a_right_to_left_table_has_its_first_column_on_the_right(english_lines):
    rows = [["השם", "העיר", "הסכום"], ["דנה כהן", "תל אביב", "(1,200)"], ["יוסי לוי", "חיפה", "15%"]]
    page = Glyphs()
    for line in range(english_lines):
        page.draw(f"BT /Sound 10 Tf 100 {700 - 13 * line} Td (the river rises in the northern hills) Tj ET")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            right, y = 500 - 100 * column, 300 + 20 * number
            page.draw(f"{right - 100} {842 - y - 6} 100 20 re S")
            page.put(right - 5 - 6 * len(cell), y, cell if cell.isascii() else cell[::-1])
    document = page.convert()
    (table,) = blocks(document, "table")
    assert cells(table) == rows
    assert table.table.cells[0].box.right == pytest.approx(500, abs=2)
    assert ' dir="rtl"' in next(line for line in document.to_html().splitlines() if line.startswith("<table"))


def test_a_right_to_left_page_that_lies_on_its_side_is_stood_up():
    document = Glyphs().draw("0 1 -1 0 700 0 cm").put(300, 500, ".גג (בב) 12 אא").convert()
    assert (texts(document), document.pages[0].rotation) == (["אא 12 (בב) גג."], 90)


@settings(max_examples=60)
@given(st.lists(st.text("אבسلامकि\u064e\u0e48ab12 ().-字", min_size=1, max_size=12), min_size=1, max_size=6))
def test_no_glyph_is_lost_or_doubled_whatever_the_mix(lines):
    page = Glyphs()
    for number, line in enumerate(lines):
        page.put(100 + 80 * (number % 2), 300 + 14 * (number // 2), line)
    with closing(PdfFile(io.BytesIO(page.data()), None)) as file, file.page(1) as read:
        found = "".join(entry.word.text for entry in read.layer.visible)
    assert sorted(found.replace(" ", "").replace(")", "(")) == sorted("".join(lines).replace(" ", "").replace(")", "("))


def japanese():
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    return "HeiseiMin-W3"


def put_downwards(pdf, x, y, text, size=12):
    for at, char in enumerate(text):
        pdf.text(x, y + size * at, char, size, japanese())


def test_vertical_lines_are_read_from_the_right_and_the_page_stays_upright():
    first, second = "川は北の山から流れ出て、南の海へと静かに注いでいる。", "橋は毎年春に点検される。"
    pdf = Pdf()
    for number, line in enumerate([first[:14], first[14:], second]):
        put_downwards(pdf, 400 - 20 * number - 20 * (number == 2), 200, line)
    document = pdf.text(200, 500, "横書きの注記", 12, japanese()).convert(mode="fast")
    assert texts(document) == [first, second, "横書きの注記"]
    assert (document.pages[0].rotation, round(blocks(document)[0].box.right)) == (0, 412)


def test_ruby_follows_its_ideographs():
    pdf = Pdf().text(100, 300, "これは漢字の例です。", 12, japanese()).text(139, 288, "かんじ", 6, japanese())
    assert texts(pdf.convert(mode="fast")) == ["これは漢字（かんじ）の例です。"]


def test_part_of_a_word_that_is_printed_twice_for_bold_is_read_once():
    pdf = Pdf().text(100, 300, "番号は三百二十", 12, japanese())
    pdf.text(136.2, 300.2, "三百", 12, japanese())
    assert texts(pdf.convert(mode="fast")) == ["番号は三百二十"]


def test_a_korean_line_joins_the_next_as_its_printed_space_says():
    lines = ["강은 북쪽의 산에서 시작하여 ", "남쪽의 바다로 흐르며 마을", "사람들에게 물을 주고 또한 ", "배를 띄운다."]
    page = Glyphs()
    for number, line in enumerate(lines):
        page.put(100, 300 + 13 * number, line)
    assert texts(page.convert()) == ["".join(lines)]


@pytest.mark.parametrize(
    ("before", "after", "joint"),
    [
        ("全长", "90公里", ""),
        ("公司", "Annual Report", " "),
        ("ሰው፡", "ልጅ", ""),
        ("ต่างๆ", "ของ", " "),
        ("단계", "에 돌입", ""),
        ("단계", "에너지", " "),
        ("현재", "「약관」", " "),
    ],
)
def test_lines_join_as_their_script_does(before, after, joint):
    assert line_joint(before, after) == (0, joint)


def test_a_filled_square_is_ticked():
    pdf = Pdf().rectangle(100, 291, 110, 301).text(116, 300, "Yes")
    pdf.rectangle(100, 311, 110, 321, fill=(0.05, 0.05, 0.05)).rectangle(100, 311, 110, 321).text(116, 320, "No")
    assert [(item.marker, item.text) for item in blocks(pdf.convert(mode="fast"))] == [("[ ]", "Yes"), ("[x]", "No")]


def test_a_right_to_left_value_is_extracted_in_logical_order_with_its_box(typeset):
    document = typeset("שם הלקוח: מאפיית הכפר הירוק", "Noto Sans Hebrew")
    extraction = leanpage.extract(document, ["שם הלקוח"])
    assert extraction.data == {"שם הלקוח": "מאפיית הכפר הירוק"}
    [line], (left, _, right, _) = document.pages[0].lines, extraction.evidence["/שם הלקוח"]["box"]
    assert left == pytest.approx(line.box.left, abs=1) and left + 50 < right < line.box.right - 30
