"""See inside a model, a batch or a tensor from a running script."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ._program import ProgramError

__all__ = ["ProgramError", "save", "show"]


def show(
    obj: object,
    *others: object,
    screenshot: str | os.PathLike[str] | None = None,
    labels: Sequence[str] | None = None,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
    size: int | tuple[int, int] | None = None,
) -> None:
    """Opens the objects in tensorloupe's window, and returns without waiting for it.

    It takes (model, picture), (model, example inputs...), (model, tokenizer, text), (batch, tokenizer),
    (candidates, references), one or two state dicts, a tensor, or paths. In a notebook it shows the page as
    a picture, and with no display it prints the result.

    screenshot: save the page as this PNG file instead.
    labels, mean, std: a vision model's class names, and how it normalises a picture.
    size: the side, or the height and width, that the model takes.
    """
    # Here, so that the `tensorloupe` command starts without them.
    from ._folders import new_private_folder, passing_folder
    from ._screens import draw, has_display, in_notebook, open_window, print_result, print_result_for_paths
    from ._writing import Settings, paths_among, write

    objects, settings = (obj, *others), Settings(labels, mean, std, size)
    paths = paths_among(objects, settings)
    if screenshot is None and not in_notebook() and has_display():
        open_window(paths or [str(write(objects, settings, new_private_folder()).workspace)])
        return
    with passing_folder() as folder:
        if screenshot is not None or in_notebook():
            draw(paths or [str(write(objects, settings, folder).workspace)], screenshot, folder)
        elif paths:
            print_result_for_paths(paths, folder)
        else:
            print_result(write(objects, settings, folder).arguments, folder)


def save(
    obj: object,
    *others: object,
    to: str | os.PathLike[str],
    labels: Sequence[str] | None = None,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
    size: int | tuple[int, int] | None = None,
) -> Path:
    """Writes what show() would open into the folder `to`, and returns the workspace that opens it.

    It replaces no file that is there.
    """
    from ._saving import save_into
    from ._writing import Settings

    return save_into(Path(to).absolute(), (obj, *others), Settings(labels, mean, std, size))
