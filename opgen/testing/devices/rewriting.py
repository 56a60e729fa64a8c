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


@functools.cache
def rewritten(source: str) -> CodeType:
    return compile(ast.fix_missing_locations(_Rewriter().visit(ast.parse(source))), FILE, "exec")
