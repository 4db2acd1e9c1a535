"""Writes granite-docling as the two GGUF files that llama-server loads: python granite_gguf.py FOLDER

llama.cpp's own converter needs PyTorch and transformers. The tensors are in f32: without AVX, bf16 is far slower.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import gguf

from leanpage.vlm.engines import hub
from leanpage.vlm.engines.granite.model import GRANITE_DOCLING, WEIGHTS_FILE
from leanpage.vlm.engines.granite.weights import EMBEDDINGS, Weights

SETTINGS_FILES = ("config.json", "preprocessor_config.json", "chat_template.jinja")
TEXT_LAYER = {
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}
VISION_LAYER = {
    "ln1": "layer_norm1",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_out": "self_attn.out_proj",
    "ln2": "layer_norm2",
    "ffn_up": "mlp.fc1",
    "ffn_down": "mlp.fc2",
}


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def add_text(writer, source):
    text, weights = read_json(source / "config.json")["text_config"], Weights(source / WEIGHTS_FILE)
    writer.add_block_count(text["num_hidden_layers"])
    writer.add_context_length(text["max_position_embeddings"])
    writer.add_embedding_length(text["hidden_size"])
    writer.add_feed_forward_length(text["intermediate_size"])
    writer.add_head_count(text["num_attention_heads"])
    writer.add_head_count_kv(text["num_key_value_heads"])
    writer.add_rope_freq_base(text["rope_theta"])
    writer.add_rope_dimension_count(text["head_dim"])
    writer.add_layer_norm_rms_eps(text["rms_norm_eps"])
    add_vocabulary(writer, source, text)
    writer.add_tensor("token_embd.weight", weights.floats(EMBEDDINGS))
    writer.add_tensor("output_norm.weight", weights.floats("model.text_model.norm.weight"))
    for layer in range(text["num_hidden_layers"]):
        for name, original in TEXT_LAYER.items():
            tensor = weights.floats(f"model.text_model.layers.{layer}.{original}.weight")
            if name in ("attn_q", "attn_k"):  # llama.cpp rotates neighbours, and transformers a head's two halves
                halves = tensor.reshape(-1, 2, text["head_dim"] // 2, tensor.shape[1])
                tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
            writer.add_tensor(f"blk.{layer}.{name}.weight", tensor)


def add_vocabulary(writer, source, text):
    tokenizer = read_json(source / "tokenizer.json")
    tokens = {number: (spelling, gguf.TokenType.NORMAL) for spelling, number in tokenizer["model"]["vocab"].items()}
    for token in tokenizer["added_tokens"]:
        is_control = token["special"] or token["content"].startswith("<|")
        tokens[token["id"]] = token["content"], gguf.TokenType.CONTROL if is_control else gguf.TokenType.USER_DEFINED
    spellings, types = zip(*(tokens[number] for number in range(text["vocab_size"])), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("granite-docling")
    writer.add_token_list(spellings)
    writer.add_token_types(types)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(text["bos_token_id"])
    writer.add_eos_token_id(text["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((source / "chat_template.jinja").read_text(encoding="utf-8"))


def add_vision(writer, source):
    config, preparation = read_json(source / "config.json"), read_json(source / "preprocessor_config.json")
    vision, weights = config["vision_config"], Weights(source / WEIGHTS_FILE)
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type("idefics3")
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(preparation["image_mean"])
    writer.add_vision_image_std(preparation["image_std"])
    writer.add_vision_preproc_image_size(preparation["size"]["longest_edge"])
    writer.add_tensor("mm.model.fc.weight", weights.floats("model.connector.modality_projection.proj.weight"))
    writer.add_tensor(
        "v.position_embd.weight", weights.floats("model.vision_model.embeddings.position_embedding.weight")
    )
    parts = {"patch_embd": "embeddings.patch_embedding", "post_ln": "post_layernorm"}
    for layer in range(vision["num_hidden_layers"]):
        parts |= {f"blk.{layer}.{name}": f"encoder.layers.{layer}.{VISION_LAYER[name]}" for name in VISION_LAYER}
    for name, original in parts.items():
        for role in ("weight", "bias"):
            writer.add_tensor(f"v.{name}.{role}", weights.floats(f"model.vision_model.{original}.{role}"))


def main(folder):
    model = replace(GRANITE_DOCLING, files=(*GRANITE_DOCLING.files, *SETTINGS_FILES))
    source = hub.local_folder(model) or hub.download(model, lambda done, total: None)
    for name, architecture, add in (("text", "llama", add_text), ("vision", "clip", add_vision)):
        unfinished = folder / f"{name}.part"
        writer = gguf.GGUFWriter(unfinished, architecture)
        add(writer, source)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        unfinished.replace(folder / f"{name}.gguf")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
