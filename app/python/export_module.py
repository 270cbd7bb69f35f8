"""Builds a model in the user's own Python, loads its weights strictly, and saves it with torch.export.

tensorloupe runs this with a folder that holds request.json and model.safetensors. The user's checkpoint
is never opened here, so its pickle never runs. It adds model.pt2 and made.json to the folder.
"""

from __future__ import annotations

import json
import os
import re
import struct
import sys
import threading
import traceback
import warnings
from pathlib import Path
from typing import Any

from file_guard import FileGuard
from module_building import RefusalError, build_module

LONGEST_SIDE = 2048
DTYPES = {
    "F64": "float64",
    "F32": "float32",
    "F16": "float16",
    "BF16": "bfloat16",
    "I64": "int64",
    "I32": "int32",
    "I16": "int16",
    "I8": "int8",
    "U8": "uint8",
    "BOOL": "bool",
}


def end_with_parent() -> None:
    parent = os.dup(0)

    def wait() -> None:
        os.read(parent, 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)


def read_weights(path: Path) -> dict[str, Any]:
    import torch

    with path.open("rb") as file:
        (length,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(length))
        header.pop("__metadata__", None)
        weights = {}
        for name, entry in header.items():
            start, end = entry["data_offsets"]
            file.seek(8 + length + start)
            dtype = getattr(torch, DTYPES[entry["dtype"]])
            data = bytearray(file.read(end - start))
            flat = torch.frombuffer(data, dtype=dtype) if data else torch.empty(0, dtype=dtype)
            weights[name] = flat.reshape(entry["shape"])
    return weights


def build_with_timm(config: dict[str, Any]) -> Any:
    import timm

    name = config["architecture"]
    if not timm.is_model(name) or ":" in name:
        raise RefusalError(f"timm {timm.__version__} has no model named {name}")
    arguments = dict(config.get("model_args", {}))
    for key in ("num_classes", "global_pool"):
        if key in config:
            arguments.setdefault(key, config[key])
    data = config.get("pretrained_cfg", config)
    shape = {key: data[key] for key in ("input_size", "fixed_input_size") if key in data}
    arguments.setdefault("in_chans", shape.get("input_size", [3])[0])
    return timm.create_model(name, pretrained=False, pretrained_cfg_overlay=shape, **arguments)


def build_with_transformers(config: dict[str, Any], folder: Path) -> Any:
    """Its loader renames the keys of older checkpoints, so it reads the weights too."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    import transformers

    # No config may choose code, or have a backbone downloaded.
    kept = {key: value for key, value in config.items() if not re.search("implementation|auto_map", key)}
    if "use_pretrained_backbone" in kept:
        kept["use_pretrained_backbone"] = False
    (folder / "config.json").write_text(json.dumps(kept))
    name = (config.get("architectures") or ["AutoModel"])[0]
    if not hasattr(transformers, name):
        raise RefusalError(f"transformers {transformers.__version__} has no model named {name}")
    model, misfits = getattr(transformers, name).from_pretrained(
        str(folder), output_loading_info=True, trust_remote_code=False, attn_implementation="eager"
    )
    missing = set(misfits["missing_keys"])
    if missing and all(key.startswith("pooler.") for key in missing):
        model.pooler = None
        missing = set()
    unused = {key for key in misfits["unexpected_keys"] if not key.endswith("num_batches_tracked")}
    for fault, keys in (("lack", missing), ("have the unused", unused)):
        if keys:
            raise RefusalError(f"for {name}, the weights {fault} {some_of(sorted(keys))}")
    return model


def some_of(names: list[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


def container_of(name: str) -> str:
    return name[: name.rfind("/") + 1]


def load_strictly(model: Any, weights: dict[str, Any], request: dict[str, Any]) -> list[str]:
    """Returns the prefixes under which the checkpoint holds the whole model, the loaded one first."""
    keys = [key for key in model.state_dict() if not key.endswith("num_batches_tracked")]
    key_set = set(keys)
    matches: dict[str, int] = {}
    for name in request["tensors"]:
        for start in [0, *(separator.end() for separator in re.finditer("[./]", name))]:
            if name[start:] in key_set:
                matches[name[:start]] = matches.get(name[:start], 0) + 1
    whole = [prefix for prefix, count in matches.items() if count == len(keys)]
    nearest = max(matches, key=lambda each: matches[each], default=container_of(request["tensors"][0]))
    prefix = request.get("prefix", whole[0] if whole else nearest)
    harmless = set(request["harmless"])
    own = {name[len(prefix) :]: name for name in weights if name.startswith(prefix)}
    model.load_state_dict(
        {key: weights[name] for key, name in own.items() if key in key_set or name not in harmless}
    )
    unused = [
        name
        for name in request["tensors"]
        if name not in harmless
        and not any(name.startswith(each) for each in [prefix, *whole])
        # Under its other keys a checkpoint keeps statistics and histories.
        and (container_of(name) == container_of(prefix) or name.endswith("weight"))
    ]
    if unused and not request["ignores_unused"]:
        raise RefusalError(
            f"no part of {type(model).__name__} takes {some_of(unused)}\n"
            "If the output does not depend on them, assume unused-weights=ignore."
        )
    return [prefix, *(each for each in whole if each != prefix)]


class Trials:
    """Runs a model on blank inputs, and notes how many features its first misfitting layer got."""

    def __init__(self, model: Any) -> None:
        import torch

        self.model = model
        self.first_error: Exception | None = None
        self.given = self.wanted = 0
        self.has_misfitted = False
        linears = [module for module in model.modules() if isinstance(module, torch.nn.Linear)]
        self.hooks = [linear.register_forward_pre_hook(self.watch) for linear in linears]

    def watch(self, linear: Any, inputs: tuple[Any, ...]) -> None:
        if inputs:
            self.note(given=inputs[0].shape[-1], wanted=linear.in_features)

    def note(self, given: int, wanted: int) -> None:
        if self.given == self.wanted:
            self.given, self.wanted = given, wanted
            self.has_misfitted |= given != wanted

    def runs(self, shape: list[int]) -> bool:
        import torch

        self.given = self.wanted = 0
        try:
            with torch.no_grad():
                output = self.model(torch.zeros(shape))
        except Exception as error:
            self.first_error = self.first_error or error
            if found := re.search(r"shape '\[-?1, (\d+)\]' is invalid for input of size (\d+)", str(error)):
                self.note(given=int(found[2]), wanted=int(found[1]))
            return False
        if isinstance(output, torch.Tensor) and output.dim() > 1 and len(output) > 1:
            self.note(given=len(output), wanted=1)  # x.view(-1, n) made more rows of a picture too large
            return False
        return True

    def other_shapes(self, channels: int) -> list[list[int]]:
        """A perceptron's, or else those of every side, the roundest first."""
        first = next(each for each in self.model.parameters() if each.dim() > 1)
        if first.dim() == 2:
            length = first.shape[1]
            sides = {colours: round((length / colours) ** 0.5) for colours in (1, 3)}
            squares = [[1, colours, side, side] for colours, side in sides.items()]
            return [*(each for each in squares if each[1] * each[2] ** 2 == length), [1, length]]
        every = [side for step in (100, 50, 32, 10, 4, 1) for side in range(step, LONGEST_SIDE // 2, step)]
        return [[1, channels, side, side] for side in dict.fromkeys(every)]

    def first_fitting(self, shapes: list[list[int]]) -> list[int] | None:
        least, most = 1, LONGEST_SIDE
        for shape in shapes:
            is_square = len(shape) == 4 and shape[2] == shape[3]
            if is_square and not least <= shape[2] <= most:
                continue
            if self.runs(shape):
                return shape
            if is_square and self.given > self.wanted:
                most = shape[2] - 1
            elif is_square and self.given < self.wanted and self.given != shape[3]:
                least = shape[2] + 1
        return None


def find_input(model: Any, shapes: list[list[int]]) -> list[int]:
    trials = Trials(model)
    found = trials.first_fitting(shapes)
    if found is None and len(shapes) > 1 and trials.has_misfitted:
        found = trials.first_fitting(trials.other_shapes(shapes[-1][1]))
    for hook in trials.hooks:
        hook.remove()
    if found is None:
        raise trials.first_error or RefusalError("the model gives several rows for one picture")
    return found


def stamps_of_sources(opened: set[str], folder: Path) -> dict[str, list[int]]:
    """Of the user's files, and of one file for each installed package. A change outdates the export."""
    installed = re.compile(r"/(site|dist)-packages/(?![^/]+/__init__\.py$)")
    elsewhere = ("/proc/", "/sys/", "/dev/", "/etc/", str(folder), f"{Path(os.__file__).parent}/")
    modules = [vars(module).get("__file__") for module in list(sys.modules.values()) if module is not None]
    stamps = {}
    for name in {*opened, *(each for each in modules if isinstance(each, str))}:
        file = Path(name).absolute()
        path = str(file)
        is_own = "-packages/" in path or not path.startswith(elsewhere)
        if is_own and not installed.search(path) and file.suffix != ".pyc" and file.is_file():
            stamps[path] = [file.stat().st_size, file.stat().st_mtime_ns]
    return stamps


def open_sizes(model: Any) -> Any:
    """DETR keeps a photo's proportions, and would be exported again for each. Its graph suits any size."""
    import torch

    if type(model).__name__ != "DetrForObjectDetection" or not hasattr(torch.export.Dim, "AUTO"):
        return None
    return (dict.fromkeys((2, 3), torch.export.Dim.AUTO),)


def guard_against_scripts(folder: Path) -> FileGuard:
    """The user's file may import another that trains and saves."""
    import torch

    def refuse_training(*_arguments: Any, **_keywords: Any) -> None:
        raise RuntimeError('importing this would train a model. Put that under `if __name__ == "__main__":`')

    guard = FileGuard(folder)
    guard.install()
    guard.cover(torch, "save")
    torch.autograd.backward = refuse_training
    os.environ.update(MPLBACKEND="Agg", WANDB_MODE="disabled")
    return guard


def drop_check_of_normalize() -> None:
    """torchvision's looks for a deviation of zero, and export stops at any branch on a tensor's values."""
    import torch

    def normalize(tensor: Any, mean: Any, std: Any, inplace: bool = False) -> Any:
        mean, std = (torch.as_tensor(each, dtype=tensor.dtype).reshape(-1, 1, 1) for each in (mean, std))
        return (tensor - mean) / std

    if module := sys.modules.get("torchvision.transforms._functional_tensor"):
        vars(module)["normalize"] = normalize


def export(folder: Path) -> None:
    import torch

    request = json.loads((folder / "request.json").read_text())
    opened: set[str] = set()

    def note_opening(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], (str, Path)) and arguments[1] in ("r", "rb"):
            opened.add(str(arguments[0]))

    sys.addaudithook(note_opening)
    guard = guard_against_scripts(folder)
    notes: list[str] = []
    prefixes: list[str] = []
    if request["library"] == "transformers":
        model = build_with_transformers(request["config"], folder)
    else:
        is_timm = request["library"] == "timm"
        model = build_with_timm(request["config"]) if is_timm else build_module(request, guard, notes)
        prefixes = load_strictly(model, read_weights(folder / "model.safetensors"), request)
    model = model.to("cpu", torch.float32).eval()
    shape = find_input(model, request["shapes"])
    sources = stamps_of_sources(opened, folder)
    drop_check_of_normalize()
    program = torch.export.export(
        model, (torch.zeros(shape),), dynamic_shapes=open_sizes(model), strict=False
    )
    torch.export.save(program, str(folder / "model.pt2"))
    made = {
        "title": type(model).__name__,
        "prefixes": prefixes,
        "sources": sources,
        "notes": sorted(set(notes)),
    }
    (folder / "made.json").write_text(json.dumps(made))


def report(error: BaseException, folder: Path) -> None:
    """Writes Python's own words, and of the traceback the user's frames."""
    if isinstance(error, RefusalError):
        words, frames = str(error), []
    else:
        words = "".join(traceback.format_exception_only(type(error), error))
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if Path(frame.filename).parent != folder and not re.search("-packages/|^<", frame.filename)
        ]
    failure = {"words": words.strip(), "traceback": "".join(traceback.format_list(frames[-6:]))}
    (folder / "failure.json").write_text(json.dumps(failure))


def main() -> None:
    folder = Path(sys.argv[1])
    sys.dont_write_bytecode = True  # nothing is written beside the user's files
    warnings.simplefilter("ignore")
    end_with_parent()
    try:
        export(folder)
    except BaseException as error:  # also a SystemExit
        report(error, folder)
        os._exit(1)
    os._exit(0)  # the user's code may have left threads running


if __name__ == "__main__":
    main()
