"""Exports a running script's module, and leaves it and the random generators as they were."""

from __future__ import annotations

import contextlib
import copy
import itertools
import random
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ._kinds import is_tensor


def unwrapped(model: Any) -> Any:
    """Without torch.compile's and the parallel wrappers."""
    import torch

    if isinstance(model, (torch.nn.DataParallel, torch.nn.parallel.DistributedDataParallel)):
        return unwrapped(model.module)
    return unwrapped(model._modules["_orig_mod"]) if "_orig_mod" in model._modules else model


@contextlib.contextmanager
def random_state_kept() -> Iterator[None]:
    import torch

    numpy = sys.modules.get("numpy")
    python_state, numpy_state = random.getstate(), numpy and numpy.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        if numpy:
            numpy.random.set_state(numpy_state)


def on_cpu(value: Any) -> Any:
    """A copy, in float32 if it holds fractions."""
    import torch

    if not is_tensor(value):
        return value
    dtype = torch.float32 if value.is_floating_point() else value.dtype
    return value.detach().to("cpu", dtype, copy=True)


def copy_for_export(model: Any) -> Any:
    """Tensors go straight to the CPU, so that a full GPU needs no room for a second model."""
    import torch

    copies: dict[int, Any] = {}
    for module in model.modules():
        for value in itertools.chain(
            module._parameters.values(), module._buffers.values(), vars(module).values()
        ):
            if is_tensor(value) and id(value) not in copies:
                is_parameter = isinstance(value, torch.nn.Parameter)
                tensor = on_cpu(value)
                copies[id(value)] = (
                    torch.nn.Parameter(tensor, value.requires_grad) if is_parameter else tensor
                )
        if trainer := vars(module).get("_trainer"):  # Lightning's, with its data and its optimizers
            copies[id(trainer)] = None
    return copy.deepcopy(model, copies).eval()


def fix_other_inputs(
    model: Any, name: str | None, others: Sequence[Any], keywords: Mapping[str, Any]
) -> None:
    """The program varies one input, so the others become constants. The layers keep their names."""
    original = type(model)
    fixed = [on_cpu(each) for each in others]
    fixed_keywords = {key: on_cpu(value) for key, value in keywords.items()}

    def forward(self: Any, first: Any) -> Any:
        if name is None:
            return original.forward(self, first, *fixed, **fixed_keywords)
        return original.forward(self, **{name: first}, **fixed_keywords)

    model.__class__ = type(original.__name__, (original,), {"forward": forward})


def first_that_runs(model: Any, shapes: Sequence[tuple[int, ...]]) -> Any:
    import torch

    failure: Exception | None = None
    for shape in shapes:
        try:
            with torch.no_grad():
                output = model(torch.zeros(shape))
        except (RuntimeError, AssertionError, ValueError) as error:
            failure = failure or error
            continue
        if not is_tensor(output) or output.shape[:1] == (1,) or output.dim() < 2:  # x.view(-1, n) adds rows
            return torch.zeros(shape)
    raise ValueError(
        f"The model does not run on a picture of {shapes[0]}. Give its size with size=."
    ) from failure


def export(
    model: Any,
    folder: Path,
    example: Any = None,
    *,
    shapes: Sequence[tuple[int, ...]] = (),
    name: str | None = None,
    others: Sequence[Any] = (),
    keywords: Mapping[str, Any] | None = None,
) -> Path:
    """The example is the input `name`, or else the first. Without one, the first shape that runs is."""
    import torch

    if isinstance(model, torch.jit.ScriptModule):
        raise TypeError(
            "A TorchScript module cannot be exported. Save it with torch.jit.save, and show the path."
        )
    path = folder / f"{type(model).__name__}.pt2"
    with (
        random_state_kept(),
        warnings.catch_warnings(),
        torch.inference_mode(False),
        torch.autocast("cpu", enabled=False),
    ):
        warnings.simplefilter("ignore")
        twin = copy_for_export(model)
        if name or others or keywords:
            fix_other_inputs(twin, name, others, keywords or {})
        first = first_that_runs(twin, shapes) if example is None else on_cpu(example)
        torch.export.save(torch.export.export(twin, (first,), strict=False), path)
    return path
