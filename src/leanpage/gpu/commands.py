"""A plan as the command that starts its engine. The flags are those of the versions below."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from leanpage.gpu.candidates import grid_of
from leanpage.gpu.memory import Engine
from leanpage.gpu.planning import Plan

VLLM_VERSION = "0.35.0"
LOOPBACK = "127.0.0.1"
PROGRAMS = {Engine.VLLM: ["vllm", "serve"], Engine.LLAMA_CPP: ["llama-server"]}
_IMAGES = {Engine.VLLM: f"vllm/vllm-openai:v{VLLM_VERSION}", Engine.LLAMA_CPP: "ghcr.io/ggml-org/llama.cpp:server-cuda"}
_CACHE_VOLUME = "leanpage-models"
_VARIABLES = {
    Engine.VLLM: ["HF_HOME=/downloads", "VLLM_NO_USAGE_STATS=1"],
    Engine.LLAMA_CPP: ["HF_HOME=/downloads", "LLAMA_CACHE=/downloads"],
}
_DTYPES = {"auto": "auto", "bf16": "bfloat16", "f16": "float16", "f32": "float32"}
_OF_A_PROFILE = {
    (Engine.VLLM, "deepseek-ocr"): [
        "--logits-processors",
        "vllm.model_executor.models.deepseek_ocr:NGramPerReqLogitsProcessor",
    ],
    (Engine.LLAMA_CPP, "deepseek-ocr"): ["--chat-template", "deepseek-ocr"],
}


def arguments(plan: Plan, port: int, host: str = LOOPBACK) -> list[str]:
    engine = plan.setting.engine
    own = _for_vllm(plan) if engine is Engine.VLLM else _for_llama_cpp(plan)
    extra = _OF_A_PROFILE.get((engine, plan.profile.name), [])
    return [*PROGRAMS[engine], *own, *extra, "--host", host, "--port", str(port)]


def docker_arguments(plan: Plan, port: int) -> list[str]:
    inside, mounts = _in_a_container(plan, port)
    # The value of --mount is a line of CSV.
    binds = ['type=bind,"source={}",target={},readonly'.format(path.replace('"', '""'), to) for path, to in mounts]
    command = ["docker", "run", "--rm", "--gpus", "all", "--shm-size", "2g", "-p", f"{LOOPBACK}:{port}:{port}"]
    command += [word for variable in _VARIABLES[plan.setting.engine] for word in ("-e", variable)]
    command += ["-v", f"{_CACHE_VOLUME}:/downloads", *(word for bind in binds for word in ("--mount", bind))]
    return [*command, _IMAGES[plan.setting.engine], *inside]


def compose_file(plan: Plan, port: int) -> str:
    """Each value is JSON, which is YAML too. Compose would expand a lone $."""
    inside, mounts = _in_a_container(plan, port)
    binds = [{"type": "bind", "source": path, "target": to, "read_only": True} for path, to in mounts]
    service = {
        "image": _IMAGES[plan.setting.engine],
        "command": inside,
        "environment": _VARIABLES[plan.setting.engine],
        "ports": [f"{LOOPBACK}:{port}:{port}"],
        "volumes": [f"{_CACHE_VOLUME}:/downloads", *binds],
        "shm_size": "2gb",
        "deploy": {"resources": {"reservations": {"devices": [{"driver": "nvidia", "capabilities": ["gpu"]}]}}},
    }
    lines = [f"    {key}: {json.dumps(value, ensure_ascii=False).replace('$', '$$')}" for key, value in service.items()]
    return "\n".join(["services:", "  model:", *lines, "volumes:", f"  {_CACHE_VOLUME}:"]) + "\n"


def convert_arguments(plan: Plan, port: int) -> list[str]:
    served = ["--endpoint", endpoint(port), "--model", plan.profile.name]
    return ["leanpage", "convert", "INPUT", "-o", "out", *served, "--concurrency", str(plan.setting.concurrency)]


def endpoint(port: int) -> str:
    return f"http://{LOOPBACK}:{port}/v1"


def preparation(plan: Plan) -> list[list[str]]:
    """The commands that make the model's files, where none are published. They come with llama.cpp and the hub."""
    shape, precision = plan.shape, plan.setting.precision
    if plan.setting.engine is Engine.VLLM or shape.is_gguf or shape.published:
        in_a_subfolder = shape.name == "hunyuan-ocr-1.0" and not shape.is_local
        return [["hf", "download", plan.profile.repo, "--local-dir", "HunyuanOCR"]] * in_a_subfolder
    model, projector = _files(plan)
    converter = ["python", "convert_hf_to_gguf.py", shape.location, *(() if shape.is_local else ("--remote",))]
    unquantised = model.replace(f"-{precision}.", "-f16.")
    return [
        [*converter, "--outtype", "f16", "--outfile", unquantised],
        [*converter, "--mmproj", "--outtype", "f16", "--outfile", projector],
        *([["llama-quantize", unquantised, model, precision.upper()]] if precision != "f16" else []),
    ]


def quoted(words: Sequence[str], for_windows: bool = False) -> str:
    """For a POSIX shell, or for PowerShell 7."""
    if not for_windows:
        return shlex.join(words)
    return " ".join(w if re.fullmatch(r"[\w/:\\-]+", w) else "'" + re.sub("(['‘’])", r"\1\1", w) + "'" for w in words)


def _for_vllm(plan: Plan) -> list[str]:
    setting = plan.setting
    words = [plan.shape.location, "--served-model-name", _name(plan), "--dtype", _DTYPES[setting.dtype]]
    if setting.precision == "fp8" and not plan.shape.stored:
        words += ["--quantization", "fp8_per_tensor"]
    if setting.kv_type == "fp8":
        words += ["--kv-cache-dtype", "fp8"]
    words += ["--gpu-memory-utilization", str(plan.share), "--max-model-len", str(setting.context_tokens)]
    words += ["--max-num-seqs", str(setting.concurrency), "--enable-chunked-prefill"]
    words += ["--max-num-batched-tokens", str(max(setting.chunk_tokens, setting.concurrency))]
    # No two pictures are the same, and leanpage has its own cache.
    words += ["--no-enable-prefix-caching", "--mm-processor-cache-gb", "0"]
    words += ["--limit-mm-per-prompt", '{"image":1,"video":0}']
    if setting.max_pixels:
        # GLM's limit counts each pixel twice, as two frames of a film.
        pixels = setting.max_pixels * (2 if plan.profile.name == "glm-ocr" else 1)
        words += ["--mm-processor-kwargs", f'{{"max_pixels":{pixels}}}']
    return words + ["--enforce-eager"] * setting.eager


def _for_llama_cpp(plan: Plan) -> list[str]:
    setting, (model, projector) = plan.setting, _files(plan)
    published = plan.shape.published.get(setting.precision)
    words = ["--hf-repo", published] if published else ["--model", model, "--mmproj", projector]
    words += ["--alias", _name(plan), "--ctx-size", str(setting.context_tokens * setting.concurrency)]
    words += ["--parallel", str(setting.concurrency), "--ubatch-size", str(setting.chunk_tokens)]
    words += ["--n-gpu-layers", "all" if setting.gpu_layers is None else str(setting.gpu_layers), "--fit", "off"]
    if setting.kv_type != "f16":
        words += ["--cache-type-k", setting.kv_type, "--cache-type-v", setting.kv_type, "--flash-attn", "on"]
    if setting.max_pixels and (grid := grid_of(plan.profile)):
        words += ["--image-max-tokens", str(setting.max_pixels // grid.patch**2)]
    words += ["--no-mmproj-offload"] * (not setting.encoder_on_gpu)
    return [*words, "--cache-ram", "0", *["--special"] * plan.profile.chat.keeps_special_tokens]


def _name(plan: Plan) -> str:
    """That clients and the ledger know it by."""
    return plan.shape.name.strip().split(" ")[0] or "model" if plan.profile.name == "generic" else plan.profile.name


def _files(plan: Plan) -> tuple[str, str]:
    shape = plan.shape
    stem = re.sub(r"[^\w.]+", "-", PurePath(shape.location).name).strip("-")
    model = shape.location if shape.is_gguf else f"{stem}-{plan.setting.precision}.gguf"
    return model, shape.projector or f"mmproj-{stem.removesuffix('.gguf')}.gguf"


def _in_a_container(plan: Plan, port: int) -> tuple[list[str], list[tuple[str, str]]]:
    """The arguments after the image, whose entry point is the engine, and each local path with its place inside."""
    shape, is_vllm = plan.shape, plan.setting.engine is Engine.VLLM
    if is_vllm and (shape.is_local or preparation(plan)):
        mounts = [(shape.location, "/model")]
        shape = replace(shape, location="/model")
    elif not is_vllm and not shape.published:
        mounts = list(zip(_files(plan), ("/model.gguf", "/mmproj.gguf"), strict=True))
        shape = replace(shape, location="/model.gguf", projector="/mmproj.gguf", is_gguf=True)
    else:
        mounts = []
    words = arguments(replace(plan, shape=shape), port, "0.0.0.0")[len(PROGRAMS[plan.setting.engine]) :]
    return words, [(path if PurePath(path).is_absolute() else f"./{path}", to) for path, to in mounts]
