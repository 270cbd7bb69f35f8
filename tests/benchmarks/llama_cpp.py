"""llama.cpp as a peer: a Llama's weights as a 16-bit GGUF, and its speed on them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import gguf
from safetensors.torch import load_file


def is_installed() -> bool:
    return shutil.which("llama-batched-bench") is not None


def write_gguf(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    bpe = json.loads((folder / "tokenizer.json").read_text())["model"]
    writer = gguf.GGUFWriter(output, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(bpe["vocab"], key=bpe["vocab"].get))
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in bpe["merges"]])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, stored in load_file(folder / "model.safetensors").items():
        tensor = stored.half() if stored.dim() == 2 else stored.float()
        if "q_proj" in name or "k_proj" in name:  # llama.cpp turns neighbours, and not halves
            tensor = tensor.view(-1, 2, half_head, tensor.shape[1]).transpose(1, 2).reshape(tensor.shape)
        writer.add_tensor(str(names.get_name(name, (".weight",))), tensor.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def first_token_command(model: Path, prompt: Path) -> list[str | Path]:
    return ["llama-completion", "-m", model, "-f", prompt, "-n", "1", "-c", "512", "-no-cnv", "--no-warmup"]


def rate(model: Path, prompt_tokens: int, new_tokens: int, batch_size: int) -> float:
    """Over reading the prompts and writing, without loading. The best of three."""
    sizes = ["-npp", str(prompt_tokens), "-ntg", str(new_tokens), "-npl", ",".join([str(batch_size)] * 3)]
    options = ["-c", "4096", "-t", str(os.cpu_count()), "--output-format", "jsonl"]
    printed = subprocess.run(
        ["llama-batched-bench", "-m", model, *sizes, *options], capture_output=True, text=True, check=True
    )
    runs = [json.loads(line) for line in printed.stdout.splitlines() if line.startswith("{")]
    return batch_size * new_tokens / float(min(run["t"] for run in runs))
