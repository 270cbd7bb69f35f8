"""Writes resources/parameter-orders.txt: the order in which transformers' models register their modules.

An optimizer's state is numbered in that order, and a safetensors file does not keep it. A line has the
model types, and then "parent:child,child" for each module. Names have no numbers, and "^" is the root.
"""

import warnings
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

import torch
import transformers
from transformers.models.auto import modeling_auto

OUTPUT = Path(__file__).resolve().parent.parent / "resources" / "parameter-orders.txt"
TASKS = [
    "CAUSAL_LM",
    "MASKED_LM",
    "SEQ_TO_SEQ_CAUSAL_LM",
    "SEQUENCE_CLASSIFICATION",
    "TOKEN_CLASSIFICATION",
    "QUESTION_ANSWERING",
    "IMAGE_CLASSIFICATION",
    "OBJECT_DETECTION",
    "SEMANTIC_SEGMENTATION",
    "SPEECH_SEQ_2_SEQ",
    "CTC",
    "AUDIO_CLASSIFICATION",
    "ZERO_SHOT_IMAGE_CLASSIFICATION",
]

# For each module's name: its children, with those that come just before each.
Children = dict[str, dict[str, set[str]]]


def classes_by_type() -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for task in TASKS:
        for model_type, names in getattr(modeling_auto, f"MODEL_FOR_{task}_MAPPING_NAMES").items():
            found[model_type].append(names if isinstance(names, str) else names[0])
    return found


def add_model(model: torch.nn.Module, children: Children) -> None:
    siblings: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for name, _ in model.named_parameters(remove_duplicate=False):
        parts = name.split(".")
        for depth, part in enumerate(parts):
            if not part.isdigit() and part not in ("weight", "bias"):
                siblings[tuple(parts[:depth])][part] = None
    for path, names in siblings.items():
        parent = next((part for part in reversed(path) if not part.isdigit()), "^")
        for name in names:
            children[parent].setdefault(name, set())
        for earlier, later in pairwise(names):
            children[parent][later].add(earlier)


def order_of(class_names: list[str]) -> str:
    children: Children = defaultdict(dict)
    for class_name in class_names:
        try:
            model_class = getattr(transformers, class_name)
            config = model_class.config_class()
            with torch.device("meta"):
                add_model(model_class(config), children)
        except Exception as error:  # some have no default config, or need another package
            print(f"{class_name}: {type(error).__name__}")
    entries = []
    for parent, names in sorted(children.items()):
        try:
            sorter = TopologicalSorter({name: sorted(earlier) for name, earlier in names.items()})
            entries.append(f"{parent}:{','.join(sorter.static_order())}")
        except CycleError:
            return ""
    return " ".join(entries)


def main() -> None:
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    types_by_order: dict[str, list[str]] = defaultdict(list)
    for model_type, class_names in sorted(classes_by_type().items()):
        if order := order_of(class_names):
            types_by_order[order].append(model_type)
    OUTPUT.write_text("".join(f"{','.join(types)} {order}\n" for order, types in types_by_order.items()))


if __name__ == "__main__":
    main()
