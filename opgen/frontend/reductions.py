"""The types of reductions and scans, and what `initial` means to each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opgen.dtypes import BOOL, FLOAT32, FLOAT64, INT32, INT64, UINT64, DType
from opgen.frontend.exact import ExactBuilder
from opgen.frontend.faults import BodyError
from opgen.frontend.values import Number, Unwrapped, describe, is_float
from opgen.graph.graph import Fields
from opgen.graph.nodes import Final, Folded, Node, Reduce, Reduction, Running, Scan, reachable
from opgen.graph.pairs import Pair

Combine = Callable[[Any, Any], Any]


class Reductions:
    """Each public method is a function of the language."""

    def __init__(self, builder: ExactBuilder) -> None:
        self._build, self._graph, self._rows = builder, builder.graph, builder.rows

    def _operand(self, value: Any) -> Node:
        node = self._build.typed(value)
        if node.is_carried:
            raise BodyError("a reduction or scan cannot be part of another one's step")
        return node

    def _start(self, initial: Any) -> Number:
        number = self._build.number(initial)
        if self._build.is_per_element(self._build.typed(number)):
            raise BodyError("`initial` must be one value for the whole row")
        return number

    def _reduce(self, kind: Reduction | None, value: Any, is_compensated: bool = False) -> Any:
        """No kind means a running sum."""
        is_pair = isinstance(value, Pair)
        args = (self._operand(value), *[self._build.pairs.low(value) for _ in range(is_pair)])
        dtype = INT64 if kind == "argmax" else args[0].dtype
        parts = [
            self._graph.add(
                Reduce(dtype, args, self._rows.element, kind, is_compensated, part)
                if kind
                else Scan(dtype, args, self._rows.element, is_compensated, part)
            )
            for part in range(len(args))
        ]
        return Pair(*parts) if is_pair else parts[0]

    def _with_initial(self, operation: str, total: Any, initial: Any) -> Any:
        return (
            total if initial is None else self._build.apply(operation, total, self._start(initial))
        )

    def _unless_empty(self, found: Number, fallback: Number) -> Any:
        return self._build.select(self._graph.apply("eq", self._rows.count, 0), fallback, found)

    def _in_wide_type(
        self, kind: Reduction | None, value: Any, initial: Any, compensate: bool
    ) -> Any:
        """`initial` is taken in before the one rounding back to the operand's type."""
        own = self._operand(value).dtype
        dtype = FLOAT64 if own.is_float else UINT64 if own.kind == "uint" else INT64
        stays_exact = isinstance(value, Pair) and kind != "product"
        wide = value if stays_exact else self._build.convert(self._build.number(value), dtype)
        total = self._reduce(kind, wide, stays_exact or (compensate and own is FLOAT64))
        total = self._with_initial("multiply" if kind == "product" else "add", total, initial)
        return self._build.convert(total, FLOAT32) if own is FLOAT32 else total

    def reduce_sum(
        self, value: Any, initial: Any = None, compensate: Any = True, accumulate: Any = None
    ) -> Any:
        if not isinstance(compensate, bool):
            raise BodyError(f"`compensate` must be known at build time, got {describe(compensate)}")
        own = self._operand(value).dtype
        if accumulate is None or (accumulate is FLOAT64 and own.is_float):
            return self._in_wide_type("sum", value, initial, compensate)
        wide = [FLOAT32, FLOAT64] + [INT32, INT64] * (not own.is_float)
        if accumulate not in wide:
            listed = " or ".join(map(str, wide))
            raise BodyError(f"`accumulate` must be {listed} here, got {describe(accumulate)}")
        total = self._reduce("sum", self._build.convert(self._build.number(value), accumulate))
        return self._with_initial("add", total, initial)

    def reduce_prod(self, value: Any, initial: Any = None) -> Any:
        return self._in_wide_type("product", value, initial, False)

    def scan_sum(self, value: Any) -> Any:
        return self._in_wide_type(None, value, None, True)

    def _extreme(self, kind: Reduction, value: Any) -> Any:
        if not isinstance(value, Unwrapped):
            return self._reduce(kind, value)
        if is_float(value):
            return Unwrapped(value.dtype, self._reduce(kind, value.value))
        end = self._build.literal(value.dtype.lowest if kind == "max" else value.dtype.largest)
        return Unwrapped(value.dtype, self._unless_empty(self._reduce(kind, value.value), end))

    def reduce_max(self, value: Any, initial: Any = None) -> Any:
        return self._with_initial("max", self._extreme("max", value), initial)

    def reduce_min(self, value: Any, initial: Any = None) -> Any:
        return self._with_initial("min", self._extreme("min", value), initial)

    def _logical(self, kind: Reduction, operation: str, value: Any, initial: Any) -> Any:
        total = self._reduce(kind, self._build.truth(value))
        return self._with_initial(
            operation, total, None if initial is None else self._build.truth(initial)
        )

    def reduce_any(self, value: Any, initial: Any = None) -> Any:
        return self._logical("any", "bit_or", value, initial)

    def reduce_all(self, value: Any, initial: Any = None) -> Any:
        return self._logical("all", "bit_and", value, initial)

    def _needs_two_passes(self, value: Any) -> bool:
        return isinstance(value, Pair)

    def reduce_argmax(self, value: Any, initial: Any = None) -> Any:
        """The first maximum, or the first NaN. `initial` is the answer for an empty row."""
        value, apply = value.value if isinstance(value, Unwrapped) else value, self._build.apply
        if self._needs_two_passes(value):
            value = apply(
                "bit_or", apply("eq", value, self.reduce_max(value)), apply("isnan", value)
            )
        found = self._reduce("argmax", value)
        return found if initial is None else self._unless_empty(found, self._start(initial))

    def _state_dtype(self, combine: Combine, node: Node, start: Number) -> DType:
        """The type that the step keeps: it may widen what it starts from, as `a + 0.5 * b` does."""
        build = self._build
        dtype = (
            start.dtype if isinstance(start, Node) else build.common_dtype([start, node]) or INT64
        )
        for _ in range(3):
            trial = self._graph.state(dtype)
            wider = build.common_dtype([trial, build.number(combine(trial, node))]) or INT64
            if wider is dtype:
                break
            dtype = wider
        return dtype

    def _fold(self, kind: type[Folded], initial: Fields, *functions: Any) -> list[Node]:
        name = "running" if kind is Running else "folded"
        fold = self._graph.fold(name, self._rows.element, initial, *functions)
        return [self._graph.add(kind(own.dtype, (), fold, i)) for i, own in enumerate(fold.state)]

    def reduce(self, combine: Combine, value: Any, initial: Any, any_order: Any = False) -> Any:
        """A left fold, unless `any_order` promises that order and grouping do not matter."""
        build, node, start = self._build, self._operand(value), self._start(initial)
        if not isinstance(any_order, bool):
            raise BodyError(f"`any_order` must be True or False, got {describe(any_order)}")
        dtype = self._state_dtype(combine, node, start)
        if (
            dtype.is_integer
            and dtype is not UINT64
            and build.needs_room([build.number(value), start], dtype)
        ):
            return self._unwrapped(combine, dtype, value, start, any_order)
        first = build.store(start, dtype)

        def update(state: Node, operand: Node) -> Node:
            return build.store(combine(state, operand), dtype)

        if any_order:
            return self._unordered(update, build.convert(node, dtype), first)
        return self._fold(Final, [first], lambda state: [update(state[0], node)])[0]

    def _unwrapped(
        self, combine: Combine, dtype: DType, value: Any, start: Number, any_order: bool
    ) -> Any:
        """A start or a value that `dtype` may not hold makes the state an int64."""
        build = self._build

        def step(*pair: Node) -> Number:
            result = build.number(combine(*(Unwrapped(dtype, own) for own in pair)))
            return result if is_float(result) else build.convert(result, INT64)

        wide = [build.convert(build.number(own), INT64) for own in (value, start)]
        return Unwrapped(dtype, self.reduce(step, wide[0], wide[1], any_order))

    def _unordered(self, update: Callable[[Node, Node], Node], node: Node, first: Node) -> Node:
        """`first` need not be an identity, so each state is a value and whether it has one yet."""
        graph, select = self._graph, self._graph.select

        def merge(a: Fields, b: Fields) -> Fields:
            joined = update(a[0], b[0])
            used = reachable([joined], lambda own: own.args)
            if any(self._build.rows.row in own.varies and not own.is_carried for own in used):
                raise BodyError(
                    "with any_order=True, the step may use only its arguments and attrs"
                )
            return [
                select(a[1], select(b[1], joined, a[0]), b[0]),
                graph.apply("bit_or", a[1], b[1]),
            ]

        def step(state: Fields) -> Fields:
            value = select(state[1], update(state[0], node), node)
            return [value, graph.apply("bit_or", state[1], True)]

        empty = [graph.constant(0, node.dtype), graph.constant(0, BOOL)]
        total, is_set = self._fold(Final, empty, step, merge, True)
        return select(is_set, update(first, total), first)

    def scan(self, combine: Combine, value: Any, initial: Any = None) -> Node:
        """Element i is f(element i - 1, v); the first is v itself, or f(initial, v)."""
        build, graph, node = self._build, self._graph, self._operand(value)
        start = node if initial is None else self._start(initial)
        dtype = self._state_dtype(combine, node, start)

        def step(state: Fields) -> Fields:
            updated = build.store(combine(state[0], node), dtype)
            if initial is not None:
                return [updated]
            is_first = graph.apply("eq", self._rows.index, 0)
            return [graph.select(is_first, graph.cast(node, dtype), updated)]

        first = graph.constant(0, dtype) if initial is None else build.store(start, dtype)
        return self._fold(Running, [first], step)[0]


REDUCTIONS = tuple(name for name in vars(Reductions) if not name.startswith("_"))
