"""The checks of `leanpage doctor`."""

import platform
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum

from leanpage.errors import LeanpageError, ModelError, cause_of
from leanpage.executors.resources import MODEL_BYTES, WORKER_BYTES, default_workers, usable_cores, usable_memory
from leanpage.gpu.candidates import USUAL_ANSWER
from leanpage.gpu.cards import installed_cards
from leanpage.gpu.probing import Probe, read_picture, try_schema
from leanpage.gpu.shapes import FIRST_WITH_BF16, GIB, OLDEST_FOR_VLLM
from leanpage.options import Options
from leanpage.options.home import cache_folder, data_folder
from leanpage.vlm.backends import Backend
from leanpage.vlm.model import Model
from leanpage.vlm.profiles.profile import Task
from leanpage.vlm.settings import ModelSettings

USAGE_TOLERANCE = 0.15
_A4 = (595.0, 842.0)
_TELLING_FEATURES = {"AVX2": 11, "AVX-512": 13, "NEON": 100}  # by OpenCV's numbers


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"  # something optional is absent
    WARN = "warn"
    FAIL = "fail"


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    verdict: Verdict
    detail: str


def checks(options: Options) -> Iterator[Check]:
    yield from (
        _cpu(),
        _memory(options),
        _folders(),
        *_models(),
        _tesseract(options),
        *_cards(),
        _redis(options.cost.redis_url),
    )
    if options.vlm.endpoint:
        # Each on its own, as one that works would hide another that does not.
        for url in options.vlm.endpoint:
            own = options.updated(endpoint=(url,), no_cache=True, tag="doctor")
            with closing(Model(ModelSettings.of(own))) as model:
                yield from _endpoint(url, model)


def _cpu() -> Check:
    import cv2

    from leanpage.runtime.loading import has_bf16

    features = [name for name, number in _TELLING_FEATURES.items() if cv2.checkHardwareSupport(number)]
    cores = usable_cores()
    try:
        detail = f"{cores} cores, {platform.machine()}, {', '.join([*features, 'bf16' if has_bf16() else 'no bf16'])}"
    except (ImportError, RuntimeError) as error:
        return Check("CPU", Verdict.FAIL, f"OpenVINO does not run here: {str(error).strip().splitlines()[-1]}")
    if not features:
        return Check("CPU", Verdict.WARN, f"{detail}; without AVX2, OCR and the embedded model are slow")
    return Check("CPU", Verdict.OK, detail)


def _memory(options: Options) -> Check:
    memory, embeds_model = usable_memory(), options.reading.mode != "fast" and not options.vlm.endpoint
    workers = default_workers(usable_cores(), memory, embeds_model)
    detail = f"{memory / GIB:.1f} GiB can be used; {workers} worker{'s' * (workers > 1)} by default"
    if memory < (needed := WORKER_BYTES + MODEL_BYTES * embeds_model):
        return Check("memory", Verdict.WARN, f"{detail}; scans may need {needed / GIB:.1f} GiB")
    return Check("memory", Verdict.OK, detail)


def _folders() -> Check:
    folders = list(dict.fromkeys((data_folder(), cache_folder())))
    for folder in folders:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            return Check("folders", Verdict.FAIL, f"{folder} cannot be written: {cause_of(error)}; set LEANPAGE_HOME")
    return Check("folders", Verdict.OK, ", ".join(map(str, folders)))


def _models() -> Iterator[Check]:
    from leanpage.ocr.networks import shipped_bytes
    from leanpage.vlm.engines import hub
    from leanpage.vlm.engines.granite.model import GRANITE_DOCLING

    if shipped_bytes():
        yield Check("OCR models", Verdict.OK, "bundled")
    else:
        yield Check("OCR models", Verdict.FAIL, "missing; reinstall the rapidocr package")
    if folder := hub.local_folder(GRANITE_DOCLING):
        yield Check("embedded model", Verdict.OK, str(folder))
    else:
        yield Check("embedded model", Verdict.NOTE, "is fetched on first need, or by `leanpage models pull`")


def _tesseract(options: Options) -> Check:
    from leanpage.ocr.recognisers import RecogniserError
    from leanpage.ocr.tesseract import installed

    try:
        packs = installed(options.reading.models_dir)
    except RecogniserError as error:
        return Check("Tesseract", Verdict.WARN, f"it does not run: {error}")
    if packs is None:
        return Check("Tesseract", Verdict.NOTE, "not installed; scans in scripts such as Arabic or Devanagari need it")
    return Check("Tesseract", Verdict.OK, ", ".join(packs) or "with no language")


def _cards() -> Iterator[Check]:
    cards = installed_cards()
    if not cards:
        yield Check("GPU", Verdict.NOTE, "no NVIDIA card answers; leanpage needs none")
    for card in cards:
        limit = "" if card.has(FIRST_WITH_BF16) else ", no bf16" if card.has(OLDEST_FOR_VLLM) else ", too old for vLLM"
        memory = f"{card.free_bytes / GIB:.1f} of {card.total_bytes / GIB:.1f} GiB free"
        yield Check("GPU", Verdict.OK, f"{card.name}, {memory}, compute capability {card.capability}{limit}")


def _redis(url: str | None) -> Check:
    from leanpage.vlm.cost import StoreError
    from leanpage.vlm.cost.redis_connection import Redis

    if not url:
        return Check("Redis", Verdict.NOTE, "not set; only machines that share a budget or cache need it")
    try:
        redis = Redis(url)
        redis.run("return 1", ())
        redis.close()
    except (StoreError, LeanpageError) as error:
        return Check("Redis", Verdict.FAIL, str(error))
    return Check("Redis", Verdict.OK, redis.address)


def _endpoint(url: str, model: Model) -> Iterator[Check]:
    from leanpage.options.endpoints import shown_endpoint

    try:
        backend = model.backend()
        picture = read_picture(model)
    except ModelError as error:
        yield Check("endpoint", Verdict.FAIL, str(error))
        return
    is_known = backend.profile.name != "generic"
    described = f"{shown_endpoint(url)} serves {backend.name}, with the profile {backend.profile.name}"
    yield Check(
        "model", Verdict.OK if is_known else Verdict.WARN, described + "; --model names another" * (not is_known)
    )
    yield _context(backend)
    yield Check("picture", Verdict.FAIL if picture.fault else Verdict.OK, picture.fault or "read as it is printed")
    if not picture.reply.unanswered:
        yield _usage(picture)
        if try_schema(model).obeys_the_schema:
            yield Check("schemas", Verdict.OK, "obeyed")
        else:
            yield Check("schemas", Verdict.WARN, "not enforced; `extract` still repairs and checks the answers")


def _context(backend: Backend) -> Check:
    profile, context = backend.profile, backend.context_tokens
    question = profile.frame(Task.PAGE, *_A4, 0, False).tokens + profile.prompt_tokens(Task.PAGE)
    needs = f"a page takes {question:,}, and up to {USUAL_ANSWER:,} for its answer"
    if context is None:
        return Check("context", Verdict.NOTE, f"the server does not say; {needs}")
    if context < question + USUAL_ANSWER:
        return Check("context", Verdict.WARN, f"{context:,} tokens may do for regions, but {needs}")
    return Check("context", Verdict.OK, f"{context:,} tokens; {needs}")


def _usage(probe: Probe) -> Check:
    if not probe.reply.is_reported:
        return Check("usage", Verdict.WARN, "the server reports none, so the ledger will hold estimates")
    billed, expected = probe.reply.usage.input_tokens, probe.expected.input_tokens
    detail = f"{billed:,} input tokens were reported, and {expected:,} estimated"
    if abs(billed - expected) > USAGE_TOLERANCE * expected:
        return Check("usage", Verdict.WARN, f"{detail}; set image_tokens in a profile to correct estimates")
    return Check("usage", Verdict.OK, detail)
