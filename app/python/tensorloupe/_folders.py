"""The private folders that show() writes to."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

PREFIX = "tensorloupe-shown-"
MOST_KEPT = 20
SECONDS_KEPT = 24 * 3600


def session_text() -> str:
    """It names the files of every open document."""
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    session = settings / "tensorloupe/session.json"
    return session.read_text(encoding="utf-8") if session.exists() else ""


def clear_old_folders() -> None:
    session = session_text()
    own = []
    for folder in Path(tempfile.gettempdir()).glob(PREFIX + "*"):
        with contextlib.suppress(FileNotFoundError):  # another script may be clearing too
            facts = folder.lstat()
            if facts.st_uid == os.getuid() and stat.S_ISDIR(facts.st_mode) and folder.name not in session:
                own.append((facts.st_mtime, folder))
    for place, (written, folder) in enumerate(sorted(own, reverse=True), start=1):
        if place >= MOST_KEPT or time.time() - written > SECONDS_KEPT:
            shutil.rmtree(folder, ignore_errors=True)


def new_private_folder() -> Path:
    """It outlasts the script, as the window does."""
    clear_old_folders()
    folder = Path(
        tempfile.mkdtemp(prefix=PREFIX), time.strftime("%H.%M.%S")
    )  # which tells its tab from others
    folder.mkdir()
    return folder


@contextlib.contextmanager
def passing_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="tensorloupe-") as name:
        yield Path(name)
