"""Applies the derivatives that operations.py gives as text."""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from opgen.dtypes import FLOAT32, FLOAT64
from opgen.graph.graph import Graph
from opgen.graph.nodes import Node, Primitive
from opgen.graph.operations import DERIVATIVE_HELPERS

_OPERATIONS: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide",
    ast.FloorDiv: "quotient", ast.USub: "negate", ast.Not: "invert",
    ast.And: "bit_and", ast.Or: "bit_or",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.Gt: "gt", ast.GtE: "ge",
}  # fmt: skip


class Adjoint(NamedTuple):
    """A gradient: `value` where all of `guard` holds, and exactly 0 elsewhere."""

    value: Node
    guard: tuple[Node, ...] = ()


@functools.cache
def _parsed(text: str) -> Any:
    return ast.parse(text, mode="eval").body


@functools.cache
def _helpers() -> dict[str, tuple[list[str], ast.expr]]:
    pairs = [(_parsed(head), _parsed(body)) for head, body in DERIVATIVE_HELPERS.items()]
    return {head.func.id: ([arg.id for arg in head.args], body) for head, body in pairs}


def _is_zero(tree: ast.expr) -> bool:
    return isinstance(tree, ast.Constant) and tree.value == 0


def _call(graph: Graph, name: str, args: list[Any]) -> Any:
    if name in _helpers():
        parameters, body = _helpers()[name]
        return _value(graph, body, dict(zip(parameters, args, strict=True)))
    if name == "least":
        return 2.0**-126 if args[0].dtype is FLOAT32 else 2.0**-1022
    if name == "wide" or any(getattr(arg, "dtype", None) is FLOAT64 for arg in args):
        is_single = [getattr(arg, "dtype", None) is FLOAT32 for arg in args]
        args = [graph.cast(a, FLOAT64) if is_single[n] else a for n, a in enumerate(args)]
    if name == "negate" and not isinstance(args[0], Node):
        return -args[0]
    if name == "wide":
        return args[0]
    return graph.select(*args) if name == "select" else graph.apply(name, *args)


def _value(graph: Graph, tree: ast.expr, names: Mapping[str, Any]) -> Any:
    parts: list[ast.expr]
    match tree:
        case ast.Constant():
            return tree.value
        case ast.Name():
            return math.pi if tree.id == "pi" else names[tree.id]
        case ast.IfExp():
            name, parts = "select", [tree.test, tree.body, tree.orelse]
        case ast.Call():
            name, parts = ast.unparse(tree.func), tree.args
        case ast.Compare():
            name, parts = _OPERATIONS[type(tree.ops[0])], [tree.left, *tree.comparators]
        case ast.BinOp() | ast.UnaryOp() | ast.BoolOp():
            children = ast.iter_child_nodes(tree)
            name = _OPERATIONS[type(tree.op)]
            parts = [child for child in children if isinstance(child, ast.expr)]
        case _:
            raise NotImplementedError(ast.dump(tree))
    return _call(graph, name, [_value(graph, part, names) for part in parts])


def _trees(node: Primitive) -> list[ast.expr]:
    tree = _parsed(node.operation.derivative or "0")
    return tree.elts if isinstance(tree, ast.Tuple) else [tree]


def sloped(node: Primitive) -> list[int]:
    """The places of the operands whose slope is not always 0."""
    return [place for place, tree in enumerate(_trees(node)) if not _is_zero(tree)]


def passed_on(graph: Graph, node: Primitive, place: int, adjoint: Adjoint) -> Adjoint:
    """What the gradient of its result gives one of its operands."""
    names = {"g": adjoint.value, "y": node, **dict(zip("abc", node.args, strict=False))}
    tree, guard = _trees(node)[place], adjoint.guard
    if isinstance(tree, ast.IfExp) and _is_zero(tree.orelse):
        guard += (_value(graph, tree.test, names),)
        tree = tree.body
    return Adjoint(_value(graph, tree, names), tuple(dict.fromkeys(guard)))
