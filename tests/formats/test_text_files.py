"""Web pages, Markdown, text, CSV, workbooks from scripts, and mail."""

import base64
import datetime
import subprocess
import sys
from email.message import EmailMessage

import openpyxl
import pytest
from batches import numbered, put
from hypothesis import given
from hypothesis import strategies as st
from invoicing import FIELDS, invoice
from making import OTHER_PROSE, Pdf, blocks, cells, encoded, texts
from office import PICTURED, picture
from paying import hunyuan
from scripted_server import ScriptedServer

import leanpage
from leanpage.document.storage import parse


def converted(name, content, **options):
    return leanpage.convert(
        put(name, content.encode() if isinstance(content, str) else content), mode="fast", **options
    )


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>A <b>b</b></h2>one<br>two<br><br>three", "## A b\n\none  \ntwo\n\nthree\n"),
        ("<ol start=3><li><p>a<p>b<ol type=i><li>c</ol><li>d</ol>e", "3. a b\n   - i. c\n4. d\n\ne\n"),
        ("<ul><li><input type=checkbox checked> a<li>☐ b</ul>", "- [x] a\n- [ ] b\n"),
        ("<nav><a href=/>Home</a></nav><p>a<span hidden>b</span><script>c</script><footer>d</footer>", "a\n"),
        ("<table><tr><td><h1>a</h1><table><tr><td>b<td>c</table></table>", "# a\n\n| b | c |\n| --- | --- |\n"),
        ("<table><caption>a</caption><tr><th>b<th>c<tr><td>d</table>", "a\n\n| b | c |\n| --- | --- |\n| d |  |\n"),
        ("<pre>a\n  <i>b</i></pre>", "```\na\n  b\n```\n"),
        ("<math display=block><mfrac><mi>a</mi><mn>2</mn></mfrac></math>", "$$\\frac{a}{2}$$\n"),
        ("<style>.c1{vertical-align:super}</style>10<span class=c1>3</span>", "10<sup>3</sup>\n"),
        ("<a href='javascript:go()'>a</a> &lt;b&gt; *c*", "a &lt;b> \\*c\\*\n"),
        ("<html><body>a</body></html><p>b", "a\n\nb\n"),
        ("<font>" * 1500 + "a", "a\n"),
    ],
    ids=lambda text: text[:20],
)
def test_html(html, markdown):
    assert converted("page.html", html).to_markdown() == markdown


def test_nesting_past_the_limit_is_refused_and_not_cut_off():
    for html in ("<div>" * 3000 + "a", "<table><tr><th>a<td>" * 50):
        with pytest.raises(leanpage.InputError, match="within each other more than the limit"):
            converted("page.html", html)


@given(
    st.lists(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=4), min_size=1, max_size=4)
)
def test_any_spans_give_a_whole_grid_that_has_every_cell(rows):
    html = "".join("<tr>" + "".join(f"<th rowspan={down} colspan={across}>x" for down, across in row) for row in rows)
    [table] = blocks(parse(leanpage.convert(f"<table>{html}".encode(), mode="fast").to_json()))
    assert table.text.count("x") == sum(map(len, rows))


def test_nothing_that_a_page_links_to_is_fetched():
    put("beside.png", picture())
    with ScriptedServer() as server:
        links = f"<link rel=stylesheet href={server.url}/a><img src={server.url}/models alt=far>"
        links += "<img src=beside.png alt=near>"
        server.listing = lambda *_: pytest.fail("it was fetched")
        document = converted("page.html", f"{links}<iframe src={server.url}/b></iframe>")
    assert [(one.description, one.image, one.text) for one in blocks(document)] == [
        ("far", None, ""),
        ("near", None, ""),
    ]


def test_our_own_markdown_reads_back_the_same():
    markdown = (
        "# Mill\n\nIt costs $5 or $6, at **most**.[^1] So $x^2$ is ~~not~~ [here](https://example.org/a).\n\n"
        "1. Oak\n   - [x] Dry\n\n| a | b |\n| --- | --- |\n| 1 | 2 |\n\n$$a=b$$\n\n```\nx  y\n```\n\n[^1]: In May.\n"
    )
    document = converted("notes.md", f"---\ndraft: true\n---\n{markdown}")
    assert document.to_markdown() == markdown.replace("$5 or $6", r"\$5 or \$6")


def test_text_stays_text():
    document = converted("a.txt", "# one\r\n* two\r\n\r\n\r\n<b>three</b>\fMüller".encode("utf-16"))
    assert document.to_markdown() == "\\# one  \n\\* two\n\n&lt;b>three&lt;/b>\n\nMüller\n"
    assert [block.locator for block in blocks(document)] == ["lines 1-2", "line 5", "line 5"]


@pytest.mark.parametrize(
    "text",
    [
        'Tree,Price\n"Oak; old","1,50"\n',
        '\ufeffTree;Price\r\n"Oak; old";1,50\r\n\r\n',
        "sep=|\nTree|Price\nOak; old|1,50",
    ],
)
def test_csv_in_each_dialect(text):
    [table] = blocks(converted("a.csv", text))
    assert (cells(table), table.locator) == ([["Tree", "Price"], ["Oak; old", "1,50"]], "A1:B2")


def test_an_encoding_is_never_guessed_and_an_open_quote_is_named():
    data = "姓名,金额\n张三,100".encode("gbk")
    with pytest.raises(leanpage.InputError, match=r"not UTF-8; .* --encoding"):
        converted("a.csv", data)
    assert cells(blocks(converted("a.csv", data, encoding="gbk"))[0])[1] == ["张三", "100"]
    assert texts(converted("a.html", b"<meta charset=iso-8859-1>5 \x80")) == ["5 €"]
    with pytest.raises(leanpage.InputError, match="row 2 is not closed"):
        converted("a.csv", 'a,b\n"c,d\ne,f\n')


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_numbers_and_dates_are_as_their_formats_show_them():
    moment = datetime.datetime(2031, 3, 4, 15, 6, 7)
    cases = [
        (moment, "dd.mm.yyyy hh:mm", "04.03.2031 15:06"),
        (moment, "ddd d-mmm-yy h:mm AM/PM", "Tue 4-Mar-31 3:06 PM"),
        (moment, 'yyyy"年"m"月"', "2031年3月"),
        (moment, "mm-dd-yy", "2031-03-04"),  # the built-in date, which each computer shows in its own way
        (moment, "[$-407]d. mmmm yyyy", "2031-03-04"),
        (moment.time(), "mm:ss", "06:07"),
        (1.5, "[h]:mm:ss", "36:00:00"),
        (-1234.5, "#,##0.00;[Red](#,##0.00)", "(1,234.50)"),
        (1234.5, '_("$"* #,##0.00_)', "$1,234.50"),
        (7, "00000", "00007"),
        (0.256, "0.0%", "25.6%"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
    ]
    book = workbook(*(["x", value] for value, _, _ in cases))
    for row, (_, code, _) in enumerate(cases, 1):
        book.active.cell(row, 2).number_format = code
    book.save("a.xlsx")
    assert [row[1] for row in cells(blocks(leanpage.convert("a.xlsx"), "table")[0])] == [shown for _, _, shown in cases]


def test_tables_side_by_side_are_parted_and_a_hidden_column_parts_none():
    book = workbook(["a", "secret", "b", None, "c"], ["d", 1, "e", None, "f"], [], [], [None, None, "far"])
    book.active.column_dimensions["B"].hidden = True
    book.active["XFD1048576"] = "corner"
    book.save("a.xlsx")
    assert [(block.locator, block.text) for block in blocks(leanpage.convert("a.xlsx"))[1:]] == [
        ("Sheet!A1:C2", "a\tb\nd\te"),
        ("Sheet!E1:E2", "c\nf"),
        ("Sheet!C5", "far"),
        ("Sheet!XFD1048576", "corner"),
    ]


def test_a_formula_without_its_result_is_not_passed_off_as_empty():
    workbook([2, "=A1*2"]).save("a.xlsx")
    [page] = leanpage.convert("a.xlsx").pages
    assert (page.status, page.blocks[1].text) == ("degraded", "2\t=A1*2") and "without their results" in page.reason


def test_the_items_of_a_sheet_are_extracted_with_their_cells():
    head = [["Invoice number", "A-4711"], [], ["Description", "Quantity", "Amount"]]
    workbook(*head, *([f"Oak plank {number}", 2, 10 + number] for number in range(60))).save("a.xlsx")
    item = {"type": "object", "properties": {"description": {"type": "string"}, "amount": {"type": "number"}}}
    found = leanpage.extract(
        "a.xlsx", {"type": "object", "properties": {"items": {"type": "array", "items": item}}}, mode="fast"
    )
    assert found.data["items"] == [{"description": f"Oak plank {n}", "amount": 10 + n} for n in range(60)]
    assert (found.evidence["/items/59/amount"]["page"], found.evidence["/items/59/amount"]["locator"]) == (
        1,
        "Sheet!C63",
    )


def mail(*attachments, subject="Grüße"):
    message = EmailMessage()
    message["Subject"], message["From"], message["To"] = subject, "office@example.org", "mill@example.org"
    message.set_content("Please see the papers.")
    for name, data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message


def test_a_mail_is_converted_with_its_attachments():
    locked = Pdf(encrypt="secret").text(72, 72, "Shut").data()
    message = mail(("two.pdf", numbered(2)), ("rows.csv", b"a,b\n1,2"), ("tool.exe", b"MZ\0"), ("locked.pdf", locked))
    message.add_attachment(mail(("one.pdf", numbered(1, "Leaf")), subject="Earlier"))
    document = converted("a.eml", message.as_bytes())
    assert [(page.attachment, page.status, page.blocks[0].text if page.blocks else "") for page in document.pages] == [
        (None, "ok", "Grüße"),
        ("two.pdf", "ok", "Sheet 1 holds this sentence."),
        ("two.pdf", "ok", "Sheet 2 holds this sentence."),
        ("rows.csv", "ok", "a\tb\n1\t2"),
        ("locked.pdf", "failed", ""),
        ("attachment.eml", "ok", "Earlier"),
        ("attachment.eml/one.pdf", "ok", "Leaf 1 holds this sentence."),
    ]
    assert document.notes == ["tool.exe is attached, but is of an unknown type"] and document.pages[1].blocks[0].box
    assert "Please see the papers.\n\n# two.pdf\n\nSheet 1" in document.to_markdown()
    assert texts(converted("a.eml", message.as_bytes(), password="secret", pages=5)) == ["Shut"]
    assert converted("a.eml", mail(("a.txt", b"a" * 999)).as_bytes()[:-200]).pages[0].status == "degraded"


def test_the_fields_of_an_attached_invoice_have_their_boxes():
    found = leanpage.extract(mail(("bill.pdf", invoice().data())).as_bytes(), FIELDS, mode="fast")
    alone = leanpage.extract(invoice().data(), FIELDS, mode="fast")
    assert found.data == alone.data and found.evidence["/total"]["page"] == 2
    assert found.evidence["/total"]["box"] == alone.evidence["/total"]["box"]


@pytest.mark.slow
@pytest.mark.parametrize(("text", "status"), [("Orchard Foods", "ok"), (OTHER_PROSE, "degraded")])
def test_an_unclear_picture_degrades_its_page_only_if_it_is_print(text, status):
    message = mail()
    message.add_alternative("<p>Look:<img src='cid:a'>", subtype="html")
    image = Pdf().prose(72, 100, text, size=14).image().crop((100, 150, 1300, 600))
    message.get_payload()[1].add_related(encoded(image), "image", "png", cid="<a>")
    [page] = converted("a.eml", message.as_bytes(), min_quality=1).pages
    remarks = [page.reason or "", *(note for block in page.blocks for note in block.notes)]
    assert page.status == status and any("many words may be wrong" in remark for remark in remarks)


@pytest.mark.slow
def test_pictures_are_read_once_and_a_damaged_one_degrades_its_page():
    message = mail()
    message.add_alternative("<p>Look:<img src='cid:a'><img src='cid:a'><img src='cid:b'>", subtype="html")
    for id_, data in (("a", picture()), ("b", picture()[:300])):
        message.get_payload()[1].add_related(data, "image", "png", cid=f"<{id_}>")
    [page] = converted("a.eml", message.as_bytes()).pages
    assert [block.text for block in page.blocks[3:]] == ["Look:", PICTURED, "", ""]
    assert page.status == "degraded" and page.reason.startswith("figure 3 was not read")


@pytest.mark.slow
def test_pictures_go_to_the_model_under_the_budget_and_are_in_the_estimate():
    pictures = (
        encoded(Pdf(size=(300, 60)).text(12, 36, f"Berth {name} is shut", 16).image()) for name in ("one", "two")
    )
    html = "".join(f"<img src='data:image/png;base64,{base64.b64encode(data).decode()}'>" for data in pictures)
    put("a.html", f"<p>Notices{html}".encode())
    with hunyuan("Berth one is shut", "Berth two is shut") as server:
        options = {"mode": "full", "endpoint": server.url, "no_cache": True}
        assert leanpage.estimate("a.html", **options).to_dict()["calls"] == 2
        document = leanpage.convert("a.html", **options)
        assert [block.reader for block in blocks(document)] == ["text", "model", "model"]
        assert (document.usage.input_tokens, document.usage.output_tokens) == server.billed
        poor = leanpage.convert("a.html", budget_tokens=5, **options)
    assert len(server.requests) == 2 and texts(poor, "figure") == ["Berth one is shut", "Berth two is shut"]
    assert poor.pages[0].status == "degraded" and "budget" in poor.pages[0].reason


def test_help_and_a_pdf_import_no_library_of_office_files():
    put("a.pdf", numbered(1))
    libraries = {"anydoc", "docx", "img2pdf", "lxml", "mdit_py_plugins", "olefile", "openpyxl", "pikepdf", "xlrd"}
    for arguments in (["--help"], ["convert", "a.pdf", "-o", "out", "--to", "md,json,txt"]):
        line = [sys.executable, "-X", "importtime", "-m", "leanpage", *arguments]
        imported = subprocess.run(line, capture_output=True, text=True, check=True).stderr.split()
        assert "typer" in imported and not libraries.intersection(imported)


def test_a_title_above_csv_is_not_its_header():
    assert texts(converted("a.csv", "Stock,,\n\nTree,Count,Age\nOak,12,90")) == [
        "Stock",
        "Tree\tCount\tAge\nOak\t12\t90",
    ]
