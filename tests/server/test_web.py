"""The web page, in a real browser against a live server."""

import csv
import io
import json
import re
import threading
import zipfile
from importlib.resources import files
from pathlib import Path

import pytest
from browsing import downloaded, drop, drop_folder, enter, launched, open_file, spills_sideways, tab_to, visiting
from invoicing import invoice
from making import Pdf, raw_pdf
from PIL import Image
from playwright.sync_api import expect
from scripted_server import Answer, ScriptedServer
from serving import PATIENCE_SECONDS, Batch, ledger_rows, numbered_pages, refusal, serving, until
from typesetting import MATRIX, displayed

import leanpage

pytestmark = pytest.mark.slow

PRICES = {"price_input": "100", "price_output": "300 EUR"}
MARKUP = "<img src=x onerror=window.ran=1>"
FORMULA = r"$$A=\begin{pmatrix}1&7\\4&2\end{pmatrix}$$"
PHOTO = Image.radial_gradient("L").convert("RGB")
USE_BATCH = """async (id) => (await import("./web/storage.js")).persistent.set("batch:null", { id })"""
HOLD_UPLOADS = """() => {
    const [plain, released] = [fetch, new Promise((resolve) => (window.release = resolve))];
    window.fetch = async (url, options) => (options.body instanceof FormData && (await released), plain(url, options));
}"""
TORN = raw_pdf(b"BT /F 12 Tf 72 700 Td (The first sheet is sound.) Tj ET").replace(b"R] /Count 1", b"R 9 0 R] /Count 2")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with launched(request.param) as one:
        yield one


# For the page's own logic. What a browser does its own way (layout, focus, streams, parsing, files) is tried in both.
in_one_browser = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def states(page):
    return page.locator("#files .state")


def ask_for(page, fields):
    page.select_option("#wanted", "own")
    enter(page, "Fields, or a JSON Schema", fields)


def run(page, button):
    page.get_by_role("button", name=button).click()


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
    used |= {name.replace("error.", "advice.") for name in english}
    assert english == chinese and {"cancel", "welcome"} <= used <= english.keys()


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
        expect(page.locator("#run")).to_contain_text("EUR")
        price = re.fullmatch(r"Convert 1 file · about (\S+)\sEUR", page.inner_text("#run"))[1]
        assert float(price) == pytest.approx(expected, rel=0.01) and upstream.requests == []
        page.click("#run")
        open_file(page, "论文.pdf")
        expect(page.locator("#file-state")).to_contain_text("Done · 1 page")
        document = json.loads(downloaded(page, "#format", "JSON")[1])

        formula = page.locator(".block[data-reader=model]")
        expect(formula.locator("mtable mn")).to_have_text(["1", "7", "4", "2"])
        assert formula.locator("math").evaluate("node => node instanceof MathMLElement")
        expect(page.locator(".block th")).to_have_text(["Tree", "Count", "Age"])
        expect(page.locator(".block img")).not_to_have_js_property("naturalHeight", 0)
        expect(page.locator(".page-picture image")).to_have_attribute("href", re.compile("^blob:"))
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

        name, archive = downloaded(page, "#format", "Markdown")
        figure, text = zipfile.ZipFile(io.BytesIO(archive)).namelist()
        assert (name, text) == ("论文.zip", "论文.md") and figure.startswith("论文")
        assert b"Oak" in downloaded(page, "#format", "HTML")[1]
        page.click("#markdown-tab")
        expect(page.locator("#markdown-text")).to_contain_text("| Oak")
        page.click("#copy")
        expect(page.locator("#copied")).to_have_text("Copied")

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
        expect(page.locator("#money")).to_contain_text("The server has no price for this model")
        expect(states(page)).to_have_text("Ready")
        page.dblclick("#run")
        open_file(page, "survey.pdf")
        expect(page.locator(".page")).to_have_count(1)
        expect(page.locator("#file-state")).to_have_text("Reading · 1 of 3 pages")
        go_on.set()
        expect(page.locator(".page")).to_have_count(2)
        until(lambda: len(upstream.requests) == 3)
        page.reload()
        expect(page.locator(".page")).to_have_count(2)
        page.click("#cancel-all")
        expect(page.locator("#file-state")).to_contain_text(f"{sum(upstream.billed):,} tokens spent")
        assert [seen.hung_up for seen in upstream.requests] == [False, False, True]
        for answer, left in (("Keep", 1), ("Remove", 0)):
            page.click("#remove")
            page.locator("#confirm").get_by_role("button", name=answer).click()
            until(lambda left=left: len(client.get("/v1/files").json()["data"]) == left)
        expect(page.locator("#welcome")).to_be_visible()
        assert client.get("/v1/jobs").json()["data"] == []


@in_one_browser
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
        enter(page, "Or in tokens", "10")
        drop(page, papers)
        failures = ["kind of file is not read", "Ready", "Ready", "needs its password", "larger than the server allows"]
        for name, words in zip(["notes", "poor", "torn", "locked", "huge"], failures, strict=True):
            expect(page.locator("#files tr", has_text=name)).to_contain_text(words)
        page.reload()
        expect(page.get_by_label("Or in tokens")).to_have_value("10")
        page.click("#run")
        expect(page.locator("#batch-notices")).to_contain_text("The budget ran out for 1 file")
        for name, place, words in (
            ("notes.pdf", "#file-notices", "Save it as a PDF.*notes.pdf: not a document"),
            ("torn.pdf", "#reading", "Page 2 · Failed.*sheet is sound.*This page could not be read"),
            ("poor.pdf", "#remarks", "Raise the budget.*budget of 10 tokens"),
            ("locked.pdf", "#file-notices", "needs its password"),
        ):
            open_file(page, name)
            expect(page.locator(place)).to_contain_text(re.compile(words, re.DOTALL))
        page.click("#language")
        expect(page.locator("#file-notices")).to_contain_text("此文件需要密码")
        assert not re.search("[a-z]{3}", page.inner_text("#file-notices"))
        page.fill("#password", "sesame")
        page.keyboard.press("Enter")
        expect(page.locator("#file-state")).to_contain_text("待处理")
        page.click("#run-file")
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
        ask_for(page, json.dumps({"type": "object", "properties": {"Remark": {}, MARKUP: {"format": "date"}}}))
        run(page, "Extract from 1 file")
        shows_as_text("#files tbody th", "#files thead th:last-child", "#files td[title]")
        open_file(page, f"{MARKUP}.pdf")
        page.locator("#values input").first.focus()
        shows_as_text("#file-name", ".field:last-child", "#evidence q")
        page.click("#reading-tab")
        shows_as_text(".block p", ".block td")
        page.get_by_role("link", name="Documents").click()
        page.select_option("#wanted", "")
        page.get_by_label("Full").check()
        run(page, "Convert 1 file · about")
        expect(states(page)).to_contain_text(re.compile("Done|Needs review"))
        drop(page, {MARKUP: b"plain words"})
        expect(states(page).last).to_contain_text("Failed")
        page.locator("#files a").last.click()
        shows_as_text("#file-notices")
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
        expect(page.locator("#run")).to_have_text("转换 1 个文件 · 免费")
        page.select_option("#wanted", "own")
        tab_to(page, "#field-list")
        page.keyboard.insert_text("total：number，iban")
        tab_to(page, "#run")
        page.keyboard.press("Enter")
        expect(states(page)).to_have_text("需要核对 (1)")
        assert not spills_sideways(page)
        tab_to(page, "#review")
        page.keyboard.press("Enter")
        expect(page.get_by_label("iban").last).to_be_focused()
        page.keyboard.press("Shift+Tab")
        expect(page.locator("#values input:focus")).to_have_value("238.00")
        expect(page.locator(".close-up image")).to_have_attribute("href", re.compile("^blob:"))
        evidence = leanpage.extract(data, ["total:number"]).evidence["/total"]
        assert list(evidence["box"]) == edges_of(page.locator("#evidence-page .lit")) and not spills_sideways(page)

        page.focus("#fields-tab")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#pages .page-picture image")).to_have_attribute("href", re.compile("^blob:"))
        assert page.locator("#pages .page-picture").bounding_box()["width"] > 300
        tab_to(page, ".block")
        page.keyboard.press("ArrowDown")
        expect(page.locator(".block.lit:focus")).to_have_text("Invoice")
        page.keyboard.press("End")
        expect(page.locator(".block.lit:focus")).to_be_in_viewport()
        expect(page.locator("#pages .box.lit")).to_be_in_viewport()
        assert not spills_sideways(page)


def test_a_folder_is_reviewed_by_keyboard_and_taken_away_with_its_corrections(browser, tmp_path):
    (folder := tmp_path / "march").mkdir()
    for name, data in {"a.pdf": invoice().data(), "b.pdf": invoice("B-2").data(), "thumbs.db": b"x"}.items():
        (folder / name).write_bytes(data)
    with serving(mode="fast") as client, visiting(browser, client.url) as page:
        ask_for(page, "total:nmber")
        expect(page.locator("#option-notices")).to_contain_text("The fields are not valid")
        enter(page, "Fields, or a JSON Schema", "total:number, due:date, remark, items[].description")
        expect(page.locator("#option-notices")).to_be_empty()
        page.fill("#schema-name", "Tools")
        page.click("#save-schema")
        page.reload()
        expect(page.locator("#wanted option:checked")).to_have_text("Tools")
        drop_folder(page, folder)
        expect(page.locator("#batch-notices")).to_contain_text("1 file of the folder is no document")
        run(page, "Extract from 2 files")
        run(page, "Review 2 files")

        def value(name):
            return page.locator(f"#values [aria-label='{name}']")

        expect(value("due")).to_be_focused()
        page.keyboard.type("soon\n")
        expect(page.locator("#trouble")).to_contain_text("does not fit its field")
        value("remark").press("Enter")
        expect(value("due")).to_be_focused()
        expect(page.locator("#evidence")).to_contain_text("was not saved")
        value("remark").fill("Lost")
        page.get_by_role("button", name="Undo").click(delay=150)
        expect(value("remark")).to_have_attribute("data-status", "doubted")
        value("due").fill("1 April 2025")
        page.keyboard.press("Enter")
        expect(value("remark")).to_be_focused()
        expect(page.locator("#trouble")).to_be_empty()
        page.locator(".box.word").last.click()
        expect(value("remark")).to_have_value("Our driver Quill will call first")
        expect(value("due")).to_have_value("2025-04-01")
        value("items[0].description").fill("Mallet")
        page.click("#next-file")
        expect(page.locator("#file-name")).to_have_text("march/b.pdf")
        for name in ("due", "remark"):
            expect(value(name)).to_be_focused()
            page.keyboard.press("Enter")
        expect(states(page)).to_have_text(["Done", "Done"])
        expect(page.locator("#files")).to_be_visible()
        sheet = downloaded(page, "#export-kind", "CSV, a row for each of items")[1].decode()
        row = next(csv.DictReader(io.StringIO(sheet)))
        assert {"238.00", "2025-04-01", "Our driver Quill will call first", "Mallet"} <= set(row.values())

        page.get_by_role("button", name="File", exact=True).dblclick()
        expect(page.locator("#files tbody th")).to_have_text(["march/b.pdf", "march/a.pdf"])
        page.fill("#search", "quill")
        expect(page.locator("#files tbody th")).to_have_text(["march/a.pdf"])


@in_one_browser
def test_files_that_are_still_uploading_wait_their_turn(browser):
    with serving(mode="fast") as client, visiting(browser, client.url) as page:
        expect(page.locator("#choose")).to_be_visible()
        page.evaluate(HOLD_UPLOADS)
        drop(page, {f"{number}.csv": b"Ship,Tern\nTotal,12.50\n" for number in range(3)})
        ask_for(page, "total:number")
        run(page, "Extract from 3 files")
        expect(states(page)).to_have_text(["Uploading"] * 3)
        assert page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")
        page.evaluate("release()")
        expect(page.locator("#files td[title]")).to_have_text(["12.50"] * 3)
        open_file(page, "0.csv")
        expect(page.locator("#evidence")).to_contain_text("B2")
        page.select_option("#format", "pdf")
        page.click("#format + button")
        expect(page.locator("#trouble")).to_contain_text("Only a PDF or a picture")


@in_one_browser
def test_after_a_restart_a_locked_files_pictures_ask_for_its_password(browser):
    with serving(mode="fast") as client:
        batch = Batch(client)
        [one] = batch.add({"locked.pdf": Pdf(encrypt="sesame").text(72, 200, "Behind the door").data()})
        batch.send("PATCH", f"/files/{one}", password="sesame")
        batch.run()
    with serving(mode="fast") as client, visiting(browser, client.url) as page:
        expect(page.locator("#choose")).to_be_visible()
        page.evaluate(USE_BATCH, batch.path.split("/")[-1])
        page.reload()
        open_file(page, "locked.pdf")
        page.fill("#password", "sesame")
        page.keyboard.press("Enter")
        expect(page.locator(".page-picture image")).to_have_attribute("href", re.compile("^blob:"))


@in_one_browser
def test_a_second_tab_does_not_undo_the_budget_of_the_first(browser):
    with serving(mode="fast") as client, visiting(browser, client.url) as page:
        expect(page.locator("#limits")).not_to_be_empty()  # it is filled last, once the page listens to its fields
        [batch] = client.get("/v1/batches").json()
        client.put(f"/v1/batches/{batch}/settings", json={"budget_tokens": "500"})
        enter(page, "Languages", "de")
        expect(page.get_by_label("Or in tokens")).to_have_value("500")
        until(lambda: client.get(f"/v1/batches/{batch}").json()["settings"]["lang"] == "de")
        assert client.get(f"/v1/batches/{batch}").json()["settings"]["budget_tokens"] == "500"


@in_one_browser
def test_a_second_key_gets_a_clean_screen(browser, monkeypatch):
    for name in ("NORTH", "SOUTH"):
        monkeypatch.setenv(name, name.lower())
    Path("leanpage.toml").write_text("[serve.keys]\nnorth.key_env = 'NORTH'\nsouth.key_env = 'SOUTH'")
    with serving(mode="fast") as client, visiting(browser, client.url) as page:
        page.fill("#key", "north")
        page.keyboard.press("Enter")
        drop(page, {"wages.csv": b"a,b"})
        expect(states(page)).to_have_text("Ready")
        page.click("#forget-key")
        page.fill("#key", "south")
        page.keyboard.press("Enter")
        expect(page.locator("#welcome")).to_be_visible()
        assert "wages" not in page.content()
