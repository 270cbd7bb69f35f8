"""One request, as the window and the command line take it."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Document:
    folder: Path
    page: str
    subcommand: str
    inputs: dict[str, list[str]]  # the subcommand's positional files, by their role
    named_files: dict[str, str] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)
    terminal_only: list[str] = field(default_factory=list)

    @property
    def workspace(self) -> Path:
        return self.folder / "shown.loupe"

    @property
    def arguments(self) -> list[str]:
        # What the window has typed into it, the terminal reads from a file.
        named = {name: value for name, value in (self.named_files | self.options).items() if name != "typed"}
        positional = [path for paths in self.inputs.values() for path in paths]
        flags = [f"--{name}={value}" for name, value in named.items()]
        return [*self.subcommand.split(), *positional, *self.terminal_only, *flags]

    def write_workspace(self, seen_from: Path) -> None:
        def relative(source: str) -> str:
            if source.startswith("hf:"):
                return source
            is_own = Path(source).is_relative_to(self.folder)
            return os.path.relpath(source, self.folder if is_own else seen_from.resolve())

        files = self.inputs | {name: [path] for name, path in self.named_files.items()}
        document = {
            "page": self.page,
            "title": "  +  ".join(Path(paths[0]).name for paths in self.inputs.values()),
            "files": {role: [relative(path) for path in paths] for role, paths in files.items()},
            "options": self.options,
        }
        workspace = {"format": "tensorloupe workspace", "version": 1, "documents": [document]}
        self.workspace.write_text(json.dumps(workspace, indent=2) + "\n")
