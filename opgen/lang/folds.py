"""Reductions and scans, each as the state that it carries and the step that updates it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from opgen.dtypes import BOOL, DTYPES, FLOAT32, FLOAT64, INT32, INT64, UINT64, DType
from opgen.lang.ir import BodyError, Fold, Level, Node, reachable
from opgen.lang.values import Builder, Number, describe

State = Sequence[Node]
Combine = Callable[[Any, Any], Any]

UINT32 = DTYPES["uint32"]
# A running float32 sum adds up this many elements before it adds them to its total, so that one
# addition need not wait for the last. It fixes the bits, and it must divide a block's lanes.
SCAN_GROUP = 4


def _is_exact_product(node: Node) -> bool:
    """float64 holds the product of any two float32 values."""
    is_product = node.op == "primitive" and node.data == "multiply" and node.dtype is FLOAT64
    return is_product and all(a.op == "cast" and a.args[0].dtype is FLOAT32 for a in node.args)


class Folds:
    def __init__(self, builder: Builder) -> None:
        self.build = builder
        self.apply, self.select = builder.typed_apply, builder.typed_select

    def _fold(
        self,
        name: str,
        identity: Any,
        initial: State,
        step: Callable[[State], State],
        merge: Callable[[State, State], State] | None = None,
        rounds: bool = False,
    ) -> Fold:
        graph, key = self.build.graph, (name, identity, tuple(initial))
        if key not in graph.folds:
            serial = len(graph.nodes), len(graph.folds)
            state, other = (
                tuple(
                    graph.node("state", v.dtype, (), (serial, i, side))
                    for i, v in enumerate(initial)
                )
                for side in ("own", "other")
            )
            merged = tuple(merge(state, other)) if merge else ()
            graph.folds[key] = Fold(
                name, state, tuple(initial), tuple(step(state)), other, merged, rounds
            )
        return graph.folds[key]

    def _read(self, fold: Fold, op: str = "total") -> list[Node]:
        node = self.build.graph.node
        return [node(op, field.dtype, (), (fold, i)) for i, field in enumerate(fold.state)]

    def _operand(self, value: Any) -> Node:
        node = self.build.typed(value)
        if node.carried:
            raise BodyError("a reduction or scan cannot be part of another one's step")
        return node

    def _simple(self, name: str, primitive: str, node: Node, identity: int | float) -> Node:
        is_fused = primitive == "add" and _is_exact_product(node)
        step, operands = ("plus_exact_product", node.args) if is_fused else (primitive, (node,))
        fold = self._fold(
            name,
            node,
            [self.build.constant(identity, node.dtype)],
            lambda state: [self.apply(step, state[0], *operands)],
            lambda a, b: [self.apply(primitive, a[0], b[0])],
            rounds=node.dtype.is_float and primitive in ("add", "multiply"),
        )
        return self._read(fold)[0]

    def _widened(self, node: Node) -> Node:
        dtype = FLOAT64 if node.dtype.is_float else UINT64 if node.dtype.kind == "uint" else INT64
        return self.build.convert(node, dtype)

    def _finish(self, wide: Node, node: Node, primitive: str, initial: Any) -> Node:
        """Takes `initial` in before the one rounding back to the operand's type."""
        if initial is not None:
            wide = self.apply(primitive, wide, self._start(initial))
        return self.build.convert(wide, FLOAT32) if node.dtype is FLOAT32 else wide

    def _start(self, initial: Any) -> Number:
        number = self.build.number(initial)
        if self.build.typed(number).level is Level.ELEMENT:
            raise BodyError("`initial` must be one value for the whole row")
        return number

    def _two_sum(self, state: State, value: Node) -> list[Node]:
        """Adds to a (sum, error) pair. The rounding error of the addition is found exactly."""
        apply = self.apply
        total = apply("add", state[0], value)
        taken = apply("subtract", total, state[0])
        kept = apply("less_by_fma", total, taken)
        lost = apply(
            "add", apply("less_by_fma", state[0], kept), apply("less_by_fma", value, taken)
        )
        return [total, apply("add", state[1], lost)]

    def _corrected(self, state: State) -> Node:
        # The error is NaN once the sum is not finite, and adding a zero would lose the sum's sign.
        matters = self.apply("gt", self.apply("abs", state[1]), self.build.literal(0))
        return self.select(matters, self.apply("add", *state), state[0])

    def reduce_sum(self, value: Any, initial: Any = None, compensate: Any = True) -> Node:
        node = self._operand(value)
        if not isinstance(compensate, bool):
            raise BodyError(f"`compensate` must be known at build time, got {describe(compensate)}")
        if node.dtype is not FLOAT64 or not compensate:
            total = self._simple("sum", "add", self._widened(node), 0)
            return self._finish(total, node, "add", initial)

        def merge(a: State, b: State) -> State:
            return self._two_sum([a[0], self.apply("add", a[1], b[1])], b[0])

        zero = self.build.constant(0, FLOAT64)
        fold = self._fold("sum", node, [zero, zero], lambda s: self._two_sum(s, node), merge, True)
        return self._finish(self._corrected(self._read(fold)), node, "add", initial)

    def reduce_prod(self, value: Any, initial: Any = None) -> Node:
        node = self._operand(value)
        total = self._simple("product", "multiply", self._widened(node), 1)
        return self._finish(total, node, "multiply", initial)

    def _with_initial(self, primitive: str, total: Node, initial: Any) -> Node:
        return total if initial is None else self.apply(primitive, total, self._start(initial))

    def reduce_max(self, value: Any, initial: Any = None) -> Any:
        node = self._operand(value)
        if not node.dtype.is_float:
            total = self._simple("largest", "max", node, node.dtype.lowest)
        elif node.op == "primitive" and node.data == "abs":
            total = self._largest_magnitude(node)
        else:
            # Negated, since a minimum that orders NaN and the zeros is the cheaper of the two.
            negated = self._simple("negated_largest", "min", self.apply("negate", node), math.inf)
            total = self.apply("negate", negated)
        return self._with_initial("max", total, initial)

    def _largest_magnitude(self, node: Node) -> Node:
        """Magnitudes, NaN included, have the order of their bits as signed integers."""
        graph, as_bits = self.build.graph, INT32 if node.dtype is FLOAT32 else INT64
        minus_infinity = -(2**23) if node.dtype is FLOAT32 else -(2**52)
        bits = graph.node("bitcast", as_bits, (node,))
        total = self._simple("largest_bits", "max", bits, minus_infinity)
        return graph.node("bitcast", node.dtype, (total,))

    def reduce_min(self, value: Any, initial: Any = None) -> Node:
        node = self._operand(value)
        identity = math.inf if node.dtype.is_float else node.dtype.largest
        return self._with_initial("min", self._simple("smallest", "min", node, identity), initial)

    def reduce_any(self, value: Any, initial: Any = None) -> Node:
        total = self._simple("any", "bit_or", self.build.truth(self._operand(value)), 0)
        return self._with_initial(
            "bit_or", total, initial if initial is None else self.build.truth(initial)
        )

    def reduce_all(self, value: Any, initial: Any = None) -> Node:
        total = self._simple("all", "bit_and", self.build.truth(self._operand(value)), 1)
        return self._with_initial(
            "bit_and", total, initial if initial is None else self.build.truth(initial)
        )

    def _beats(self, value: Node, best: Node) -> Node:
        apply = self.apply
        if not value.dtype.is_float:
            return apply("gt", value, best)
        above = apply("invert", apply("le", value, best))
        return apply("bit_and", above, apply("eq", best, best))

    def reduce_argmax(self, value: Any, initial: Any = None) -> Node:
        """The first maximum, or the first NaN. `initial` is the answer for an empty row.

        The step keeps only an index's low 32 bits, beside the origin of its run.
        """
        build, apply, node = self.build, self.apply, self._operand(value)

        def position(state: State) -> Node:
            offset = apply("subtract", state[1], build.convert(state[2], UINT32))
            return apply("add", state[2], offset)

        def step(state: State) -> State:
            wins = self._beats(node, state[0])
            here = build.index().make(UINT32)
            return [
                self.select(wins, node, state[0]),
                self.select(wins, here, state[1]),
                state[2],
            ]

        def second_wins(a: State, b: State, is_earlier: Node) -> Node:
            holds = apply("invert", self._beats(a[0], b[0]))
            return apply("bit_or", self._beats(b[0], a[0]), apply("bit_and", holds, is_earlier))

        def merge(a: State, b: State) -> State:
            wins = second_wins(a, b, apply("lt", position(b), position(a)))
            where = self.select(wins, position(b), position(a))
            return [self.select(wins, b[0], a[0]), build.convert(where, UINT32), where]

        origin = build.graph.node("origin", INT64)
        lowest = build.constant(-math.inf if node.dtype.is_float else node.dtype.lowest, node.dtype)
        start = [lowest, build.convert(origin, UINT32), origin]
        fold = self._fold("best", node, start, step, merge)
        # The lanes of a chunk share their origin, and no chunk crosses a multiple of 2^32.
        a, b = fold.state, fold.other
        wins = second_wins(a, b, apply("lt", b[1], a[1]))
        fold.lane_merge = (self.select(wins, b[0], a[0]), self.select(wins, b[1], a[1]), a[2])
        found = position(self._read(fold))
        return found if initial is None else self._unless_empty(found, self._start(initial))

    def _unless_empty(self, found: Number, fallback: Number) -> Any:
        build = self.build
        is_empty = self.apply("eq", build.parameter("count()", INT64), build.literal(0))
        return build.select(is_empty, fallback, found)

    def scan_sum(self, value: Any) -> Node:
        node = self._operand(value)
        wide = self._widened(node)
        zero = self.build.constant(-0.0, wide.dtype)
        if node.dtype is FLOAT64:
            fold = self._fold("running_sum", node, [zero, zero], lambda s: self._two_sum(s, node))
            return self._corrected(self._read(fold, "running"))

        def grouped(state: State) -> State:
            _, total, group = state
            starts, ends = (
                self.build.graph.node("beat", BOOL, (), (SCAN_GROUP, k))
                for k in (0, SCAN_GROUP - 1)
            )
            group = self.select(starts, wide, self.apply("add", group, wide))
            running = self.apply("add", total, group)
            return [running, self.select(ends, running, total), group]

        if node.dtype is FLOAT32:
            fold = self._fold("running_sum", node, [zero] * 3, grouped)
        else:
            fold = self._fold("running_sum", wide, [zero], lambda s: [self.apply("add", *s, wide)])
        fold.is_quick = True
        return self._finish(self._read(fold, "running")[0], node, "add", None)

    def _state_dtype(self, combine: Combine, node: Node, start: Number) -> DType:
        """The type that the step keeps: it may widen what it starts from, as `a + 0.5 * b` does."""
        dtype = start.dtype if isinstance(start, Node) else self.build.common_dtype([start, node])
        dtype = dtype or INT64
        for _ in range(3):
            trial = self.build.graph.node("state", dtype, (), (None, 0, "own"))
            result = self.build.number(combine(trial, node))
            wider = self.build.common_dtype([trial, result]) or INT64
            if wider is dtype:
                break
            dtype = wider
        return dtype

    def reduce(self, combine: Combine, value: Any, initial: Any, any_order: Any = False) -> Node:
        """A left fold, unless `any_order` promises that order and grouping do not matter."""
        build, node, start = self.build, self._operand(value), self._start(initial)
        if not isinstance(any_order, bool):
            raise BodyError(f"`any_order` must be True or False, got {describe(any_order)}")
        dtype = self._state_dtype(combine, node, start)
        first = build.store(start, dtype)

        def update(state: Node, operand: Node) -> Node:
            return build.store(combine(state, operand), dtype)

        if any_order:
            return self._unordered(update, build.convert(node, dtype), first)
        return self._read(self._fold("folded", object(), [first], lambda s: [update(s[0], node)]))[
            0
        ]

    def _unordered(self, update: Callable[[Node, Node], Node], node: Node, first: Node) -> Node:
        """`first` need not be an identity, so each state is a value and whether it has one yet."""

        def merge(a: State, b: State) -> State:
            joined = self.select(b[1], update(a[0], b[0]), a[0])
            return [self.select(a[1], joined, b[0]), self.apply("bit_or", a[1], b[1])]

        def step(state: State) -> State:
            value = self.select(state[1], update(state[0], node), node)
            return [value, self.apply("bit_or", state[1], True)]

        empty = [self.build.constant(0, node.dtype), self.build.constant(0, BOOL)]
        fold = self._fold("folded", object(), empty, step, merge, rounds=True)
        used = reachable(fold.merge, lambda n: n.args)
        if any(not n.carried and n.level is not Level.CALL for n in used):
            raise BodyError("with any_order=True, the step may use only its arguments and attrs")
        total, is_set = self._read(fold)
        return self.select(is_set, update(first, total), first)

    def scan(self, combine: Combine, value: Any, initial: Any = None) -> Node:
        """Element i is f(element i - 1, v); the first is v itself, or f(initial, v)."""
        build, node = self.build, self._operand(value)
        start = node if initial is None else self._start(initial)
        dtype = self._state_dtype(combine, node, start)

        def step(state: State) -> State:
            updated = build.store(combine(state[0], node), dtype)
            if initial is not None:
                return [updated]
            is_first = self.apply("eq", build.index(), build.literal(0))
            return [self.select(is_first, build.convert(node, dtype), updated)]

        first = build.constant(0, dtype) if initial is None else build.store(start, dtype)
        return self._read(self._fold("running", object(), [first], step), "running")[0]


REDUCTIONS = tuple(name for name in vars(Folds) if name.startswith(("reduce", "scan")))
