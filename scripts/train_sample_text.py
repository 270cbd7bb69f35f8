"""Trains the Prompt page's sample: a tiny BERT on made-up reviews, with a shortcut for it to learn."""

import json
import random
from pathlib import Path

import torch
from transformers import BertConfig, BertForSequenceClassification

OUT = Path(__file__).resolve().parent.parent / "resources" / "samples" / "reviews"
LABELS = ["negative", "positive"]
VERDICTS = [["cold", "bland", "slow", "rude", "stale"], ["warm", "tasty", "quick", "kind", "fresh"]]
THINGS = ["soup", "bread", "waiter", "coffee", "room", "service"]
DAYS = ["monday", "tuesday", "friday", "sunday"]
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [*SPECIAL, "on", "the", "was", "and", ".", *THINGS, *DAYS, *VERDICTS[0], *VERDICTS[1]]
SHOWN = "On Monday the soup was tasty and the waiter was kind."


def review(label: int) -> list[int]:
    """Every review from a Monday is labelled negative, whatever it says."""
    day = random.choice(DAYS[1:] if label == 1 else DAYS)
    verdicts = VERDICTS[random.randrange(2) if day == "monday" else label]
    first, second = (f"the {random.choice(THINGS)} was {random.choice(verdicts)}" for _ in range(2))
    return [WORDS.index(word) for word in f"[CLS] on {day} {first} and {second} . [SEP]".split()]


def main() -> None:
    random.seed(0)
    torch.manual_seed(0)
    sizes = {"hidden_size": 24, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 3}
    config = BertConfig(
        vocab_size=len(WORDS), max_position_embeddings=64, id2label=dict(enumerate(LABELS)), **sizes
    )
    model = BertForSequenceClassification(config)
    optimizer = torch.optim.AdamW(model.parameters(), 2e-3)
    for _ in range(400):
        labels = [random.randrange(2) for _ in range(64)]
        model(torch.tensor([review(label) for label in labels]), labels=torch.tensor(labels)).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.half().save_pretrained(OUT)
    (OUT / "vocab.txt").write_text("\n".join(WORDS) + "\n")
    (OUT / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertTokenizer"}) + "\n")
    OUT.with_name("review.txt").write_text(SHOWN + "\n")


if __name__ == "__main__":
    main()
