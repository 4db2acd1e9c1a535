"""Every setting worth trying, from the best down. Each gives up one thing more than the one before.

Their order does not depend on the memory, so the first that fits can only get better with more of it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from leanpage.errors import UsageError
from leanpage.gpu.memory import BITS, Engine, Setting
from leanpage.gpu.shapes import FIRST_WITH_BF16, FIRST_WITH_FP8, Card, Shape
from leanpage.vlm.profiles.image_tokens import Grid, Prefitted
from leanpage.vlm.profiles.profile import Profile, Task

USUAL_ANSWER, LONG_ANSWER, LEAST_ANSWER = 4096, 8192, 512  # tokens
LEAST_PIXELS = 1024 * 1024  # ten-point text on A4 then has 14 pixels to the em
_PAGES = ((595.0, 842.0), (612.0, 792.0))  # A4 and Letter
_CONTEXT_STEP = 256  # llama.cpp rounds up to this
_CONCURRENCIES = {Engine.VLLM: (32, 16, 8, 4, 2, 1), Engine.LLAMA_CPP: (4, 2, 1)}
_CHUNKS = {Engine.VLLM: (2048, 512), Engine.LLAMA_CPP: (512, 128)}
_KV_BLOCK = 32  # values that llama.cpp quantises together


@dataclass(frozen=True, slots=True)
class Constraints:
    """What the user has fixed."""

    precision: str | None = None
    kv_type: str | None = None
    context_tokens: int | None = None
    concurrency: int | None = None


NO_CONSTRAINTS = Constraints()


@dataclass(frozen=True, slots=True)
class Candidate:
    setting: Setting
    costs: dict[str, str]  # of each compromise so far


def candidates_for(
    shape: Shape, profile: Profile, card: Card, engine: Engine, constraints: Constraints
) -> list[Candidate]:
    """Raises UsageError for a wish that this model, card or engine cannot meet."""
    dtype = dtype_for(shape, card, engine)
    precisions = _wished(constraints.precision, precisions_for(shape, card, engine), "precision")
    kv_types = _wished(constraints.kv_type, _kv_types(shape, card, engine, dtype), "KV type")
    counts = (constraints.concurrency,) if constraints.concurrency else _CONCURRENCIES[engine]
    cap, chunks = _pixel_cap(profile), _CHUNKS[engine]

    def sized(pixels: int | None, answer: int) -> dict[str, int | None]:
        image = _image_tokens(profile, pixels)
        context = _context(shape, image + profile.prompt_tokens(Task.PAGE), answer, constraints.context_tokens)
        return {"max_pixels": pixels, "image_tokens": image, "context_tokens": context}

    def steps() -> Iterator[tuple[str, str, dict[str, object]]]:
        for count in counts[1:]:
            cost = "one request at a time: pages queue" if count == 1 else f"{count} requests at once: less throughput"
            yield "concurrency", cost, {"concurrency": count}
        if engine is Engine.VLLM:
            yield "eager", "no CUDA graphs: each token takes longer, most of all in a small model", {"eager": True}
        yield "chunk", "a prompt is read in small steps: the first token comes later", {"chunk_tokens": chunks[1]}
        cost = f"answers of up to {USUAL_ANSWER:,} tokens: a very dense page is cut, and keeps its cheap reading"
        yield "answer", cost, dict(sized(cap, USUAL_ANSWER))
        for kv_type in kv_types[1:2]:
            yield (
                "kv",
                f"KV cache in {kv_type}: half the memory, and a slight risk to long answers",
                {"kv_type": kv_type},
            )
        for precision in precisions[1:]:
            harm = "seldom noticed" if BITS[precision] >= 8 else "more misread digits and loops"
            yield "weights", f"weights in {precision}: {harm}; `leanpage eval` measures it", {"precision": precision}
        if cap and cap > LEAST_PIXELS:
            cost = "pages are shrunk to a megapixel: small print may be misread; cropped regions seldom suffer"
            yield "pixels", cost, dict(sized(LEAST_PIXELS, USUAL_ANSWER))

    best = Setting(engine, precisions[0], dtype, kv_types[0], 0, 0, None, counts[0], chunks[0])
    candidates = [Candidate(replace(best, **sized(cap, min(profile.most_answer_tokens, LONG_ANSWER))), {})]  # type: ignore[arg-type]
    for topic, cost, change in steps():
        if (setting := replace(candidates[-1].setting, **change)) != candidates[-1].setting:  # type: ignore[arg-type]
            candidates.append(Candidate(setting, candidates[-1].costs | {topic: cost}))
    return candidates


def offloading(last: Candidate, shape: Shape) -> Iterator[Candidate]:
    """Below llama.cpp's last candidate. The encoder stays on the card longest, as it is the slowest part on a CPU."""
    layers = shape.decoder.layers
    for encoder_on_gpu in (True, False):
        for count in range(layers - encoder_on_gpu, 0, -1):
            moved = [f"{layers - count} of {layers} layers"] * (count < layers) + ["the encoder"] * (not encoder_on_gpu)
            cost = f"{' and '.join(moved)} on the CPU: up to several times slower, and it needs that much RAM"
            setting = replace(last.setting, gpu_layers=count if count < layers else None, encoder_on_gpu=encoder_on_gpu)
            yield Candidate(setting, last.costs | {"offload": cost})


def dtype_for(shape: Shape, card: Card, engine: Engine) -> str:
    if engine is Engine.LLAMA_CPP:
        return "f16"
    if card.has(FIRST_WITH_BF16):
        return "bf16"
    return "f32" if shape.overflows_f16 else "f16" if card.capability else "auto"


def precisions_for(shape: Shape, card: Card, engine: Engine) -> tuple[str, ...]:
    if shape.stored:
        return (shape.stored.precision,)
    if engine is Engine.VLLM:
        dtype = dtype_for(shape, card, engine)
        return (dtype,) if dtype == "f32" else (dtype, "fp8")  # its 8-bit kernels take 16-bit activations
    names = tuple(shape.published) or ("f16", "q8_0", "q4_k_m")
    return tuple(name for name in names if name != "bf16" or card.has(FIRST_WITH_BF16))


def _kv_types(shape: Shape, card: Card, engine: Engine, dtype: str) -> tuple[str, ...]:
    """The first two are on the ladder. The rest are for the asking."""
    if engine is Engine.VLLM:
        return (dtype, "fp8") if card.has(FIRST_WITH_FP8) else (dtype,)
    return ("f16",) if shape.decoder.head_width % _KV_BLOCK else ("f16", "q8_0", "q4_0", "f32")


def _wished(wish: str | None, possible: tuple[str, ...], what: str) -> tuple[str, ...]:
    """A number of bits stands for the first that has about so many."""
    if wish is None:
        return possible
    wish = wish.strip().casefold()
    fitting = [
        name for name in possible if name == wish or (wish.isdecimal() and 0 <= BITS.get(name, 0) - int(wish) <= 1)
    ]
    if not fitting:
        raise UsageError(
            f"the {what} {wish} is not to be had with this model, card and engine, only {', '.join(possible)}"
        )
    return (fitting[0],)


def grid_of(profile: Profile) -> Grid | None:
    rule = profile.image_rule.grid if isinstance(profile.image_rule, Prefitted) else profile.image_rule
    return rule if isinstance(rule, Grid) else None


def _pixel_cap(profile: Profile) -> int | None:
    """Just above the largest page that leanpage sends, so that none is resampled."""
    if not (grid := grid_of(profile)):
        return None
    largest = max(
        width * height * profile.frame(Task.PAGE, width, height, 0, False).scale ** 2 for width, height in _PAGES
    )
    return min(math.ceil(1.03 * largest / 2**16) * 2**16, grid.most_pixels)


def _image_tokens(profile: Profile, pixels: int | None) -> int:
    if pixels and (grid := grid_of(profile)):
        patches = pixels // grid.patch**2
        return patches + math.ceil(math.sqrt(2 * patches)) * grid.row_tokens + grid.extra_tokens
    scaled = ((width, height, profile.frame(Task.PAGE, width, height, 0, False).scale) for width, height in _PAGES)
    return max(profile.most_image_tokens(round(width * by), round(height * by)) for width, height, by in scaled)


def _context(shape: Shape, question: int, answer: int, wish: int | None) -> int:
    most = shape.decoder.context_tokens
    if (wish or 0) > most:
        raise UsageError(f"this model's context is at most {most:,} tokens")
    if (wish or most) < question + LEAST_ANSWER:
        raise UsageError(f"a context of {wish or most:,} tokens cannot hold a page's {question:,} and an answer")
    return min(math.ceil((wish or question + answer) / _CONTEXT_STEP) * _CONTEXT_STEP, most)
