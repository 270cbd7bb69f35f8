"""Writes resources/samples/run: a small network's training, with three common mishaps.

One layer is left out of the optimizer. The run is resumed without the optimizer's state, and with one layer
that did not load.
"""

import csv
import math
import shutil
from collections import OrderedDict
from pathlib import Path

import torch
from torch import nn

FOLDER = Path(__file__).resolve().parent.parent / "resources" / "samples" / "run"
STEPS = 800
WIDTH = 16


def network() -> nn.Module:
    layers: OrderedDict[str, nn.Module] = OrderedDict(stem=nn.Linear(4, WIDTH))
    for number in range(1, 4):
        layers[f"block{number}"] = nn.Sequential(
            OrderedDict(norm=nn.LayerNorm(WIDTH), linear=nn.Linear(WIDTH, WIDTH), act=nn.GELU())
        )
    layers["head"] = nn.Linear(WIDTH, 1)
    return nn.Sequential(layers)


def loss_on(model: nn.Module, inputs: torch.Tensor) -> torch.Tensor:
    targets = (2 * inputs[:, :1]).sin() + inputs[:, 1:2] * inputs[:, 2:3]
    return nn.functional.mse_loss(model(inputs), targets)


def optimizer_for(model: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.AdamW(value for name, value in model.named_parameters() if "block1.linear" not in name)


def rate_at(step: int) -> float:
    return 5e-3 * min(step / 40, 0.55 + 0.45 * math.cos(math.pi * step / STEPS))


def main() -> None:
    torch.manual_seed(0)
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    model, held_out = network(), torch.randn(512, 4)
    optimizer = optimizer_for(model)
    rows: list[list[object]] = [["step", "train_loss", "val_loss", "lr"]]
    for step in range(1, STEPS + 1):
        if step == 501:
            optimizer = optimizer_for(model)
            nn.init.normal_(model.get_parameter("block3.linear.weight"), std=0.5)
        optimizer.param_groups[0]["lr"] = rate_at(step)
        optimizer.zero_grad()
        loss = loss_on(model, torch.randn(128, 4))
        torch.autograd.backward(loss)
        optimizer.step()
        validation = f"{loss_on(model, held_out).item():.4g}" if step % 50 == 0 else ""
        if step % 2 == 0:
            rows.append([step, f"{loss.item():.4g}", validation, f"{rate_at(step):.4g}"])
        if step % 100 == 0:
            state = {"step": step, "model": model.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state, FOLDER / f"step-{step}.pt")
    with (FOLDER / "metrics.csv").open("w", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
