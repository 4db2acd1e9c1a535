"""Programs that shape text and write it as a PDF. Each leaves another kind of text layer."""

import html
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from babel import Locale
from babel.core import get_global, parse_locale

POINTS = 11
_FONTS = {
    **dict.fromkeys(("Latn", "Cyrl", "Grek"), "Noto Sans"),
    "Arab": "Noto Naskh Arabic",
    "Hans": "Noto Sans CJK SC",
    "Hant": "Noto Sans CJK TC",
    "Jpan": "Noto Sans CJK JP",
    "Kore": "Noto Sans CJK KR",
    "Beng": "Noto Sans Bengali",
}


@dataclass(frozen=True)
class Text:
    tag: str  # BCP 47
    paragraphs: list[str]

    @property
    def script(self) -> str:
        language, _, script, *_ = parse_locale(self.tag, "-")
        return script or parse_locale(get_global("likely_subtags")[language])[2]

    @property
    def font(self) -> str:
        return _FONTS.get(self.script) or f"Noto Sans {Locale('en').scripts[self.script]}"

    @property
    def direction(self) -> str:
        return "rtl" if self.script in ("Arab", "Hebr", "Syrc", "Thaa") else "ltr"

    def as_html(self) -> str:
        style = f"font: {POINTS}pt/1.7 '{self.font}', 'Noto Sans'; margin: 0 0 {POINTS}pt"
        body = "".join(f'<p dir="{self.direction}">{html.escape(paragraph)}</p>' for paragraph in self.paragraphs)
        return (
            f'<!doctype html><html lang="{self.tag}"><meta charset="utf-8">'
            f"<style>@page {{ size: A4; margin: 2cm }} p {{ {style} }}</style>{body}</html>"
        )

    def as_open_document(self) -> str:
        spaces = {"office": "office", "style": "style", "text": "text", "fo": "xsl-fo-compatible"}
        names = " ".join(f'xmlns:{a}="urn:oasis:names:tc:opendocument:xmlns:{b}:1.0"' for a, b in spaces.items())
        fonts = " ".join(
            f'{space}:font-family{kind}="{self.font}" {space}:font-size{kind}="{POINTS}pt"'
            for space, kind in (("fo", ""), ("style", "-asian"), ("style", "-complex"))
        )
        mode = 'style:writing-mode="rl-tb" fo:text-align="end"' if self.direction == "rtl" else ""
        body = "".join(f'<text:p text:style-name="P">{html.escape(line)}</text:p>' for line in self.paragraphs)
        return (
            f'<?xml version="1.0" encoding="UTF-8"?><office:document {names} office:version="1.2" '
            'office:mimetype="application/vnd.oasis.opendocument.text"><office:automatic-styles>'
            '<style:style style:name="P" style:family="paragraph">'
            f'<style:paragraph-properties fo:margin-bottom="{POINTS}pt" {mode}/><style:text-properties {fonts}/>'
            f"</style:style></office:automatic-styles><office:body><office:text>{body}</office:text></office:body>"
            "</office:document>"
        )


def chromium(text: Text, pdf: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        page.write_text(text.as_html(), encoding="utf-8")
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        flags += ["--no-pdf-header-footer", f"--user-data-dir={folder}", f"--print-to-pdf={pdf.resolve()}"]
        subprocess.run(["chromium", *flags, page.as_uri()], check=True, capture_output=True)


def libreoffice(text: Text, pdf: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, f"{pdf.stem}.fodt")
        page.write_text(text.as_open_document(), encoding="utf-8")
        flags = ["--headless", f"-env:UserInstallation={(pdf.resolve().parent.parent / 'office').as_uri()}"]
        subprocess.run(
            ["soffice", *flags, "--convert-to", "pdf", "--outdir", pdf.parent, page], check=True, capture_output=True
        )


def cairo(text: Text, pdf: Path) -> None:
    flags = ["--no-display", f"--font={text.font} {POINTS}", "--dpi=72", "--width=480", "--margin=57", "--hinting=none"]
    flags += ["--subpixel-positions", "--wrap=word", f"--language={text.tag}", f"--output={pdf}"]
    subprocess.run(["pango-view", *flags, "--text", "\n\n".join(text.paragraphs)], check=True, capture_output=True)


def weasyprint(text: Text, pdf: Path) -> None:
    from weasyprint import HTML

    HTML(string=text.as_html()).write_pdf(pdf)


PRODUCERS = {producer.__name__: producer for producer in (chromium, libreoffice, cairo, weasyprint)}
