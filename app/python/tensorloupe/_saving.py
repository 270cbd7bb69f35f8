"""Moves what was written into a folder of the user's."""

from __future__ import annotations

import tempfile
from pathlib import Path

from ._document import Document
from ._writing import Settings, paths_among, write


def save_into(folder: Path, objects: tuple[object, ...], settings: Settings) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as name:
        staging = Path(name)
        if paths := paths_among(objects, settings):
            document = Document(staging, page="", subcommand="", inputs={"given": list(paths)})
        else:
            document = write(objects, settings, staging)
        document.write_workspace(seen_from=folder)
        made = sorted(staging.iterdir(), key=lambda path: path == document.workspace)
        if taken := [path.name for path in made if (folder / path.name).exists()]:
            raise FileExistsError(f"{folder} already holds {', '.join(taken)}. Save to another folder.")
        for path in made:
            path.rename(folder / path.name)
    return folder / document.workspace.name
