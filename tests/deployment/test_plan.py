"""`leanpage plan`: the arithmetic, the choices and the commands."""

import json
import os
import shlex
import struct
import sys
from pathlib import Path

import gguf
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from leanpage.cli import app
from leanpage.gpu.known import KNOWN
from leanpage.gpu.memory import BITS, Engine
from leanpage.gpu.planning import plan_for, stepped_down
from leanpage.gpu.shapes import GIB, MIB, Card, capability_of
from leanpage.vlm.profiles.choosing import profile_for


def planned(*arguments):
    done = CliRunner().invoke(app, ["plan", *map(str, arguments), "--json"])
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def refusal(*arguments):
    done = CliRunner().invoke(app, ["plan", *map(str, arguments)])
    assert isinstance(done.exception, SystemExit) and not done.stdout
    return done.stderr


def items(plan):
    return {item["name"]: (item["bytes"], item["exact"]) for item in plan["items"]}


def after(flag, plan):
    return plan["arguments"][plan["arguments"].index(flag) + 1]


@pytest.mark.parametrize("engine", list(Engine))
def test_on_4_gb_chandra_does_not_fit_and_granite_does(engine):
    chandra = planned("chandra", "--vram", 4, "--engine", engine)
    assert (chandra["fits"], "command" in chandra) == (False, False)
    assert chandra["short_bytes"] == sum(item["bytes"] for item in chandra["items"]) - 4 * GIB > 0
    others = " ".join(one["what"] for one in chandra["alternatives"])
    assert all(word in others for word in ("offloading", "hunyuan-ocr", "granite-docling", "embedded"))
    granite = planned("granite-docling", "--vram", "4GB", "--engine", engine)
    assert granite["fits"] and shlex.split(granite["command"]) == granite["arguments"]
    assert "--endpoint http://127.0.0.1:8000/v1 --model granite-docling" in granite["convert"]


def test_the_text_says_by_how_much():
    text = CliRunner().invoke(app, ["plan", "chandra", "--vram", "4"]).stdout
    assert "does not fit in 4 GiB" in text and "in 16 bits, its weights alone are 5.64 GiB too much" in text


def test_offloading_runs_but_does_not_count_as_fitting():
    plan = planned("chandra", "--vram", 3, "--offload")
    assert (plan["fits"], "command" in plan, plan["short_bytes"]) == (False, False, 0)
    assert 0 < int(after("--n-gpu-layers", plan["offload"])) < 32


MEMORY = st.integers(256, 48 * 1024).map(lambda count: count * MIB)
CASES = st.sampled_from(KNOWN), st.sampled_from(Engine), st.sampled_from([None, 6.1, 7.5, 8.6, 9.0])


@given(*CASES, MEMORY, MEMORY)
def test_more_memory_never_gives_a_worse_plan(shape, engine, capability, one, other):
    def merits(size):
        plan = plan_for(shape, profile_for(shape.name), Card(size, size, capability), engine)
        setting = plan.setting
        assert plan.fits <= (plan.needed_bytes <= size and 0 < plan.share < 1)
        assert plan.answer_tokens >= 4096
        sizes = setting.context_tokens, setting.max_pixels or 0, setting.concurrency, setting.chunk_tokens
        return plan.fits, BITS[setting.precision], BITS[setting.kv_type], not setting.eager, *sizes

    assert all(less <= more for less, more in zip(merits(min(one, other)), merits(max(one, other)), strict=True))


@given(*CASES, MEMORY, st.booleans())
def test_stepping_down_needs_less_each_time_and_ends(shape, engine, capability, size, has_less):
    plan = plan_for(shape, profile_for(shape.name), Card(size, size, capability), engine)
    while lower := stepped_down(plan, has_less):
        assert lower.needed_bytes < plan.needed_bytes and lower.vllm_bytes <= plan.vllm_bytes
        plan = lower


@pytest.mark.parametrize("card", ["Tesla T4", "NVIDIA GeForce GTX 1650 Ti", "7.5"])
def test_an_old_card_gets_no_bf16_and_no_fp8_cache(card):
    assert after("--dtype", planned("hunyuan-ocr", "--vram", 4, "--gpu", card)) == "float16"
    assert after("--dtype", planned("granite-docling", "--vram", 4, "--gpu", card)) == "float32"
    assert "bf16" not in planned("hunyuan-ocr", "--vram", 16, "--gpu", card, "--engine", "llama.cpp")["command"].lower()
    assert "--kv-cache-dtype" not in planned("chandra", "--vram", 9, "--gpu", card)["arguments"]


def test_a_new_card_gets_both_and_a_very_old_one_llama_cpp():
    plan = planned("chandra", "--vram", 9, "--gpu", "RTX 4060")
    assert (after("--dtype", plan), after("--kv-cache-dtype", plan)) == ("bfloat16", "fp8")
    assert planned("hunyuan-ocr", "--vram", 4, "--gpu", "gtx1050")["engine"] == "llama.cpp"
    assert (
        "compute capability 7.5" in planned("hunyuan-ocr", "--vram", 32, "--gpu", "V100", "--engine", "vllm")["summary"]
    )
    names = "RTX A2000", "RTX 4000 Ada Generation", "Quadro RTX 4000", "A100-SXM4-80GB", "A10G", "L40S", "H100 PCIe"
    assert list(map(capability_of, names)) == [8.6, 8.9, 7.5, 8.0, 8.6, 8.9, 9.0]


def test_a_small_model_does_not_take_a_large_card():
    assert float(after("--gpu-memory-utilization", planned("granite-docling", "--vram", 80, "--gpu", "H100"))) < 0.2


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_without_vram_the_freest_visible_card_is_asked(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert "--vram" in refusal("chandra")
    rows = (
        "0, GPU-aa, Tesla T4, 15360, 9000, 7.5",
        "1, GPU-bb, NVIDIA L4, 23034, 22000, 8.9",
        "2, GPU-c, X, [N/A], [N/A], 9",
    )
    Path("nvidia-smi").write_text("#!/bin/sh\n" + "".join(f"echo '{row}'\n" for row in rows))
    Path("nvidia-smi").chmod(0o755)
    assert planned("chandra")["card"]["name"] == "NVIDIA L4"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    plan = planned("chandra")
    assert (plan["card"]["free_bytes"], plan["card"]["capability"]) == (9000 * MIB, 7.5)
    assert float(after("--gpu-memory-utilization", plan)) * 15360 < 9000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("chandra --vram 4096", "in GiB"),
        ("chandra --vram nan", "in GiB"),
        ("chandra --vram 0", "in GiB"),
        ("chandra --vram 4 --engine ollama", "neither"),
        ("chandra --vram 4 --gpu Radeon", "compute capability"),
        ("chandra --vram 24 --context 4096", "cannot hold a page"),
        ("chandra --vram 24 --gpu T4 --kv-type fp8", "only f16"),
        ("chandra --vram 4 --compose", "does not fit"),
        ("gpt-4o --vram 4", "no weights"),
        ("missing.gguf --vram 4", "no such file"),
    ],
)
def test_wrong_usage_is_named(arguments, cause):
    assert cause in refusal(*arguments.split())


def checkpoint(folder, **more):
    text = {"num_hidden_layers": 4, "num_attention_heads": 4, "num_key_value_heads": 2, "hidden_size": 256}
    text |= {"vocab_size": 1000, "max_position_embeddings": 16384, "layer_types": ["full_attention"] * 4}
    shapes = {"model.embed_tokens.weight": [1000, 256], "lm_head.weight": [1000, 256], "model.visual.w": [500, 100]}
    header = {name: {"shape": s, "data_offsets": [0, s[0] * s[1]], "dtype": "U8"} for name, s in shapes.items()}
    Path(folder).mkdir()
    Path(folder, "config.json").write_text(json.dumps({"text_config": text, **more}), "utf-8-sig")
    Path(folder, "model.safetensors").write_bytes(struct.pack("<Q", len(said := json.dumps(header))) + said.encode())
    return Path(folder).absolute()


def test_a_folder_is_read_and_its_name_stays_text_in_every_command():
    folder = checkpoint("-my $(model), 'x' \"模型\"")
    plan = planned(f".{os.sep}{folder.name}", "--vram", 4, "--concurrency", 1, "--context", 8192)
    assert (items(plan)["weights"], items(plan)["vision encoder"]) == ((1_024_000, True), (100_000, True))
    assert items(plan)["KV cache"] == (8192 * 2 * 4 * 2 * 64 * 2, True)
    assert shlex.split(plan["command"])[2] == str(folder)
    assert any(str(folder).replace('"', '""') in word for word in shlex.split(plan["docker"]))
    service = yaml.safe_load(plan["compose"])["services"]["model"]
    assert (service["volumes"][1]["source"], service["command"][0]) == (str(folder).replace("$", "$$"), "/model")


def test_a_quantised_checkpoint_is_taken_as_it_is():
    folder = checkpoint("awq", quantization_config={"quant_method": "awq"}, tie_word_embeddings=True)
    plan = planned(folder, "--vram", 4)
    assert (items(plan)["weights"], "--quantization" in plan["arguments"]) == ((256_000, True), False)
    assert "no quantised checkpoint" in refusal(folder, "--vram", 4, "--engine", "llama.cpp")


def test_a_gguf_file_whole_and_damaged():
    writer = gguf.GGUFWriter("olmOCR.gguf", "qwen2vl")
    for key, value in {
        "block_count": 2,
        "embedding_length": 64,
        "attention.head_count": 2,
        "context_length": 9000,
    }.items():
        writer.add_uint32(f"qwen2vl.{key}", value)
    writer.add_token_list([f"t{number}" for number in range(2000)])
    writer.add_tensor("token_embd.weight", np.zeros((2000, 64), np.float16))
    writer.add_tensor("output.weight", np.zeros((2000, 64), np.float16))
    writer.write_header_to_file(), writer.write_kv_data_to_file(), writer.write_tensors_to_file(), writer.close()
    plan = planned(".", "--vram", 4)
    assert (plan["engine"], plan["profile"], items(plan)["weights"]) == ("llama.cpp", "olmocr", (256_000, True))
    assert not items(plan)["vision encoder"][1] and "--mmproj" in plan["notes"][-1]
    assert "no GGUF" in refusal("olmOCR.gguf", "--vram", 4, "--engine", "vllm")
    whole = Path("olmOCR.gguf").read_bytes()
    for damaged in (whole[:30], whole[:5000], whole[:100_000], b"GGUF" + b"\xff" * 100):
        Path("olmOCR.gguf").write_bytes(damaged)
        assert "damaged or cut short" in refusal("olmOCR.gguf", "--vram", 4)
