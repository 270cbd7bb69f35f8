"""Fails if an include points against the layering that docs/architecture.md draws."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
LIBTORCH = ("ATen/", "c10/", "torch/", "caffe2/")

# A part may include itself, the parts named here, and whatever those may.
USES = {
    "core/base": [],
    "core/tensor": ["core/base"],
    "core/checkpoint": ["core/tensor"],
    "core/cuda": [],
    "core/model": ["core/checkpoint", "core/cuda"],
    "core/saliency": ["core/model"],
    "core/text": ["core/base"],
    "core/language": ["core/model"],
    "core/batch": ["core/language", "core/text"],
    "core/tagging": ["core/batch"],
    "core/io": ["core/saliency"],
    "ui/widgets": ["core/io", "core/tagging"],
    "ui/shell": ["ui/widgets"],
    "ui/tensor": ["ui/shell"],
    "ui/checkpoint": ["ui/tensor"],
    "ui/saliency": ["ui/shell"],
    "ui/batch": ["ui/shell"],
    "ui/tagging": ["ui/shell"],
    "ui/text": ["ui/tensor"],
    "ui": ["ui/checkpoint", "ui/saliency", "ui/batch", "ui/tagging", "ui/text"],
    "app": ["ui"],
}


def part_of(path: str) -> str:
    folders = path.split("/")[:-1]
    return "app" if folders[0] == "app" else "/".join(folders[:2])


@cache
def allowed(part: str) -> frozenset[str]:
    return frozenset({part}).union(*map(allowed, USES[part]))


@cache
def includes(path: str) -> tuple[str, ...]:
    return tuple(INCLUDE.findall((ROOT / path).read_text()))


def is_ours(header: str) -> bool:
    return header.startswith(("app/", "core/", "ui/", "tests/", "."))


@cache
def reaches_libtorch(header: str) -> bool:
    return header.startswith(LIBTORCH) or (is_ours(header) and any(map(reaches_libtorch, includes(header))))


def faults(path: str) -> Iterator[str]:
    part = part_of(path)
    if part not in USES:
        yield f"{part} has no row in scripts/check_includes.py"
        return
    for header in includes(path):
        if is_ours(header) and part_of(header) not in allowed(part):
            yield f"{part} may not include {header}"
        elif not part.startswith("core/") and reaches_libtorch(header):
            yield f"{header} brings LibTorch's headers out of core"
        elif part.startswith("core/") and part != "core/io" and header.startswith("Q"):
            yield f"{header}: in core, only io may use Qt"


def main() -> int:
    files = [file for top in ("app", "core", "ui") for file in sorted((ROOT / top).rglob("*"))]
    paths = [file.relative_to(ROOT).as_posix() for file in files if file.suffix in (".cpp", ".h")]
    found = [f"{path}: {fault}" for path in paths for fault in faults(path)]
    print("\n".join(found) or f"The includes of {len(paths)} files point the right way")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
