import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
import sample
from hypothesis import example, given, settings
from hypothesis import strategies as st
from making import PROSE, Pdf, blocks
from markdown_it import MarkdownIt

import leanpage
from leanpage import Document
from leanpage.document.geometry import Box
from leanpage.document.model import Block, Cell, Image, Kind, Mark, MarkStyle, Page, Reader, Status, Table

BOX = Box(0, 0, 10, 10)
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"\\`*_{}[]()#+-.!|<>&~$=:;\"' a1",
    "<script>",
    "</td>",
    "&amp;",
    "![x](y)",
    "[a]: b",
    "1. ",
    "---",
    "<!--",
    "```",
    "<1@b.c>",
]
hostile_text = (
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=8)
    .map(lambda parts: " ".join("".join(parts).split()))
    .filter(bool)
)


class Shown(HTMLParser):
    """What a browser would show of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = set(), []
        self.feed(html)
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.pieces.append(data)


def document_of(*made):
    return Document("made up", [Page(1, 10, 10, Status.OK, list(made))])


def block_with(kind, text, **fields):
    return Block(kind, text, BOX, Reader.TEXT, **fields)


def table_with(text, span=1):
    return block_with(Kind.TABLE, text, table=Table(1, span, [Cell(0, 0, text, BOX, column_span=span)]))


HOLDERS = {
    "paragraph": (lambda text: block_with(Kind.PARAGRAPH, text), {"p"}),
    "heading": (lambda text: block_with(Kind.HEADING, text, level=2), {"h2"}),
    "item": (lambda text: block_with(Kind.LIST_ITEM, text, marker="•", level=1), {"ul", "li"}),
    "code": (lambda text: block_with(Kind.CODE, text), {"pre", "code"}),
    "figure": (lambda text: block_with(Kind.FIGURE, text), {"p", "figure", "figcaption"}),
    "pipe table": (table_with, {"table", "thead", "tr", "th"}),
    "spanning table": (lambda text: table_with(text, 2), {"table", "tr", "th"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("holder", HOLDERS)
@settings(max_examples=400)
@given(text=hostile_text)
@example(text="<img src=x onerror=alert(1)>")
def test_a_pages_text_stays_text(holder, text):
    make, tags = HOLDERS[holder]
    document = document_of(make(text))
    for html in (MARKDOWN.render(document.to_markdown()), document.to_html().partition("<body>")[2]):
        shown = Shown(html)
        assert shown.text == text
        assert shown.tags <= tags


@settings(max_examples=400)
@given(
    words=st.lists(hostile_text, min_size=3, max_size=3),
    style=st.sampled_from([style for style in MarkStyle if style not in (MarkStyle.MATH, MarkStyle.FOOTNOTE)]),
    joint=st.sampled_from(["", " "]),
)
def test_marks_add_no_characters(words, style, joint):
    text, start = joint.join(words), len(words[0] + joint)
    mark = Mark(start, start + len(words[1]), style, "https://example.org/(a)")
    shown = Shown(MARKDOWN.render(document_of(block_with(Kind.PARAGRAPH, text, marks=(mark,))).to_markdown()))
    assert shown.text == text
    assert shown.tags <= {"p", "a", "em", "strong", "sup", "sub", "s", "del"}


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("From 5$ to 9$", r"From 5\$ to 9\$"),
        ("From $5 to 9$", r"From \$5 to 9\$"),
        ("From $5 to $9", "From $5 to $9"),
        ("0.42** and 0.17*", "0.42** and 0.17*"),
        ("*a and 0.17*", r"\*a and 0.17\*"),
    ],
)
def test_dollars_and_stars_are_escaped_where_they_could_pair(text, markdown):
    assert document_of(block_with(Kind.PARAGRAPH, text)).to_markdown() == markdown + "\n"


def test_only_web_and_mail_links_are_kept():
    document = document_of(block_with(Kind.PARAGRAPH, "here", marks=(Mark(0, 4, MarkStyle.LINK, "javascript:go()"),)))
    assert document.to_markdown() == "here\n"
    assert "javascript" not in document.to_html()


def test_lists_nest_alike_in_both_formats():
    items = [("1.", 1), ("3.", 2), ("4.", 2), ("•", 3), ("2.", 1)]
    document = document_of(*(block_with(Kind.LIST_ITEM, "item", marker=marker, level=level) for marker, level in items))
    for html in (MARKDOWN.render(document.to_markdown()), document.to_html()):
        assert (html.count("<ol"), html.count("</ol>"), html.count("<ul"), html.count("</li>")) == (2, 2, 1, 5)


@pytest.fixture
def report(tmp_path):
    sample.write_report(tmp_path / "report.pdf")
    return leanpage.convert(tmp_path / "report.pdf")


def test_html_holds_its_figures(report):
    assert '<img alt="" src="data:image/png;base64,iVBOR' in report.to_html()


def test_json_follows_the_contract_and_loads_back(report):
    stored = json.loads(report.to_json())
    assert (stored["schema_version"], stored["usage"]) == (1, {"input_tokens": 0, "output_tokens": 0, "cost": 0})
    assert stored["pages"][0].keys() >= {"number", "width", "height", "status", "blocks"}
    assert all(
        block.keys() >= {"kind", "text", "box", "reader", "confidence"} for block in stored["pages"][0]["blocks"]
    )
    assert Document.from_json(report.to_json()) == report


def test_a_stored_document_of_version_1_opens_whole():
    data = Path(__file__).parents[1] / "data"
    document = Document.load(data / "document-v1.json")
    assert document.to_markdown() == (data / "document-v1.md").read_text("utf-8")
    assert json.loads(document.to_json()) == json.loads((data / "document-v1.json").read_bytes())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_saved_again_on_windows_loads(report, encoding):
    assert Document.from_json(report.to_json().encode(encoding)) == report


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "no schema_version"),
        ('{"schema_version": 2}', "upgrade"),
        ('{"schema_version": 1, "source": "a", "pages": [{"number": 1}]}', "pages.0.width"),
    ],
)
def test_other_json_is_refused_with_the_cause(text, cause):
    with pytest.raises(leanpage.InputError, match=cause):
        Document.from_json(text)


def test_a_loaded_document_reads_no_file_but_its_figures(tmp_path):
    (tmp_path / "private.png").write_bytes(b"private")
    figure = block_with(Kind.FIGURE, "", image=Image("image/png", path="a_files/../private.png"))
    (tmp_path / "a.json").write_text(document_of(figure).to_json())
    assert blocks(Document.load(tmp_path / "a.json"))[0].image.data is None


def test_chunks_carry_their_heading_path_pages_and_boxes(report):
    chunks = report.to_chunks()
    assert [chunk["headings"] for chunk in chunks] == [
        ["Orchard report", title] for title in ("1 The season", "2 Work for the winter", "3 The harvest")
    ]
    assert {"page": 1, "box": list(blocks(report, "table")[0].box)} in chunks[2]["boxes"]


def test_long_text_is_cut_between_sentences():
    chunks = Pdf().prose(72, 150, " ".join([PROSE] * 3)).convert().to_chunks(max_characters=300)
    assert " ".join(chunk["text"] for chunk in chunks) == " ".join([PROSE] * 3)
    assert all(len(chunk["text"]) <= 300 and chunk["text"].endswith(".") for chunk in chunks)


def test_each_piece_of_a_long_table_has_the_header():
    rows = [[f"Crate {number}", str(number * 7), "4.50"] for number in range(25)]
    chunks = Pdf().table([["Item", "Count", "Price"], *rows], top=120).convert().to_chunks(max_characters=200)
    pieces = [chunk["text"].splitlines() for chunk in chunks]
    assert len(pieces) > 3
    assert {lines[0] for lines in pieces} == {"| Item | Count | Price |"}
    assert [line for lines in pieces for line in lines[2:]] == [f"| {' | '.join(row)} |" for row in rows]
