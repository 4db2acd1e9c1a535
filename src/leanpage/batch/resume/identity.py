"""Which options a result depends on. A new one of reading or of the model counts by itself; a command names its own."""

import re
from dataclasses import fields
from typing import Any

from leanpage.batch.outputs import Command
from leanpage.batch.resume.manifest import digest_of_json
from leanpage.options import Options
from leanpage.options.endpoints import shown_endpoint
from leanpage.options.groups import ReadingOptions, VlmOptions

_OF_THE_SERVER = ("endpoint", "api_key_env", "concurrency", "timeout")


def reading_options(options: Options, command: Command) -> dict[str, Any]:
    """Those that a saved page or reply depends on. Their names and order are part of the manifest's format."""
    chosen = _values(options.reading, but=("password",)) | _values(
        options.vlm, but=("model", "profiles", *_OF_THE_SERVER)
    )
    for name in ("min_quality", "encoding", "ocr_device"):  # as for a manifest from before these options
        if chosen[name] == getattr(ReadingOptions(), name):
            del chosen[name]
    model = {} if options.reading.mode == "fast" else _model(options.vlm)
    return chosen | {"lines": command.requirements.lines} | model


def output_options(options: Options, command: Command) -> dict[str, Any]:
    furniture = {"include_headers_footers": options.output.include_headers_footers}
    return reading_options(options, command) | furniture | command.settings()


def _values(group: Any, but: tuple[str, ...]) -> dict[str, Any]:
    return {field.name: getattr(group, field.name) for field in fields(group) if field.name not in but}


def _model(vlm: VlmOptions) -> dict[str, Any]:
    """A named model is the same on any server. An unnamed one is known only by its address."""
    described: dict[str, Any] = {"model": vlm.model, "served": bool(vlm.endpoint)}
    if vlm.endpoint and not vlm.model:
        described["endpoint"] = sorted(map(shown_endpoint, vlm.endpoint))
    if vlm.profiles:
        from leanpage.vlm.settings import profiles_of

        # A function's address differs from run to run.
        profiles = {name: re.sub(r" at 0x\w+", "", repr(profile)) for name, profile in profiles_of(vlm).items()}
        described["profiles"] = digest_of_json(profiles)
    return described
