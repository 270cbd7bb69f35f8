"""Finds the program, and gives it the environment that the wheel's copy needs."""

from __future__ import annotations

import importlib.util
import os
import shutil
import signal
import sys
from pathlib import Path

BUNDLE = Path(__file__).with_name("_bundle")
# OpenCV and conda point these at their own Qt, whose plugins do not fit this one.
FOREIGN_QT = ("QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR", "QT_QPA_PLATFORMTHEME")


class ProgramError(RuntimeError):
    """tensorloupe refused what it was given, or could not start."""


def program() -> str:
    bundled = BUNDLE / "lib/tensorloupe/tensorloupe"
    found = os.environ.get("TENSORLOUPE_PROGRAM") or (
        str(bundled) if bundled.exists() else shutil.which("tensorloupe")
    )
    if found is None:
        raise ProgramError("This package lacks its program. Install the wheel, or set TENSORLOUPE_PROGRAM.")
    return found


def environment() -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if name not in FOREIGN_QT}
    scripts = Path(sys.executable).parent
    variables["PATH"] = os.pathsep.join([*os.get_exec_path(), str(scripts)])
    torch = importlib.util.find_spec("torch")  # without importing it, which takes seconds
    if torch is not None and torch.origin is not None:
        variables["TENSORLOUPE_OWN_TORCH"] = str(Path(torch.origin).parent)
    if BUNDLE.exists():
        variables["FONTCONFIG_FILE"] = str(BUNDLE / "fonts/fonts.conf")
        variables["TENSORLOUPE_LAUNCHING_PYTHON"] = sys.executable
        is_elsewhere = (scripts / "tensorloupe").exists() and str(scripts) not in os.get_exec_path()
        variables["TENSORLOUPE_COMMAND"] = str(scripts / "tensorloupe") if is_elsewhere else "tensorloupe"
    return variables


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execve(program(), [program(), *sys.argv[1:]], environment())
