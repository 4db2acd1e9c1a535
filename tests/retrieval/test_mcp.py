"""`leanpage mcp`, through the official client."""

import asyncio
import json
import os
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import mcp_search
import pytest
from batches import numbered, put
from invoicing import invoice
from making import PROSE, Pdf
from mcp import Client, StdioServerParameters
from paying import hunyuan
from scripted_server import Answer
from serving import until

pytestmark = pytest.mark.slow


@asynccontextmanager
async def agent(*flags):
    """Gives a function that calls a tool. `pages` gathers the progress."""
    line = ["-m", "leanpage", "mcp", "--root", "root", *flags]
    async with Client(StdioServerParameters(command=sys.executable, args=line, env=dict(os.environ))) as client:

        async def note(done, _total, _message):
            call.pages.append(done)

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments, progress_callback=note)
            return "error: " * bool(result.is_error) + result.content[0].text

        call.pages, call.tools = [], (await client.list_tools()).tools
        yield call


def manual():
    pdf = Pdf()
    for number in range(1, 31):
        pdf.text(72, 150, f"{number} The {('north', 'south', 'west')[number % 3]} mill", 18, "Helvetica-Bold")
        pdf.prose(72, 190, " ".join([PROSE] * 6)).text(
            72, 500, "The sluice is greased on Fridays." * (number == 17)
        ).page()
    return pdf.data()


def test_a_long_file_is_outlined_searched_and_read_in_parts_and_converted_once():
    put("root/sub/manual.pdf", manual())
    put("root/bill.pdf", invoice().data())
    put("root/河.txt", "这条河发源于群山。\f水闸每周五上油。".encode())

    async def talk():
        async with agent("--mode", "fast") as call:
            assert {tool.name: tool.input_schema["required"][0] for tool in call.tools} == dict.fromkeys(
                ("convert", "search", "extract", "estimate"), "path"
            )
            assert (await call("convert", path=".")).splitlines()[1:] == ["bill.pdf", "sub/", "河.txt"]
            path = "sub/manual.pdf"
            outline, found = await asyncio.gather(
                call("convert", path=path), call("search", path=path, query='"greasing" sluices?', limit=1)
            )
            assert "- 17 The west mill (page 17)" in outline and "river" not in outline
            assert found.startswith("[page 17] 17 The west mill\n") and "greased on Fridays" in found
            count = int(re.search(r"in (\d+) parts", outline)[1])
            parts = [await call("convert", path=path, part=part) for part in range(1, count + 1)]
            assert re.findall(r"<!-- page (\d+) -->", "".join(parts)) == list(map(str, range(1, 31))) and count > 1
            assert (await call("convert", path=path, pages=17)).startswith("<!-- page 17 -->\n\n# 17 The west mill")
            assert (await call("convert", path=path, part=99)).startswith("error")
            assert sorted(call.pages) == list(range(1, 31))
            assert "水闸" in await call("search", path="河.txt", query="水闸什么时候上油", limit=1)
            fields = json.loads(await call("extract", path="bill.pdf", fields="total:number"))
            assert (fields["data"], fields["evidence"]["/total"]["page"]) == ({"total": 238}, 1)
            put("root/bill.pdf", numbered(1))
            assert "Sheet 1" in await call("convert", path="bill.pdf")
        async with agent("--mode", "fast") as call:
            assert (await call("convert", path=path), call.pages) == (outline, [])
            assert json.loads(await call("estimate", path=path))["is_converted"]

    asyncio.run(talk())


def test_nothing_outside_the_root_is_read():
    secret = Path(put("root-2/secret.txt", b"swordfish")).absolute()
    put("root/own.txt", b"Own words.")
    Path("root/link.txt").symlink_to(secret)
    Path("root/out").symlink_to(secret.parent)
    Path("root/inner.txt").symlink_to("own.txt")
    os.mkfifo("root/pipe.txt")

    async def talk():
        async with agent("--mode", "fast") as call:
            for path in (
                "link.txt",
                "out/secret.txt",
                "out",
                "../root-2/secret.txt",
                str(secret),
                secret.as_uri(),
                "../none",
            ):
                for tool, more in (
                    ("convert", {}),
                    ("search", {"query": "a"}),
                    ("extract", {"fields": "a"}),
                    ("estimate", {}),
                ):
                    assert "outside the root" in await call(tool, path=path, **more)
            assert "not fetched" in await call("convert", path="http://127.0.0.1:9/a.pdf")
            for path in ("pipe.txt", "a\0b", "x" * 5000):
                assert re.search("no such file|no valid path", await call("convert", path=path))
            for wanted in ({"fields": str(secret)}, {"schema": str(secret)}):
                assert "swordfish" not in await call("extract", path="own.txt", **wanted)
            assert "Own words." in await call("convert", path="inner.txt") and "link" not in await call(
                "convert", path="."
            )

    asyncio.run(talk())


def test_one_budget_holds_for_all_calls_and_a_cancelled_call_stops_the_model():
    for name in "abc":
        put(f"root/{name}.pdf", numbered(1, name.upper()))

    async def talk(server):
        flags = ("--mode", "full", "--endpoint", server.url, "--no-cache")
        async with agent(*flags) as call:
            worst = json.loads(await call("estimate", path="a.pdf"))["worst"]
            stalled = asyncio.create_task(call("convert", path="c.pdf"))
            await asyncio.to_thread(until, lambda: server.requests)
            stalled.cancel()
            await asyncio.to_thread(until, lambda: server.requests[0].hung_up)
        async with agent(*flags, "--budget-tokens", str(worst["input_tokens"] + worst["output_tokens"] + 50)) as call:
            assert "degraded" not in await call("convert", path="a.pdf")
            assert "budget" in await call("convert", path="b.pdf")
            assert "degraded" in await call("search", path="b.pdf", query="sentence")

    with hunyuan(Answer(fault="stall"), "A 1 holds this sentence.") as server:
        asyncio.run(talk(server))
    assert len(server.requests) == 2


def test_the_example():
    put("root/a.pdf", numbered(1))
    assert asyncio.run(mcp_search.search("root", "a.pdf", "sentence")) == "[page 1]\nSheet 1 holds this sentence."
