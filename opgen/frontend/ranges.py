"""Reductions and scans over the ranges of an indexed body. Their types are those of rows."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from opgen.dtypes import INT64, DType
from opgen.frontend.faults import BodyError
from opgen.frontend.reductions import Reductions
from opgen.frontend.rows import Ranges
from opgen.frontend.values import Number, Unwrapped
from opgen.graph.graph import Fields
from opgen.graph.indexed import Prefix, Recurrence, Reduced, Total
from opgen.graph.nodes import Final, Folded, Node, Reduction, Running
from opgen.graph.pairs import Pair


def identity(kind: Reduction, dtype: DType) -> float:
    """The value that leaves a reduction as it is."""
    if kind in ("max", "argmax"):
        return -math.inf if dtype.is_float else dtype.lowest
    if kind == "min":
        return math.inf if dtype.is_float else dtype.largest
    return kind in ("product", "all")


class RangeReductions(Reductions):
    _rows: Ranges

    def _closed(self, node: Reduced, is_running: bool) -> Node:
        rows, graph = self._rows, self._graph
        closed = rows.substitute.rebound(graph.add(node), {})
        if not is_running:
            rows.is_reduced = True
            return closed
        if len(rows.ranges) > 1 or rows.ranges[0].is_leading:
            raise BodyError("a scan in an indexed body runs along one named axis, or one `for`")
        return graph.add(Prefix(node.dtype, (closed, rows.ranges[0])))

    def _if_kept(self, value: Node, otherwise: Node | float) -> Node:
        kept = self._rows.kept
        return self._graph.select(kept, value, otherwise) if kept else value

    def _reduce(self, kind: Reduction | None, value: Any, is_compensated: bool = False) -> Any:
        if kind == "argmax" and len(self._rows.ranges) > 1:
            raise BodyError("reduce_argmax takes one `for`, or one axis")
        node = self._operand(value)
        terms = self._if_kept(node, identity(kind or "sum", node.dtype)), *self._rows.ranges
        dtype = INT64 if kind == "argmax" else node.dtype
        return self._closed(Total(dtype, terms, kind or "sum", is_compensated), kind is None)

    def _extreme(self, kind: Reduction, value: Any) -> Any:
        is_wide = isinstance(value, Unwrapped) and isinstance(value.value, Pair)
        return super()._extreme(kind, self._operand(value) if is_wide else value)

    def _needs_two_passes(self, value: Any) -> bool:
        """An element that is left out could tie with one that is not."""
        return self._rows.kept is not None

    def _unless_empty(self, found: Number, fallback: Number) -> Any:
        return self._build.select(self._graph.apply("le", self._rows.count, 0), fallback, found)

    def _fold(self, kind: type[Folded], initial: Fields, *functions: Any) -> list[Node]:
        state = self._graph.state(initial[0].dtype)
        step = self._if_kept(functions[0]([state])[0], state)
        node = Recurrence(state.dtype, (initial[0], step, state, *self._rows.ranges))
        return [self._closed(node, kind is Running)]

    def _unordered(self, update: Callable[[Node, Node], Node], node: Node, first: Node) -> Node:
        return self._fold(Final, [first], lambda state: [update(state[0], node)])[0]
