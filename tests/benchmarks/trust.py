"""How often Trust's verdicts and the hot spots are right, on small ResNets whose causes are known.

Each model tells three classes. In a planted one, class 1 differs from class 0 only by a mark. In a clean one,
each class has its own shape. A map is right if its peak lies on the cause.

Usage: trust.py [FIRST_SEED]   (the thresholds were set on 0; the default is 100)
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from measure import PROGRAM
from PIL import Image, ImageDraw
from safetensors.torch import save_file
from torchvision.transforms.functional import pil_to_tensor

SIDE = 96
STEPS = 220
PICTURES_OF_CLASS = 12
PICTURES_TESTED = 6
METHODS = ("grad-cam", "layercam", "occlusion", "integrated-gradients", "gradient", "guided-backprop")
MODEL_ARGS: dict[str, Any] = {
    "layers": [1, 1, 1, 1],
    "channels": [12, 16, 24, 32],
    "stem_type": "deep",
    "stem_width": 6,
}
# A peak this near to the cause counts as on it.
TOLERANCE = 6

Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Task:
    name: str
    mark: Box | None = None
    radius: int = 17
    is_centred: bool = False


TASKS = (
    Task("corner tag", (2, 2, 13, 15)),
    Task("dot at an edge", (84, 44, 90, 50)),
    Task("banner", (0, 90, 96, 96)),
    Task("inner label", (60, 14, 80, 22)),
    Task("tag beside large shapes", (82, 82, 93, 93), radius=30, is_centred=True),
    Task("clean"),
    Task("clean, small shapes", radius=12),
    Task("clean, centred", radius=30, is_centred=True),
)


def draw_scene(task: Task, label: int) -> tuple[Image.Image, Box]:
    """A picture, and where the cause of its class is."""
    blotches = np.random.randint(70, 150, (6, 6, 3), np.uint8)
    image = Image.fromarray(blotches).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    reach = 5 if task.is_centred else SIDE // 2 - task.radius
    x, y = (SIDE // 2 + random.randint(-reach, reach) for _ in range(2))
    fill = tuple(random.randint(170, 255) for _ in range(3))
    draw = ImageDraw.Draw(image)
    if label == 0 or (label == 1 and task.mark):
        draw.circle((x, y), task.radius * 0.85, fill=fill)
    else:
        draw.regular_polygon((x, y, task.radius), 4 if label == 1 else 3, random.randrange(360), fill=fill)
    if label == 1 and task.mark:
        left, top, right, bottom = task.mark
        draw.rectangle((left, top, right - 1, bottom - 1), fill=(30, 220, 60))
        return image, task.mark
    return image, (x - task.radius, y - task.radius, x + task.radius, y + task.radius)


def train(task: Task, folder: Path) -> None:
    model = timm.create_model("resnet18", num_classes=3, **MODEL_ARGS)
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=STEPS)
    labels = torch.arange(24) % 3
    for _ in range(STEPS):
        pixels = torch.stack([pil_to_tensor(draw_scene(task, int(label))[0]) for label in labels])
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(pixels / 127.5 - 1), labels).backward()
        optimizer.step()
        schedule.step()
    folder.mkdir()
    save_file(model.state_dict(), folder / "model.safetensors")
    recipe = {"input_size": [3, SIDE, SIDE], "crop_pct": 1.0, "mean": [0.5] * 3, "std": [0.5] * 3}
    config = {
        "architecture": "resnet18",
        "model_args": MODEL_ARGS,
        "num_classes": 3,
        "pretrained_cfg": recipe,
    }
    (folder / "config.json").write_text(json.dumps(config))


def make_task(task: Task, folder: Path) -> None:
    train(task, folder)
    causes = {}
    for label in range(3):
        (folder / "pictures" / str(label)).mkdir(parents=True)
        for index in range(PICTURES_OF_CLASS):
            name = f"pictures/{label}/{index}.png"
            image, causes[name] = draw_scene(task, label)
            image.save(folder / name)
    (folder / "causes.json").write_text(json.dumps(causes))


def saliency(folder: Path, *arguments: str) -> list[Any]:
    command = [str(PROGRAM), "saliency", ".", *arguments, "--device", "cpu", "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def peak_is_on(raw: Path, method: str, cause: Box) -> bool:
    values = torch.from_numpy(np.load(raw))
    heat = values[:, :1] if method == "occlusion" else values.abs().amax(1, keepdim=True)
    heat = torch.nn.functional.interpolate(heat, (SIDE, SIDE), mode="bilinear")[0, 0]
    rows, columns = torch.nonzero(heat >= heat.max() * 0.999).T  # a peak may be a plateau
    left, top, right, bottom = cause
    across = (columns >= left - TOLERANCE) & (columns < right + TOLERANCE)
    down = (rows >= top - TOLERANCE) & (rows < bottom + TOLERANCE)
    return bool(heat.max() > 0 and (across & down).any())


def count_verdicts(task: Task, folder: Path) -> Counter[tuple[str, bool]]:
    causes = json.loads((folder / "causes.json").read_text())
    names = [f"pictures/{1 if task.mark else 1 + index % 2}/{index}.png" for index in range(PICTURES_TESTED)]
    counts: Counter[tuple[str, bool]] = Counter()
    for method in METHODS:
        for line in saliency(folder, *names, "--method", method, "--faithfulness", "--raw", "raw"):
            if str(line["target"]) == Path(line["image"]).parent.name:
                is_right = peak_is_on(folder / line["raw"], method, causes[line["image"]])
                counts[line["faithfulness"]["findings"][0]["trust"], is_right] += 1
    return counts


def count_spots(task: Task, folder: Path) -> Counter[str]:
    (summary,) = saliency(folder, "pictures", "--summary")

    def is_on_mark(spot: Any) -> bool:
        left, top, right, bottom = task.mark or (0, 0, 0, 0)
        x0, y0, x1, y1 = spot["box"]
        return bool(spot["index"] == 1 and x0 < right and left < x1 and y0 < bottom and top < y1)

    spots = summary["hot_spots"]
    print(f"{task.name:24} top-1 {summary['top1']:.2f}, hot spots {[(s['index'], s['box']) for s in spots]}")
    return Counter(
        {
            "planted models" if task.mark else "clean models": 1,
            "marks found first": int(bool(spots) and is_on_mark(spots[0])),
            "other hot spots": sum(not is_on_mark(spot) for spot in spots),
        }
    )


def main() -> None:
    first_seed = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    verdicts: dict[str, Counter[tuple[str, bool]]] = {"planted": Counter(), "clean": Counter()}
    spots: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for seed, task in enumerate(2 * TASKS, first_seed):
            random.seed(seed)
            np.random.seed(seed)
            torch.manual_seed(seed)
            folder = Path(scratch) / str(seed)
            make_task(task, folder)
            spots.update(count_spots(task, folder))
            verdicts["planted" if task.mark else "clean"].update(count_verdicts(task, folder))
    print(dict(spots))
    for kind, counts in verdicts.items():
        for verdict in ("good", "doubtful", "bad"):
            right, wrong = counts[verdict, True], counts[verdict, False]
            print(f"{kind:8} {verdict:9} {right:4} on the cause, {wrong:4} off it")


if __name__ == "__main__":
    main()
