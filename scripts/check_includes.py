"""Fails if an include points against the layering that docs/architecture.md draws."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
LIBTORCH = ("ATen/", "c10/", "torch/", "caffe2/")

SUBJECTS = ["core/saliency", "core/network", "core/generation", "core/tagging"]
PAGES = [
    "ui/checkpoint",
    "ui/model",
    "ui/history",
    "ui/saliency",
    "ui/batch",
    "ui/tagging",
    "ui/text",
    "ui/prompt",
]

# A part is a folder with those below it. It may include itself, the parts named here, and whatever those may.
USES = {
    "core/base": [],
    "core/tensor": ["core/base"],
    "core/checkpoint": ["core/tensor"],
    "core/history": ["core/checkpoint"],
    "core/protocol": ["core/tensor"],
    "core/tokenizer": ["core/checkpoint"],
    "core/image": ["core/tensor"],
    "core/image/qt": ["core/image", "core/checkpoint"],
    "core/hub": ["core/checkpoint"],
    "core/text": ["core/base"],
    "core/chat": ["core/tokenizer", "core/text"],
    "core/batch": ["core/chat"],
    "core/tagging": ["core/batch", "core/generation"],
    "core/generation": ["core/tokenizer", "core/protocol"],
    "core/saliency": ["core/checkpoint", "core/image", "core/protocol"],
    "core/network": ["core/checkpoint", "core/protocol"],
    "core/jobs": [*SUBJECTS, "core/history", "core/hub", "core/image/qt"],
    "core/engine": SUBJECTS,
    "ui/widgets": ["core/jobs"],
    "ui/shell": ["ui/widgets"],
    "ui/tensor": ["ui/shell"],
    **{page: ["ui/tensor"] for page in PAGES},
    "ui": PAGES,
    "app": ["ui"],
    "app/engine": ["core/engine"],
}
USERS_OF_QT = ("core/hub", "core/image/qt", "core/jobs")


def part_of(path: str) -> str:
    known = [part for part in USES if path.startswith(part + "/")]
    return max(known, key=len, default=path)


@cache
def allowed(part: str) -> frozenset[str]:
    return frozenset({part}).union(*map(allowed, USES[part]))


@cache
def includes(path: str) -> tuple[str, ...]:
    return tuple(INCLUDE.findall((ROOT / path).read_text()))


def is_ours(header: str) -> bool:
    return header.startswith(("app/", "core/", "ui/", "tests/", "."))


def faults(path: str) -> Iterator[str]:
    part = part_of(path)
    if part not in USES:
        yield f"{part} has no row in scripts/check_includes.py"
        return
    for header in includes(path):
        if is_ours(header) and part_of(header) not in allowed(part):
            yield f"{part} may not include {header}"
        elif header.startswith(LIBTORCH) and part != "core/engine":
            yield f"{header}: only core/engine may use LibTorch"
        elif header.startswith("Q") and part.startswith("core/") and part not in USERS_OF_QT:
            yield f"{header}: the engine links this part, and must not need Qt"


def main() -> int:
    files = [file for top in ("app", "core", "ui") for file in sorted((ROOT / top).rglob("*"))]
    paths = [file.relative_to(ROOT).as_posix() for file in files if file.suffix in (".cpp", ".h")]
    found = [f"{path}: {fault}" for path in paths for fault in faults(path)]
    print("\n".join(found) or f"The includes of {len(paths)} files point the right way")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
