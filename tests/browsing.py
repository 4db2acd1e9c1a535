"""The web page in a real Chromium."""

import base64
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import PATIENCE_SECONDS

_ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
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
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[_ONLY_LOOPBACK])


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
        try:
            yield page
        finally:
            assert faults == []


def drop(page, files):
    expect(page.locator("#choose")).to_be_visible()
    page.evaluate(_DROP, [[name, base64.b64encode(data).decode()] for name, data in files.items()])


def downloaded(page, button):
    with page.expect_download() as coming:
        page.get_by_role("button", name=button, exact=True).click()
    return coming.value.suggested_filename, Path(coming.value.path()).read_bytes()


def tab_to(page, selector):
    """By the Tab key alone, with the focus in sight at each stop."""
    for _ in range(40):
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
