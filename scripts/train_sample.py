"""Trains the offline sample: a small ResNet that names generated shapes.

Writes resources/samples/shapes/ and the picture that goes with it. Run it with scripts/python.
"""

import json
import math
import random
from pathlib import Path
from typing import Any

import timm
import torch
from PIL import Image, ImageDraw
from safetensors.torch import save_file
from torchvision.transforms.functional import pil_to_tensor

SAMPLES = Path(__file__).resolve().parent.parent / "resources" / "samples"
CLASSES = ["circle", "square", "triangle", "star", "cross", "ring"]
SIDE = 96
STEPS = 3000
BATCH = 32
ARCHITECTURE = "resnet18"
MODEL_ARGS: dict[str, Any] = {
    "layers": [1, 1, 1, 1],
    "channels": [16, 24, 32, 32],
    "stem_type": "deep",
    "stem_width": 8,
    "output_stride": 16,
}

Colour = tuple[int, ...]
Point = tuple[float, float]


def outline(shape: str) -> list[Point]:
    """A polygon's corners as (angle, distance from the centre)."""
    if shape == "star":
        return [(k * math.pi / 5, 0.45 if k % 2 else 1.1) for k in range(10)]
    if shape == "cross":
        arm = [(-0.3, 1.05), (0.3, 1.05), (math.pi / 4, 0.44)]
        return [(angle + k * math.pi / 2, distance) for k in range(4) for angle, distance in arm]
    corners = {"triangle": 3, "square": 4}[shape]
    return [(k * 2 * math.pi / corners, 1.1) for k in range(corners)]


def draw_shape(image: Image.Image, shape: str, centre: Point, size: float, turn: float, fill: Colour) -> None:
    """Positions and sizes are fractions of the picture's side."""
    draw = ImageDraw.Draw(image)
    x, y, radius = (value * image.width for value in (*centre, size))
    if shape == "circle":
        draw.circle((x, y), radius, fill=fill)
    elif shape == "ring":
        draw.circle((x, y), radius, outline=fill, width=round(radius * 0.38))
    else:
        corners = [(angle + turn, distance * radius) for angle, distance in outline(shape)]
        draw.polygon([(x + r * math.cos(a), y + r * math.sin(a)) for a, r in corners], fill=fill)


def random_colour() -> Colour:
    return tuple(random.randrange(256) for _ in range(3))


def random_scene(shape_count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """An input and its class probabilities: shapes that share a picture share its label."""
    background = random_colour()
    image = Image.new("RGB", (2 * SIDE, 2 * SIDE), background)
    label = torch.zeros(len(CLASSES))
    placed: list[Point] = []
    while len(placed) < shape_count:
        centre = (random.uniform(0.17, 0.83), random.uniform(0.17, 0.83))
        fill = random_colour()
        if math.dist(fill, background) < 90 or any(math.dist(centre, other) < 0.36 for other in placed):
            continue
        index = random.randrange(len(CLASSES))
        draw_shape(image, CLASSES[index], centre, random.uniform(0.13, 0.18), random.uniform(0, 7), fill)
        label[index] += 1 / shape_count
        placed.append(centre)
    pixels = pil_to_tensor(image.reduce(2)) / 127.5 - 1
    return pixels + random.uniform(0, 0.08) * torch.randn_like(pixels), label


def random_batch(size: int, shape_counts: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
    scenes = [random_scene(random.choice(shape_counts)) for _ in range(size)]
    return torch.stack([pixels for pixels, _ in scenes]), torch.stack([label for _, label in scenes])


def train() -> torch.nn.Module:
    model = timm.create_model(ARCHITECTURE, num_classes=len(CLASSES), **MODEL_ARGS)
    model = model.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=STEPS)
    for _ in range(STEPS):
        inputs, labels = random_batch(BATCH, [1, 2])
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(inputs), labels, label_smoothing=0.05).backward()
        optimizer.step()
        schedule.step()
    return model.eval()


def save(model: torch.nn.Module) -> None:
    folder = SAMPLES / "shapes"
    folder.mkdir(parents=True, exist_ok=True)
    save_file(
        {name: value.contiguous() for name, value in model.state_dict().items()}, folder / "model.safetensors"
    )
    config = {
        "architecture": ARCHITECTURE,
        "model_args": MODEL_ARGS,
        "num_classes": len(CLASSES),
        "label_names": CLASSES,
        "pretrained_cfg": {
            "input_size": [3, SIDE, SIDE],
            "interpolation": "bilinear",
            "crop_pct": 1.0,
            "crop_mode": "center",
            "mean": [0.5] * 3,
            "std": [0.5] * 3,
        },
    }
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")

    picture = Image.new("RGB", (1536, 1536), (236, 230, 218))
    draw_shape(picture, "star", (0.3, 0.32), 0.17, -math.pi / 2, (226, 96, 63))
    draw_shape(picture, "ring", (0.7, 0.7), 0.15, 0, (38, 112, 148))
    picture.reduce(3).save(SAMPLES / "shapes.png", optimize=True)


def main() -> None:
    random.seed(0)
    torch.manual_seed(0)
    model = train()
    inputs, labels = random_batch(1000, [1])
    with torch.no_grad():
        correct = (model(inputs).argmax(1) == labels.argmax(1)).sum().item()
    print(f"{correct} of 1000 new single shapes named correctly")
    save(model)


if __name__ == "__main__":
    main()
