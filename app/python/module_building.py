"""Builds the module that FILE.py:EXPRESSION or PACKAGE:EXPRESSION names."""

from __future__ import annotations

import ast
import importlib
import importlib.util
import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from script_slicing import statements_for


class RefusalError(Exception):
    """A fault that is found here, and needs no traceback."""


def import_file(path: Path, expression: str) -> ModuleType:
    tree = ast.parse(path.read_bytes(), str(path))
    depth = max((node.level for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)), default=0)
    packages = 0
    while packages < depth or (path.parents[packages] / "__init__.py").is_file():
        packages += 1
    root = path.parents[packages]
    # A file imports its neighbours by their own names, or from the project's root as `models.blocks`.
    sys.path[:0] = map(str, [root, path.parent, Path.cwd(), path.parent.parent])
    sys.argv = [str(path)]
    name = path.stem
    if depth > 0:
        package = ".".join(path.parent.relative_to(root).parts)
        importlib.import_module(package)
        name = f"{package}.{name}"
        if name in sys.modules:
            return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    tree.body = statements_for(tree, expression)
    try:
        exec(compile(tree, str(path), "exec", dont_inherit=True), vars(module))
    except SystemExit as error:
        raise RefusalError(
            f"{path.name} exits as it is imported. If it parses arguments, give each a default"
        ) from error
    return module


def with_saved_arguments(builder: Any, saved: dict[str, Any], unreadable: list[str]) -> Any:
    """Fills in what the expression leaves out, as Lightning's load_from_checkpoint does."""

    def build(*arguments: Any, **keywords: Any) -> Any:
        signature = inspect.signature(builder)
        given = {*signature.bind_partial(*arguments, **keywords).arguments, *keywords}
        takes_any = any(each.kind == each.VAR_KEYWORD for each in signature.parameters.values())
        for name in [*saved, *unreadable]:
            if name in given or not (takes_any or name in signature.parameters):
                continue
            if name in unreadable:
                raise RefusalError(f"the hyper-parameter {name} is an object, so give it in the expression")
            keywords[name] = saved[name]
        return builder(*arguments, **keywords)

    return build


def build_module(request: dict[str, Any]) -> Any:
    import torch

    source, expression = request["module"]
    if source.endswith(".py"):
        module = import_file(Path(source), expression.strip())
    else:
        sys.path.append(str(Path.cwd()))
        module = importlib.import_module(source)
    saved = request["hyper_parameters"]
    names = saved | vars(module)
    callee = expression.partition("(")[0].strip()
    if isinstance(names.get(callee), type) and hasattr(names[callee], "load_from_checkpoint"):
        names[callee] = with_saved_arguments(names[callee], saved, request["unreadable_hyper_parameters"])
    model = eval(compile(expression.strip(), "<--module>", "eval"), names)
    if not isinstance(model, torch.nn.Module) and callable(model):
        model = model()
    if not isinstance(model, torch.nn.Module):
        raise RefusalError(f"{expression} gives a {type(model).__name__}, not a torch.nn.Module")
    return model
