"""The web page, in a real browser against a live server."""

import io
import json
import re
import threading
import zipfile
from importlib.resources import files

import pytest
from browsing import chromium, downloaded, drop, spills_sideways, tab_to, visiting
from invoicing import invoice
from making import Pdf, raw_pdf
from PIL import Image
from playwright.sync_api import expect
from scripted_server import Answer, ScriptedServer
from serving import PATIENCE_SECONDS, ledger_rows, numbered_pages, refusal, serving, until
from typesetting import MATRIX, displayed

import leanpage

pytestmark = pytest.mark.slow

PRICES = {"price_input": "100", "price_output": "300 EUR"}
MARKUP = "<img src=x onerror=window.ran=1>"
FORMULA = r"$$A=\begin{pmatrix}1&7\\4&2\end{pmatrix}$$"
PHOTO = Image.radial_gradient("L").convert("RGB")
TORN = raw_pdf(b"BT /F 12 Tf 72 700 Td (The first sheet is sound.) Tj ET").replace(b"R] /Count 1", b"R 9 0 R] /Count 2")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def edges_of(box):
    left, top, width, height = (float(box.get_attribute(name)) for name in ("x", "y", "width", "height"))
    return pytest.approx([left, top, left + width, top + height], abs=3)


def test_the_pages_files_come_with_a_strict_policy_and_no_others_do():
    with serving(mode="fast") as client:
        page, script = client.get("/"), client.get("/web/main.js")
        assert "default-src 'none'" in (policy := page.headers["Content-Security-Policy"]) and "unsafe" not in policy
        assert script.headers["Content-Type"].startswith("text/javascript")
        assert client.get("/web/main.js", headers={"If-None-Match": script.headers["ETag"]}).status_code == 304
        for name in ("routes.py", "..%2Froutes.py", "..%5Croutes.py"):
            assert refusal(client.get(f"/web/{name}")) == (404, "not_found")


def test_both_languages_have_every_word_with_the_same_blanks():
    sources = {file.name: file.read_text("utf-8") for file in (files("leanpage.server.web") / "static").iterdir()}
    english, chinese = (
        {name: set(re.findall(r"\{\w+\}", text)) for name, text in re.findall(r'^  "?([\w.-]+)"?: (.+)', words, re.M)}
        for words in (sources["words-en.js"], sources["words-zh.js"])
    )
    used = set(re.findall(r'(?:\bword\(|data-word=|data-label=)"([^"]+)"', "".join(sources.values())))
    assert english == chinese and {"convert", "welcome"} <= used <= english.keys()


def test_the_price_comes_first_and_the_result_stands_beside_its_page(browser):
    pdf = displayed(*MATRIX).table([["Tree", "Count", "Age"], ["Oak", "12", "90"], ["Ash", "7", "45"]], top=450)
    data = pdf.picture(PHOTO, 72, 560, 272, 710).data()
    with (
        ScriptedServer(script=[FORMULA], models={"ocr": "tencent/HunyuanOCR"}) as upstream,
        serving(endpoint=upstream.url, **PRICES) as client,
        visiting(browser, client.url) as page,
    ):
        drop(page, {"论文.pdf": data})
        expected = client.send_file("/v1/estimate", data).json()["usage"]["cost"]
        expect(page.locator("#convert")).to_contain_text("EUR")
        price = re.fullmatch(r"Convert · about (\S+)\sEUR", page.inner_text("#convert"))[1]
        assert float(price) == pytest.approx(expected, rel=0.01) and upstream.requests == []
        page.click("#convert")
        expect(page.locator("#paper-state")).to_contain_text("Done · 1 page")
        document = json.loads(downloaded(page, "JSON")[1])

        formula = page.locator(".block[data-reader=model]")
        expect(formula.locator("mtable mn")).to_have_text(["1", "7", "4", "2"])
        assert formula.locator("math").evaluate("node => node instanceof MathMLElement")
        expect(page.locator(".block th")).to_have_text(["Tree", "Count", "Age"])
        expect(page.locator(".block img")).not_to_have_js_property("naturalHeight", 0)
        expect(page.locator(".sheet image")).to_have_attribute("href", re.compile("^blob:"))
        boxes, colours = {block["kind"]: block["box"] for block in document["pages"][0]["blocks"]}, set()
        for kind, block, reader in (("table", page.locator(".block table"), "text"), ("formula", formula, "model")):
            block.hover()
            lit, chip = page.locator(".box.lit"), page.locator(f"#legend [data-reader={reader}]")
            expect(lit).to_have_attribute("data-reader", reader)
            assert boxes[kind] == edges_of(lit)
            colours.add(colour := chip.evaluate("node => getComputedStyle(node, '::before').backgroundColor"))
            expect(lit).to_have_css("stroke", colour)
        assert len(colours) == 2 and "it has a matrix" in page.inner_text(".about")
        page.locator(".box").first.hover()  # the largest
        expect(page.locator(".block.lit img")).to_have_count(1)

        name, archive = downloaded(page, "ZIP")
        assert name == "论文.zip"
        for button in ("Markdown", "HTML", "Chunks"):
            name, content = downloaded(page, button)
            assert b"Oak" in content and name in zipfile.ZipFile(io.BytesIO(archive)).namelist()

        page.get_by_role("link", name="Spending").click()
        spent = page.inner_text("#report dd >> nth=0")
        assert float(spent.split()[0]) == pytest.approx(float(ledger_rows()[0].spend.cost), rel=0.01)
        expect(page.locator(".plot [role=img]")).to_have_attribute("aria-label", re.compile(f"{spent} spent"))
        assert (
            0
            < page.locator(".plot .spent").bounding_box()["height"]
            < page.locator(".plot .full").bounding_box()["height"]
        )
        expect(page.locator(".bars tbody th")).to_have_text(["论文.pdf", "论文.pdf · Page 1"])


def test_pages_arrive_one_by_one_and_a_reloaded_page_can_still_cancel(browser):
    go_on = threading.Event()

    def script(_):
        count = len(upstream.requests)
        return "A page." if count == 1 or (count == 2 and go_on.wait(PATIENCE_SECONDS)) else Answer("A", fault="stall")

    with (
        ScriptedServer(script=script) as upstream,
        serving(endpoint=upstream.url, mode="full", concurrency=1) as client,
        visiting(browser, client.url) as page,
    ):
        drop(page, {"survey.pdf": numbered_pages(3)})
        expect(page.locator("#price")).to_contain_text("The server has no price for this model")
        page.dblclick("#convert")
        expect(page.locator(".page")).to_have_count(1)
        expect(page.locator("#paper-state")).to_have_text("Converting · 1 of 3 pages")
        go_on.set()
        expect(page.locator(".page")).to_have_count(2)
        until(lambda: len(upstream.requests) == 3)
        page.reload()
        expect(page.locator(".page")).to_have_count(2)
        page.click("#cancel")
        expect(page.locator("#announcer")).to_contain_text(re.compile(r"survey.pdf: Cancelled · [\d,]+ tokens spent"))
        upstream.settle()
        assert [seen.hung_up for seen in upstream.requests] == [False, False, True]
        page.click("#remove")
        expect(page.locator("#welcome")).to_be_visible()
        until(lambda: client.get("/v1/jobs").json()["data"] == client.get("/v1/files").json()["data"] == [])


def test_of_many_files_each_says_what_went_wrong_with_it(browser):
    papers = {
        "notes.pdf": b"plain words",
        "huge.pdf": bytes(100_001),
        "torn.pdf": TORN,
        "poor.pdf": displayed(*MATRIX).data(),
        "locked.pdf": Pdf(encrypt="sesame").text(72, 200, "Behind the door").data(),
    }
    with (
        ScriptedServer(script=[FORMULA], models={"ocr": "tencent/HunyuanOCR"}) as upstream,
        serving({"max_upload_mb": 0.1}, endpoint=upstream.url) as client,
        visiting(browser, client.url) as page,
    ):
        page.get_by_text("Pages, languages and budget").click()
        page.get_by_label("Tokens per file").fill("10")
        drop(page, papers)
        states = page.locator("#papers span")
        expect(states).to_contain_text(["Failed", "Failed", "Ready", "Ready", "Failed"])
        page.get_by_role("button", name="Convert 2 files").click()
        expect(states).to_contain_text(["Failed", "Failed", "Done in part", "Done in part", "Failed"])
        for name, place, words in (
            ("notes.pdf", "#paper-notices", "cannot be read.*notes.pdf: not a document"),
            ("huge.pdf", "#paper-notices", "larger than the server allows"),
            ("torn.pdf", "#reading", "1 page failed.*sheet is sound.*This page could not be read"),
            ("poor.pdf", "#reading", "1 page is degraded.*budget of 10 tokens"),
            ("locked.pdf", "#paper-notices", "needs its password"),
        ):
            page.locator("#papers button", has_text=name).click()
            expect(page.locator(place)).to_contain_text(re.compile(words, re.DOTALL))
        page.get_by_label("The file's password").fill("sesame")
        page.keyboard.press("Enter")
        page.click("#convert")
        expect(page.locator(".block")).to_have_text("Behind the door")
        assert upstream.requests == [] and "sesame" not in page.evaluate("JSON.stringify(localStorage)")


def test_nothing_in_a_file_becomes_markup_even_without_the_policy(browser):
    data = Pdf().text(72, 200, f"Remark: {MARKUP}").table([["Part", "Kind"], [MARKUP, "x"]], 300, (72, 300, 400)).data()
    with (
        ScriptedServer(script=[f"Remark: {MARKUP} $\\text{{{MARKUP}}}$"]) as upstream,
        serving(endpoint=upstream.url, mode="fast") as client,
        visiting(browser, client.url, bypass_csp=True) as page,
    ):

        def shows_as_text(*places):
            for place in places:
                expect(page.locator(place).first).to_contain_text(MARKUP)
            assert page.locator("main img").count() == 0 and page.evaluate("window.ran") is None

        drop(page, {f"{MARKUP}.pdf": data})
        page.click("#convert")
        shows_as_text("#papers", "#paper-name", ".block p", ".block td")
        page.click("#fields-tab")
        page.fill(
            "#field-list", json.dumps({"type": "object", "properties": {"Remark": {}, MARKUP: {"format": "date"}}})
        )
        page.click("#extract")
        page.locator("button.field").first.click()
        shows_as_text(".value", ".absent .name", ".evidence q", "#field-notices")
        page.get_by_label("Full").check()
        page.click("#again")
        page.click("#convert")
        expect(page.locator("#paper-state")).to_contain_text("tokens spent")
        drop(page, {MARKUP: b"plain words"})
        shows_as_text("#paper-notices")
        page.get_by_role("link", name="Spending").click()
        shows_as_text(".bars tbody th")

        hostile = f'<p onclick="f()" style="top:0">a{MARKUP}<a href="javascript:f()">b</a><svg onload="f()"></svg></p>'
        copy = "async html => (await import('./web/markup.js')).inert(html)[0].outerHTML"
        assert page.evaluate(copy, hostile) == "<p>a<a>b</a></p>"


def test_with_a_key_by_keyboard_on_a_narrow_screen_in_chinese(browser, monkeypatch):
    monkeypatch.setenv("LEANPAGE_API_KEY", "open-sesame-for-the-page")
    data = invoice().data()
    with serving(mode="fast") as client, visiting(browser, client.url, 360, 700, locale="zh-CN") as page:
        expect(page.get_by_label("API 密钥", exact=True)).to_be_focused()
        page.keyboard.type("wrong\n")
        expect(page.locator("#key-error")).to_have_text("服务器不接受该密钥。")
        page.keyboard.type("open-sesame-for-the-page\n")
        expect(page.locator("#choose")).to_be_visible()
        with page.expect_file_chooser() as choosing:
            tab_to(page, "#choose")
            page.keyboard.press("Enter")
        choosing.value.set_files({"name": "invoice_" * 12 + ".pdf", "mimeType": "application/pdf", "buffer": data})
        expect(page.locator("#convert")).to_have_text("转换 · 免费")
        tab_to(page, "#convert")
        page.keyboard.press("Enter")
        expect(page.locator("#announcer")).to_contain_text("已完成")
        expect(page.locator(".sheet image")).to_have_attribute("href", re.compile("^blob:"))
        tab_to(page, ".block")
        page.keyboard.press("ArrowDown")
        expect(page.locator(".block.lit:focus")).to_have_text("Invoice")
        page.keyboard.press("End")
        expect(page.locator(".block.lit:focus")).to_be_in_viewport()
        expect(page.locator(".box.lit")).to_be_in_viewport()
        assert not spills_sideways(page)

        tab_to(page, "#reading-tab")
        page.keyboard.press("ArrowRight")
        tab_to(page, "#field-list")
        page.keyboard.type("total:number, iban")
        tab_to(page, "#extract")
        page.keyboard.press("Enter")
        expect(page.locator(".field .value")).to_have_text(["238", "未找到"])
        tab_to(page, "button.field")
        page.keyboard.press("Enter")
        expect(page.locator(".evidence q")).to_have_text("238.00")
        expect(page.locator(".close-up image")).to_have_attribute("href", re.compile("^blob:"))
        evidence = leanpage.extract(data, ["total:number"]).evidence["/total"]
        assert list(evidence["box"]) == edges_of(page.locator("#evidence-sheet .lit")) and not spills_sideways(page)

        page.click("#language")
        page.select_option("#preset", label="Invoice")
        page.click("#extract")
        expect(page.locator(".field", has_text="Hand saw")).to_contain_text("[2].")
        assert json.loads(downloaded(page, "Download fields")[1])["data"]["grand_total"] == 238
        assert page.get_attribute("html", "lang") == "en" and not spills_sideways(page)


def test_an_office_file_shows_its_blocks_and_the_cell_of_a_value(browser):
    with serving(mode="fast") as client, visiting(browser, client.url) as page:
        drop(page, {"dues.csv": b"Ship,Tern\nTotal,12.50\n"})
        page.click("#convert")
        expect(page.locator(".block td")).to_have_text(["Total", "12.50"])
        assert downloaded(page, "Excel")[0] == "dues.xlsx"
        page.get_by_role("button", name="Searchable PDF").click()
        expect(page.locator("#trouble")).to_contain_text("only a PDF or a picture")
        page.click("#fields-tab")
        page.fill("#field-list", "total:number")
        page.click("#extract")
        page.locator("button.field").first.click()
        expect(page.locator(".evidence")).to_contain_text("B2")
