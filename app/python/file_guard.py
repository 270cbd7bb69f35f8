"""Keeps the user's code from changing their files by accident. It is no sandbox."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class FileGuard:
    """New files may be made, and caches may change: a constructor often downloads pretrained weights."""

    def __init__(self, scratch: Path) -> None:
        self.started = time.time()
        self.scratch = scratch.resolve()
        self.is_strict = False

    @contextmanager
    def strictly(self) -> Iterator[None]:
        """Within it no file is made either, no program is started, and no host is called."""
        self.is_strict = True
        try:
            yield
        finally:
            self.is_strict = False

    def refuse_change(self, target: Any, also_of_folder: bool = True) -> None:
        if not isinstance(target, (str, bytes, os.PathLike)):
            return
        path = Path(os.fsdecode(target)).resolve()
        is_cache = str(path).startswith(f"{Path.home()}/.") or path.is_relative_to(self.scratch)
        is_users = path.is_file() or (also_of_folder and path.is_dir())
        is_old = is_users and path.stat().st_size > 0 and path.stat().st_mtime < self.started
        if not is_cache and (is_old or (self.is_strict and (is_users or not path.exists()))):
            raise PermissionError(
                f"building the model would change {path}, so it was stopped. "
                'Put that line under `if __name__ == "__main__":`'
            )

    def watch(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.is_strict and event in (
            "os.system",
            "os.fork",
            "subprocess.Popen",
            "socket.getaddrinfo",
            "socket.connect",
        ):
            raise PermissionError(f"{event} plays no part in building a model")
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            if self.is_strict or not arguments[2] & os.O_APPEND:  # a file may open its log as it is imported
                self.refuse_change(arguments[0], also_of_folder=False)  # a temporary file opens its folder
        elif event == "os.mkdir":
            self.refuse_change(arguments[0], also_of_folder=False)
        elif event in ("os.remove", "os.truncate", "shutil.rmtree"):
            self.refuse_change(arguments[0])
        elif event == "os.rename":
            self.refuse_change(arguments[0])
            self.refuse_change(arguments[1])

    def install(self) -> None:
        sys.addaudithook(self.watch)

    def cover(self, package: Any, name: str) -> None:
        """For a function such as torch.save(value, path), which opens its file outside Python."""
        save = getattr(package, name)

        def guarded(*arguments: Any, **keywords: Any) -> Any:
            for target in (*arguments[1:2], *keywords.values()):
                self.refuse_change(target)
            return save(*arguments, **keywords)

        setattr(package, name, guarded)
