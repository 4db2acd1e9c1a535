"""Searches a file as an agent would: python examples/mcp_search.py FOLDER FILE QUERY"""

import asyncio
import sys

from mcp import Client, StdioServerParameters


async def search(folder: str, file: str, query: str) -> str:
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "leanpage", "mcp", "--root", folder, "--no-cache"]
    )
    async with Client(server) as client:
        result = await client.call_tool("search", {"path": file, "query": query, "limit": 1})
    return result.content[0].text


if __name__ == "__main__":
    print(asyncio.run(search(*sys.argv[1:])))
