"""Checking a large batch beside PyTorch, and the tokenizers beside `tokenizers`, as whole processes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import PROGRAM, compare
from text import repeated

MAKE_BATCH = """
import sys, torch

mask = torch.arange(8192) < torch.randint(100, 8193, (512, 1))
ids = torch.randint(3, 50000, (512, 8192)) * mask
labels, positions = ids.masked_fill(~mask, -100), mask.cumsum(1) - 1
batch = {"input_ids": ids, "attention_mask": mask.long(), "labels": labels, "position_ids": positions}
torch.save(batch, sys.argv[1])
"""

# The four checks that a user would write. Ours makes many more.
CHECK = """
import sys, torch

batch = torch.load(sys.argv[1], mmap=True)
ids, kept, labels = batch["input_ids"], batch["attention_mask"].bool(), batch["labels"]
print((kept[:, 1:] & ~kept[:, :-1]).any(1).sum(), ((labels != -100) & ~kept).sum())
print(((labels != ids) & kept).sum(), ((batch["position_ids"] != kept.cumsum(1) - 1) & kept).sum())
"""

# Its fastest call, which works out no offsets. Ours always does.
TOKENIZERS = """
import sys
from tokenizers import Tokenizer

lines = open(sys.argv[2]).read().splitlines()
print(sum(map(len, Tokenizer.from_file(sys.argv[1]).encode_batch_fast(lines))))
"""

FETCH = "import sys, huggingface_hub as hub; print(hub.hf_hub_download(sys.argv[1], 'tokenizer.json'))"


def main() -> None:
    ted = Path(os.environ["TENSORLOUPE_CORPUS"]) / "text" / "ted-sk-en" / "ref.txt"
    with tempfile.TemporaryDirectory() as scratch:
        batch = Path(scratch) / "batch.pt"
        subprocess.run([sys.executable, "-c", MAKE_BATCH, batch], check=True)
        compare(
            "Checking 512 x 8,192",
            {
                "tensorloupe": [PROGRAM, "batch", "check", batch],
                "PyTorch": [sys.executable, "-c", CHECK, batch],
            },
            runs=3,
        )
        report: list[str | Path] = [PROGRAM, "batch", "build", "--report", "--vocab"]
        lines = repeated(ted, 200_000, Path(scratch))
        for model in ("google-bert/bert-base-uncased", "openai-community/gpt2", "google-t5/t5-small"):
            file = subprocess.check_output([sys.executable, "-c", FETCH, model], text=True).strip()
            commands: dict[str, list[str | Path]] = {
                "tensorloupe": [*report, file, lines],
                "tokenizers": [sys.executable, "-c", TOKENIZERS, file, lines],
            }
            compare(f"{model}, 200,000 lines", commands, runs=1)


if __name__ == "__main__":
    main()
