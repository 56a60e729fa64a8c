"""The typing rules: what operators and casts make of their operands.

A value in a body is a `Node`, which has a type; a `Weak` number, which takes the type of what it
meets; or something settled at build time (a dtype, an enum's member, a bool, None, a tuple).
"""

from __future__ import annotations

import ast
import functools
import operator
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from opgen.dtypes import BOOL, FLOAT32, FLOAT64, INT64, UINT64, DType
from opgen.frontend.faults import BodyError, LimitedGraph
from opgen.frontend.rows import Rows
from opgen.graph.nodes import Argument, Constant, Node, is_constant
from opgen.graph.operations import OPERATIONS, Operation
from opgen.graph.pairs import ROUNDINGS, Pair
from opgen.signature import promotion
from opgen.signature.functions import BINARY, MAX_INTEGER_BITS, to_float
from opgen.signature.statics import Policy


@dataclass(frozen=True)
class Weak:
    """A literal, a numeric attr, count(), index(), or arithmetic on those alone."""

    is_float: bool
    make: Callable[[DType], Node]  # given a compute type
    literal: int | float | None = None
    attr: str = ""  # set if it is the attr itself, which the caller's side can convert exactly
    name: str = ""
    span: tuple[float, float] = (INT64.lowest, INT64.largest)  # what an integer lies within
    estimate: Weak | None = None  # the same in float64, if int64 might have overflowed

    @property
    def natural(self) -> DType:
        if self.is_float or (self.literal is not None and not -(2**63) <= self.literal < 2**64):
            return FLOAT64
        return UINT64 if (self.literal or 0) > INT64.largest else INT64


@dataclass(frozen=True)
class Member:
    """A dynamic enum: `position` counts into `choices`."""

    position: Node
    choices: tuple[str, ...]


@dataclass(frozen=True)
class Axes:
    """The attr that names the op's axes. A body can only pass it on."""

    attr: str


@dataclass(frozen=True)
class Unwrapped:
    """A value of type `dtype` that it may not hold. It is wrapped or rounded only once it must."""

    dtype: DType
    value: Node | Pair
    wrapped: Node | None = None  # a cheaper way to the value in `dtype`


Number = Node | Weak | Pair | Unwrapped

LENGTHS = (0, 2**53)  # no longer row could be worked through
_KEEP_SIGN = ("add", "multiply", "quotient", "modulo", "min", "max", "shift_right", "bit_and")
# A literal that an integer type cannot hold may wrap in these, since the result wraps alike.
_MODULAR = ("add", "subtract", "multiply", "bit_and", "bit_or", "bit_xor")
IS_NONE = "this is None in some calls"

_FOLDED: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": BINARY[ast.Mult],
    "divide": BINARY[ast.Div],
    "quotient": BINARY[ast.FloorDiv],
    "modulo": BINARY[ast.Mod],
    "pow": BINARY[ast.Pow],
    "negate": operator.neg,
    "invert": operator.invert,
    "bit_and": operator.and_,
    "bit_or": operator.or_,
    "bit_xor": operator.xor,
    "shift_left": lambda a, b: a << min(b, MAX_INTEGER_BITS) if b >= 0 else 0,
    "shift_right": lambda a, b: a >> (b if b >= 0 else MAX_INTEGER_BITS),
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
}


def describe(value: Any) -> str:
    if isinstance(value, Node | Pair | Unwrapped):
        return f"a {value.dtype} value"
    if isinstance(value, Weak):
        return "a float" if value.is_float else "an integer"
    if isinstance(value, DType):
        return f"the dtype {value}"
    if isinstance(value, tuple):
        return f"{len(value)} values"
    if isinstance(value, Axes):
        return f"{value.attr}, a list of integers"
    return (
        "an enum" if isinstance(value, Member) else getattr(value, "described", "") or repr(value)
    )


def is_float(value: Number) -> bool:
    return value.is_float if isinstance(value, Weak) else value.dtype.is_float


def _is_bool(value: Number) -> bool:
    return isinstance(value, Node) and value.dtype is BOOL


def is_several(value: Any) -> bool:
    """Whether it is a tuple of the body's. A dtype is a tuple too, but only to Python."""
    return type(value) is tuple


def mapped(value: Any, change: Callable[[Node], Node]) -> Any:
    """The same kind of value, with each of its nodes changed."""
    match value:
        case Node():
            return change(value)
        case Weak() if _is_computed(value):
            estimate = mapped(value.estimate, change)
            return replace(value, make=lambda dtype: change(value.make(dtype)), estimate=estimate)
        case Pair():
            return Pair(change(value.high), mapped(value.low, change))
        case Unwrapped():
            return Unwrapped(value.dtype, *mapped((value.value, value.wrapped), change))
    return tuple(mapped(own, change) for own in value) if is_several(value) else value


def _fold_literals(name: str, literals: Sequence[Any]) -> Any:
    is_real = any(isinstance(literal, float) for literal in literals)
    if is_real and not OPERATIONS[name].is_test:
        literals = [to_float(literal) for literal in literals]
    folded = _FOLDED[name](*literals)
    if isinstance(folded, int) and folded.bit_length() > MAX_INTEGER_BITS:
        raise BodyError(f"this number is over the limit of {MAX_INTEGER_BITS} bits")
    return folded


class Builder:
    """Adds typed nodes to a graph."""

    def __init__(self, block: int | str) -> None:
        self.graph = LimitedGraph()
        self.for_gradient = False  # whether the graph will be differentiated, and so needs marks
        self.rows = Rows(self.graph, block)

    def is_per_element(self, node: Node) -> bool:
        return self.rows.is_per_element(node) or node.is_carried

    def literal(self, value: int | float) -> Weak:
        make = functools.partial(self.graph.constant, value)
        return Weak(isinstance(value, float), make, value, span=(value, value))

    def parameter(self, name: str, dtype: DType, policy: Policy = "refuse") -> Node:
        return self.graph.add(
            Argument(dtype, (), name, policy), name + "_low" * (policy == "residue")
        )

    def attr(self, name: str, is_float: bool) -> Weak:
        return Weak(is_float, lambda dtype: self.parameter(name, dtype), attr=name)

    def weaken(self, node: Node, span: tuple[float, float] | None = None) -> Weak:
        span = span or (node.dtype.lowest, node.dtype.largest)
        return Weak(node.dtype.is_float, lambda dtype: self.convert(node, dtype), span=span)

    def named(self, value: Any, name: str) -> Any:
        """The same value, which generated code will call `name` unless it has a name already."""
        if isinstance(value, Node) and not isinstance(value, Constant):
            value.name = value.name or name
        if isinstance(value, Pair):
            self.named(value.high, name)
            self.named(value.low, f"{name}_low")
        if isinstance(value, Weak) and _is_computed(value) and not value.name:
            return replace(value, make=lambda dtype: self.named(value.make(dtype), name), name=name)
        return value

    def number(self, value: Any) -> Number:
        if isinstance(value, Number):
            return value
        if isinstance(value, bool):
            return self.graph.constant(value, BOOL)
        if value is None:
            raise BodyError(IS_NONE, "ask first: `a if name is None else b`")
        raise BodyError(f"expected a number, got {describe(value)}")

    def typed(self, value: Any) -> Node:
        """The value in its own type, or in int64 or float64 if it has none."""
        number = self.number(value)
        return self.convert(number, number.natural if isinstance(number, Weak) else number.dtype)

    def convert(self, value: Number, dtype: DType) -> Node:
        """The value in a compute type, by the default cast."""
        if isinstance(value, Weak):
            return value.make(dtype)
        assert isinstance(value, Node)
        return self.graph.cast(value, dtype)

    def store(self, value: Any, dtype: DType) -> Node:
        """What an output of this dtype receives."""
        number = self.number(value)
        if isinstance(number, Weak):
            if number.attr:
                return self.parameter(number.attr, dtype)
            if not dtype.is_narrow and (dtype.is_float or not number.is_float):
                return self._fitted(number, dtype, wraps=False)
        return self.graph.cast(self.typed(number), dtype)

    def cast(self, value: Any, dtype: DType, mode: Node | None, saturate: Node | None) -> Node:
        number = self.number(value)
        if isinstance(number, Weak) and mode is None:
            saturates = saturate is not None and not is_constant(saturate, 0)
            always = saturate is not None and is_constant(saturate, 1) and dtype.is_integer
            if number.attr and (always or not saturates):
                return self.graph.decode(
                    self.parameter(number.attr, dtype, "clamp" if always else "wrap")
                )
            is_direct = not dtype.is_narrow and (dtype.is_float or not number.is_float)
            if is_direct and not saturates and dtype is not BOOL:
                return number.make(dtype)
        return self.graph.decode(self.graph.cast(self.typed(number), dtype, mode, saturate))

    def truth(self, value: Any) -> Node:
        return self.graph.cast(self.typed(value), BOOL)

    def common_dtype(self, values: Sequence[Number]) -> DType | None:
        """The type in which these meet, or None if all are weak."""
        typed = [value.dtype for value in values if not isinstance(value, Weak)]
        if not typed:
            return None
        dtype = promotion.common(typed)
        if dtype is None:
            listed = " and ".join(dict.fromkeys(map(str, typed)))
            raise BodyError(f"{listed} have no common type", "cast one of them, as in int64(v)")
        if not dtype.is_float and any(map(is_float, values)):
            return FLOAT32
        return None if dtype is BOOL and len(typed) < len(values) else dtype

    def _fitted(self, value: Number, dtype: DType, wraps: bool) -> Node:
        literal = (value.literal if isinstance(value, Weak) else None) or 0
        if dtype.is_integer and not wraps and not dtype.lowest <= literal <= dtype.largest:
            cause = f"{dtype} cannot hold {reprlib.repr(literal)}"
            raise BodyError(cause, "widen the other side, as in int64(v)")
        return self.convert(value, dtype)

    def select(self, condition: Node, first: Any, second: Any) -> Any:
        if is_several(first) and is_several(second) and len(first) == len(second):
            return tuple(self.select(condition, a, b) for a, b in zip(first, second, strict=True))
        arms = [self.number(first), self.number(second)]
        made: dict[DType, Node] = {}

        def make(dtype: DType) -> Node:
            if dtype not in made:
                fitted = [self._fitted(arm, dtype, wraps=False) for arm in arms]
                made[dtype] = self.graph.select(condition, *fitted)
            return made[dtype]

        dtype = self.common_dtype(arms)
        if dtype:
            return make(dtype)
        ends = [end for arm in arms for end in getattr(arm, "span", (0, 1))]
        return Weak(any(map(is_float, arms)), make, span=(min(ends), max(ends)))

    def apply(self, name: str, *operands: Any) -> Any:
        """A primitive's result. That is a Python bool for a test settled at build time."""
        operation = OPERATIONS[name]
        values = self._admitted(operation, [self.number(operand) for operand in operands])
        literals = [value.literal if isinstance(value, Weak) else None for value in values]
        if name in _FOLDED and None not in literals:
            self.graph.step()
            folded = _fold_literals(name, literals)
            return folded if operation.is_test else self.literal(folded)
        if name == "pow" and literals[1] == 2 and (is_float(values[0]) or not is_float(values[1])):
            return self.apply("multiply", values[0], values[0])
        common = self.common_dtype(values)
        dtype = common or (FLOAT64 if any(map(is_float, values)) else INT64)
        if operation.takes == "real" and not dtype.is_float:
            dtype = FLOAT32 if common else FLOAT64
        if name == "pow_sum":
            dtype = FLOAT64
        if name in ROUNDINGS and not dtype.is_float:
            return values[0]
        is_beyond = any(v is not None and not dtype.lowest <= v <= dtype.largest for v in literals)
        if operation.is_test and dtype.is_integer and is_beyond:
            return _FOLDED[name](*(literal or 0 for literal in literals))
        args = tuple(self._fitted(value, dtype, name in _MODULAR) for value in values)
        node = self.graph.apply(operation, *args)
        if common or operation.is_test:
            return node
        keeps_sign = name in _KEEP_SIGN and all(getattr(v, "span", (0,))[0] >= 0 for v in values)
        return self.weaken(node, (0, INT64.largest) if keeps_sign else None)

    def _admitted(self, operation: Operation, values: list[Number]) -> list[Number]:
        if operation.takes == "bits" and any(map(is_float, values)):
            raise BodyError(
                f"`{operation.symbol}` takes integers, got {' and '.join(map(describe, values))}",
                "cast first, or read a float's bits with bitcast(v, uint32)",
            )
        if operation.takes == "number" or operation.name.startswith("shift"):
            return [self.weaken(v) if isinstance(v, Node) and _is_bool(v) else v for v in values]
        return values


def _is_computed(value: Number) -> bool:
    return isinstance(value, Weak) and value.literal is None and not value.attr
