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


def chromium(text: Text, pdf: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        page.write_text(text.as_html(), encoding="utf-8")
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        flags += ["--no-pdf-header-footer", f"--user-data-dir={folder}", f"--print-to-pdf={pdf.resolve()}"]
        subprocess.run(["chromium", *flags, page.as_uri()], check=True, capture_output=True)


PRODUCERS = {"chromium": chromium}
