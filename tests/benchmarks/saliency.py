"""From a ResNet-50 file to a Grad-CAM picture, as a whole process, beside Captum."""

import shutil
import sys
import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download
from measure import PROGRAM, ROOT, compare

# The leanest script for the job: torchvision and Pillow, without timm or pyplot.
CAPTUM = """
import sys, torch, torchvision
from captum.attr import LayerAttribution, LayerGradCam
from matplotlib import colormaps
from PIL import Image
from safetensors.torch import load_file
from torchvision import transforms

model = torchvision.models.resnet50().eval()
model.load_state_dict(load_file(sys.argv[1]))
crop = transforms.Compose([transforms.Resize(235, Image.BICUBIC), transforms.CenterCrop(224)])
photo = crop(Image.open(sys.argv[2]).convert("RGB"))
normalise = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
pixels = normalise(transforms.ToTensor()(photo))[None]
with torch.no_grad():
    target = model(pixels).argmax().item()
cam = LayerGradCam(model, model.layer4).attribute(pixels, target, relu_attributions=True).detach()
cam = LayerAttribution.interpolate(cam, (224, 224), "bilinear")[0, 0]
heat = Image.fromarray(colormaps["inferno"]((cam / cam.max()).numpy(), bytes=True)).convert("RGB")
Image.blend(photo, heat, 0.6).save(sys.argv[3])
"""


def main() -> None:
    hf_hub_download("timm/resnet50.a1_in1k", "config.json")
    weights = hf_hub_download("timm/resnet50.a1_in1k", "model.safetensors")
    photo = ROOT / "resources" / "samples" / "cat.png"
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder) / "map.png"
        compare(
            "ResNet-50 to a Grad-CAM picture",
            {
                "tensorloupe": [PROGRAM, "saliency", weights, photo, "--device", "cpu", "-o", picture],
                "Captum": [sys.executable, "-c", CAPTUM, weights, photo, picture],
            },
        )
        bare = shutil.copy(weights, folder)  # without the config that states its recipe
        compare(
            "Measuring the guesses",
            {
                "stated": [PROGRAM, "saliency", weights, photo, "--device", "cpu"],
                "measured": [PROGRAM, "saliency", bare, photo, "--device", "cpu"],
            },
        )


if __name__ == "__main__":
    main()
