"""Listing, statistics and diff on a 2 GiB bfloat16 checkpoint, as whole processes, beside PyTorch."""

import sys
import tempfile
from pathlib import Path

import torch
from measure import PROGRAM, Command, compare

LIST = """
import sys, torch
for name, tensor in torch.load(sys.argv[1], mmap=True, weights_only=True).items():
    print(name, tensor.dtype, tuple(tensor.shape))
"""

# The figures of inspect --stats. It copies out the finite values only where some are not.
STATISTICS = """
import sys, torch
for name, tensor in torch.load(sys.argv[1], mmap=True, weights_only=True).items():
    values = tensor.float()
    nans, infs = values.isnan().sum().item(), values.isinf().sum().item()
    values = values[values.isfinite()] if nans or infs else values
    least, most = values.aminmax()
    print(name, values.sum(), least, most, values.mean(), values.std(), max(-least, most))
    print(nans, infs, values.numel() - values.count_nonzero())
"""

DIFF = """
import sys, torch
a, b = (torch.load(path, mmap=True, weights_only=True) for path in sys.argv[1:])
for name in a:
    x, y = a[name].float().flatten(), b[name].float().flatten()
    gap, size = y - x, x.norm()
    print(name, gap.abs().max(), gap.norm() / size, x @ y / size / y.norm())
"""


def main() -> None:
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        large, many = Path(folder) / "large.pt", Path(folder) / "many.pt"
        layers = {f"layers.{n}.weight": (torch.randn(4096, 4096) * 0.02).bfloat16() for n in range(64)}
        torch.save(layers, large)
        torch.save({f"layers.{n}.weight": torch.randn(8, 8) for n in range(100_000)}, many)
        del layers

        for title, arguments, script, files in (
            ("Listing 2 GiB", ["inspect"], LIST, [large]),
            ("All statistics of 2 GiB", ["inspect", "--stats"], STATISTICS, [large]),
            ("Comparing 2 GiB with 2 GiB", ["diff"], DIFF, [large, large]),
            ("All statistics of 100,000 tensors", ["inspect", "--stats"], STATISTICS, [many]),
        ):
            peer: Command = [sys.executable, "-c", script, *files]
            compare(title, {"tensorloupe": [PROGRAM, *arguments, *files], "PyTorch": peer}, runs=3)


if __name__ == "__main__":
    main()
