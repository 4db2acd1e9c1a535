"""`leanpage plan`."""

import json
import re
import signal
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leanpage.cli import flags
from leanpage.cli.console import say, write_result
from leanpage.errors import ModelError, UsageError

if TYPE_CHECKING:
    from leanpage.gpu.memory import Engine
    from leanpage.gpu.planning import Plan
    from leanpage.gpu.shapes import Card
    from leanpage.options import Options

MOST_GIB = 1000  # a larger number was meant as MiB


def _option(name: str, metavar: str, help_: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=help_, **more)


def plan(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A profile, a folder, a GGUF file or a hub id.")],
    vram: Annotated[str | None, _option("--vram", "GIB", "The card's free memory. Default: ask the card.")] = None,
    gpu: Annotated[
        str | None, _option("--gpu", "NAME", "Such as 'GTX 1650', or a compute capability such as 8.6.")
    ] = None,
    engine: Annotated[str | None, _option("--engine", "vllm|llama.cpp", "Default: vllm, where it can run.")] = None,
    precision: Annotated[str | None, _option("--precision", "BITS", "Fix the weights': 16, 8, 4 or a name.")] = None,
    kv_type: Annotated[str | None, _option("--kv-type", "TYPE", "Fix the KV cache's, such as f16 or q8_0.")] = None,
    context: Annotated[int | None, _option("--context", "TOKENS", "Fix one request's context.", min=1)] = None,
    concurrency: Annotated[
        int | None, _option("--concurrency", "N", "Fix the requests at once.", min=1, max=1024)
    ] = None,
    mmproj: Annotated[Path | None, _option("--mmproj", "FILE", "A GGUF's vision encoder. Default: beside it.")] = None,
    offload: Annotated[bool, typer.Option("--offload", help="Let llama.cpp put the rest on the CPU.")] = False,
    port: Annotated[int, _option("--port", "N", "For the engine, on loopback.", min=1, max=65535)] = 8000,
    docker: Annotated[bool, typer.Option("--docker", help="Show a Docker command.")] = False,
    compose: Annotated[bool, typer.Option("--compose", help="Print only a Compose file.")] = False,
    as_json: flags.AsJson = False,
    launch: Annotated[bool, typer.Option("--launch", help="Start the engine, and run it until Ctrl-C.")] = False,
) -> None:
    """Work out whether a model fits a graphics card, and the command that starts it."""
    with flags.reporting_errors():
        options = flags.options_of({})
        from leanpage.cli.plan_text import as_dict, as_text, verdict
        from leanpage.gpu.candidates import Constraints
        from leanpage.gpu.commands import compose_file
        from leanpage.gpu.locating import locate
        from leanpage.gpu.planning import offloaded, plan_for
        from leanpage.vlm.settings import profiles_of

        if (docker or compose) and launch:
            raise UsageError("--launch starts an installed engine; run the Docker command yourself")
        chosen, card = _engine(engine, offload), _card(vram, gpu, launch)
        constraints = Constraints(precision, kv_type, context, concurrency)
        made = plan_for(*locate(model, mmproj, profiles_of(options.vlm)), card, chosen, constraints)
        made = (offloaded(made) if offload and not made.fits else None) or made
        if as_json:
            write_result(json.dumps(as_dict(made, port), indent=2).encode() + b"\n")
        else:
            text = compose_file(made, port) * made.runs if compose else as_text(made, port, docker)
            write_result(text.encode(errors="replace"))
        if (launch or compose) and not made.runs:
            raise ModelError(verdict(made))
        if launch:
            _launch(made, port, options)


def _engine(name: str | None, offloads: bool) -> "Engine | None":
    from leanpage.gpu.memory import Engine

    if name is None:
        return Engine.LLAMA_CPP if offloads else None
    engines = {"vllm": Engine.VLLM, "llamacpp": Engine.LLAMA_CPP, "llamaserver": Engine.LLAMA_CPP}
    if not (engine := engines.get(re.sub(r"[\W_]", "", name.casefold()))):
        raise UsageError(f"engine: {name!r} is neither vllm nor llama.cpp")
    if offloads and engine is Engine.VLLM:
        raise UsageError("--offload is for llama.cpp")
    return engine


def _card(vram: str | None, gpu: str | None, launches: bool) -> "Card":
    """With --vram the plan may be for another machine, so the installed card counts only when launching."""
    from leanpage.gpu.cards import installed_cards
    from leanpage.gpu.shapes import Card, capability_of

    capability = capability_of(gpu) if gpu else None
    if gpu and not capability:
        raise UsageError(f"gpu: {gpu!r} is no NVIDIA card that is known here; give its compute capability, such as 8.6")
    size = None if vram is None else _bytes(vram)
    card = max(installed_cards() if size is None or launches else (), key=lambda one: one.free_bytes, default=None)
    if card:
        free = min(card.free_bytes, size or card.free_bytes)
        return replace(card, free_bytes=free, capability=capability or card.capability)
    if size is None:
        raise UsageError("no NVIDIA card answers here; give its memory with --vram GIB")
    return Card(size, size, capability, gpu or "")


def _bytes(vram: str) -> int:
    """Cards that are sold as 4 GB have 4 GiB."""
    match = re.fullmatch(r"\s*(\d{1,9}(?:[.,]\d{1,2}|\.\d+)?|\.\d+)\s*(?:([gm])i?b?)?\s*", vram, re.IGNORECASE)
    gib = float(match[1].replace(",", ".")) / (1024 if (match[2] or "").lower() == "m" else 1) if match else 0
    if not 0.001 <= gib <= MOST_GIB:
        raise UsageError(f"vram: {vram!r} is not a card's memory in GiB, such as 4, 7.5 or 4096MiB")
    return round(gib * 2**30)


def _launch(made: "Plan", port: int, options: "Options") -> None:
    from leanpage.gpu.launching import launch

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):  # nohup
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        launch(made, port, options, say)
    except KeyboardInterrupt:
        say("the engine has been stopped")
