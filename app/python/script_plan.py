"""Decides which top-level statements of a training script run, so that it builds its model and no more.

People define a model and train it in one file, often without `if __name__ == "__main__"`. Importing such a
file would train again, and save over the checkpoint. Any other statement may shape the model, through an
alias, a registry or a seed, so it runs if it can.
"""

from __future__ import annotations

import ast
import enum
import re
from collections.abc import Iterable, Iterator

TRAINS = re.compile(r"(.*\.)?(backward|fit|main|_?train(?!_test_split)(_\w+)?)")
MOVES_DATA = re.compile(r"torch\.load|(.*\.)?(save(_\w+)?|load_state_dict|DataLoader)")
PARSES_ARGUMENTS = re.compile(r".*\.parse_(known_)?args")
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


def attributes_set(statement: ast.stmt) -> list[ast.Attribute | ast.Subscript]:
    return [
        node
        for node in nodes_in_scope(statement)
        if isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(node.ctx, ast.Store)
    ]


def with_main_block(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'":
        return statement.body
    return [statement]


class Step(enum.Enum):
    RUN = enum.auto()
    TRY = enum.auto()  # it may fail, and may do nothing outside the process
    SKIP = enum.auto()


class Script:
    def __init__(self, tree: ast.Module) -> None:
        self.statements = [each for statement in tree.body for each in with_main_block(statement)]
        self.functions = {each.name: each for each in self.statements if isinstance(each, FUNCTIONS)}
        self.training = self.find_training()

    def calls(self, statement: ast.stmt, pattern: re.Pattern[str]) -> bool:
        """Also through the file's own functions."""
        waiting, entered = calls_in(statement), set()
        while waiting:
            name = ast.unparse(waiting.pop().func)
            if pattern.fullmatch(name):
                return True
            if name in self.functions and name not in entered:
                entered.add(name)
                waiting += [call for each in self.functions[name].body for call in calls_in(each)]
        return False

    def does_work(self) -> bool:
        patterns = (TRAINS, MOVES_DATA, PARSES_ARGUMENTS)
        return any(self.calls(each, pattern) for each in self.statements for pattern in patterns)

    def find_training(self) -> list[ast.stmt]:
        """A name's first value is never left out: `encoder = LabelEncoder().fit(names)` may be needed."""
        found = []
        bound: set[str] = set()
        for statement in self.statements:
            is_first_value = isinstance(statement, ASSIGNMENTS) and bool(names_bound(statement) - bound)
            if not is_first_value and self.calls(statement, TRAINS):
                found.append(statement)
            bound |= names_bound(statement)
        return found

    def needed_for(self, expression: ast.expr) -> list[ast.stmt]:
        """The imports, and what gives a value to each name that the expression reads, however indirectly."""
        candidates = [each for each in self.statements if each not in self.training]
        needed: list[ast.stmt] = [each for each in candidates if isinstance(each, IMPORTS)]
        while True:
            names = names_read(expression) | names_read_in(needed)
            more = [
                each
                for each in candidates
                if each not in needed
                and names & (names_bound(each) | set(map(root_name, attributes_set(each))))
            ]
            if not more:
                return needed
            needed += more

    def set_in_training(self, model: str) -> ast.expr | None:
        """An attribute of the model, such as a temperature, whose last value no checkpoint holds."""
        for statement in self.training:
            for target in attributes_set(statement):
                is_of_weights = re.search(r"\.(requires_grad|grad|data|training)\b", ast.unparse(target))
                if root_name(target) == model and not is_of_weights:
                    return target
        return None

    def plan(self, expression: ast.expr) -> list[tuple[ast.stmt, Step]]:
        needed = self.needed_for(expression)
        steps = []
        has_trained = False
        for statement in self.statements:
            has_trained |= statement in self.training
            is_work = has_trained or self.calls(statement, MOVES_DATA) or self.calls(statement, TRAINS)
            if statement in needed:
                steps.append((statement, Step.RUN))
            elif is_work and not isinstance(statement, DEFINITIONS):
                steps.append((statement, Step.SKIP))
            else:
                steps.append((statement, Step.TRY))
        return steps
