"""How the web page and its server keep up as the table grows. It needs Chromium."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))

from serving import command

_DROP = """count => {
    const dataTransfer = new DataTransfer();
    for (let at = 0; at < count; at += 1) {
        dataTransfer.items.add(new File([`Ship,Tern ${at}\\nTotal,${(at * 37) % 1000}.50\\n`], `${at}.csv`));
    }
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
_UNTIL_DRAWN = """async (script) => {
    const began = performance.now();
    script === "sort" ? document.querySelector("#files th:last-child button").click()
        : Object.assign(search, { value: "7" }).dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    return performance.now() - began;
}"""


def measure(count: int) -> str:
    with sync_playwright() as playwright, command("--mode", "fast") as (_, client):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(locale="en-GB")
        page.goto(client.url)
        page.select_option("#wanted", "own")
        page.fill("#field-list", "ship, total:number")
        began = time.monotonic()
        page.evaluate(_DROP, count)
        page.click("#run")
        expect(page.locator("#progress")).to_have_text(f"{count:,} of {count:,} files read", timeout=count * 1000)
        seconds, began = time.monotonic() - began, time.monotonic()
        page.reload()
        page.wait_for_selector("#files tbody tr")
        opening = time.monotonic() - began
        sorting, filtering = (page.evaluate(_UNTIL_DRAWN, script) for script in ("sort", "filter"))
        return f"| {count:,} | {seconds:.0f} | {opening * 1000:.0f} | {sorting:.0f} | {filtering:.0f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[100, 1000])
    print("| Files | Upload and extract, s | Open the page, ms | Sort, ms | Filter, ms |\n|---|---|---|---|---|")
    for count in parser.parse_args().counts:
        with tempfile.TemporaryDirectory() as home:
            os.environ["LEANPAGE_HOME"] = home
            print(measure(count), flush=True)
