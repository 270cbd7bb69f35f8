"""The history of checkpoints beside a lean PyTorch script, and an event file beside TensorBoard's reader."""

import os
import sys
import tempfile
from pathlib import Path

import torch
import torchvision
from measure import PROGRAM, Command, compare
from torch.utils.tensorboard import SummaryWriter

# Norm, change and gradient size. It maps the files, and keeps one earlier checkpoint.
LEAN = """
import sys, torch
from pathlib import Path
before = {}
for path in sorted(Path(sys.argv[1]).glob("*.pt")):
    saved = torch.load(path, mmap=True, weights_only=True)
    now = {name: (value, value.norm()) for name, value in saved["model"].items() if value.is_floating_point()}
    for name, (value, norm) in now.items():
        print(name, float(norm), float(value.dist(before[name][0]) / before[name][1]) if before else None)
    for state in saved.get("optimizer", {}).get("state", {}).values():
        print(float((state["exp_avg_sq"].mean() / (1 - 0.999 ** state["step"])).sqrt()))
    before = now
"""

# It keeps every point, as we do, and does not import TensorFlow.
TENSORBOARD = """
import sys
sys.modules["tensorflow"] = None
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
events = EventAccumulator(sys.argv[1], size_guidance={"scalars": 0}).Reload()
print([len(events.Scalars(tag)) for tag in events.Tags()["scalars"]])
"""


def write_run(folder: Path, model: torch.nn.Module, count: int, with_optimizer: bool) -> None:
    folder.mkdir()
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(1, count + 1):
        for parameter in model.parameters():
            parameter.grad = torch.randn_like(parameter)
        optimizer.step()
        state = {"optimizer": optimizer.state_dict()} if with_optimizer else {}
        torch.save({"step": step, "model": model.state_dict(), **state}, folder / f"{step:03}.pt")
    os.sync()


def history(run: Path, cache: Path | str) -> Command:
    return ["env", f"XDG_CACHE_HOME={cache}", PROGRAM, "history", run, "--json"]


def compare_events(folder: Path) -> None:
    with SummaryWriter(folder, max_queue=10_000) as writer:
        for step in range(50_000):
            for tag in ("train/loss", "train/learning_rate", "train/grad_norm", "eval/loss"):
                writer.add_scalar(tag, 1 / (1 + step), step)
    commands: dict[str, Command] = {
        "tensorloupe": history(folder, "/dev/null"),
        "TensorBoard": [sys.executable, "-c", TENSORBOARD, folder],
    }
    compare("An event file of 200,000 points", commands, runs=3)


def main() -> None:
    torch.manual_seed(0)
    runs = (
        ("Ten checkpoints of ResNet-50, 103 MB each", torchvision.models.resnet50(), 10, False),
        (
            "Ten of EfficientNet-B2 with Adam's state, 110 MB each",
            torchvision.models.efficientnet_b2(),
            10,
            True,
        ),
        ("A hundred of ResNet-50", torchvision.models.resnet50(), 100, False),
    )
    for title, model, count, with_optimizer in runs:
        with tempfile.TemporaryDirectory() as folder:
            run = Path(folder) / "run"
            write_run(run, model, count, with_optimizer)
            commands = {
                "tensorloupe": history(run, "/dev/null"),  # where no cache can be made
                "tensorloupe, again": history(run, Path(folder) / "cache"),
                "PyTorch": [sys.executable, "-c", LEAN, str(run)],
            }
            compare(title, commands, runs=3)
    with tempfile.TemporaryDirectory() as folder:
        compare_events(Path(folder))


if __name__ == "__main__":
    main()
