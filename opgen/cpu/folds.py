"""Each reduction and scan, as the state that the lanes carry and the step that updates it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from opgen.cpu.names import described
from opgen.cpu.nodes import ELEMENT, Beat, LaneFold, Origin, Position
from opgen.dtypes import BOOL, DTYPES, FLOAT32, FLOAT64, INT32, INT64
from opgen.graph.graph import Fields, Graph, is_plain_cast
from opgen.graph.nodes import Cast, Final, Folded, Node, Reduce, Running, Scan, State, is_primitive
from opgen.graph.operations import Operation
from opgen.graph.pairs import Pair, Pairs

UINT32 = DTYPES["uint32"]
# A running float32 sum adds up this many elements before it adds them to its total, so that one
# addition need not wait for the last. It fixes the bits, and it must divide a block's lanes.
SCAN_GROUP = 4
# These two give the bits of a - b and a + b * c, where that product is exact. Where the ISA has
# fused multiply-adds they use them, which leaves the adders free for the rest of a sum.
_LESS_BY_FMA = Operation("less_by_fma", 2, "real")
_PLUS_EXACT_PRODUCT = Operation("plus_exact_product", 3, "real")
_PLAIN = {
    "sum": ("add", 0),
    "product": ("multiply", 1),
    "any": ("bit_or", 0),
    "all": ("bit_and", 1),
}


def _is_exact_product(node: Node) -> bool:
    """float64 holds the product of any two float32 values."""
    is_product = is_primitive(node, "multiply") and node.dtype is FLOAT64
    return is_product and all(isinstance(a, Cast) and a.args[0].dtype is FLOAT32 for a in node.args)


def wide_step(step: Node) -> tuple[str, Node] | None:
    """If a step adds a float32, or its square, to a float64: the C for a block of that, and it."""
    if not is_primitive(step, "add", _PLUS_EXACT_PRODUCT.name) or step.dtype is not FLOAT64:
        return None
    state, value, *others = step.args
    is_widened = is_plain_cast(value) and value.args[0].dtype is FLOAT32
    if not (isinstance(state, State) and is_widened and others in ([], [value])):
        return None
    return "og_add_squares" if others else "og_add_values", value.args[0]


class Folds:
    """`start` is what positions count from, where the caller may give a part of a row."""

    def __init__(self, graph: Graph, start: tuple[Node, ...]) -> None:
        self.graph, self.apply, self.select, self.start = graph, graph.apply, graph.select, start
        self._results: dict[Node, Fields] = {}
        self._name = ""

    def result(self, node: Reduce | Scan) -> Node:
        """The two parts of a pair come from one fold."""
        first = self.graph.add(replace(node, part=0))
        if first not in self._results:
            self._name = described(node)
            self._results[first] = (
                self._scan(node) if isinstance(node, Scan) else self._reduce(node)
            )
        return self._results[first][node.part]

    def _fold(self, initial: Fields, step: Callable[[Fields], Fields], **more: Any) -> LaneFold:
        return LaneFold(**vars(self.graph.fold(self._name, ELEMENT, initial, step, **more)))

    def _read(self, fold: LaneFold, kind: type[Folded] = Final) -> list[Node]:
        return [self.graph.add(kind(own.dtype, (), fold, i)) for i, own in enumerate(fold.state)]

    def _reduce(self, node: Reduce) -> Fields:
        value = node.args[0]
        if node.kind == "argmax":
            return [self._argmax(value)]
        if node.kind in ("max", "min"):
            is_pair = len(node.args) > 1
            return self._of_pairs(node) if is_pair else [self._extreme(node.kind, value)]
        if node.is_compensated:
            return self._compensated(node.args, Final)
        operation, identity = _PLAIN[node.kind]
        return [self._simple(operation, value, identity)]

    def _fused(self, value: Node) -> Operation | None:
        """What adds a product to a sum in one step, if that may be done."""
        return _PLUS_EXACT_PRODUCT if _is_exact_product(value) else None

    def _simple(self, operation: str, value: Node, identity: float) -> Node:
        fused = self._fused(value) if operation == "add" else None
        step, operands = (fused, value.args) if fused else (operation, (value,))
        fold = self._fold(
            [self.graph.constant(identity, value.dtype)],
            lambda state: [self.apply(step, state[0], *operands)],
            merge=lambda a, b: [self.apply(operation, a[0], b[0])],
            rounds=value.dtype.is_float and operation in ("add", "multiply"),
        )
        return self._read(fold)[0]

    def _two_sum(self, state: Fields, value: Fields) -> Fields:
        """Adds a value, or another such pair, to a sum and its error, which is found exactly."""
        apply = self.apply
        error = apply("add", state[1], value[1]) if len(value) > 1 else state[1]
        total = apply("add", state[0], value[0])
        taken = apply("subtract", total, state[0])
        kept = apply(_LESS_BY_FMA, total, taken)
        lost = apply(_LESS_BY_FMA, state[0], kept), apply(_LESS_BY_FMA, value[0], taken)
        return [total, apply("add", error, apply("add", *lost))]

    def _compensated(self, value: Fields, kind: type[Folded]) -> Fields:
        merge = self._two_sum if kind is Final else None
        zero = self.graph.constant(0 if merge else -0.0, FLOAT64)
        fold = self._fold(
            [zero] * 2, lambda s: self._two_sum(s, value), merge=merge, rounds=bool(merge)
        )
        total, error = self._read(fold, kind)
        if len(value) > 1:
            return Pairs(self.graph).joined(total, error).parts
        # The error is NaN once the sum is not finite, and adding a zero would lose the sum's sign.
        matters = self.apply("gt", self.apply("abs", error), 0)
        return [self.select(matters, self.apply("add", total, error), total)]

    def _extreme(self, kind: str, value: Node) -> Node:
        dtype, graph = value.dtype, self.graph
        if not dtype.is_float:
            return self._simple(kind, value, dtype.lowest if kind == "max" else dtype.largest)
        if kind == "min":
            return self._simple(kind, value, math.inf)
        if is_primitive(value, "abs"):
            # Magnitudes, NaN included, have the order of their bits as signed integers.
            word, minus_infinity = (INT32, -(2**23)) if dtype is FLOAT32 else (INT64, -(2**52))
            self._name += "_bits"
            return graph.bitcast(
                self._simple(kind, graph.bitcast(value, word), minus_infinity), dtype
            )
        # A minimum that orders NaN and the zeros is the cheaper of the two.
        self._name += "_negated"
        return self.apply("negate", self._simple("min", self.apply("negate", value), math.inf))

    def _of_pairs(self, node: Reduce) -> Fields:
        def merge(a: Fields, b: Fields) -> Fields:
            both: Pair = getattr(Pairs(self.graph), node.kind)(Pair(*a), Pair(*b))
            return both.parts

        start = -math.inf if node.kind == "max" else math.inf
        initial = [self.graph.constant(value, FLOAT64) for value in (start, 0)]
        return self._read(self._fold(initial, lambda s: merge(s, node.args), merge=merge))

    def _beats(self, value: Node, best: Node) -> Node:
        apply = self.apply
        if not value.dtype.is_float:
            return apply("gt", value, best)
        return apply("bit_and", apply("invert", apply("le", value, best)), apply("eq", best, best))

    def _argmax(self, value: Node) -> Node:
        """The state is the best value, the low 32 bits of its position, and its run's origin."""
        graph, apply, select = self.graph, self.apply, self.select

        def offset(state: Fields, origin: Node) -> Node:
            return apply("subtract", state[1], graph.cast(origin, UINT32))

        def position(state: Fields) -> Node:
            return apply("add", state[2], graph.cast(offset(state, state[2]), INT64))

        def step(state: Fields) -> Fields:
            wins = self._beats(value, state[0])
            here = graph.cast(graph.add(Position(INT32, self.start)), UINT32)
            return [select(wins, value, state[0]), select(wins, here, state[1]), state[2]]

        def second_wins(a: Fields, b: Fields, is_earlier: Node) -> Node:
            holds = apply("invert", self._beats(a[0], b[0]))
            return apply("bit_or", self._beats(b[0], a[0]), apply("bit_and", holds, is_earlier))

        def merge(a: Fields, b: Fields) -> Fields:
            wins = second_wins(a, b, apply("lt", position(b), position(a)))
            where = select(wins, position(b), position(a))
            return [select(wins, b[0], a[0]), graph.cast(where, UINT32), where]

        origin = graph.add(Origin(INT64, self.start))
        lowest = graph.constant(
            -math.inf if value.dtype.is_float else value.dtype.lowest, value.dtype
        )
        fold = self._fold([lowest, graph.cast(origin, UINT32), origin], step, merge=merge)
        # The lanes of a chunk share their origin, and lie far closer together than 2^31.
        a, b = fold.state, fold.other
        wins = second_wins(a, b, apply("lt", graph.cast(apply("subtract", b[1], a[1]), INT32), 0))
        lane_merge = select(wins, b[0], a[0]), select(wins, b[1], a[1]), a[2]
        return position(self._read(replace(fold, lane_merge=lane_merge)))

    def _scan(self, node: Scan) -> Fields:
        if node.is_compensated:
            return self._compensated(node.args, Running)
        (value,) = node.args
        zero = self.graph.constant(-0.0, value.dtype)

        def grouped(state: Fields) -> Fields:
            _, total, group = state
            starts, ends = (
                self.graph.add(Beat(BOOL, (), SCAN_GROUP, k)) for k in (0, SCAN_GROUP - 1)
            )
            group = self.select(starts, value, self.apply("add", group, value))
            running = self.apply("add", total, group)
            return [running, self.select(ends, running, total), group]

        if value.dtype.is_float:
            fold = self._fold([zero] * 3, grouped)
        else:
            fold = self._fold([zero], lambda state: [self.apply("add", *state, value)])
        return self._read(replace(fold, is_quick=True), Running)[:1]
