"""Warm maps on a GPU: beside Captum at its best batch size, and against the CPU's.

Usage: gpu.py [MODEL]...   (ResNet-50 by default)
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from captum.attr import LayerGradCam, Saliency
from measure import PROGRAM
from methods import peer, save_model

METHODS = ["gradient", "grad-cam", "integrated-gradients", "occlusion:8", "smoothgrad", "rise"]
CAM_LAYERS = {"resnet": "layer4", "vgg": "features", "vit_b_": "conv_proj"}


def milliseconds(work: Callable[[], torch.Tensor]) -> float:
    """The median of warm calls, each until its map is on the host."""
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < 0.3:
        started = time.perf_counter()
        work().detach().cpu()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:]) * 1000


def time_peer(name: str, method: str, model: torch.nn.Module, pixels: torch.Tensor) -> float:
    leaf = pixels.clone().requires_grad_()
    if method == "gradient":
        return milliseconds(lambda: Saliency(model).attribute(leaf, target=0, abs=False))
    if method == "grad-cam":
        cam = LayerGradCam(model, model.get_submodule(CAM_LAYERS[name.rstrip("0123456789")]))
        return milliseconds(lambda: cam.attribute(leaf, target=0, relu_attributions=True))
    count = {"occlusion": 8, "rise": 1000}.get(method, 50)
    sizes = (25, 50) if count == 50 else (64, 128, 256)
    return min(milliseconds(partial(peer, method, model, pixels, size, count)) for size in sizes)


def run_ours(folder: Path, device: str, methods: list[str]) -> list[list[str]]:
    files = [folder / "model.pt", folder / "input.npy"]
    (folder / device).mkdir(exist_ok=True)
    command = [PROGRAM.with_name("benchmark_warm"), *files, device, folder / device, *methods]
    printed = subprocess.check_output(list(map(str, command)), text=True)
    return [line.split() for line in printed.splitlines()]


def differences(folder: Path, methods: list[str]) -> str:
    def of(method: str) -> float:
        ours, exact = (np.fromfile(folder / device / method, np.float32) for device in ("cuda", "cpu"))
        return float(np.linalg.norm(ours - exact) / np.linalg.norm(exact))

    return ", ".join(f"{method} {of(method):.0e}" for method in (each.split(":")[0] for each in methods))


def benchmark(name: str, folder: Path) -> None:
    model, pixels = save_model(name, folder)
    model, pixels = model.cuda(), pixels.cuda()
    for method, first, warm in run_ours(folder, "cuda", METHODS):
        torch.backends.cudnn.allow_tf32 = True  # PyTorch's default
        rounded = time_peer(name, method, model, pixels)
        torch.backends.cudnn.allow_tf32 = False
        theirs = time_peer(name, method, model, pixels)
        print(
            f"{name:9} {method:21} {float(warm):7.2f} ms ({float(first):4.0f} at first),",
            f"peer {theirs:7.2f} ms: {theirs / float(warm):.2f} x; with TF32 {rounded:7.2f} ms",
            flush=True,
        )
    torch.cuda.empty_cache()
    exact = METHODS[:4]
    run_ours(folder, "cpu", exact)
    print("  from the CPU's maps:", differences(folder, exact), flush=True)


def main() -> None:
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or ["resnet50"]:
            benchmark(name, Path(folder))


if __name__ == "__main__":
    main()
