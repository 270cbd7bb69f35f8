"""The slow saliency methods: our whole process beside Captum's call alone, at its best batch size.

Usage: methods.py [MODEL[:METHOD,...]]...   (every model and method by default)
"""

import statistics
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

# Our options, the peer's count, and its count in a trial of 16 passes for the best batch size.
METHODS = {
    "integrated-gradients": (["--steps", "50"], 50, 16),
    "occlusion": (["--window", "32", "--stride", "16"], 16, 56),
    "smoothgrad": (["--samples", "50"], 50, 16),
    "rise": (["--samples", "100"], 100, 16),
}
BATCH_SIZES = (1, 2, 4, 8, 16)
# A round of the two large models takes minutes.
ROUNDS = {"resnet50": 3, "resnet18": 3, "vgg16": 1, "vit_b_16": 1}


def rise(model: torch.nn.Module, pixels: torch.Tensor, batch: int, count: int) -> torch.Tensor:
    """Captum has none, so this is the paper's loop."""
    grids = (torch.rand(count, 1, 7, 7, device=pixels.device) < 0.5).float()
    masks = torch.nn.functional.interpolate(grids, 224, mode="bilinear")
    with torch.no_grad():
        weights = torch.cat([model(pixels * part).softmax(1)[:, 0] for part in masks.split(batch)])
    return (masks * weights.view(-1, 1, 1, 1)).mean(0)


def peer(method: str, model: torch.nn.Module, pixels: torch.Tensor, batch: int, count: int) -> torch.Tensor:
    """`count` is of steps, samples or masks, or else occlusion's stride."""
    if method == "integrated-gradients":
        return IntegratedGradients(model).attribute(
            pixels, target=0, n_steps=count, internal_batch_size=batch
        )
    if method == "smoothgrad":
        return NoiseTunnel(Saliency(model)).attribute(
            pixels, target=0, nt_samples=count, nt_samples_batch_size=batch, abs=False
        )
    if method == "occlusion":
        window = max(32, count)
        return Occlusion(model).attribute(
            pixels, (3, window, window), (3, count, count), target=0, perturbations_per_eval=batch
        )
    return rise(model, pixels, batch, count)


def timed(work: Callable[..., torch.Tensor], *arguments: object) -> tuple[float, torch.Tensor]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result.detach()


def save_model(name: str, folder: Path) -> tuple[torch.nn.Module, torch.Tensor]:
    """As model.pt and input.npy. torchvision starts ViT's head at zero, which would give a blank map."""
    torch.manual_seed(0)
    model = torchvision.models.get_model(name).eval().requires_grad_(False)
    pixels = torch.randn(1, 3, 224, 224)
    head = [module for module in model.modules() if isinstance(module, torch.nn.Linear)][-1]
    torch.nn.init.normal_(head.weight, std=0.02)
    torch.save(model.state_dict(), folder / "model.pt")
    np.save(folder / "input.npy", pixels.numpy())
    return model, pixels


def best_batch(method: str, model: torch.nn.Module, pixels: torch.Tensor) -> int:
    return min(BATCH_SIZES, key=lambda size: timed(peer, method, model, pixels, size, METHODS[method][2])[0])


def likeness_to(expected: torch.Tensor, folder: Path) -> str:
    error = (torch.from_numpy(np.load(folder / "map.npy")) - expected).norm() / expected.norm()
    return f"differs by {float(error):.0e}"


def benchmark(name: str, methods: list[str], folder: Path) -> None:
    model, pixels = save_model(name, folder)
    best: dict[bool, int] = {}
    for method in methods:
        options, count, _ = METHODS[method]
        goes_backward = method in ("integrated-gradients", "smoothgrad")
        batch = best[goes_backward] = best.get(goes_backward) or best_batch(method, model, pixels)
        command: list[str | Path] = [PROGRAM, "saliency", folder / "model.pt", folder / "input.npy"]
        command += ["--target", "0", "--raw", folder / "map.npy", "--device", "cpu", "--method", method]
        rounds = [
            (run_once([*command, *options]), *timed(peer, method, model, pixels, batch, count))
            for _ in range(ROUNDS.get(name, 3))
        ]
        ours = statistics.median(cost.seconds for cost, _, _ in rounds)
        theirs = statistics.median(seconds for _, seconds, _ in rounds)
        cost, _, expected = rounds[-1]
        is_exact = method in ("integrated-gradients", "occlusion")
        likeness = likeness_to(expected, folder) if is_exact else "random"
        print(
            f"{name:9} {method:21} {ours:6.2f} s {cost.megabytes:5.0f} MB,",
            f"peer {theirs:6.2f} s at batch {batch:2}: {theirs / ours:.2f} x, {likeness}",
            flush=True,
        )
        if is_exact and name == "resnet50" and "bf16" in Path("/proc/cpuinfo").read_text():
            cost = run_once([*command, *options, "--precision", "bfloat16"])
            print(f"{'in bfloat16':>31} {cost.seconds:6.2f} s, {likeness_to(expected, folder)}", flush=True)


def main() -> None:
    subprocess.run([PROGRAM, "--version"], check=True)  # into the file cache
    with tempfile.TemporaryDirectory() as folder:
        for choice in sys.argv[1:] or ROUNDS:
            name, _, methods = choice.partition(":")
            benchmark(name, methods.split(",") if methods else list(METHODS), Path(folder))


if __name__ == "__main__":
    main()
