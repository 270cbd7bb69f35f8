"""Picks out of a training script the statements that build its model.

People define a model and train it in one file, often without `if __name__ == "__main__"`. Importing such a
file would train again, and save over the checkpoint.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

TRAINS = re.compile(r"backward|fit|_?train(_\w+)?")
USES_FILES_OR_ARGUMENTS = re.compile(r"save(_\w+)?|load_state_dict|parse_(known_)?args")
IMPORTS = (ast.Import, ast.ImportFrom)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)
INNER_SCOPES = (*DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def nodes_in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """It does not enter a function, a class or a comprehension."""
    yield node
    if not isinstance(node, INNER_SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from nodes_in_scope(child)


def names_bound(statement: ast.AST) -> set[str]:
    names = set()
    for node in nodes_in_scope(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.split(".")[0])
    return names


def names_read(node: ast.AST) -> set[str]:
    """Without the parameters and local variables of the functions in it."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    if isinstance(node, FUNCTIONS):
        local = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        local.update(*map(names_bound, node.body))
        header = [node.args, *node.decorator_list, node.returns or ast.Pass()]
        return (names_read_in(node.body) - local) | names_read_in(header)
    names = names_read_in(ast.iter_child_nodes(node))
    return names.difference(*map(names_bound, getattr(node, "generators", [])))


def names_read_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {name for node in nodes for name in names_read(node)}


def root_name(node: ast.AST) -> str:
    """Of `model.layers[0].act`, it is `model`."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def calls_in(statement: ast.AST) -> list[ast.Call]:
    return [node for node in nodes_in_scope(statement) if isinstance(node, ast.Call)]


def is_main_block(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__name__" in names_read(statement.test)


class Script:
    def __init__(self, tree: ast.Module) -> None:
        self.statements = [each for each in tree.body if not is_main_block(each)]
        self.functions = {each.name: each for each in self.statements if isinstance(each, FUNCTIONS)}
        self.imported = {
            name for each in self.statements if isinstance(each, IMPORTS) for name in names_bound(each)
        }

    def calls(self, statement: ast.stmt, pattern: re.Pattern[str]) -> bool:
        """Also through the file's own functions."""
        waiting, entered = calls_in(statement), set()
        while waiting:
            callee = waiting.pop().func
            name = getattr(callee, "attr", "") or root_name(callee)
            if pattern.fullmatch(name) and name != "train_test_split":
                return True
            if isinstance(callee, ast.Name) and name in self.functions and name not in entered:
                entered.add(name)
                waiting += [call for each in self.functions[name].body for call in calls_in(each)]
        return False

    def does_work(self) -> bool:
        return any(
            self.calls(each, TRAINS) or self.calls(each, USES_FILES_OR_ARGUMENTS) for each in self.statements
        )

    def before_training(self) -> list[ast.stmt]:
        """After the training begins, only definitions count, and names that are given their first value."""
        kept: list[ast.stmt] = []
        bound: set[str] = set()
        has_begun = False
        for statement in self.statements:
            is_first_value = isinstance(statement, ASSIGNMENTS) and bool(names_bound(statement) - bound)
            if not is_first_value and self.calls(statement, TRAINS):
                has_begun = True
            elif not has_begun or isinstance(statement, (*IMPORTS, *DEFINITIONS, *ASSIGNMENTS)):
                kept.append(statement)
                bound |= names_bound(statement)
        return kept

    def shapes(self, statement: ast.stmt, needed: set[str], model: str) -> bool:
        """Whether it gives a needed name its value, or may change what the name holds."""
        stores = [
            each for each in nodes_in_scope(statement) if isinstance(getattr(each, "ctx", 0), ast.Store)
        ]
        if (names_bound(statement) | set(map(root_name, stores))) & needed:
            return True
        if isinstance(statement, ASSIGNMENTS) or self.calls(statement, USES_FILES_OR_ARGUMENTS):
            return False
        for call in calls_in(statement):
            is_method = (
                isinstance(call.func, ast.Attribute) and root_name(call.func) in needed - self.imported
            )
            if is_method or (model and model in map(root_name, call.args)):
                return True
        return False


def prepares_imports(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Try):
        return any(isinstance(node, IMPORTS) for node in nodes_in_scope(statement))
    return isinstance(statement, IMPORTS) or ast.unparse(statement).startswith("sys.path")


def statements_for(tree: ast.Module, expression: str) -> list[ast.stmt]:
    """All of a file that only defines things. Of a script, its imports and what the expression needs."""
    script = Script(tree)
    if not script.does_work():
        return tree.body
    wanted = ast.parse(expression, mode="eval").body
    candidates = script.before_training()
    chosen = [each for each in candidates if prepares_imports(each)]
    while True:
        needed = names_read(wanted) | names_read_in(chosen)
        more = [
            each
            for each in candidates
            if each not in chosen and script.shapes(each, needed, root_name(wanted))
        ]
        if not more:
            return [each for each in candidates if each in chosen]
        chosen += more
