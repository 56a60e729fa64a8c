"""Makes nodes, from operands that already have the right types."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import TypeVar

from opgen.dtypes import BOOL, FLOAT32, FLOAT64, INT32, ROUNDING_MODES, DType
from opgen.graph.nodes import Bitcast, Cast, Constant, Decode, Fold, Index, Node, Primitive, State
from opgen.graph.operations import OPERATIONS, Operation
from opgen.signature.functions import to_float

AnyNode = TypeVar("AnyNode", bound=Node)
Fields = Sequence[Node]


def _as_float32(value: int | float) -> float:
    """An integer is first cut to 53 bits with a sticky last one, so that it rounds only once."""
    if isinstance(value, int):
        dropped = max(0, value.bit_length() - 53)
        value = (value >> dropped | bool(value % 2**dropped)) << dropped
    return ctypes.c_float(to_float(value)).value


class Graph:
    """A set of nodes in which equal expressions are one node."""

    def __init__(self) -> None:
        self.nodes: dict[tuple[object, ...], Node] = {}

    def add(self, node: AnyNode, name: str = "") -> AnyNode:
        """`node`, or the equal one that is there already. Its first name stays."""
        key = (type(node), node.dtype.code, node.args, node.details)
        kept = self.nodes.setdefault(key, node)
        if kept is node:
            node.number, node.varies = len(self.nodes), node.free_variables()
        kept.name = kept.name or name
        return kept  # type: ignore[return-value]

    def constant(self, value: int | float, dtype: DType) -> Node:
        if dtype is FLOAT32:
            value = _as_float32(value)
        elif dtype is FLOAT64:
            value = to_float(value)
        elif dtype is BOOL:
            value = int(bool(value))
        else:
            value = (int(value) - int(dtype.lowest)) % 2**dtype.bits + dtype.lowest
        return self.add(Constant(dtype, (), value))

    def _alike(self, operands: Sequence[Node | float]) -> tuple[Node, ...]:
        """Python's numbers take the type of the nodes beside them."""
        dtype = next((own.dtype for own in operands if isinstance(own, Node)), FLOAT64)
        return tuple([v if isinstance(v, Node) else self.constant(v, dtype) for v in operands])

    def apply(self, operation: str | Operation, *operands: Node | float) -> Node:
        row = OPERATIONS[operation] if isinstance(operation, str) else operation
        args = self._alike(operands)
        return self.add(Primitive(BOOL if row.is_test else args[-1].dtype, args, row))

    def select(self, condition: Node, first: Node | float, second: Node | float) -> Node:
        return self.apply("select", condition, *self._alike([first, second]))

    def cast(
        self, node: Node, dtype: DType, mode: Node | None = None, saturate: Node | None = None
    ) -> Node:
        """One rounding to any dtype. For a narrow one the result is its code."""
        if dtype is BOOL or (dtype.is_integer and not node.dtype.is_float):
            mode = None
        if dtype is BOOL or (dtype.is_integer and node.dtype.is_float):
            saturate = None
        off = self.constant(0, BOOL)
        if node.dtype is dtype and (saturate in (None, off) or not dtype.is_float):
            return node
        mode = mode or self.constant(ROUNDING_MODES.index(dtype.default_rounding), INT32)
        return self.add(Cast(dtype, (node, mode, saturate or off)))

    def decode(self, code: Node) -> Node:
        return self.add(Decode(code.dtype.compute, (code,))) if code.dtype.is_narrow else code

    def bitcast(self, node: Node, dtype: DType) -> Node:
        return self.add(Bitcast(dtype, (node,)))

    def state(self, dtype: DType) -> Node:
        return self.add(State(dtype, (), len(self.nodes)))

    def fold(
        self,
        name: str,
        over: Index,
        initial: Fields,
        step: Callable[[Fields], Fields],
        merge: Callable[[Fields, Fields], Fields] | None = None,
        rounds: bool = False,
    ) -> Fold:
        state = tuple(self.state(start.dtype) for start in initial)
        other = tuple(self.state(start.dtype) for start in initial) if merge else ()
        merged = tuple(merge(state, other)) if merge else ()
        return Fold(name, over, state, tuple(initial), tuple(step(state)), other, merged, rounds)


def is_plain_cast(node: Node) -> bool:
    """Whether it is a cast in its dtype's default mode, that does not saturate."""
    if not isinstance(node, Cast):
        return False
    settings = [getattr(arg, "value", None) for arg in node.args[1:]]
    return settings == [ROUNDING_MODES.index(node.dtype.default_rounding), 0]
