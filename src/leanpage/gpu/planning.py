"""Chooses a setting for a card, or says that there is none and what would work."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from leanpage.errors import UsageError
from leanpage.gpu.candidates import (
    NO_CONSTRAINTS,
    USUAL_ANSWER,
    Candidate,
    Constraints,
    candidates_for,
    offloading,
    precisions_for,
)
from leanpage.gpu.known import known
from leanpage.gpu.memory import (
    HEADROOM_BYTES,
    Engine,
    Item,
    Setting,
    decoder_bytes,
    encoder_bytes,
    items_of,
    needed_bytes,
)
from leanpage.gpu.shapes import GIB, OLDEST_FOR_VLLM, Card, Shape
from leanpage.vlm.profiles.choosing import built_in
from leanpage.vlm.profiles.profile import Profile, Task

SMALLER_MODELS = ("hunyuan-ocr", "granite-docling")
_SHARE_SLACK = 1.25  # vLLM gets this much more than the plan if it is free, but not the whole of a large card
_STEP_DOWN = 0.85  # of the memory of a plan that ran out


@dataclass(frozen=True, slots=True)
class Plan:
    """If nothing fits, it has the smallest setting that was tried."""

    shape: Shape
    profile: Profile
    card: Card
    candidate: Candidate
    constraints: Constraints = NO_CONSTRAINTS
    obstacle: str = ""  # other than memory
    vllm_bytes: int = 0  # that vLLM is allowed

    @property
    def setting(self) -> Setting:
        return self.candidate.setting

    @property
    def items(self) -> list[Item]:
        return items_of(self.shape, self.setting)

    @property
    def needed_bytes(self) -> int:
        return needed_bytes(self.shape, self.setting)

    @property
    def short_bytes(self) -> int:
        return max(self.needed_bytes - self.card.free_bytes, 0)

    @property
    def runs(self) -> bool:
        return not self.obstacle and not self.short_bytes

    @property
    def fits(self) -> bool:
        """Wholly on the card."""
        return self.runs and self.setting.gpu_layers is None and self.setting.encoder_on_gpu

    @property
    def share(self) -> float:
        """Of the card's total memory, as vLLM wants it."""
        return max(math.floor(1000 * self.vllm_bytes / self.card.total_bytes) / 1000, 0.001)

    @property
    def answer_tokens(self) -> int:
        return self.setting.context_tokens - self.setting.image_tokens - self.profile.prompt_tokens(Task.PAGE)

    @property
    def weights_by_precision(self) -> dict[str, int]:
        """With the encoder's."""
        shape, engine, dtype = self.shape, self.setting.engine, self.setting.dtype
        names = precisions_for(shape, self.card, engine)
        return {name: decoder_bytes(shape, engine, name, dtype) + encoder_bytes(shape, dtype) for name in names}

    @property
    def costs(self) -> list[str]:
        costs = list(self.candidate.costs.values())
        if self.answer_tokens < USUAL_ANSWER:
            costs.append(
                f"room for an answer of only {self.answer_tokens:,} tokens: enough for a region, not every page"
            )
        if self.setting.dtype == "f32":
            costs.append("32 bits, as this model overflows f16: twice the memory, and slower")
        return costs


@dataclass(frozen=True, slots=True)
class Alternative:
    what: str
    plan: Plan | None = None  # None for the embedded model


def plan_for(
    shape: Shape, profile: Profile, card: Card, engine: Engine | None = None, constraints: Constraints = NO_CONSTRAINTS
) -> Plan:
    """Raises UsageError."""
    engine = engine or (Engine.LLAMA_CPP if shape.is_gguf or not card.has(OLDEST_FOR_VLLM) else Engine.VLLM)
    if shape.stored and shape.is_gguf != (engine is Engine.LLAMA_CPP):
        fault = "vLLM loads no GGUF file" if shape.is_gguf else "llama.cpp loads no quantised checkpoint"
        raise UsageError(f"{fault}; leave out --engine, or name the model's original")
    candidates = candidates_for(shape, profile, card, engine, constraints)
    candidate = next(
        (candidate for candidate in candidates if needed_bytes(shape, candidate.setting) <= card.free_bytes),
        candidates[-1],
    )
    is_too_old = engine is Engine.VLLM and not card.has(OLDEST_FOR_VLLM)
    obstacle = f"vLLM needs compute capability {OLDEST_FOR_VLLM}, and this card has {card.capability}" * is_too_old
    allowed = min(round(_SHARE_SLACK * needed_bytes(shape, candidate.setting)), card.free_bytes - HEADROOM_BYTES)
    return Plan(shape, profile, card, candidate, constraints, obstacle, allowed)


def offloaded(plan: Plan) -> Plan | None:
    """With as much on the card as it holds, and the rest on the CPU."""
    if plan.setting.engine is not Engine.LLAMA_CPP:
        return None
    last = candidates_for(plan.shape, plan.profile, plan.card, Engine.LLAMA_CPP, plan.constraints)[-1]
    return next(
        (lower for candidate in offloading(last, plan.shape) if (lower := replace(plan, candidate=candidate)).runs),
        None,
    )


def stepped_down(plan: Plan, has_less: bool) -> Plan | None:
    """The next to try after running out of memory. vLLM keeps its allowance, unless the card `has_less` than that."""
    card = replace(plan.card, free_bytes=round(_STEP_DOWN * plan.needed_bytes))
    lower = plan_for(plan.shape, plan.profile, card, plan.setting.engine, plan.constraints)
    if lower.needed_bytes >= plan.needed_bytes:
        lower = offloaded(lower) or plan
    if lower is plan:
        return None
    allowed = min(lower.needed_bytes, round(_STEP_DOWN * plan.vllm_bytes)) if has_less else plan.vllm_bytes
    return replace(lower, card=plan.card, vllm_bytes=allowed)


def alternatives(plan: Plan) -> Iterator[Alternative]:
    """For a plan that does not fit. Each of these has been worked out, and runs."""
    shape, card = plan.shape, plan.card
    if plan.constraints != NO_CONSTRAINTS and (free := plan_for(shape, plan.profile, card, plan.setting.engine)).fits:
        yield Alternative("the same without the settings that you fixed", free)
    if shape.is_gguf or not shape.stored:
        on_llama = plan_for(shape, plan.profile, card, Engine.LLAMA_CPP)
        what = f"{'this' if shape.is_gguf else 'a'} {on_llama.setting.precision} file on llama.cpp"
        if on_llama.fits and plan.setting.engine is Engine.VLLM:
            yield Alternative(what, on_llama)
        elif not on_llama.fits and (partly := offloaded(on_llama)):
            yield Alternative(f"offloading {what}, with {partly.candidate.costs['offload']}", partly)
    for smaller in filter(None, map(known, SMALLER_MODELS)):
        plans = (plan_for(smaller, built_in()[smaller.name], card, engine) for engine in Engine)
        fitting = next((one for one in plans if one.fits), None)
        if fitting and smaller.name != plan.profile.name:
            size = f"{fitting.needed_bytes / GIB:.1f} GiB"
            yield Alternative(f"the smaller model {smaller.name} on {fitting.setting.engine}, in {size}", fitting)
    yield Alternative("the embedded default, which needs no card: leanpage convert FILE")
