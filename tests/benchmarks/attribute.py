"""Attribution over tokens beside Captum: one sentence, and the memory of 2,000 tokens."""

import os
import sys
import tempfile
from pathlib import Path

import transformers
from huggingface_hub import snapshot_download
from measure import PROGRAM, compare

CAPTUM = """
import sys, torch, transformers
from captum.attr import InputXGradient, IntegratedGradients

kind, folder, file, method = sys.argv[1:]
model = getattr(transformers, kind).from_pretrained(folder, dtype=torch.float32).requires_grad_(False)
ids = transformers.AutoTokenizer.from_pretrained(folder)(open(file).read(), return_tensors="pt").input_ids
words = model.get_input_embeddings()(ids)
options = {"logits_to_keep": 1, "use_cache": False} if model.can_generate() else {}
logits = lambda values: model(inputs_embeds=values, **options).logits.flatten(1)
method = IntegratedGradients if method == "integrated-gradients" else InputXGradient
print(method(logits).attribute(words, target=logits(words).argmax().item()).sum(-1))
"""
CASES = [
    (
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        "SequenceClassification",
        32,
        "integrated-gradients",
    ),
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "CausalLM", 2000, "input-x-gradient"),
]


def main() -> None:
    ted = (Path(os.environ["TENSORLOUPE_CORPUS"]) / "text" / "ted-sk-en" / "ref.txt").read_text()
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch) / "text.txt"
        for name, task, tokens, method in CASES:
            folder = snapshot_download(
                name, allow_patterns=["*config.json", "tokenizer.json", "vocab.txt", "model.safetensors"]
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            words = " ".join(ted.split()[:tokens])
            text.write_text(tokenizer.decode(tokenizer(words).input_ids[:tokens], skip_special_tokens=True))
            commands: dict[str, list[str | Path]] = {
                "tensorloupe": [PROGRAM, "attribute", folder, text, "--method", method, "--json"],
                "Captum": [sys.executable, "-c", CAPTUM, "AutoModelFor" + task, folder, text, method],
            }
            compare(f"{name}, {method} over {tokens} tokens", commands, runs=1)


if __name__ == "__main__":
    main()
