"""BLEU with chrF, and stemmed ROUGE, as whole processes, beside sacreBLEU and rouge-score."""

import itertools
import os
import sys
import tempfile
from pathlib import Path

from measure import PROGRAM, Command, compare

ROUGE_SCORE = """
import sys
from rouge_score import rouge_scorer

scorer = rouge_scorer.RougeScorer(["rouge1", "rouge2", "rougeL", "rougeLsum"], use_stemmer=True)
pairs = zip(open(sys.argv[1]), open(sys.argv[2]))
print(sum(scorer.score(reference, candidate)["rougeL"].fmeasure for candidate, reference in pairs))
"""


def repeated(source: Path, count: int, folder: Path) -> Path:
    # Each line ends in its number, or sacreBLEU's cache of tokenized lines would do the work.
    lines = itertools.cycle(source.read_text().removesuffix("\n").split("\n"))
    path = folder / f"{count}-{source.name}"
    path.write_text("".join(f"{next(lines)} {number}\n" for number in range(count)))
    return path


def main() -> None:
    ted = Path(os.environ["TENSORLOUPE_CORPUS"]) / "text" / "ted-sk-en"
    with tempfile.TemporaryDirectory() as scratch:
        candidate, reference = (
            repeated(ted / name, 100_000, Path(scratch)) for name in ("nmt.txt", "ref.txt")
        )
        ours: Command = [PROGRAM, "compare", candidate, "--ref", reference]
        sacrebleu: Command = [sys.executable, "-m", "sacrebleu", reference, "-i", candidate]
        compare(
            "BLEU with chrF, 100,000 segments",
            {
                "tensorloupe": [*ours, "--metrics", "bleu,chrf"],
                "sacreBLEU": [*sacrebleu, "-m", "bleu", "chrf"],
            },
            runs=1,
        )
        compare(
            "Stemmed ROUGE, 100,000 segments",
            {
                "tensorloupe": [*ours, "--metrics", "rouge", "--stem", "--rouge-tokenizer", "ascii"],
                "rouge-score": [sys.executable, "-c", ROUGE_SCORE, candidate, reference],
            },
            runs=1,
        )


if __name__ == "__main__":
    main()
