"""Writes resources/timm.txt: the timm architectures that the program builds exactly, and their settings.

Usage: list_timm.py PROGRAM [PATTERN...]

Each architecture is made with random weights and few blocks, and is listed as built only if the program, told
those settings, gives its logits. With patterns, such as "deit_*", the other names keep their lines.
resources/timm-inputs.txt gets the preprocessing that timm gives each.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from safetensors.torch import save_file
from torch import nn

TABLE = Path(__file__).parents[1] / "resources/timm.txt"
INPUTS = TABLE.with_name("timm-inputs.txt")
# For each of timm's modules: the family, and arguments that shorten a model without changing its kind.
MODULES: dict[str, tuple[str, dict[str, Any]]] = {
    "resnet": ("ResNet", {"layers": (2, 2, 1, 1)}),
    "vision_transformer": ("ViT", {"depth": 2}),
    "deit": ("ViT", {"depth": 2}),
    "vgg": ("VGG", {}),
    "densenet": ("DenseNet", {"block_config": (2, 2, 2, 2)}),
    "convnext": ("ConvNeXt", {"depths": (1, 1, 2, 1)}),
    "efficientnet": ("MobileNet", {}),
    "mobilenetv3": ("MobileNet", {}),
    "hardcorenas": ("MobileNet", {}),
}
ACTIVATIONS = {"gelutanh": "gelu_pytorch_tanh", "quickgelu": "quick_gelu", "leakyrelu": "leaky_relu"}
MOST_PARAMETERS = 500_000_000


def activation_name(module: nn.Module) -> str:
    name = type(module).__name__.lower()
    return ACTIVATIONS.get(name, name)


def stage_stride(stage: nn.Module) -> int:
    return max(int(part.stride[0]) for part in stage.modules() if isinstance(part, nn.Conv2d))


def settings_of(model: Any, family: str) -> dict[str, str]:
    """Under the names of the program's assumptions."""
    classes = {type(part).__name__ for part in model.modules()}
    epsilons = [part.eps for part in model.modules() if hasattr(part, "eps")]
    settings = {"norm-eps": f"{epsilons[0]:g}"} if epsilons else {}
    if family == "ResNet":
        settings["activation"] = activation_name(model.act1)
        smoothing = type(model.layer2[0].aa).__name__
        settings["anti-alias"] = {"BlurPool2d": "blur", "AvgPool2d": "avg"}.get(smoothing, "none")
    elif family == "ViT":
        settings["heads"] = str(model.blocks[0].attn.num_heads)
        settings["activation"] = activation_name(model.blocks[0].mlp.act)
        if not hasattr(model, "head_dist"):
            settings["global-pool"] = model.global_pool
    elif family == "ConvNeXt":
        settings["activation"] = activation_name(model.stages[0].blocks[0].mlp.act)
    elif family == "MobileNet":
        settings["activation"] = activation_name(model.bn1.act)
        settings["padding"] = "same" if "Conv2dSame" in classes else "even"
        settings["strides"] = ",".join(str(stage_stride(stage)) for stage in model.blocks)
    return settings


def randomise(model: nn.Module, pixels: torch.Tensor) -> None:
    """Every branch counts, and norms are fitted to the input so that nothing dies out on the way."""
    for weight in model.parameters():
        if weight.ndim == 1 or weight.abs().max() < 1e-4:
            weight.add_(torch.randn_like(weight), alpha=0.2)
    for part in model.modules():
        if isinstance(part, nn.BatchNorm2d):
            part.momentum = 1.0
    model.train()(torch.cat([pixels, torch.randn_like(pixels)]))
    model.eval()


def line_for(program: str, name: str, family: str, arguments: dict[str, Any], folder: Path) -> str:
    with torch.device("meta"):
        outline = timm.create_model(name, **arguments) if "pruned" not in name else nn.Identity()
    if sum(weight.numel() for weight in outline.parameters()) > MOST_PARAMETERS:
        return f"{name} -"
    torch.manual_seed(0)
    model = timm.create_model(name, num_classes=7, **arguments)
    size = model.pretrained_cfg["input_size"][1:] if family in ("ViT", "VGG") else (96, 128)
    try:
        settings = settings_of(model, family)
    except (AttributeError, TypeError):  # its blocks are of another kind
        return f"{name} -"
    told = [f"{key}={value}" for key, value in settings.items()]
    assumed = [f"--assume={each}" for each in told]
    if family == "ViT":  # a config states the grid
        assumed.append(f"--assume=patch-rows={model.patch_embed.grid_size[0]}")
    pixels = torch.randn(1, 3, *size)
    randomise(model, pixels)
    save_file(
        {key: value.contiguous() for key, value in model.state_dict().items()}, folder / "model.safetensors"
    )
    np.save(folder / "input.npy", pixels)
    command = [program, "saliency", str(folder / "model.safetensors"), str(folder / "input.npy"), "--json"]
    run = subprocess.run(command + assumed, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(name, run.stderr.splitlines()[0], file=sys.stderr)
        return f"{name} -"
    expected = model(pixels)[0]
    error = (torch.tensor(json.loads(run.stdout)["logits"]) - expected).norm() / expected.norm()
    print(name, f"{error:.0e}", file=sys.stderr)
    return " ".join([name, family, *told]) if error < 2e-4 else f"{name} -"


def inputs_of(name: str) -> str:
    config: Any = timm.get_pretrained_cfg(name)
    statistics = [",".join(f"{number:.8g}" for number in each) for each in (config.mean, config.std)]
    return " ".join([str(config.input_size[-1]), f"{config.crop_pct:g}", config.interpolation, *statistics])


def input_lines(name: str) -> list[str]:
    """One for the name, and one for each tag that differs from it."""
    usual = inputs_of(name)
    tagged = [each for each in timm.list_pretrained(f"{name}.*") if inputs_of(each) != usual]
    return [f"{each} {inputs_of(each)}" for each in [name, *tagged]]


def main() -> None:
    program, *patterns = sys.argv[1:]
    lines = {line.split()[0]: line for line in TABLE.read_text().splitlines()} if patterns else {}
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        for module, (family, arguments) in MODULES.items():
            for name in timm.list_models(patterns, module=module):
                lines[name] = line_for(program, name, family, arguments, Path(folder))
    TABLE.write_text("\n".join(lines.values()) + "\n")
    built = [
        name for name, line in lines.items() if not line.endswith(" -") and timm.get_pretrained_cfg(name)
    ]
    INPUTS.write_text("".join(f"{line}\n" for name in built for line in input_lines(name)))


if __name__ == "__main__":
    main()
