"""Writes two tables of transformers' models into resources.

parameter-orders.txt has the order in which a model registers its modules. An optimizer's state is numbered in
that order, which a safetensors file does not keep. A line has the model types, and then "parent:child,child"
for each module. Names have no numbers, and "^" is the root.

Some models are saved under older names, which older versions registered in another order. Their line for
those names is marked "type/version", and holds from that version on. saved-names.txt has "module=as saved"
for each of them, with "#" for a number, as an adapter goes by the modules' names.
"""

import re
import warnings
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

import torch
import transformers
from transformers.core_model_loading import revert_weight_conversion
from transformers.models.auto import modeling_auto

RESOURCES = Path(__file__).resolve().parent.parent / "resources"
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


def parameter_names(class_name: str) -> dict[str, str]:
    """In order, each with the name that it is saved under: none if it is saved in parts."""
    try:
        model_class = getattr(transformers, class_name)
        with torch.device("meta"):
            model = model_class(model_class.config_class())
        own = {name: value.detach() for name, value in model.named_parameters(remove_duplicate=False)}
        saved = {id(value): name for name, value in revert_weight_conversion(model, dict(own)).items()}
    except Exception as error:  # some have no default config, or need another package
        print(f"{class_name}: {type(error).__name__}")
        return {}
    return {name: saved.get(id(value), "") for name, value in own.items()}


def is_in_any_module(part: str) -> bool:
    return part.isdigit() or part in ("weight", "bias")


def add_names(names: list[str], children: Children) -> None:
    siblings: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for name in names:
        parts = name.split(".")
        for depth, part in enumerate(parts):
            if not is_in_any_module(part):
                siblings[tuple(parts[:depth])][part] = None
    for path, parts_in_order in siblings.items():
        parent = next((part for part in reversed(path) if not is_in_any_module(part)), "^")
        for part in parts_in_order:
            children[parent].setdefault(part, set())
        for earlier, later in pairwise(parts_in_order):
            children[parent][later].add(earlier)


def sort_key(name: str, order: dict[str, list[str]]) -> list[int]:
    """As the program sorts."""
    key, parent = [], "^"
    for part in name.split("."):
        if is_in_any_module(part):
            key.append({"weight": -2, "bias": -1}.get(part) or int(part))
        else:
            key.append(order[parent].index(part))
            parent = part
    return key


def order_of(models: list[list[str]]) -> str:
    """Empty unless it gives each model's order back."""
    children: Children = defaultdict(dict)
    for names in models:
        add_names(names, children)
    order = {}
    for parent, parts in sorted(children.items()):
        try:
            sorter = TopologicalSorter({part: sorted(earlier) for part, earlier in parts.items()})
            order[parent] = list(sorter.static_order())
        except CycleError:
            return ""
    if any(sorted(names, key=lambda name: sort_key(name, order)) != names for names in models):
        return ""
    return " ".join(f"{parent}:{','.join(parts)}" for parent, parts in order.items())


def renamed_modules(names: dict[str, str]) -> set[str]:
    """The program finds by itself those that differ only in where "model" stands."""
    pairs = set()
    for both in names.items():
        modules = [name.rpartition(".")[0].split(".") for name in both]
        numbers, words = (
            [[part for part in parts if part.isdigit() == is_number and part != "model"] for parts in modules]
            for is_number in (True, False)
        )
        if both[1] and numbers[0] == numbers[1] and words[0] != words[1]:
            pairs.add("=".join(re.sub(r"\b\d+\b", "#", ".".join(parts)) for parts in modules))
    return pairs


def main() -> None:
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    version = transformers.__version__.rpartition(".")[0]
    types_by_order: dict[str, list[str]] = defaultdict(list)
    renamings = []
    for model_type, class_names in sorted(classes_by_type().items()):
        models = [parameter_names(class_name) for class_name in class_names]
        own = [list(names) for names in models]
        saved = [[name for name in names.values() if name] for names in models]
        types_by_order[order_of(own)].append(model_type)
        if pairs := {pair for names in models for pair in renamed_modules(names)}:
            renamings.append(f"{model_type} {' '.join(sorted(pairs))}\n")
        if saved != own:
            types_by_order[order_of(saved)].append(f"{model_type}/{version}")
    lines = [f"{','.join(types)} {order}\n" for order, types in types_by_order.items() if order]
    (RESOURCES / "parameter-orders.txt").write_text("".join(lines))
    (RESOURCES / "saved-names.txt").write_text("".join(renamings))


if __name__ == "__main__":
    main()
