"""A vision model with its pictures."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ._document import Document
from ._exporting import export, on_cpu
from ._kinds import is_array, is_image_processor, is_list_of, is_path, is_pil_image

CHANNEL_COUNTS = (1, 3, 4)
LARGEST_OWN_SIDE = 512
USUAL_SIDES = (224, 32, 28, 64, 128, 256, 96, 299, 384)


@dataclass(frozen=True)
class Settings:
    labels: Sequence[str] | None = None
    mean: Sequence[float] | None = None
    std: Sequence[float] | None = None
    size: int | tuple[int, int] | None = None

    def refuse(self, reason: str, names: Sequence[str] = ("labels", "mean", "std", "size")) -> None:
        if given := [name + "=" for name in names if getattr(self, name) is not None]:
            raise TypeError(f"{', '.join(given)} cannot be used here: {reason}.")


def is_photo(thing: Any) -> bool:
    return is_path(thing) or is_pil_image(thing) or (is_array(thing) and holds_pixels(thing))


def holds_pixels(array: Any) -> bool:
    """Bytes, or fractions with the channels last. Any other array is an input that is prepared already."""
    has_channels_last = array.ndim == 3 and array.shape[2] in CHANNEL_COUNTS and array.shape[0] > 4
    return has_channels_last or (str(array.dtype).endswith("uint8") and array.ndim in (2, 3))


def is_prepared(thing: Any) -> bool:
    if not is_array(thing) or "float" not in str(thing.dtype) or holds_pixels(thing):
        return False
    return bool(thing.ndim == 4 or (thing.ndim == 3 and thing.shape[0] in CHANNEL_COUNTS))


def are_pictures(model: Any, thing: Any) -> bool:
    """A sequence model's [1, T, C] has the shape of a grey picture."""
    if is_prepared(thing):
        return bool(thing.ndim == 4 or first_convolution(model) is not None)
    return is_photo(thing) or is_list_of(thing, is_photo)


def first_convolution(model: Any) -> Any:
    import torch

    return next((each for each in model.modules() if isinstance(each, torch.nn.Conv2d)), None)


def write_photo(photo: Any, path: Path) -> Path:
    if is_path(photo):
        return Path(photo).absolute()
    if is_array(photo):
        import torch
        from PIL import Image

        pixels = on_cpu(torch.as_tensor(photo.copy() if hasattr(photo, "copy") else photo))
        if pixels.dtype != torch.uint8:
            if not pixels.is_floating_point() or not 0 <= pixels.min() <= pixels.max() <= 1:
                raise ValueError(
                    "An array with its channels last must hold bytes, or values from 0 to 1. "
                    "Give a normalised input as [C, H, W]."
                )
            pixels = (pixels * 255).round().byte()
        if pixels.dim() == 3 and pixels.shape[0] in CHANNEL_COUNTS:
            pixels = pixels.permute(1, 2, 0)
        photo = Image.fromarray(pixels.squeeze(-1).contiguous().numpy())
    (photo.convert("RGB") if photo.mode in ("CMYK", "YCbCr") else photo).save(path)
    return path


def size_of_first(photo: Path) -> tuple[int, int] | None:
    from PIL import Image

    if not photo.exists():
        raise FileNotFoundError(f"There is no picture or folder at {photo}.")
    for candidate in sorted(photo.rglob("*")) if photo.is_dir() else [photo]:
        if candidate.suffix.lower() in Image.registered_extensions() and not candidate.name.startswith("."):
            with Image.open(candidate) as image:
                return image.height, image.width
    return None


def shapes_to_try(model: Any, photo: Path, size: int | tuple[int, int] | None) -> list[tuple[int, ...]]:
    """The size that is given or stated. Else a small picture's own, and then the usual ones."""
    timm_input = getattr(model, "pretrained_cfg", {}).get("input_size")
    stated = (
        size or (timm_input and timm_input[1:]) or getattr(getattr(model, "config", None), "image_size", None)
    )
    if stated:
        sizes = [(stated, stated) if isinstance(stated, int) else tuple(stated)]
    else:
        own = size_of_first(photo)
        is_ready = own is not None and own[0] == own[1] and own[0] <= LARGEST_OWN_SIDE
        sizes = [
            *([own] if own and is_ready else []),
            *((side, side) for side in USUAL_SIDES),
            *([own] if own else []),
        ]
    convolution = first_convolution(model)
    channels = (3, 1) if convolution is None else (convolution.in_channels,)
    return [(1, count, *each) for each in sizes for count in channels]


def write_configs(model: Any, processors: Sequence[Any], folder: Path) -> None:
    """The program reads class names and preprocessing from those beside the export."""
    if cfg := getattr(model, "pretrained_cfg", None):
        config = {"architecture": cfg.get("architecture", ""), "pretrained_cfg": cfg}
        (folder / "config.json").write_text(json.dumps(config, default=str))
    elif hasattr(getattr(model, "config", None), "to_json_file"):
        model.config.to_json_file(folder / "config.json")
    for processor in processors:
        processor.save_pretrained(folder)


def write_prepared(inputs: Any, folder: Path) -> tuple[Any, list[Path]]:
    import numpy
    import torch

    batch = on_cpu(torch.as_tensor(inputs))
    batch = batch if batch.dim() == 4 else batch[None]
    digits = math.ceil(math.log10(max(len(batch), 2)))
    paths = [
        folder / ("input.npy" if len(batch) == 1 else f"input-{row:0{digits}}.npy")
        for row in range(len(batch))
    ]
    for path, one in zip(paths, batch, strict=True):
        numpy.save(path, one[None].numpy())
    return batch[:1], paths


def write_vision(
    model: Any, pictures: Any, others: Sequence[Any], settings: Settings, folder: Path
) -> Document:
    more_inputs = [each for each in others if not is_image_processor(each)]
    if any(is_photo(each) or hasattr(each, "save_pretrained") for each in more_inputs):
        raise TypeError("Give several pictures as one list: show(model, [first, second]).")
    if is_prepared(pictures):
        settings.refuse("a float tensor is taken as prepared already", ("size",))
        if settings.mean is settings.std is None and 0 <= pictures.min() <= pictures.max() <= 1:
            settings = replace(settings, mean=[0], std=[1])  # to draw it as it is
        if more_inputs and pictures.ndim == 4 and len(pictures) > 1:
            raise ValueError("A model with several inputs is shown on one sample. Give the first of each.")
        example, paths = write_prepared(pictures, folder)
        exported = export(model, folder, example, others=more_inputs)
    else:
        photos = [pictures] if is_photo(pictures) else pictures
        names = (
            ["picture.png"] if len(photos) == 1 else [f"picture-{place}.png" for place in range(len(photos))]
        )
        paths = [write_photo(photo, folder / name) for photo, name in zip(photos, names, strict=True)]
        exported = export(
            model, folder, shapes=shapes_to_try(model, paths[0], settings.size), others=more_inputs
        )
    write_configs(model, [each for each in others if is_image_processor(each)], folder)

    document = Document(
        folder, "saliency", "saliency", {"model": [str(exported)], "image": [*map(str, paths)]}
    )
    if paths[0].is_dir():
        document.terminal_only = ["--summary"]
    for name, values in (("mean", settings.mean), ("std", settings.std)):
        if values is not None:
            document.options[name] = ",".join(f"{float(each):.7g}" for each in values)
    if settings.labels is not None:
        (folder / "labels.json").write_text(json.dumps([str(each) for each in settings.labels]))
        document.named_files["labels"] = str(folder / "labels.json")
    return document
