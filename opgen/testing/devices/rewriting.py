"""Rewrites a spec's Python so that each of its operations goes through one function."""

import ast
import copy
import functools
import itertools
import operator
from collections.abc import Callable
from types import CodeType
from typing import Any

HOOK = "__operation__"  # is called with a number for the place, the function, and its arguments
FILE = "test.textbook or test.reference"

_OPERATORS: dict[type[ast.operator], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
}
# The names under which rewritten code finds the operators, and their in-place forms.
OPERATORS: dict[str, Callable[..., Any]] = {
    f"__{prefix}{name}__": getattr(operator, prefix + name)
    for name in _OPERATORS.values()
    for prefix in ("", "i")
}


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._places = itertools.count()

    def _hooked(self, function: ast.expr, *arguments: ast.expr) -> ast.Call:
        place = ast.Constant(next(self._places))
        return ast.Call(ast.Name(HOOK, ast.Load()), [place, function, *arguments], [])

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if name := _OPERATORS.get(type(node.op)):
            return self._hooked(ast.Name(f"__{name}__", ast.Load()), node.left, node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if name := _OPERATORS.get(type(node.op)):
            old = copy.copy(node.target)
            old.ctx = ast.Load()
            new = self._hooked(ast.Name(f"__i{name}__", ast.Load()), old, node.value)
            return ast.Assign([node.target], new)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        call = self._hooked(node.func, *node.args)
        call.keywords = node.keywords
        return call


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _without_unused(statements: list[ast.stmt], outputs: tuple[str, ...]) -> list[ast.stmt]:
    """Drops plain assignments that no output needs, such as those of a tolerance's terms."""
    late = (
        n for s in statements for n in ast.walk(s) if isinstance(n, ast.FunctionDef | ast.Lambda)
    )
    needed, kept = set(outputs).union(*map(_names, late)), []
    for statement in reversed(statements):
        if isinstance(statement, ast.Assign) and "out=" not in ast.unparse(statement):
            parts = [part for target in statement.targets for part in ast.walk(target)]
            is_plain = not any(isinstance(part, ast.Subscript | ast.Attribute) for part in parts)
            if is_plain and not needed & set().union(*map(_names, statement.targets)):
                continue
        needed |= _names(statement)
        kept.append(statement)
    return kept[::-1]


@functools.cache
def rewritten(source: str, outputs: tuple[str, ...]) -> CodeType:
    module = ast.parse(source)
    module.body = _without_unused(module.body, outputs)
    return compile(ast.fix_missing_locations(_Rewriter().visit(module)), FILE, "exec")
