"""Decoding beside pytorch-crf, and scoring beside seqeval."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import PROGRAM, compare

MAKE_SCORES = """
import sys, torch, torchcrf

torch.save({"emissions": torch.randn(10000, 50, 17), **torchcrf.CRF(17).state_dict()}, sys.argv[1])
"""

PYTORCH_CRF = """
import sys, torch, torchcrf

saved = torch.load(sys.argv[1])
emissions = saved.pop("emissions")
crf = torchcrf.CRF(17, batch_first=True).requires_grad_(False)
crf.load_state_dict(saved)
for batch in emissions.split(256):
    paths = crf.decode(batch)
    if sys.argv[2] == "marginals":  # the gradient of log Z
        steps = batch.transpose(0, 1).clone().requires_grad_()
        crf._compute_normalizer(steps, torch.ones(steps.shape[:2], dtype=torch.bool)).sum().backward()
"""

SEQEVAL = """
import sys
from seqeval.metrics import classification_report

rows = [[line.split() for line in block.splitlines()] for block in open(sys.argv[1]).read().split("\\n\\n")]
print(classification_report(*([[line[column] for line in row] for row in rows] for column in (-2, -1))))
"""


def main() -> None:
    conll = Path(os.environ["TENSORLOUPE_CORPUS"]) / "tagging" / "wnut17-spinningbytes.conll"
    with tempfile.TemporaryDirectory() as scratch:
        scores, tagged = Path(scratch) / "scores.pt", Path(scratch) / "tagged.conll"
        subprocess.run([sys.executable, "-c", MAKE_SCORES, scores], check=True)
        ours: list[str | Path] = [PROGRAM, "tag", "decode", scores, "--json"]
        peer: list[str | Path] = [sys.executable, "-c", PYTORCH_CRF, scores]
        compare(
            "Paths of 10,000 x 50 x 17",
            {"tensorloupe": [*ours, "--paths-only"], "pytorch-crf": [*peer, "paths"]},
            runs=3,
        )
        compare("With marginals", {"tensorloupe": ours, "pytorch-crf": [*peer, "marginals"]}, runs=3)
        tagged.write_text((conll.read_text().strip() + "\n\n") * 43)
        compare(
            "Scoring a million tokens",
            {
                "tensorloupe": [PROGRAM, "tag", "score", tagged],
                "seqeval": [sys.executable, "-c", SEQEVAL, tagged],
            },
            runs=3,
        )


if __name__ == "__main__":
    main()
