"""Greedy generation beside transformers: tokens a second, and the time to the first token.

Where llama.cpp is on the PATH, it runs the Llama too.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import llama_cpp
import torch
import transformers
from huggingface_hub import snapshot_download
from measure import PROGRAM, compare

NEW_TOKENS = 32
LLAMA = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELS = {
    LLAMA: ("AutoModelForCausalLM", ""),
    "distilbert/distilgpt2": ("AutoModelForCausalLM", ""),
    "google-t5/t5-small": ("AutoModelForSeq2SeqLM", "translate English to German: "),
}

FIRST_TOKEN = """
import sys, transformers

model = getattr(transformers, sys.argv[1]).from_pretrained(sys.argv[2])
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[2])
print(model.generate(**tokenizer(open(sys.argv[3]).read().strip(), return_tensors="pt"), max_new_tokens=1))
"""


def our_rate(folder: str, inputs: Path, batch_size: int) -> float:
    """Over the whole process, loading included."""
    options = ["--max-tokens", str(NEW_TOKENS), "--batch-size", str(batch_size), "--json"]
    started = time.perf_counter()
    printed = subprocess.check_output([PROGRAM, "generate", folder, inputs, *options], text=True)
    return sum(len(json.loads(line)["ids"]) for line in printed.split("\n") if line) / (
        time.perf_counter() - started
    )


def their_rate(kind: str, folder: str, lines: list[str], batch_size: int) -> float:
    """Over generate() alone. Tokens after a row's end are not counted."""
    model = getattr(transformers, kind).from_pretrained(folder, dtype=torch.float32)  # faster than bfloat16
    continues = not model.config.is_encoder_decoder
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        folder, padding_side="left" if continues else "right"
    )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    tokens, started = 0, time.perf_counter()
    for first in range(0, len(lines), batch_size):
        batch = tokenizer(lines[first : first + batch_size], padding=True, return_tensors="pt")
        rows = model.generate(**batch, max_new_tokens=NEW_TOKENS, pad_token_id=tokenizer.pad_token_id)
        ends = rows[:, batch["input_ids"].shape[1] if continues else 1 :] == tokenizer.eos_token_id
        tokens += int(torch.sum(ends.cumsum(1) - ends.long() == 0))
    return tokens / (time.perf_counter() - started)


def main() -> None:
    ted = (Path(os.environ["TENSORLOUPE_CORPUS"]) / "text" / "ted-sk-en" / "ref.txt").read_text().splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Path(scratch) / "inputs.txt"
        for name, (kind, prefix) in MODELS.items():
            folder = snapshot_download(
                name, allow_patterns=["*config.json", "tokenizer.json", "model.safetensors"]
            )
            inputs.write_text(prefix + ted[0])
            commands: dict[str, list[str | Path]] = {
                "tensorloupe": [PROGRAM, "generate", folder, inputs, "--max-tokens", "1"],
                "transformers": [sys.executable, "-c", FIRST_TOKEN, kind, folder, inputs],
            }
            converted = Path(scratch) / "model.gguf" if name == LLAMA and llama_cpp.is_installed() else None
            if converted:
                llama_cpp.write_gguf(Path(folder), converted)
                commands["llama.cpp"] = llama_cpp.first_token_command(converted, inputs)
            compare(f"{name}, to the first token", commands, runs=1)
            for batch_size, count in ((1, 16), (16, 64)):
                lines = [prefix + line for line in ted[:count]]
                inputs.write_text("\n".join(lines))
                ours, theirs = (
                    our_rate(folder, inputs, batch_size),
                    their_rate(kind, folder, lines, batch_size),
                )
                print(
                    f"  batch of {batch_size}: {ours:.0f} tokens/s to {theirs:.0f}, {ours / theirs:.2f} x",
                    flush=True,
                )
                if converted:
                    ids = transformers.AutoTokenizer.from_pretrained(folder)(lines).input_ids
                    rate = llama_cpp.rate(converted, sum(map(len, ids)) // count, NEW_TOKENS, batch_size)
                    print(f"    llama.cpp: {rate:.0f} tokens/s", flush=True)


if __name__ == "__main__":
    main()
