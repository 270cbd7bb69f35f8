"""ResNet-50 over a folder: our whole process beside the best loop that a user could write, without its start.

That loop folds the norms, keeps channels last, takes batches, decodes and writes on other threads, and
records no gradient that it does not need.
"""

import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from huggingface_hub import hf_hub_download
from matplotlib import colormaps
from measure import PROGRAM, ROOT, Command, run_once
from PIL import Image
from safetensors.torch import load_file, save_file
from torch.fx.experimental.optimization import fuse
from torchvision import transforms

PHOTOS = 256
ROUNDS = 3
BATCH_SIZES = (2, 4, 8, 16)
SAMPLES = ROOT / "resources" / "samples"
CROP = transforms.Compose([transforms.Resize(235, Image.Resampling.BICUBIC), transforms.CenterCrop(224)])
NORMALISE = transforms.Compose(
    [transforms.ToTensor(), transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])]
)


class BestLoop:
    def __init__(self, weights: str) -> None:
        model = torchvision.models.resnet50().eval()
        model.load_state_dict(load_file(weights))
        trunk: Any = fuse(torch.nn.Sequential(*list(model.children())[:-2]))
        self.trunk = trunk.to(memory_format=torch.channels_last).requires_grad_(False)
        self.head = model.fc.requires_grad_(False)

    @staticmethod
    def read(paths: list[Path]) -> tuple[list[Image.Image], torch.Tensor]:
        photos = [CROP(Image.open(path).convert("RGB")) for path in paths]
        pixels = torch.stack([NORMALISE(photo) for photo in photos])
        return photos, pixels.contiguous(memory_format=torch.channels_last)

    @staticmethod
    def write(photo: Image.Image, cam: torch.Tensor, path: Path) -> None:
        """At the 448 pixels that we write."""
        cam = torch.nn.functional.interpolate(cam[None, None], 448, mode="bilinear")[0, 0]
        heat = Image.fromarray(colormaps["inferno"]((cam / cam.max()).numpy(), bytes=True)).convert("RGB")
        Image.blend(photo.resize((448, 448), Image.Resampling.NEAREST), heat, 0.6).save(
            path, compress_level=1
        )

    def grad_cams(self, paths: list[Path], output: Path | None, batch: int) -> None:
        parts = [paths[first : first + batch] for first in range(0, len(paths), batch)]
        with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(1) as writer:
            for part, (photos, pixels) in zip(parts, reader.map(self.read, parts), strict=True):
                with torch.no_grad():
                    features = self.trunk(pixels)
                scores = self.head(features.requires_grad_().mean((2, 3))).amax(1)
                (slopes,) = torch.autograd.grad(scores.sum(), features)
                cams = (features.detach() * slopes.mean((2, 3), keepdim=True)).sum(1).relu()
                for path, photo, cam in zip(part, photos, cams, strict=True):
                    if output:
                        writer.submit(self.write, photo, cam, output / f"{path.stem}.png")

    def integrated_gradients(self, paths: list[Path], steps: int, batch: int) -> None:
        for path in paths:
            pixels = self.read([path])[1]
            with torch.no_grad():
                target = self.head(self.trunk(pixels).mean((2, 3))).argmax()
            total = torch.zeros_like(pixels)
            for shares in torch.linspace(0, 1, steps).split(batch):
                inputs = (shares.view(-1, 1, 1, 1) * pixels).requires_grad_()
                scores = self.head(self.trunk(inputs).mean((2, 3)))[:, target]
                total += torch.autograd.grad(scores.sum(), inputs)[0].sum(0)


def seconds_of(work: Callable[[int], None], batch: int) -> float:
    started = time.perf_counter()
    work(batch)
    return time.perf_counter() - started


def race(title: str, ours: Command, trial: Callable[[int], None], loop: Callable[[int], None]) -> None:
    trial(BATCH_SIZES[0])
    batch = min(BATCH_SIZES, key=lambda size: min(seconds_of(trial, size) for _ in range(2)))
    rounds = [(run_once(ours), seconds_of(loop, batch)) for _ in range(ROUNDS)]
    own = statistics.median(cost.seconds for cost, _ in rounds)
    peer = statistics.median(seconds for _, seconds in rounds)
    print(
        f"{title:32} {own:6.2f} s, the loop {peer:6.2f} s at batch {batch:2}: {peer / own:.2f} x", flush=True
    )


def write_photos(folder: Path) -> list[Path]:
    """JPEGs of ImageNet's usual size."""
    random.seed(0)
    folder.mkdir()
    cat = Image.open(SAMPLES / "cat.png").convert("RGB").resize((700, 500), Image.Resampling.BICUBIC)
    for index in range(PHOTOS):
        left, top = random.randrange(200), random.randrange(125)
        cat.crop((left, top, left + 500, top + 375)).save(folder / f"{index:03}.jpg", quality=92)
    return sorted(folder.iterdir())


def linked_pictures(folder: Path, classes: list[str], each: int) -> Path:
    for name in classes:
        (folder / name).mkdir(parents=True)
        for index in range(each):
            (folder / name / f"{index}.png").symlink_to(SAMPLES / "shapes.png")
    return folder


def measure_growth(folder: Path) -> None:
    names = json.loads((SAMPLES / "shapes" / "config.json").read_text())["label_names"][:5]
    for count in (500, 5000, 50_000):
        pictures = linked_pictures(folder / str(count), names, count // len(names))
        cost = run_once([PROGRAM, "saliency", SAMPLES / "shapes", pictures, "--summary", "--device", "cpu"])
        print(f"A summary of {count:6,} pictures {cost.seconds:6.1f} s {cost.megabytes:5.0f} MB", flush=True)


def measure_many_classes(folder: Path) -> None:
    """Only the first picture is explained, so the time is that of listing and matching."""
    weights = load_file(SAMPLES / "shapes" / "model.safetensors")
    config = json.loads((SAMPLES / "shapes" / "config.json").read_text())
    for count in (2100, 21_000):
        model = folder / f"model{count}"
        model.mkdir()
        head = {"fc.weight": torch.randn(count, weights["fc.weight"].shape[1]), "fc.bias": torch.zeros(count)}
        save_file(weights | head, model / "model.safetensors")
        names = [f"kind {index}, sort {index}" for index in np.random.default_rng(0).permutation(count)]
        (model / "config.json").write_text(json.dumps(config | {"num_classes": count, "label_names": names}))
        pictures = linked_pictures(folder / f"classes{count}", [f"Sort_{index}" for index in range(count)], 1)
        cost = run_once([PROGRAM, "saliency", model, pictures, "--shard", f"0/{count}", "--device", "cpu"])
        print(f"Matching {count:6,} folders to classes {cost.seconds:6.2f} s", flush=True)


def main() -> None:
    hf_hub_download("timm/resnet50.a1_in1k", "config.json")
    weights = hf_hub_download("timm/resnet50.a1_in1k", "model.safetensors")
    loop = BestLoop(weights)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        photos = write_photos(folder / "photos")
        ours: list[str | Path] = [PROGRAM, "saliency", weights, "--device", "cpu", "--json"]
        cam_trial = partial(loop.grad_cams, photos[:32], None)
        race("Grad-CAM", [*ours, folder / "photos"], cam_trial, partial(loop.grad_cams, photos, None))
        written: Command = [*ours, folder / "photos", "-o", folder / "ours"]
        race("Grad-CAM, written as PNG", written, cam_trial, partial(loop.grad_cams, photos, folder))
        race(
            "Integrated gradients, 4 photos",
            [*ours, *photos[:4], "--method", "integrated-gradients"],
            partial(loop.integrated_gradients, photos[:1], 16),
            partial(loop.integrated_gradients, photos[:4], 50),
        )
        measure_growth(folder)
        measure_many_classes(folder)


if __name__ == "__main__":
    main()
