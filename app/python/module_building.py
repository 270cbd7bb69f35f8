"""Builds the module that FILE.py:EXPRESSION or PACKAGE:EXPRESSION names."""

from __future__ import annotations
import __future__

import argparse
import ast
import importlib
import importlib.util
import inspect
import itertools
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from file_guard import FileGuard
from script_plan import Script, Step, root_name


class RefusalError(Exception):
    """A fault that is found here, and needs no traceback."""


def parse_arguments_as(saved: dict[str, Any], notes: list[str]) -> None:
    """Makes argparse give the values that the checkpoint holds, and otherwise the defaults."""
    parse = argparse.ArgumentParser.parse_known_args

    def parse_as_saved(parser: argparse.ArgumentParser, *arguments: Any, **keywords: Any) -> Any:
        for action in parser._actions:
            action.required = False
        parsed, rest = parse(parser, *arguments, **keywords)
        known = {name: value for name, value in saved.items() if name in vars(parsed) and name != "device"}
        vars(parsed).update(known)
        notes.append("its arguments are the checkpoint's" if known else "its arguments have their defaults")
        return parsed, rest

    argparse.ArgumentParser.parse_known_args = parse_as_saved  # type: ignore[method-assign, assignment]


def run_script(script: Script, expression: ast.expr, module: ModuleType, guard: FileGuard) -> list[ast.stmt]:
    """Returns the statements that were left out, or that failed."""
    if target := script.set_in_training(root_name(expression)):
        raise RefusalError(
            f"line {target.lineno} sets {ast.unparse(target)} during the training, and no checkpoint holds "
            "its last value. Name a function that builds the model and sets it"
        )
    left_out = []
    flags = __future__.annotations.compiler_flag if module_postpones_annotations(script) else 0
    for statement, step in script.plan(expression):
        code = compile(ast.Module([statement], []), str(module.__file__), "exec", flags, dont_inherit=True)
        if step is Step.RUN:
            exec(code, vars(module))
        elif step is Step.TRY:
            try:
                with guard.strictly():
                    exec(code, vars(module))
            except (Exception, SystemExit):
                left_out.append(statement)
        else:
            left_out.append(statement)
    return left_out


def module_postpones_annotations(script: Script) -> bool:
    return any(ast.unparse(each) == "from __future__ import annotations" for each in script.statements)


def describe_lines(statements: list[ast.stmt], every: list[ast.stmt]) -> str:
    runs = [list(run) for is_named, run in itertools.groupby(every, statements.__contains__) if is_named]
    spans = [dict.fromkeys([run[0].lineno, run[-1].end_lineno]) for run in runs]
    return ", ".join("-".join(map(str, span)) for span in spans)


def import_file(path: Path, expression: str, guard: FileGuard, notes: list[str]) -> ModuleType:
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
    script = Script(tree)
    if not script.does_work():
        exec(compile(tree, str(path), "exec", dont_inherit=True), vars(module))
    elif left_out := run_script(script, ast.parse(expression, "<--module>", "eval").body, module, guard):
        notes.append(
            f"these lines of {path.name} were left out: {describe_lines(left_out, script.statements)}"
        )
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


def build_module(request: dict[str, Any], guard: FileGuard, notes: list[str]) -> Any:
    """Adds to the notes how the run differed from the one that trained the model."""
    import torch

    source, expression = request["module"]
    saved = request["hyper_parameters"]
    parse_arguments_as(saved, notes)
    if source.endswith(".py"):
        module = import_file(Path(source), expression.strip(), guard, notes)
    else:
        sys.path.append(str(Path.cwd()))
        module = importlib.import_module(source)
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
