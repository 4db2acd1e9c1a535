"""`leanpage serve`."""

import logging
import sys
from typing import Annotated

import typer

from leanpage.cli import flags
from leanpage.cli.console import say

SERVING_CONCURRENCY = 64  # clients that used to call the upstream themselves are not to be held back
_OWN = {"host", "port", "allow_no_key", "allowed_hosts", "fetch_hosts"}
_OWN |= {"max_upload_mb", "keep_hours", "jobs_at_once", "queue_size"}


@flags.taking(flags.MODEL, flags.SERVED, flags.PRICES, flags.SPENDING)
def serve(
    context: typer.Context,
    host: Annotated[str | None, flags.option("H", "Default: 127.0.0.1. Any other needs LEANPAGE_API_KEY.")] = None,
    port: Annotated[str | None, flags.option("N", "Default: 8800. With 0, a free one.")] = None,
    allow_no_key: Annotated[
        bool | None, typer.Option("--allow-no-key", help="Serve the network without a key.")
    ] = None,
    allowed_hosts: Annotated[
        str | None, flags.option("HOST,...", "Further names of this server, as a proxy's.")
    ] = None,
    fetch_hosts: Annotated[
        str | None, flags.option("HOST[:PORT],...", "From which clients may have URLs fetched.")
    ] = None,
    max_upload_mb: Annotated[str | None, flags.option("N", "The largest file. Default: 100.")] = None,
    keep_hours: Annotated[str | None, flags.option("N", "Until uploads and ended jobs expire. Default: 24.")] = None,
    jobs_at_once: Annotated[str | None, flags.option("N", "Documents being read. Default: 4.")] = None,
    queue_size: Annotated[str | None, flags.option("N", "Requests and jobs that may wait. Default: 256.")] = None,
    mode: flags.Mode = None,
    lang: flags.Lang = None,
    include_headers_footers: flags.Furniture = None,
    tokenizer: flags.Tokenizer = None,
    ocr_precision: flags.Precision = None,
    ocr_device: flags.Device = None,
    models_dir: flags.ModelsDir = None,
    min_quality: flags.MinQuality = None,
    concurrency: Annotated[str | None, flags.option("N", "Requests to the endpoints at once. Default: 64.")] = None,
    no_cache: flags.NoCache = None,
    workers: flags.Workers = None,
    page_timeout: flags.PageTimeout = None,
    **_: object,
) -> None:
    """Serve a web page, jobs, and the APIs of OpenAI and Mistral. With --endpoint, also be a gateway to it.

    A run lasts until the server stops, so --budget covers all that it spends.
    """
    with flags.reporting_errors():
        given = dict(context.params)
        own = {name: given.pop(name) for name in _OWN}
        options = flags.options_of(given, {"concurrency": SERVING_CONCURRENCY})
        # Only now, since loading NumPy fixes its number of threads.
        from leanpage.cli.money import terms
        from leanpage.server.running import Server
        from leanpage.server.settings import resolve_settings

        server = Server(resolve_settings(**own), options)
        if options.vlm.endpoint:
            say(terms(options))
        for name in ("leanpage.server", "uvicorn.error"):
            logging.getLogger(name).addHandler(logging.StreamHandler())
        sys.setswitchinterval(0.0005)  # the event loop needs the interpreter often, and briefly
        server.serve_until_stopped(say)
