"""Starts a plan's engine, steps down if it runs out of memory, and leaves no process behind."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from leanpage.errors import ModelError, OutputError, UsageError, cause_of
from leanpage.gpu import commands
from leanpage.gpu.failures import failure_in
from leanpage.gpu.memory import Engine
from leanpage.gpu.planning import Plan, stepped_down
from leanpage.gpu.probing import read_picture
from leanpage.options import Options
from leanpage.options.home import cache_folder
from leanpage.vlm.model import Model
from leanpage.vlm.settings import ModelSettings

STOP_SECONDS = 15.0  # to end by itself, before it is killed
PICTURE_SECONDS = 600.0  # with the encoder on a slow CPU
_POLL_SECONDS, _REMINDER_SECONDS = 0.2, 30.0
_LOG_TAIL_BYTES = 256 * 1024
_HOW_TO_INSTALL = {Engine.VLLM: "pip install vllm", Engine.LLAMA_CPP: "install llama.cpp, and put it on the PATH"}

Say = Callable[[str], None]


def launch(plan: Plan, port: int, options: Options, say: Say) -> None:
    """Runs until it is interrupted. Raises UsageError and ModelError."""
    _check_ready(plan, port)
    log = cache_folder() / f"engine-{port}.log"
    while True:
        say(f"starting {commands.quoted(commands.arguments(plan, port), os.name == 'nt')}")
        say(f"its log is {log}")
        with _engine(plan, port, log) as process:
            fault = _fault_in_reading(plan, port, options) if _comes_up(process, port, say) else "it ended"
            if not fault:
                say(f"it has read the test picture, and is ready at {commands.endpoint(port)}; Ctrl-C stops it")
                say(commands.quoted(commands.convert_arguments(plan, port), os.name == "nt"))
                status = process.wait()
                raise ModelError(f"the engine has stopped: {failure_in(_tail(log), status).cause}")
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)  # one that broke off its answer may be about to end
            failure, is_alive = failure_in(_tail(log), process.poll()), process.poll() is None
        if not failure.is_memory:
            cause = (
                f"started, but did not read the test picture: {fault}"
                if is_alive
                else f"did not start: {failure.cause}"
            )
            raise ModelError(f"the engine {cause}")
        if not (lower := stepped_down(plan, failure.card_has_less)):
            raise ModelError(f"the engine did not start: {failure.cause}, and no smaller setting is left")
        say(f"{failure.cause}; stepping down: {'; '.join(cost for cost in lower.costs if cost not in plan.costs)}")
        plan = lower


def _check_ready(plan: Plan, port: int) -> None:
    engine = plan.setting.engine
    if not shutil.which(program := commands.PROGRAMS[engine][0]):
        raise ModelError(f"{program} is not installed: {_HOW_TO_INSTALL[engine]}, or use the Docker command")
    if plan.shape.is_gguf and not plan.shape.projector:
        raise UsageError("the model's vision encoder was not found beside it; give its file with --mmproj")
    if not all(
        Path(command[-2] if "quantize" in command[0] else command[-1]).exists()
        for command in commands.preparation(plan)
    ):
        raise UsageError("the model's files have to be made first; run the commands that the plan lists for that")
    try:
        # Another server there would answer the health check in its place.
        socket.create_server((commands.LOOPBACK, port)).close()
    except OSError as error:
        raise UsageError(
            f"port {port} cannot be used: {cause_of(error).partition(' (')[0]}; choose one with --port"
        ) from None


@contextmanager
def _engine(plan: Plan, port: int, log: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """In a process group of its own, since vLLM has workers that hold the card."""
    variables = {"VLLM_NO_USAGE_STATS": "1", "HF_HUB_DISABLE_TELEMETRY": "1", **os.environ}
    variables |= {"CUDA_VISIBLE_DEVICES": plan.card.uuid} if plan.card.uuid else {}
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as output:
            process = subprocess.Popen(
                commands.arguments(plan, port),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=variables,
                start_new_session=True,
            )
    except OSError as error:
        raise OutputError(f"the engine cannot be started: {error.filename}: {cause_of(error)}") from None
    try:
        yield process
    finally:
        try:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
        finally:  # also upon a second Ctrl-C
            if sys.platform != "win32":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()


def _comes_up(process: "subprocess.Popen[bytes]", port: int, say: Say) -> bool:
    """With no deadline: the first start downloads gigabytes."""
    import httpx2

    started = reminded = time.monotonic()
    with httpx2.Client(trust_env=False, timeout=2) as client:
        while process.poll() is None:
            with suppress(httpx2.TransportError):
                if client.get(f"http://{commands.LOOPBACK}:{port}/health").is_success:
                    return True
            if time.monotonic() - reminded > _REMINDER_SECONDS:
                reminded = time.monotonic()
                say(f"still loading after {reminded - started:.0f} s")
            time.sleep(_POLL_SECONDS)
    return False


def _fault_in_reading(plan: Plan, port: int, options: Options) -> str | None:
    """None of the user's prices, budgets or keys is meant for this server."""
    own = Options().updated(
        model=plan.profile.name,
        endpoint=(commands.endpoint(port),),
        profiles=options.vlm.profiles,
        timeout=PICTURE_SECONDS,
        no_cache=True,
        tag="launch",
    )
    try:
        with closing(Model(ModelSettings.of(own))) as model:
            return read_picture(model).fault
    except ModelError as error:
        return str(error)


def _tail(log: Path) -> str:
    with suppress(OSError), log.open("rb") as file:
        file.seek(max(log.stat().st_size - _LOG_TAIL_BYTES, 0))
        return file.read().decode(errors="replace")
    return ""
