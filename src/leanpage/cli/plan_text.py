"""A plan for the eye, and for programs."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from leanpage.gpu import commands
from leanpage.gpu.memory import Engine, label
from leanpage.gpu.planning import Plan, alternatives
from leanpage.gpu.shapes import GIB, MIB
from leanpage.terminal import printable

SCHEMA_VERSION = 1


def verdict(plan: Plan) -> str:
    name, free = plan.shape.location, f"{plan.card.free_bytes / GIB:.3g} GiB"
    if plan.fits:
        return f"{name} fits in {free} on {plan.setting.engine}"
    if plan.obstacle:
        return f"{name} cannot run so: {plan.obstacle}"
    if plan.runs:
        return f"{name} does not fit in {free}, but runs with a part on the CPU"
    least = f"at its smallest it needs {plan.needed_bytes / GIB:.2f} GiB, {_size(plan.short_bytes)} too much"
    precision, weights = next(iter(plan.weights_by_precision.items()))
    if weights > plan.card.free_bytes:
        least += f"; in {label(precision)}, its weights alone are {_size(weights - plan.card.free_bytes)} too much"
    return f"{name} does not fit in {free} on {plan.setting.engine}: {least}"


def as_text(plan: Plan, port: int, in_docker: bool) -> str:
    def start(one: Plan) -> list[str]:
        last = (commands.docker_arguments if in_docker else commands.arguments)(one, port)
        return list(map(_quoted, [*commands.preparation(one), last, commands.convert_arguments(one, port)]))

    rows = [
        f"{i.name:<15}{i.bytes / MIB:>8,.0f} MiB  {'exact' if i.exact else 'estimated':<11}{i.how}" for i in plan.items
    ]
    totals = (("total", plan.needed_bytes), ("free", plan.card.free_bytes))
    rows += [f"{name:<15}{size / MIB:>8,.0f} MiB" for name, size in totals]
    weights = (f"{label(name)}: {_size(size)}" for name, size in plan.weights_by_precision.items())
    others = [
        line
        for one in (() if plan.runs else alternatives(plan))
        for line in (one.what, *(f"    {command}" for command in (start(one.plan) if one.plan else ())))
    ]
    sections = {
        "Memory": rows,
        "Weights with the encoder": [", ".join(weights)],
        "Settings": list(_settings(plan)),
        "Compromises": plan.costs,
        "Notes": list(_notes(plan)),
        "Start it, and then convert": start(plan) if plan.runs else [],
        "What would work": others,
    }
    shown = [[f"{title}:", *(f"  {line}" for line in lines)] for title, lines in sections.items() if lines]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in [[f"{verdict(plan)}."], *shown]) + "\n"


def as_dict(plan: Plan, port: int) -> dict[str, Any]:
    """`command` is there only if all fits on the card. One that offloads is `offload`'s, or an alternative's."""
    card = {key: value for key, value in asdict(plan.card).items() if key != "uuid"}
    described = {
        "schema_version": SCHEMA_VERSION,
        "fits": plan.fits,
        "summary": verdict(plan),
        "model": plan.shape.location,
        "profile": plan.profile.name,
        "engine": plan.setting.engine,
        "card": card,
        "needed_bytes": plan.needed_bytes,
        "short_bytes": plan.short_bytes,
        "items": list(map(asdict, plan.items)),
        "weights_bytes": {label(name): size for name, size in plan.weights_by_precision.items()},
        "settings": asdict(plan.setting) | {"answer_tokens": plan.answer_tokens, "prefix_caching": False},
        "compromises": plan.costs,
        "notes": list(_notes(plan)),
    }
    if plan.runs:
        return described | (_commands(plan, port) if plan.fits else {"offload": _commands(plan, port)})
    others = [{"what": one.what, **(_commands(one.plan, port) if one.plan else {})} for one in alternatives(plan)]
    return described | {"alternatives": others}


def _commands(plan: Plan, port: int) -> dict[str, Any]:
    return {
        "preparation": list(map(_quoted, commands.preparation(plan))),
        "command": _quoted(commands.arguments(plan, port)),
        "arguments": commands.arguments(plan, port),
        "docker": _quoted(commands.docker_arguments(plan, port)),
        "compose": commands.compose_file(plan, port),
        "convert": _quoted(commands.convert_arguments(plan, port)),
    }


def _settings(plan: Plan) -> Iterator[str]:
    setting = plan.setting
    cap = f"of up to {setting.max_pixels:,} pixels" if setting.max_pixels else "at the model's own size"
    yield f"weights in {label(setting.precision)}, KV cache in {label(setting.kv_type)}, {setting.concurrency} at once"
    yield (
        f"a context of {setting.context_tokens:,} tokens: {setting.image_tokens:,} for a page {cap}, "
        f"and {plan.answer_tokens:,} for its answer"
    )
    mode = "" if setting.engine is Engine.LLAMA_CPP else "; eager mode" if setting.eager else "; CUDA graphs"
    yield f"chunked prefill of {setting.chunk_tokens:,} tokens; no prefix caching, as no two pictures are alike{mode}"


def _notes(plan: Plan) -> Iterator[str]:
    shape, card = plan.shape, plan.card
    if card.capability:
        yield f"for compute capability {card.capability}" + f" ({card.name})" * bool(card.name[:1].isalpha())
    else:
        yield "the card is taken to be as old as a T4 or GTX 1650, with all its memory free; --gpu names a newer one"
    if not shape.is_read:
        yield "the sizes are published figures; the model's folder or GGUF file gives exact ones"
    if shape.is_gguf and not shape.projector:
        yield "no vision encoder was found beside the file, so its size is a guess; give it with --mmproj"
    if plan.profile.name == "generic":
        yield "there is no profile for this model, so a page's tokens are a guess"
    if plan.profile.restrictions:
        yield f"licence: {plan.profile.restrictions}"


def _size(count: int) -> str:
    return f"{count / GIB:.2f} GiB" if count >= GIB else f"{max(count / MIB, 1):.0f} MiB"


def _quoted(words: Sequence[str]) -> str:
    return commands.quoted(words, os.name == "nt")
