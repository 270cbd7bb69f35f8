"""Where a result can be seen: the window, a picture, or the terminal."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from ._program import ProgramError, environment, program

FINDINGS = 1  # the exit status of a check that found something


def has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def open_window(files: list[str]) -> None:
    """The program hands the files to the open window, or becomes it."""
    log = tempfile.TemporaryFile("w+")  # noqa: SIM115 - a pipe would break when the script ends
    process = subprocess.Popen(
        [program(), *files],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=log,
        env=environment(),
        start_new_session=True,  # Ctrl+C in the script leaves the window open
    )

    def report_failure() -> None:
        with log:
            if process.wait() > 0:
                log.seek(0)
                sys.stderr.write(log.read())

    threading.Thread(target=report_failure, daemon=True).start()


def run_offscreen(arguments: list[str]) -> subprocess.CompletedProcess[str]:
    variables = environment() | {"QT_QPA_PLATFORM": "offscreen"}
    command = [program(), *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=variables)


def failure_of(outcome: subprocess.CompletedProcess[str]) -> ProgramError:
    return ProgramError((outcome.stderr or "").strip() or f"tensorloupe ended with {outcome.returncode}.")


def draw(files: list[str], screenshot: str | os.PathLike[str] | None, scratch: Path) -> None:
    """Into the file, or without one into the notebook."""
    picture = Path(screenshot or scratch / "page.png").absolute()
    outcome = run_offscreen([*files, "--screenshot", str(picture)])
    if outcome.returncode != 0:
        hint = " Run: tensorloupe --fetch-libtorch" if "needs LibTorch" in outcome.stderr else ""
        raise ProgramError(f"{failure_of(outcome)}{hint}")
    if screenshot is None:
        from IPython.display import Image, display

        display(Image(picture.read_bytes(), format="png"))


def print_result(arguments: list[str], scratch: Path) -> None:
    """On a terminal the program keeps standard error, to show its progress and to ask before a download."""
    outcome = subprocess.run(
        [program(), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=None if sys.stderr.isatty() else subprocess.PIPE,
        text=True,
        cwd=scratch,
        env=environment(),
    )
    if outcome.returncode not in (0, FINDINGS):
        raise failure_of(outcome)
    sys.stderr.write(outcome.stderr or "")
    print(outcome.stdout.replace(f"{scratch}/", ""), end="", flush=True)


def print_result_for_paths(paths: list[str], scratch: Path) -> None:
    outcome = run_offscreen([*paths, "--print-command"])
    if outcome.returncode != 0:
        raise failure_of(outcome)
    arguments = json.loads(outcome.stdout)
    if not arguments:
        raise ProgramError("These files give no result by themselves. Add what they are to be run on.")
    print_result(arguments, scratch)
