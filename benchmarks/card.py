"""Measures, on an NVIDIA card, two things that `leanpage plan` estimates: an encoder's peak, and the CUDA context.

It needs PyTorch and transformers. The encoders have the real shapes and random weights, so nothing is downloaded.
"""

import torch
import transformers

from leanpage.capacity.known import known
from leanpage.capacity.memory import RUNTIME_BYTES, Engine
from leanpage.capacity.planning import plan_for
from leanpage.capacity.shapes import GIB, MIB, Card
from leanpage.deployment.cards import installed_cards
from leanpage.profiles.choosing import built_in

ON_CARD = {"device": "cuda", "dtype": torch.bfloat16}


def granite(encoder, patches):
    sizes = {"hidden_size": encoder.width, "intermediate_size": encoder.inner_width, "num_attention_heads": 12}
    config = transformers.Idefics3VisionConfig(**sizes, image_size=512, patch_size=16, num_hidden_layers=12)
    tiles = torch.randn(patches // encoder.tile_patches, 3, 512, 512, **ON_CARD)
    return transformers.Idefics3VisionTransformer._from_config(config, attn_implementation="sdpa"), (tiles,)


def qwen(encoder, patches):
    from transformers.models.qwen3_vl.configuration_qwen3_vl import Qwen3VLVisionConfig

    config = Qwen3VLVisionConfig(hidden_size=encoder.width, intermediate_size=encoder.inner_width)
    rows = patches // 128 * 2
    inputs = torch.randn(rows * 64, 3 * 2 * 16 * 16, **ON_CARD), torch.tensor([[1, rows, 64]], device="cuda")
    return transformers.Qwen3VLVisionModel._from_config(config, attn_implementation="sdpa"), inputs


def main():
    before = installed_cards()[0]
    print(f"{before.name}; PyTorch {torch.__version__}, transformers {transformers.__version__}")
    for name, make in (("granite-docling", granite), ("qwen3-vl", qwen), ("chandra", qwen)):
        shape = known(name)
        plan = plan_for(shape, built_in()[name], Card(80 * GIB, 80 * GIB, 9.0))
        network, inputs = make(shape.encoder, plan.setting.image_tokens * shape.encoder.patches_a_token)
        network = network.to(**ON_CARD)
        torch.cuda.reset_peak_memory_stats()
        resting = torch.cuda.memory_allocated()
        with torch.inference_mode():
            network(*inputs)
        planned = next(item.bytes for item in plan.items if item.name == "vision peak")
        peak = torch.cuda.max_memory_allocated() - resting
        print(f"{name}: vision peak {peak / MIB:.0f} MiB, planned {planned / MIB:.0f}")
    outside = before.free_bytes - installed_cards()[0].free_bytes - torch.cuda.memory_reserved()
    print(f"outside PyTorch's pool: {outside / MIB:.0f} MiB, planned {RUNTIME_BYTES[Engine.VLLM] / MIB:.0f}")


if __name__ == "__main__":
    main()
