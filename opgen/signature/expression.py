"""Evaluates the expressions of a signature: checks, conditions, shapes and derived dtypes.

They are interpreted from their syntax tree, never executed. Numbers are Python's, so integers are
exact. At build time some names stand for a `Symbol`, and what depends on one raises `Unknown`.
"""

import ast
import functools
from collections.abc import Callable, Mapping
from typing import Any

from opgen.signature.functions import (
    BINARY,
    FUNCTIONS,
    KIND_TESTS,
    UNARY,
    compare,
)
from opgen.signature.scope import (
    ATTRIBUTES,
    LEADING,
    Operand,
    Symbol,
    Unknown,
)
from opgen.signature.tape import apply

# What a function raises for values that make no sense to it.
_FAULTS = (TypeError, AttributeError, LookupError, ValueError, ArithmeticError)


class ExpressionError(Exception):
    """The expression makes no sense for these values; `node` is where."""

    def __init__(self, cause: str, node: ast.AST) -> None:
        super().__init__(cause)
        self.node = node


@functools.cache
def parse(source: str) -> ast.expr:
    """The tree of an expression, which may run over several lines."""
    return ast.parse(f"(\n{source}\n)", mode="eval").body


@functools.cache
def mentions(source: str) -> frozenset[str]:
    """The names that an expression reads, with ".shape" for attributes and "count()" for calls."""
    found: set[str] = set()
    called: set[ast.AST] = set()
    for node in ast.walk(parse(source)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            found.add(f"{node.func.id}()")
            called.add(node.func)
        elif isinstance(node, ast.Attribute):
            found.add(f".{node.attr}")
        elif isinstance(node, ast.Name) and node not in called:
            found.add(node.id)
        elif isinstance(node, ast.Constant) and node.value is ...:
            found.add(LEADING)
    return frozenset(found)


def values_read(source: str) -> set[str]:
    """The names of which an expression needs more than their kind, or whether they are None."""
    found: set[str] = set()
    waiting: list[ast.AST] = [parse(source)]
    while waiting:
        match waiting.pop():
            case ast.Name(id=name):
                found.add(name)
            case ast.Call(func=ast.Name(id=name), args=[ast.Name()]) if name in KIND_TESTS:
                pass
            case ast.Compare(left=ast.Name(), ops=[ast.Is() | ast.IsNot()]):
                pass
            case node:
                waiting += ast.iter_child_nodes(node)
    return found


def evaluate(source: str, scope: Mapping[str, Any]) -> Any:
    return _known(parse(source), scope)


def _known(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    if type(node) is ast.Constant:
        return node.value
    value = _value(node, scope)
    if isinstance(value, Symbol):
        raise Unknown
    return value


def _value(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    try:
        return _EVALUATORS[type(node)](node, scope)
    except _FAULTS as error:
        raise ExpressionError(f"cannot work out `{ast.unparse(node)}`: {error}", node) from None


def _boolean(node: ast.BoolOp, scope: Mapping[str, Any]) -> bool:
    decisive, unknown = isinstance(node.op, ast.Or), False
    for operand in node.values:
        try:
            if bool(_known(operand, scope)) == decisive:
                return decisive
        except Unknown:
            unknown = True
        except ExpressionError:
            if not unknown:  # else an earlier operand may keep the call from ever getting here
                raise
    if unknown:
        raise Unknown
    return not decisive


def _comparison(node: ast.Compare, scope: Mapping[str, Any]) -> bool:
    left = _value(node.left, scope)
    for op, comparator in zip(node.ops, node.comparators, strict=True):
        right = _value(comparator, scope)
        if not compare(op, left, right):
            return False
        left = right
    return True


def _call(node: ast.Call, scope: Mapping[str, Any]) -> Any:
    name = node.func.id  # type: ignore[attr-defined]
    if (compute := FUNCTIONS[name].compute) is None:
        return scope[f"{name}({', '.join(a.id for a in node.args)})"]  # type: ignore[attr-defined]
    if name in KIND_TESTS:
        return compute(*[_value(argument, scope) for argument in node.args])
    return apply(compute, *[_known(argument, scope) for argument in node.args])


def _sequence(node: ast.Tuple | ast.List, scope: Mapping[str, Any]) -> tuple[Any, ...]:
    items: list[Any] = []
    for element in node.elts:
        if isinstance(element, ast.Starred):
            items += _known(element.value, scope)
        elif isinstance(element, ast.Constant) and element.value is ...:
            items += _known(ast.Name(LEADING), scope)
        else:
            items.append(_known(element, scope))
    return tuple(items)


def _attribute(node: ast.Attribute, scope: Mapping[str, Any]) -> Any:
    operand = _value(node.value, scope)
    if isinstance(operand, Symbol):
        if node.attr == "dtype" and operand.dtype:
            return operand.dtype
        raise Unknown
    if not isinstance(operand, Operand) or node.attr not in ATTRIBUTES:
        raise TypeError(f"{operand!r} is not an array")
    return getattr(operand, node.attr)


def _slice(node: ast.Slice, scope: Mapping[str, Any]) -> slice:
    parts = (node.lower, node.upper, node.step)
    return slice(*(None if part is None else _known(part, scope) for part in parts))


_EVALUATORS: dict[type[ast.expr], Callable[[Any, Mapping[str, Any]], Any]] = {
    ast.Constant: lambda node, scope: node.value,
    ast.Name: lambda node, scope: scope[node.id],
    ast.BinOp: lambda node, scope: apply(
        BINARY[type(node.op)], _known(node.left, scope), _known(node.right, scope)
    ),
    ast.UnaryOp: lambda node, scope: UNARY[type(node.op)](_known(node.operand, scope)),
    ast.IfExp: lambda node, scope: _value(
        node.body if _known(node.test, scope) else node.orelse, scope
    ),
    ast.Subscript: lambda node, scope: _known(node.value, scope)[_known(node.slice, scope)],
    ast.BoolOp: _boolean,
    ast.Compare: _comparison,
    ast.Call: _call,
    ast.Tuple: _sequence,
    ast.List: _sequence,
    ast.Attribute: _attribute,
    ast.Slice: _slice,
}
