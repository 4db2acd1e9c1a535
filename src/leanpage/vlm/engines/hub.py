"""Finds and fetches a model's files in the Hugging Face hub's own cache, which other programs share."""

import hashlib
import logging
import os
import re
import shutil
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from leanpage.errors import ModelError, cause_of

Progress = Callable[[int, int], None]  # bytes done, and bytes in all

_ANSWER_SECONDS = 5
_DOWNLOADING = threading.Lock()


@dataclass(frozen=True, slots=True)
class HubModel:
    repo: str
    files: tuple[str, ...]
    size_bytes: int  # to tell the user beforehand; a download goes by the hub's figures
    licence: str = ""


def local_folder(model: HubModel) -> Path | None:
    """The folder that holds every file, without asking the network."""
    repo = _cache() / "--".join(["models", *model.repo.split("/")])
    snapshots: list[Path] = []
    with suppress(OSError, ValueError):
        snapshots.append(repo / "snapshots" / (repo / "refs" / "main").read_text().strip())
    # A pull of a new revision moves the reference first, so if it was interrupted the older files must still serve.
    with suppress(OSError):
        snapshots += sorted((repo / "snapshots").iterdir(), key=lambda folder: -folder.stat().st_mtime)
    for folder in snapshots:
        with suppress(OSError, ValueError):
            if all((folder / name).is_file() for name in model.files):
                return folder
    return None


def _cache() -> Path:
    """By huggingface_hub's rule, which is repeated here because that package is slow to import."""
    caches = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    home = os.environ.get("HF_HOME", f"{caches}/huggingface")
    cache = os.environ.get("HF_HUB_CACHE", os.environ.get("HUGGINGFACE_HUB_CACHE", f"{home}/hub"))
    return Path(os.path.expandvars(cache)).expanduser()


def download(model: HubModel, progress: Progress) -> Path:
    """Fetch whichever files are missing, damaged or out of date."""
    try:
        with _DOWNLOADING, _discreet_hub():
            _download(model, progress)
    except ModelError:
        raise
    except Exception as error:  # the hub's errors have no common base, and its HTTP library varies by release
        raise _failure(model, _cause(error)) from error
    if folder := local_folder(model):
        return folder
    raise _failure(model, "it changed on the hub during the download; try again")


def description(repo: str, config: str) -> tuple[Path, dict[str, tuple[int, int]]]:
    """A model's configuration file, and each tensor's parameters and bytes. No weights are fetched."""
    from huggingface_hub import get_hf_file_metadata, get_safetensors_metadata, hf_hub_download, hf_hub_url

    try:
        with _DOWNLOADING, _discreet_hub():
            get_hf_file_metadata(hf_hub_url(repo, config), timeout=_ANSWER_SECONDS)
            path = hf_hub_download(repo, config, cache_dir=_cache(), tqdm_class=_reporter(lambda *_: None, 0, 0))
            files = get_safetensors_metadata(repo).files_metadata.values()
    except Exception as error:
        raise ModelError(f"cannot look up {repo}: {_cause(error)}; give its folder, or a profile's name") from error
    tensors = {name: tensor for file in files for name, tensor in file.tensors.items()}
    return Path(path), {name: (t.parameter_count, t.data_offsets[1] - t.data_offsets[0]) for name, t in tensors.items()}


def _download(model: HubModel, progress: Progress) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    # Asked first, because this fails at once where a download would try again for half a minute.
    files = {name: get_hf_file_metadata(hf_hub_url(model.repo, name), timeout=_ANSWER_SECONDS) for name in model.files}
    done, total = 0, sum(file.size or 0 for file in files.values())
    progress(done, total)
    for name, file in files.items():
        for again in (False, True):
            options: dict[str, Any] = {"cache_dir": _cache(), "force_download": again}
            if hf_hub_download(model.repo, name, dry_run=True, **options).will_download:
                _check_room(model, file.size or 0)
            path = hf_hub_download(model.repo, name, tqdm_class=_reporter(progress, done, total), **options)
            if _is_whole(Path(path), file.size, file.etag):
                break
        else:
            Path(path).unlink()
            raise _failure(model, f"{name} arrived damaged")
        done += file.size or 0
        progress(done, total)


def _check_room(model: HubModel, size_bytes: int) -> None:
    cache = _cache().absolute()
    free_bytes = shutil.disk_usage(next(folder for folder in (cache, *cache.parents) if folder.exists())).free
    if free_bytes < size_bytes:
        raise _failure(
            model, f"no space left in {cache}: {size_bytes / 1e6:.0f} MB needed, {free_bytes / 1e6:.0f} free"
        )


def _is_whole(path: Path, size_bytes: int | None, tag: str | None) -> bool:
    """The hub's tag for a large file is its SHA-256."""
    if size_bytes not in (None, path.stat().st_size):
        return False
    if not re.fullmatch("[0-9a-f]{64}", tag or ""):
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == tag


def _reporter(progress: Progress, done: int, total: int) -> Any:
    """Takes the place of the class that draws the hub's progress bar."""

    def update(count: int) -> None:
        nonlocal done
        done += count
        progress(min(done, total), total)

    return lambda **_: nullcontext(SimpleNamespace(update=update))


@contextmanager
def _discreet_hub() -> Iterator[None]:
    """No telemetry and no log lines, and plain HTTP in place of Xet, whose client has its own of both."""
    from huggingface_hub import constants
    from huggingface_hub.utils.logging import get_logger

    logger = get_logger()
    before = constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET, logger.level
    constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_XET = True
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET, level = before
        logger.setLevel(level)


def _failure(model: HubModel, cause: str) -> ModelError:
    return ModelError(f"cannot download {model.repo}: {cause}")


def _cause(error: BaseException) -> str:
    from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

    link: BaseException | None = error
    while link:
        if isinstance(link, OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE is set"
        if isinstance(link, HfHubHTTPError):
            return f"the hub answered {link.response.status_code} {link.response.reason_phrase}"
        if isinstance(link, socket.gaierror):
            return "the hub's address cannot be looked up; is this computer offline?"
        if isinstance(link, TimeoutError):
            return "the hub did not answer in time"
        if isinstance(link, OSError) and link.errno:
            return f"{cause_of(link)}: {link.filename}" if link.filename else cause_of(link)
        link = link.__cause__ or link.__context__
    return str(error).strip().partition("\n")[0] or type(error).__name__
