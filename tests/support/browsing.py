"""The web page in a real Chromium or Firefox."""

import base64
import os
import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import PATIENCE_SECONDS, until

_ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# With the second, a window that is not on a screen still has the focus.
_FIREFOX = {"network.dns.disabled": True, "focusmanager.testmode": True}
_PROGRAMS = {"chromium": ["chromium", "chromium-browser", "google-chrome"], "firefox": ["firefox-esr", "firefox"]}
_DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, data] of files) {
        dataTransfer.items.add(new File([Uint8Array.from(atob(data), (sign) => sign.charCodeAt(0))], name));
    }
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
_WATCH_POLICY = """addEventListener("securitypolicyviolation", (event) => {
    throw new Error(`against the policy: ${event.violatedDirective} ${event.blockedURI}`);
})"""


@contextmanager
def launched(name):
    program = next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        # This channel drives a Firefox that was not built for Playwright.
        own = (
            {"channel": "moz-firefox", "firefox_user_prefs": _FIREFOX}
            if name == "firefox"
            else {"args": [_ONLY_LOOPBACK]}
        )
        with closing(playwright[name].launch(executable_path=program, downloads_path=folder, **own)) as browser:
            browser.downloads = Path(folder)
            yield browser


@contextmanager
def visiting(browser, url, width=1280, height=800, **settings):
    """The visit fails on a script's error, a breach of the page's policy, or a request to another site."""
    faults = []
    with browser.new_context(**{"viewport": {"width": width, "height": height}, "locale": "en-GB"} | settings) as tabs:
        page = tabs.new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.add_init_script(_WATCH_POLICY)
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(url) or faults.append(sent.url))
        page.goto(url)
        page.bring_to_front()
        try:
            yield page
        finally:
            assert faults == []


def drop(page, files):
    expect(page.locator("#choose")).to_be_visible()
    page.evaluate(_DROP, [[name, base64.b64encode(data).decode()] for name, data in files.items()])


def drop_folder(page, folder):
    """Only Chromium can be told to drag one from outside. Firefox gets its files, named by their paths."""
    expect(page.locator("#choose")).to_be_visible()
    if page.context.browser.browser_type.name != "chromium":
        drop(page, {f"{folder.name}/{one.name}": one.read_bytes() for one in folder.iterdir()})
        return
    tools, data = page.context.new_cdp_session(page), {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        tools.send("Input.dispatchDragEvent", {"type": step, "x": 50, "y": 100, "data": data})


def downloaded(page, menu, choice):
    page.select_option(menu, label=choice)
    if (browser := page.context.browser).browser_type.name == "chromium":
        with page.expect_download() as coming:
            page.click(f"{menu} + button")
        return coming.value.suggested_filename, Path(coming.value.path()).read_bytes()
    # Firefox tells of no download that a script began. Until one is whole, it has an empty file and a `.part`.
    page.click(f"{menu} + button")
    until(lambda: [one.suffix != ".part" for one in browser.downloads.iterdir()] == [True])
    [file] = browser.downloads.iterdir()
    until(lambda: file.stat().st_size)
    content = file.read_bytes()
    file.unlink()
    return file.name, content


def open_file(page, name):
    page.get_by_role("link", name="Documents").click()
    page.locator("#files").get_by_role("link", name=name).click()
    expect(page.locator("#file-name")).to_have_text(name)


def enter(page, label, text):
    """Leaving a box is what saves it."""
    page.get_by_label(label).select_text()
    page.keyboard.type(text)
    page.keyboard.press("Tab")


def tab_to(page, selector):
    """By the Tab key alone, with the focus in sight at each stop."""
    for _ in range(60):
        page.keyboard.press("Tab")
        is_there, is_marked = page.evaluate(
            """selector => {
                const node = document.activeElement, marked = node.type === "radio" ? node.nextSibling : node;
                const isMarked = node === document.body || getComputedStyle(marked).outlineStyle !== "none";
                return [node.matches(selector), isMarked];
            }""",
            selector,
        )
        assert is_marked
        if is_there:
            return
    pytest.fail(f"the Tab key never reaches {selector}")


def spills_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
