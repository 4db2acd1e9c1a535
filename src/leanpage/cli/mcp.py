"""`leanpage mcp`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from leanpage.cli import flags
from leanpage.errors import UsageError

_READING = {name: flag for name, flag in flags.READING.items() if name != "pages"}


@flags.taking(_READING, flags.MODEL, flags.SERVED, flags.PRICES, flags.SPENDING)
def mcp(
    context: typer.Context,
    root: Annotated[Path, typer.Option(metavar="DIR", help="The folder whose files the agent may read.")],
    mode: flags.Mode = None,
    include_headers_footers: flags.Furniture = None,
    no_cache: flags.NoCache = None,
    workers: flags.Workers = None,
    page_timeout: flags.PageTimeout = None,
    **_: object,
) -> None:
    """Serve convert, search, extract and estimate to an agent, by MCP on standard input and output.

    A run lasts until the client closes it, so --budget covers all that it spends.
    """
    with flags.reporting_errors():
        options = flags.options_of({name: value for name, value in context.params.items() if name != "root"})
        if not find_spec("mcp"):
            raise UsageError("this needs a further package: pip install 'leanpage[mcp]'")
        from leanpage.api.converter import InternalConverter
        from leanpage.integrations.mcp.root import Root
        from leanpage.integrations.mcp.server import create_server

        folder = Root(Path(root))
        with InternalConverter(options, "processes") as converter:
            create_server(folder, converter).run()
