"""Office files as LibreOffice writes them, from flat OpenDocument sources."""

import base64
import io
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from making import Pdf, encoded

from leanpage.api.converter import InternalConverter
from leanpage.batch.outputs import Convert, OutputFiles
from leanpage.executors.inputs import input_of
from leanpage.options import resolve_options

_SPACES = {
    name: f"urn:oasis:names:tc:opendocument:xmlns:{urn}:1.0"
    for name, urn in [
        *((name, name) for name in ("office", "text", "table", "style", "presentation", "meta")),
        *{"draw": "drawing", "number": "datastyle", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}.items(),
    ]
} | {
    "xlink": "http://www.w3.org/1999/xlink",
    "dc": "http://purl.org/dc/elements/1.1/",
    "of": "urn:oasis:names:tc:opendocument:xmlns:of:1.2",
}
PICTURED = "Harbour dues are 4120 crowns"


def libreoffice(paths, to, folder):
    """Converts the files into the folder. Its profile lies there too, so that tests may run side by side."""
    profile = Path(folder, ".profile").absolute().as_uri()
    line = ["soffice", f"-env:UserInstallation={profile}", "--headless", "--convert-to", to, "--outdir", folder]
    subprocess.run([*line, *paths], check=True, capture_output=True, timeout=300)


def picture():
    return encoded(Pdf(size=(300, 60)).text(12, 36, PICTURED, 16).page().image())


def _flat(kind, body, styles="", automatic="", masters=""):
    spaces = " ".join(f'xmlns:{name}="{urn}"' for name, urn in _SPACES.items())
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {spaces} office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.{kind}">
<office:meta><dc:title>Harbour papers</dc:title></office:meta>
<office:styles>{styles}</office:styles><office:automatic-styles>{automatic}</office:automatic-styles>
<office:master-styles>{masters}</office:master-styles>
<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"""


def _framed_picture(place):
    data = base64.b64encode(picture()).decode()
    return f"""<draw:frame {place} svg:width="10cm" svg:height="2cm"><draw:image>
<office:binary-data>{data}</office:binary-data></draw:image><svg:desc>A notice</svg:desc></draw:frame>"""


def _text_style(name, properties):
    return f'<style:style style:name="{name}" style:family="text"><style:text-properties {properties}/></style:style>'


_INLINE_STYLES = (
    _text_style("Up", 'style:text-position="super 58%"')
    + _text_style("Down", 'style:text-position="sub 58%"')
    + _text_style("Bold", 'fo:font-weight="bold"')
    + _text_style("Gone", 'style:text-line-through-style="solid"')
    + _text_style("Unseen", 'text:display="none"')
)
_LISTS = """<text:list-style style:name="Steps">
<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>
<text:list-level-style-bullet text:level="2" text:bullet-char="•"/></text:list-style>"""
_POWER = 'The quay holds 10<text:span text:style-name="Up">3</text:span> tonnes'


def _p(text):
    return f"<text:p>{text}</text:p>"


def _cell(text="", attributes='office:value-type="string"'):
    return f"<table:table-cell {attributes}>{_p(text)}</table:table-cell>" if text else "<table:table-cell/>"


def _row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def _spanning(text):
    return _cell(text, 'office:value-type="string" table:number-columns-spanned="2"') + "<table:covered-table-cell/>"


def report():
    change = (
        "<office:change-info><dc:creator>Editor</dc:creator><dc:date>2031-03-14T09:00:00</dc:date></office:change-info>"
    )
    body = f"""<text:tracked-changes>
<text:changed-region text:id="c1"><text:deletion>{change}{_p("withdrawn ")}</text:deletion></text:changed-region>
<text:changed-region text:id="c2"><text:insertion>{change}</text:insertion></text:changed-region>
</text:tracked-changes>
<text:p text:style-name="Title">Harbour report</text:p>
<text:h text:style-name="Heading_20_1" text:outline-level="1">Traffic</text:h>
<text:p>{_POWER} of CO<text:span text:style-name="Down">2</text:span>.<text:note text:id="n1"
text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body>{_p("Weighed in May.")}
</text:note-body></text:note> See <text:a xlink:href="https://example.org/tides">the tides</text:a>.</text:p>
<text:p>The fee is <text:change text:change-id="c1"/><text:change-start text:change-id="c2"/>agreed <text:change-end
text:change-id="c2"/>and <text:span text:style-name="Bold">final</text:span>, not <text:span
text:style-name="Gone">open</text:span>.<office:annotation><dc:creator>Editor</dc:creator>{_p("Ask the pilot")}
</office:annotation><text:span text:style-name="Unseen"> Secret words.</text:span></text:p>
<text:list xml:id="l1" text:style-name="Steps"><text:list-item>{_p("Moor")}<text:list><text:list-item>{_p("Bow line")}
</text:list-item></text:list></text:list-item><text:list-item>{_p("Unload")}</text:list-item></text:list>
<text:h text:style-name="Heading_20_2" text:outline-level="2">Ships</text:h>
<table:table><table:table-column table:number-columns-repeated="3"/>
{_row(_cell("Ship"), _spanning("Cargo"))}{_row(_cell("Tern"), _cell("Salt"), _cell("12"))}</table:table>
<text:p>{_framed_picture('text:anchor-type="as-char"')}</text:p>
<text:p>Invoice number: HB-2031-77</text:p>"""
    styles = '<style:style style:name="Title" style:family="paragraph"/>' + "".join(
        f'<style:style style:name="Heading_20_{level}" style:display-name="Heading {level}" style:family="paragraph" '
        f'style:default-outline-level="{level}"/>'
        for level in (1, 2)
    )
    master = f"""<style:master-page style:name="Standard" style:page-layout-name="Paper">
<style:header>{_p("Port authority")}</style:header></style:master-page>"""
    return _flat("text", body, styles, _INLINE_STYLES + _LISTS + '<style:page-layout style:name="Paper"/>', master)


def workbook():
    def number(value, style, shown, kind="float", more=""):
        attribute = "date-value" if kind == "date" else "value"
        return _cell(
            shown, f'table:style-name="{style}" office:value-type="{kind}" office:{attribute}="{value}" {more}'
        )

    def ship(name, day, due, share, attributes=""):
        cells = number(day, "day", day, "date"), number(due, "money", f"{due:,.2f}")
        share = number(share, "share", f"{share:.0%}", "percentage")
        return _row(_cell(), _cell(name), *cells, share, attributes=attributes)

    digits = 'number:min-integer-digits="1" number:decimal-places='
    dash = "<number:text>-</number:text>"
    automatic = f"""<number:number-style style:name="N1"><number:number {digits}"2" number:min-decimal-places="2"
number:grouping="true"/></number:number-style>
<number:percentage-style style:name="N2"><number:number {digits}"0"/><number:text>%</number:text>
</number:percentage-style>
<number:date-style style:name="N3"><number:year number:style="long"/>{dash}<number:month number:style="long"/>{dash}
<number:day number:style="long"/></number:date-style>
<style:style style:name="Unseen" style:family="table"><style:table-properties table:display="false"/></style:style>"""
    automatic += "".join(
        f'<style:style style:name="{name}" style:family="table-cell" style:data-style-name="N{at}"/>'
        for at, name in enumerate(("money", "share", "day"), 1)
    )
    noted = (
        f"<table:table-cell><office:annotation>{_p('Ask the pilot')}</office:annotation>{_p('Ship')}</table:table-cell>"
    )
    total = number(1300.5, "money", "1,300.50", more='table:formula="of:=SUM([.D5:.D7])"')
    body = f"""<table:table table:name="Dues 2031"><table:table-column table:number-columns-repeated="5"/>
{_row(_cell())}{_row(_cell(), _spanning("Harbour dues"))}{_row(_cell())}
{_row(_cell(), noted, _cell("Arrived"), _cell("Due"), _cell("Share"))}
{ship("Tern", "2031-03-14", 1234.5, 0.95)}{ship("Ghost", "2031-03-15", 0, 0, 'table:visibility="collapse"')}
{ship("007", "2031-03-16", 66, 0.05)}{_row(_cell())}{_row(_cell(), _cell("Total due"), total)}</table:table>
<table:table table:name="Workings" table:style-name="Unseen">{_row(_cell("Secret words"))}</table:table>
<table:table table:name="Empty">{_row(_cell())}</table:table>
<table:table table:name="Notices"><table:shapes>{_framed_picture('svg:x="1cm" svg:y="3cm"')}</table:shapes>
{_row(_cell("Berth"), _cell("Depth"))}{_row(_cell("North"), _cell("9", 'office:value-type="float" office:value="9"'))}
</table:table>"""
    return _flat("spreadsheet", body, automatic=automatic)


def slides():
    def frame(kind, top, content):
        role = f'presentation:class="{kind}" presentation:style-name="Default-{kind}"' if kind else ""
        place = f'svg:x="2cm" svg:y="{top}cm" svg:width="20cm" svg:height="3cm"'
        return f"<draw:frame {role} {place}><draw:text-box>{content}</draw:text-box></draw:frame>"

    def slide(*content, style="Seen"):
        return f'<draw:page draw:style-name="{style}" draw:master-page-name="Default">{"".join(content)}</draw:page>'

    points = f"""<text:list text:style-name="Points"><text:list-item>{_p("Salt")}<text:list><text:list-item>
{_p("Coarse")}</text:list-item></text:list></text:list-item></text:list>"""
    body = (
        slide(
            frame("title", 1, _p("Harbour plans")),
            frame("outline", 5, points),
            f"<presentation:notes>{frame('notes', 12, _p('Speak slowly.'))}</presentation:notes>",
        )
        + slide(frame("", 5, _p(_POWER)), _framed_picture('svg:x="2cm" svg:y="10cm"'))
        + slide(frame("title", 1, _p("Secret words")), style="Skipped")
        + slide()
        + slide(frame("title", 1, _p("Thanks")))
    )
    automatic = """<text:list-style style:name="Points">
<text:list-level-style-bullet text:level="1" text:bullet-char="•"/>
<text:list-level-style-bullet text:level="2" text:bullet-char="•"/></text:list-style>
<style:style style:name="Seen" style:family="drawing-page"/><style:style style:name="Skipped"
style:family="drawing-page"><style:drawing-page-properties presentation:visibility="hidden"/></style:style>"""
    master = '<style:master-page style:name="Default"/>'
    return _flat("presentation", body, automatic=_INLINE_STYLES + automatic, masters=master)


KINDS = {
    "report.fodt": (report, ("docx", "doc", "odt", "rtf", "epub", "html")),
    "dues.fods": (workbook, ("xlsx", "xls", "ods")),
    "plans.fodp": (slides, ("pptx", "odp")),
}


def write_all(folder):
    for name, (source, endings) in KINDS.items():
        (folder / name).write_text(source())
        for ending in endings:
            libreoffice([folder / name], ending, folder)


def needs(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{missing[0]} is not installed")


def written(source, *formats, **options):
    """The files of `convert -o`, by what follows their stem, and the notes. It starts no process."""
    command = OutputFiles(Convert(formats), "result")
    with (
        InternalConverter(resolve_options(mode="fast", **options)) as converter,
        converter.open(input_of(source), None) as conversion,
    ):
        conversion.read(command.requirements)
        made = conversion.assemble(command)
    tail = io.BytesIO(made.tail)
    return {ending: tail.read(size) for ending, size in made.sizes}, made.notes
