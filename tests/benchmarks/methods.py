"""The slow saliency methods: our whole process beside Captum's call alone, at its best batch size.

Usage: methods.py [MODEL[:METHOD,...]]...   (every model and method by default)
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torchvision
from captum.attr import IntegratedGradients, NoiseTunnel, Occlusion, Saliency
from measure import PROGRAM, run_once

MASKS = 100
OPTIONS = {
    "integrated-gradients": ["--steps", "50"],
    "occlusion": ["--window", "32", "--stride", "16"],
    "smoothgrad": ["--samples", "50"],
    "rise": ["--samples", str(MASKS)],
}
BATCH_SIZES = (1, 2, 4, 8, 16)


def rise(model: torch.nn.Module, pixels: torch.Tensor, batch: int, count: int) -> torch.Tensor:
    """Captum has none, so this is the paper's loop."""
    masks = torch.nn.functional.interpolate((torch.rand(count, 1, 7, 7) < 0.5).float(), 224, mode="bilinear")
    with torch.no_grad():
        weights = torch.cat([model(pixels * part).softmax(1)[:, 0] for part in masks.split(batch)])
    return (masks * weights.view(-1, 1, 1, 1)).mean(0)


def peer(
    method: str, model: torch.nn.Module, pixels: torch.Tensor, batch: int, is_trial: bool
) -> torch.Tensor:
    """A trial does 16 passes, to find the best batch size."""
    count = 16 if is_trial else 50
    if method == "integrated-gradients":
        return IntegratedGradients(model).attribute(
            pixels, target=0, n_steps=count, internal_batch_size=batch
        )
    if method == "smoothgrad":
        return NoiseTunnel(Saliency(model)).attribute(
            pixels, target=0, nt_samples=count, nt_samples_batch_size=batch, abs=False
        )
    if method == "occlusion":
        window, stride = (56, 56) if is_trial else (32, 16)
        return Occlusion(model).attribute(
            pixels, (3, window, window), (3, stride, stride), target=0, perturbations_per_eval=batch
        )
    return rise(model, pixels, batch, 16 if is_trial else MASKS)


def timed(work: Callable[..., torch.Tensor], *arguments: object) -> tuple[float, torch.Tensor]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result.detach()


def benchmark(name: str, methods: list[str], folder: Path) -> None:
    torch.manual_seed(0)
    model, pixels = (
        torchvision.models.get_model(name).eval().requires_grad_(False),
        torch.randn(1, 3, 224, 224),
    )
    torch.nn.init.normal_(
        [module for module in model.modules() if isinstance(module, torch.nn.Linear)][-1].weight, std=0.02
    )
    torch.save(model.state_dict(), folder / "model.pt")
    np.save(folder / "input.npy", pixels.numpy())
    best: dict[bool, int] = {}
    for method in methods:
        goes_backward = method in ("integrated-gradients", "smoothgrad")
        if goes_backward not in best:
            best[goes_backward] = min(
                BATCH_SIZES, key=lambda size: timed(peer, method, model, pixels, size, True)[0]
            )
        seconds, expected = timed(peer, method, model, pixels, best[goes_backward], False)
        command: list[str | Path] = [
            PROGRAM,
            "saliency",
            folder / "model.pt",
            folder / "input.npy",
            "--target",
            "0",
            "--raw",
            folder / "map.npy",
        ]
        ours = run_once([*command, "--device", "cpu", "--method", method, *OPTIONS[method]])
        error = float((torch.from_numpy(np.load(folder / "map.npy")) - expected).norm() / expected.norm())
        likeness = f"differs by {error:.0e}" if method in ("integrated-gradients", "occlusion") else "random"
        print(
            f"{name:9} {method:21} {ours.seconds:6.2f} s {ours.megabytes:5.0f} MB,",
            f"peer {seconds:6.2f} s at batch {best[goes_backward]:2}:",
            f"{seconds / ours.seconds:.2f} x, {likeness}",
            flush=True,
        )


def main() -> None:
    subprocess.run([PROGRAM, "--version"], check=True)  # into the file cache
    with tempfile.TemporaryDirectory() as folder:
        for choice in sys.argv[1:] or ["resnet50", "resnet18", "vgg16", "vit_b_16"]:
            name, _, methods = choice.partition(":")
            benchmark(name, methods.split(",") if methods else list(OPTIONS), Path(folder))


if __name__ == "__main__":
    main()
