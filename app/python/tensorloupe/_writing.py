"""Writes a script's objects as the files that the program reads."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._document import Document
from ._exporting import export, on_cpu, unwrapped
from ._kinds import is_array, is_instance, is_list_of, is_module, is_path, is_tensor, is_texts, is_tokenizer
from ._vision import Settings, are_pictures, write_vision

__all__ = ["Settings", "paths_among", "write"]

NOT_VISION = "they are for a model with pictures"


def paths_among(objects: Sequence[Any], settings: Settings) -> list[str]:
    """All of them, made absolute, if they name files. Two sentences are a candidate and its reference."""
    if not all(map(is_path, objects)):
        return []
    names = [os.fspath(each) for each in objects]
    missing = [name for name in names if not name.startswith("hf:") and not os.path.exists(name)]  # noqa: PTH110 - a sentence may be too long for Path
    if len(missing) == len(names) == 2 and all(isinstance(each, str) and " " in each for each in objects):
        return []
    if missing:
        raise FileNotFoundError(
            f"There is no file or folder at {missing[0]}. Give texts as lists of strings."
        )
    settings.refuse("for files, set them in the window or on the command line")
    return [name if name.startswith("hf:") else str(Path(name).absolute()) for name in names]


def plain(value: Any) -> Any:
    """Containers that need no class to be read, with views cut loose from their storage."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    if is_tensor(value) and not value.is_sparse and value.untyped_storage().nbytes() > value.nbytes:
        return value.detach().to("cpu", copy=True)
    return value


def write_data(value: Any, path: Path) -> str:
    """`path` has no extension yet."""
    value = plain(unwrapped(value).state_dict() if is_module(value) else value)
    arrays = value.values() if isinstance(value, dict) else [value]
    if arrays and all(is_array(each) and not is_tensor(each) for each in arrays):
        import numpy

        if isinstance(value, dict):
            numpy.savez(path.with_suffix(".npz"), **{str(key): each for key, each in value.items()})
            return f"{path}.npz"
        numpy.save(path.with_suffix(".npy"), value, allow_pickle=False)
        return f"{path}.npy"
    import torch

    torch.save(value, path.with_suffix(".pt"))
    return f"{path}.pt"


def write_tokenizer(tokenizer: Any, folder: Path) -> str:
    if is_path(tokenizer):
        return str(Path(tokenizer).absolute())
    if hasattr(tokenizer, "save_pretrained"):
        tokenizer.save_pretrained(folder)
        return str(folder)
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder / "tokenizer.json")


def write_adapter(model: Any, folder: Path) -> tuple[dict[str, Any], Path]:
    """Returns the base's weights as they are in memory, which may not be as they are on the hub."""
    states = model.get_model_status()
    if len(states.active_adapters) != 1 or states.merged_adapters or states.enabled is not True:
        raise ValueError("A PEFT model is shown with one adapter that is active, enabled and not merged.")
    (name,) = states.active_adapters
    model.save_pretrained(folder, selected_adapters=[name], save_embedding_layers=False)
    weights = {
        key.replace(".base_layer.", ".").replace(".original_module.", "."): value
        for key, value in model.get_base_model().state_dict().items()
        if ".lora_" not in key and ".modules_to_save." not in key
    }
    return weights, folder if name == "default" else folder / name


def write_text_model(model: Any, tokenizer: Any, folder: Path) -> dict[str, str]:
    if not hasattr(model, "save_pretrained") or not hasattr(tokenizer, "save_pretrained"):
        raise TypeError("A text model and its tokenizer must come from transformers or PEFT.")
    files = {"model": str(folder / "model")}
    if is_instance(model, "peft", "PeftModel"):
        weights, adapter = write_adapter(model, folder / "adapter")
        model.get_base_model().save_pretrained(files["model"], state_dict=weights)
        files["adapter"] = str(adapter)
    else:
        model.save_pretrained(files["model"])
    tokenizer.save_pretrained(files["model"])
    return files


def write_batch(batch: Any, tokenizer: Any, model: Any, folder: Path) -> Document:
    named = {"input_ids": batch} if is_array(batch) else batch
    document = Document(folder, "batch", "batch check", {"file": [write_data(named, folder / "batch")]})
    if model is not None:
        document.named_files = write_text_model(unwrapped(model), tokenizer, folder)
    elif tokenizer is not None:
        document.named_files = {"vocab": write_tokenizer(tokenizer, folder / "tokenizer")}
    return document


def write_prompt(model: Any, tokenizer: Any, text: str, folder: Path) -> Document:
    files = write_text_model(unwrapped(model), tokenizer, folder)
    (folder / "text.jsonl").write_text(json.dumps({"text": text}) + "\n")
    document = Document(
        folder, "prompt", "attribute", {"model": [files.pop("model")]}, files, {"typed": text}
    )
    document.terminal_only = [str(folder / "text.jsonl")]
    return document


def references_by_sentence(references: Any, count: int) -> list[list[str]]:
    """evaluate takes a list for each sentence, and sacreBLEU one for each set of references."""
    if is_texts(references):
        references = [[each] for each in references]
    elif all(len(each) == count for each in references):
        if len(references) == count > 1:
            raise ValueError(
                f"{count} lists of {count} references could be by sentence or by set. "
                "Write each set to a file, and show the paths."
            )
        references = list(zip(*references, strict=True))
    if len(references) != count:
        raise ValueError(f"There are {count} candidates, and references for {len(references)}.")
    return [list(each) for each in references]


def write_texts(candidates: Sequence[str], references: Any, folder: Path) -> Document:
    path = folder / "texts.jsonl"
    with path.open("w") as file:
        for candidate, others in zip(
            candidates, references_by_sentence(references, len(candidates)), strict=True
        ):
            file.write(json.dumps({"candidate": candidate, "references": others}) + "\n")
    return Document(folder, "text", "compare", {"candidate": [str(path)]})


def write_graph(model: Any, inputs: Sequence[Any], folder: Path) -> Document:
    import numpy
    import torch

    keywords = dict(inputs[0]) if len(inputs) == 1 and isinstance(inputs[0], Mapping) else {}
    name = next(iter(keywords), None)
    first = on_cpu(torch.as_tensor(inputs[0] if name is None else keywords.pop(name)))
    exported = export(model, folder, first, name=name, others=inputs[1:], keywords=keywords)
    numpy.save(folder / "input.npy", first.numpy())
    return Document(
        folder, "model", "model", {"model": [str(exported)], "input": [str(folder / "input.npy")]}
    )


def write_checkpoints(objects: Sequence[Any], folder: Path) -> Document:
    def name_of(value: Any) -> str:
        return (
            type(unwrapped(value)).__name__ if is_module(value) else "tensor" if is_array(value) else "state"
        )

    names = ["a", "b"] if len(objects) == 2 else [name_of(objects[0])]
    paths = [write_data(value, folder / name) for value, name in zip(objects, names, strict=True)]
    document = Document(
        folder, "checkpoint", "diff" if len(paths) == 2 else "inspect", {"checkpoints": paths}
    )
    document.terminal_only = [] if len(paths) == 2 else ["--stats", "--check"]
    return document


def is_batch(thing: Any) -> bool:
    sample = thing[0] if is_list_of(thing, lambda each: isinstance(each, Mapping)) else thing
    return isinstance(sample, Mapping) and any(key in sample for key in ("input_ids", "attention_mask"))


def is_data(thing: Any) -> bool:
    return is_array(thing) or isinstance(thing, Mapping) or is_list_of(thing, is_data)


def write_with_tokenizer(objects: Sequence[Any], folder: Path) -> Document | None:
    tokenizers = [each for each in objects if is_tokenizer(each)]
    models = [each for each in objects if is_module(each)]
    rest = [each for each in objects if not is_tokenizer(each) and not is_module(each)]
    if len(tokenizers) != 1 or len(models) > 1 or len(rest) > 1:
        return None
    if models and (not rest or isinstance(rest[0], str)):
        return write_prompt(models[0], tokenizers[0], rest[0] if rest else "", folder)
    is_ids = bool(rest) and (is_data(rest[0]) or isinstance(rest[0], (list, tuple)))
    return write_batch(rest[0], tokenizers[0], models[0] if models else None, folder) if is_ids else None


def write_by_kind(objects: Sequence[Any], settings: Settings, folder: Path) -> Document | None:
    first, others = objects[0], objects[1:]
    if any(map(is_tokenizer, objects)):
        settings.refuse(NOT_VISION)
        return write_with_tokenizer(objects, folder)
    if is_module(first) and others and are_pictures(unwrapped(first), others[0]):
        return write_vision(unwrapped(first), others[0], others[1:], settings, folder)
    settings.refuse(NOT_VISION)
    if is_module(first) and others and (is_array(others[0]) or isinstance(others[0], Mapping)):
        return write_graph(unwrapped(first), others, folder)
    if len(others) == 1 and isinstance(first, str) and isinstance(others[0], str):
        return write_texts([first], [others[0]], folder)
    if len(others) == 1 and is_texts(first) and (is_texts(others[0]) or is_list_of(others[0], is_texts)):
        return write_texts(first, others[0], folder)
    if is_batch(first) and len(others) <= 1 and all(map(is_path, others)):
        return write_batch(first, others[0] if others else None, None, folder)
    if len(objects) <= 2 and all(is_data(each) or is_module(each) for each in objects):
        return write_checkpoints(objects, folder)
    return None


def write(objects: Sequence[Any], settings: Settings, folder: Path) -> Document:
    document = write_by_kind(objects, settings, folder)
    if document is None:
        raise TypeError(
            f"({', '.join(type(each).__name__ for each in objects)}) cannot be shown. Give (model, picture), "
            "(model, inputs...), (model, tokenizer, text), (batch, tokenizer), (candidates, references), "
            "one or two state dicts, a tensor, or paths."
        )
    document.write_workspace(seen_from=folder)
    return document
