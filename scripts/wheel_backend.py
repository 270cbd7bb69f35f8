"""Builds the wheel, for pip and for scripts/package: python3 scripts/wheel_backend.py BUILD FOLDER"""

from __future__ import annotations

import base64
import hashlib
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from wheel_bundle import bundle, oldest_glibc

if sys.version_info >= (3, 11):  # noqa: UP036 - pip runs this in the user's Python
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parents[1]


def version() -> str:
    return str(re.findall(r"project\(tensorloupe VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0])


def write_metadata(folder: Path) -> Path:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    info = folder / f"tensorloupe-{version()}.dist-info"
    (info / "licenses").mkdir(parents=True)
    shutil.copy(ROOT / "LICENSE", info / "licenses")
    fields = {
        "Metadata-Version": "2.4",
        "Name": project["name"],
        "Version": version(),
        "Summary": project["description"],
        "Requires-Python": project["requires-python"],
        "License-Expression": project["license"],
        "License-File": "LICENSE",
        "Description-Content-Type": "text/markdown",
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items())
    (info / "METADATA").write_bytes(f"{head}\n".encode() + (ROOT / project["readme"]).read_bytes())
    scripts = "".join(f"{name} = {target}\n" for name, target in project["scripts"].items())
    (info / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")
    return info


def pack(tree: Path, info: Path, wheel: Path) -> None:
    files = sorted(
        (path for path in tree.rglob("*") if path.is_file()), key=lambda path: (info in path.parents, path)
    )
    record = []
    partial = wheel.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in files:
            digest = (
                base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).rstrip(b"=").decode()
            )
            record.append(f"{path.relative_to(tree)},sha256={digest},{path.stat().st_size}\n")
            archive.write(path, path.relative_to(tree))
        archive.writestr(f"{info.name}/RECORD", "".join(record) + f"{info.name}/RECORD,,\n")
    partial.replace(wheel)


def wheel_of(build: Path, destination: Path) -> Path:
    with tempfile.TemporaryDirectory() as name:
        tree = Path(name)
        package = tree / "tensorloupe"
        shutil.copytree(
            ROOT / "app/python/tensorloupe", package, ignore=shutil.ignore_patterns("__pycache__")
        )
        info = write_metadata(tree)
        bundle(build, package / "_bundle", info / "licenses")
        major, minor = oldest_glibc(package)
        tag = f"py3-none-manylinux_{major}_{minor}_{platform.machine()}"
        (info / "WHEEL").write_text(
            f"Wheel-Version: 1.0\nGenerator: tensorloupe\nRoot-Is-Purelib: false\nTag: {tag}\n"
        )
        destination.mkdir(parents=True, exist_ok=True)
        wheel = destination / f"tensorloupe-{version()}-{tag}.whl"
        pack(tree, info, wheel)
    return wheel


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Any = None) -> str:
    return write_metadata(Path(metadata_directory)).name


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    """pip must not install the system's packages, so one that is missing stops the build."""
    steps = "set -euo pipefail; source scripts/lib/setup.sh; set_up_without_apt; build release"
    subprocess.run(["bash", "-c", steps], cwd=ROOT, check=True)
    return wheel_of(ROOT / "build/release", Path(wheel_directory)).name


if __name__ == "__main__":
    print(wheel_of(Path(sys.argv[1]), Path(sys.argv[2])))
