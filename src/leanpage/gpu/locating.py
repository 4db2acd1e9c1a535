"""From what a user calls a model to its shape and its profile."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from leanpage.errors import InputError, LeanpageError, UsageError
from leanpage.gpu.checkpoints import CONFIG_FILE, Tensor, config_in, shape_of, shape_of_folder
from leanpage.gpu.known import KNOWN, known
from leanpage.gpu.shapes import Shape
from leanpage.vlm.engines import hub
from leanpage.vlm.profiles.choosing import built_in, profile_for
from leanpage.vlm.profiles.profile import Profile


def locate(model: str, projector: Path | None, own_profiles: Mapping[str, Profile]) -> tuple[Shape, Profile]:
    """Raises UsageError, InputError or ModelError. Only an unknown hub id leads to the network."""
    name = model.strip()
    own = next((profile for key, profile in own_profiles.items() if key.casefold() == name.casefold()), None)
    shape = _shape((own.model or own.repo or name) if own else name, projector)
    signs = (name, shape.location, shape.name)
    profile = own or next(filter(None, (profile_for(sign, own_profiles) for sign in signs)), None)
    # A folder may be named anything, but these sizes are one model's alone.
    twins = [
        one for one in KNOWN if abs(one.decoder.parameters / shape.decoder.parameters - 1) < 1e-6 and shape.is_read
    ]
    profile = profile or (twins and profile_for(twins[0].name)) or built_in()["generic"]
    return replace(shape, overflows_f16=bool((like := known(profile.name)) and like.overflows_f16)), profile


def _shape(name: str, projector: Path | None) -> Shape:
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (Path's raises for an unknown user)
    is_local = bool(name) and os.path.exists(path)  # noqa: PTH110 (Path's can raise)
    if (listed := known(name)) and not (is_local and _holds_a_model(path)):
        cached = _cached(listed.location)
        return replace(listed, decoder=cached.decoder, encoder=cached.encoder, is_read=True) if cached else listed
    if is_local:
        return _local(path, projector and projector.absolute())
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and not name.lower().endswith(".gguf"):
        return replace(_cached(name) or _from_the_hub(name), location=name, is_local=False)
    names = ", ".join(shape.name for shape in KNOWN)
    fault = "this profile stands for no weights that you could run" if name in built_in() else "no such file or model"
    raise UsageError(f"{name}: {fault}; give a folder, a GGUF file, a hub id, or one of {names}")


def _holds_a_model(path: Path) -> bool:
    return (path / CONFIG_FILE).is_file() or any(path.glob("*.gguf"))


def _local(path: Path, projector: Path | None) -> Shape:
    from leanpage.gpu.gguf import shape_of_gguf

    if not path.is_dir():
        is_part = path.name == CONFIG_FILE or path.suffix == ".safetensors"
        return shape_of_folder(path.parent) if is_part else shape_of_gguf(path, projector)
    if any(path.glob("*.safetensors")):
        return shape_of_folder(path)
    models = []
    for file in sorted(path.glob("*.gguf")):
        with suppress(InputError):  # an encoder
            models += [] if re.search(r"-(?!00001)\d{5}-of-", file.name) else [shape_of_gguf(file, projector)]
    if len(models) != 1:
        found = "several models; name one file" if models else "no model in .safetensors or .gguf files"
        raise InputError(f"{path}: the folder has {found}")
    return models[0]


def _cached(repo: str) -> Shape | None:
    with suppress(LeanpageError):  # an unfinished download
        if folder := hub.local_folder(hub.HubModel(repo, (CONFIG_FILE,), 0)):
            return shape_of_folder(folder)
    return None


def _from_the_hub(repo: str) -> Shape:
    if repo.lower().endswith("gguf"):
        raise UsageError(f"{repo}: name the original model with --engine llama.cpp, or download a file and name that")
    config, sizes = hub.description(repo, CONFIG_FILE)
    return shape_of(config_in(config), {name: Tensor(*size) for name, size in sizes.items()}, repo)
