"""Evaluates the expressions of a signature: checks, conditions, shapes and derived dtypes.

They are interpreted from their syntax tree, never executed. Numbers are Python's, so integers are
exact. At build time some names stand for a `Symbol`, and what depends on one raises `Unknown`.
"""

from __future__ import annotations

import ast
import functools
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from opgen import dtypes
from opgen.archs import Arch, family_members, find_arch
from opgen.dtypes import DTYPES, DType

ATTRIBUTES = ("shape", "ndim", "size", "dtype")
MAX_INTEGER_BITS = 4096


class Unknown(Exception):
    """The value is not known until the call."""


class ExpressionError(Exception):
    """The expression makes no sense for these values; `node` is where."""

    def __init__(self, cause: str, node: ast.AST) -> None:
        super().__init__(cause)
        self.node = node


class Symbol:
    """At build time, an argument that is given. `kind` is "int", "float", "bool" or ""."""

    def __init__(self, kind: str = "") -> None:
        self.kind = kind


UNKNOWN = Symbol()  # might even be None


class Operand(NamedTuple):
    """An array as the checks see it. A Python scalar has no dtype, and is held in `scalar`."""

    shape: tuple[int, ...]
    dtype: DType | None
    scalar: bool | int | float | None = None
    numpy: np.dtype[Any] | None = None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class AtMost(int):
    """A size that depends on the data, as its upper bound."""


def to_float(value: int | float) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _in_float64(function: np.ufunc) -> Callable[..., float]:
    def apply(*values: int | float) -> float:
        with np.errstate(all="ignore"):
            return float(function(*map(to_float, values)))

    return apply


def _total(exact: Callable[[Any, Any], Any], ieee: np.ufunc) -> Callable[[Any, Any], Any]:
    """A division that gives 0 for an integer zero divisor and follows IEEE 754 for floats."""

    def apply(a: Any, b: Any) -> Any:
        if isinstance(a, float) or isinstance(b, float):
            return _in_float64(ieee)(a, b)
        return exact(a, b) if b else 0

    return apply


def _power(a: Any, b: Any) -> Any:
    whole = isinstance(a, int) and isinstance(b, int)
    if whole and b >= 0 and (abs(a) < 2 or a.bit_length() * b <= MAX_INTEGER_BITS):
        return a**b
    return _in_float64(np.power)(a, b)


def _multiply(a: Any, b: Any) -> Any:
    if isinstance(a, tuple | str) or isinstance(b, tuple | str):
        raise TypeError("only numbers can be multiplied")
    if isinstance(a, float) or isinstance(b, float):
        return to_float(a) * to_float(b)
    product = a * b
    too_long = isinstance(product, int) and product.bit_length() > MAX_INTEGER_BITS
    return to_float(product) if too_long else product


def _to_whole(rounding: Callable[[float], int]) -> Callable[[Any], Any]:
    return lambda v: rounding(v) if isinstance(v, float) and math.isfinite(v) else +v


def _kind(value: Any) -> str:
    if isinstance(value, Symbol):
        if not value.kind:
            raise Unknown
        return value.kind
    if isinstance(value, DType):
        return value.kind
    if value is None:
        return ""
    if not isinstance(value, int | float):
        raise TypeError("expected a dtype or a number")
    return type(value).__name__


def _fits(value: int | float, dtype: DType) -> bool:
    if dtype.is_integer:
        return dtype.lowest - 1 < value < dtype.largest + 1
    return dtype.lowest <= value <= dtype.largest


def _float32(value: int | float) -> float:
    with np.errstate(all="ignore"):
        return float(np.float32(to_float(value)))


# These three are known at build time even for a number whose value is not.
KIND_TESTS: dict[str, Callable[..., Any]] = {
    "is_float": lambda v: _kind(v) == "float",
    "is_integer": lambda v: _kind(v) in ("int", "uint"),
    "is_signed": lambda v: _kind(v) in ("int", "float"),
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **KIND_TESTS,
    "bits": lambda dtype: dtype.bits,
    "largest": lambda dtype: dtype.largest,
    "lowest": lambda dtype: dtype.lowest,
    "fits": _fits,
    "is_whole": lambda v: isinstance(v, int) or v.is_integer(),
    "isnan": lambda v: math.isnan(to_float(v)),
    "isinf": lambda v: math.isinf(to_float(v)),
    "isfinite": lambda v: math.isfinite(to_float(v)),
    "signbit": lambda v: math.copysign(1, to_float(v)) < 0,
    "floor": _to_whole(math.floor),
    "ceil": _to_whole(math.ceil),
    "trunc": _to_whole(math.trunc),
    "log2": _in_float64(np.log2),
    "float32": _float32,
    "float64": to_float,
    "abs": abs,
    "min": min,
    "max": max,
    "len": len,
    # A size that torch.compile traces would be fixed by reading it.
    "at_most": lambda size: AtMost(2**63 - 1 if type(size).__name__ == "SymInt" else size),
}
# `count()` is the row's length and `accepted(T)` is T's list on this arch; the scope gives them.
SCOPE_FUNCTIONS = ("count", "accepted")

BINARY: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: _multiply,
    ast.Div: _in_float64(np.divide),
    ast.FloorDiv: _total(operator.floordiv, np.floor_divide),
    ast.Mod: _total(operator.mod, np.remainder),
    ast.Pow: _power,
}
UNARY: dict[type[ast.unaryop], Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
}
COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda a, b: a in b if type(b) is tuple else a == b,
    ast.NotIn: lambda a, b: a not in b if type(b) is tuple else a != b,
}


def constant_named(name: str, archs: Iterable[Arch], members: Iterable[str]) -> Any:
    """What a name that is no argument stands for. Raises KeyError if nothing."""
    if name in DTYPES:
        return DTYPES[name]
    if name in members:
        return name
    return _word_named(name, tuple(archs))


@functools.lru_cache(maxsize=1024)
def _word_named(name: str, archs: tuple[Arch, ...]) -> Any:
    if name in ("inf", "nan", "pi"):
        return getattr(math, name)
    if name in dtypes.GROUPS:
        return tuple(DTYPES[member] for member in dtypes.GROUPS[name])
    arch = find_arch(name, archs)
    found = dtypes.from_spelling(name) or (arch and arch.name) or family_members(name, archs)
    if not found:
        raise KeyError(name)
    return found


class Scope(dict[str, Any]):
    """Names and their values; dtypes, archs and enum members are found on demand.

    `count()` is read from the key "count()", and `accepted(T)` from "accepted(T)".
    """

    def __init__(self, archs: Iterable[Arch], members: Iterable[str]) -> None:
        self.archs, self.members = tuple(archs), frozenset(members)

    def __missing__(self, name: str) -> Any:
        if name.endswith(")"):
            return UNKNOWN
        return constant_named(name, self.archs, self.members)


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


def compare(op: ast.cmpop, left: Any, right: Any) -> Any:
    is_identity = isinstance(op, ast.Is | ast.IsNot)
    for side in (left, right):
        if side is UNKNOWN or (isinstance(side, Symbol) and not is_identity):
            raise Unknown
    if isinstance(left, DType):
        # A dtype may be quoted, and is never ordered.
        if isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            raise TypeError("dtypes have no order; compare their bits()")
        right = tuple(map(_as_dtype, right)) if type(right) is tuple else _as_dtype(right)
    return COMPARISONS[type(op)](left, right)


def _as_dtype(value: Any) -> Any:
    return dtypes.from_spelling(value) or value if isinstance(value, str) else value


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
    except (TypeError, AttributeError, LookupError, ValueError, ArithmeticError) as error:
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
    if name in SCOPE_FUNCTIONS:
        return scope[f"{name}({', '.join(a.id for a in node.args)})"]  # type: ignore[attr-defined]
    read = _value if name in KIND_TESTS else _known
    return FUNCTIONS[name](*[read(argument, scope) for argument in node.args])


def _sequence(node: ast.Tuple | ast.List, scope: Mapping[str, Any]) -> tuple[Any, ...]:
    items: list[Any] = []
    for element in node.elts:
        if isinstance(element, ast.Starred):
            items += _known(element.value, scope)
        else:
            items.append(_known(element, scope))
    return tuple(items)


def _attribute(node: ast.Attribute, scope: Mapping[str, Any]) -> Any:
    operand = _known(node.value, scope)
    if not isinstance(operand, Operand) or node.attr not in ATTRIBUTES:
        raise TypeError(f"{operand!r} is not an array")
    return getattr(operand, node.attr)


def _slice(node: ast.Slice, scope: Mapping[str, Any]) -> slice:
    parts = (node.lower, node.upper, node.step)
    return slice(*(None if part is None else _known(part, scope) for part in parts))


_EVALUATORS: dict[type[ast.expr], Callable[[Any, Mapping[str, Any]], Any]] = {
    ast.Constant: lambda node, scope: node.value,
    ast.Name: lambda node, scope: scope[node.id],
    ast.BinOp: lambda node, scope: BINARY[type(node.op)](
        _known(node.left, scope), _known(node.right, scope)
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
NODE_TYPES = frozenset(_EVALUATORS) | {ast.Starred}

_FIELD = re.compile(r"\{(\w+|count\(\)|accepted\(\w+\))(?:\.(shape|ndim|size|dtype))?\}")


def fill(text: str, scope: dict[str, Any]) -> str:
    """Puts values in place of {name} and {name.shape}; all other text stays as it is."""

    def replace(match: re.Match[str]) -> str:
        name, attribute = match.groups()
        if name not in scope:
            return match[0]
        value = scope[name]
        if isinstance(value, Operand):
            if attribute:
                return str(getattr(value, attribute))
            return f"{value.dtype}{list(value.shape)}" if value.dtype else str(value.scalar)
        return ", ".join(map(str, value)) if name.startswith("accepted(") else str(value)

    return _FIELD.sub(replace, text)
