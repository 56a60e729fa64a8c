"""The loops of reductions: in order, along the lanes, or one in each lane."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from opgen.cpu.expressions import assignments, c_type
from opgen.cpu.folds import Folds
from opgen.cpu.nests.lanes import is_along
from opgen.cpu.nests.scopes import CodeBlock, Scalars, Shared
from opgen.cpu.nests.strips import STRIP, LaneValue, Strip, each_lane, pieces
from opgen.cpu.steps import FOLD_WIDTHS
from opgen.graph.graph import Fields, Graph
from opgen.graph.indexed import Range, Reduced, Total
from opgen.graph.nodes import Fold, Node, Reduce, reachable

# It is told of each step: the block, and the result so far.
Watcher = Callable[[CodeBlock, Node], None]


class _Fold(NamedTuple):
    fold: Fold
    result: Node  # of the fold's state


class _RangeFolds(Folds):
    """The same steps as a row's, on states that the caller keeps."""

    def __init__(self, graph: Graph, over: Range) -> None:
        super().__init__(graph, ())
        self.over = over

    def _fold(self, initial: Fields, step: Callable[[Fields], Fields], **more: Any) -> Any:
        self.made = self.graph.fold(self._name, self.over, initial, step, **more)
        return self.made

    def _read(self, fold: Fold, kind: Any = None) -> list[Node]:
        return list(fold.state)

    def _argmax(self, value: Node) -> Node:
        apply, dtype = self.apply, value.dtype

        def chosen(wins: Node, first: Fields, second: Fields) -> Fields:
            return [self.select(wins, *pair) for pair in zip(first, second, strict=True)]

        def merge(a: Fields, b: Fields) -> Fields:
            is_tie = apply("invert", self._beats(a[0], b[0]))
            is_earlier = apply("bit_and", is_tie, apply("lt", b[1], a[1]))
            return chosen(apply("bit_or", self._beats(b[0], a[0]), is_earlier), b, a)

        lowest = self.graph.constant(-math.inf if dtype.is_float else dtype.lowest, dtype)
        fold = self._fold(
            [lowest, self.graph.constant(0, self.over.dtype)],
            lambda state: chosen(self._beats(value, state[0]), [value, self.over], state),
            merge=merge,
        )
        return self._read(fold)[1]

    def of(self, node: Reduced) -> _Fold:
        if not isinstance(node, Total):
            initial, step, state = node.terms
            return _Fold(Fold("state", self.over, (state,), (initial,), (step,)), state)
        row = Reduce(node.dtype, node.terms, self.over, node.kind, node.is_compensated)
        (result,) = self._reduce(row)
        return _Fold(self.made, result)


class Totals:
    def __init__(self, graph: Graph, shared: Shared) -> None:
        self.graph = graph
        self.scalars = scalars = Scalars(shared, self.single)
        self.variables, self.externs, self.root = scalars.variables, scalars.externs, scalars.root

    def _poll(self, scope: CodeBlock, index: Range, count: str = "1") -> None:
        """A loop that reads an array by its index cannot run long."""
        is_bounded = any(
            index.count in array.sizes for array in self.scalars.shared.arrays.values()
        )
        if not (
            is_bounded
            or index.is_leading
            or (not index.count.args and not hasattr(index.count, "source"))
        ):
            scope.lines += [
                f"if og_is_cancelled(frame, worker, {scope.known[index]}, {count}):",
                "    return",
            ]

    @contextlib.contextmanager
    def loop(
        self, scope: CodeBlock, index: Range, bounds: tuple[str, str] | None = None
    ) -> Iterator[CodeBlock]:
        name = self.variables.new("v", index, "int64")
        listed = ", ".join(bounds or [self.scalars.variable(scope, index.count)])
        with scope.block(f"for {name} in range({listed}):", {index: name}) as inner:
            yield inner

    @contextlib.contextmanager
    def _loops(self, scope: CodeBlock, ranges: Sequence[Range]) -> Iterator[CodeBlock]:
        with contextlib.ExitStack() as stack:
            for index in ranges:
                scope = stack.enter_context(self.loop(scope, index))
                self._poll(scope, index)
            yield scope

    @contextlib.contextmanager
    def strips(
        self,
        scope: CodeBlock,
        index: Range,
        roots: Iterable[Node],
        bounds: tuple[str, str] | None = None,
        written: Iterable[str] = (),
    ) -> Iterator[Strip]:
        scalars = self.scalars
        bounds = bounds or ("0", scalars.variable(scope, index.count))
        with pieces(scalars, self.graph, scope, index, bounds, roots, STRIP) as (
            inner,
            steps,
            count,
        ):
            names = [*(own.array for own in steps.reads), *written] if index.is_leading else []
            for name in dict.fromkeys(names):
                if scalars.shared.arrays[name].leading:
                    run = f"og_while_in_run({count}, {scalars.view(name)}, {inner.known[index]})"
                    inner.lines.append(f"{count} = {run}")
            inner.lines.append(f"{count} = og_whole_blocks({count})")
            yield Strip(scalars, inner, steps, count, self._hold)

    def _frontier(self, scope: CodeBlock, roots: Iterable[Node]) -> dict[Node, str]:
        """What a step needs that does not depend on its state."""
        nodes = reachable(roots, lambda node: node.args if node.is_carried else ())
        return {node: self.scalars.text(scope, node) for node in nodes if not node.is_carried}

    def single(self, scope: CodeBlock, node: Reduced, watch: Watcher | None = None) -> str:
        """Computes one reduction, and gives the variable that holds it."""
        fold, result = _RangeFolds(self.graph, node.ranges[-1]).of(node)
        if is_along(node) and not watch:
            states = self._along(scope, node, fold)
        else:
            states = {s: self.variables.new("acc", node, c_type(s.dtype)) for s in fold.state}
            starts = [self.scalars.text(scope, own) for own in fold.initial]
            with self._loops(scope, node.ranges) as inner:
                inner.binds |= frozenset(states)
                inner.known |= states
                steps = [self.scalars.variable(inner, step) for step in fold.step]
                before = dict(inner.known)
                inner.lines.append(f"{', '.join(states.values())} = {', '.join(steps)}")
                if watch:
                    inner.known = {
                        k: v for k, v in before.items() if not getattr(k, "is_carried", False)
                    } | states
                    watch(inner, result)
                scope.lines += [
                    f"{name} = {start}" for name, start in zip(states.values(), starts, strict=True)
                ]
        name = self.variables.new("v", node, c_type(node.dtype))
        known = self._frontier(scope, [result]) | states
        scope.lines += assignments([(name, result)], known, self.variables, self.externs)
        return name

    def _along(self, scope: CodeBlock, node: Reduced, fold: Fold) -> dict[Node, str]:
        """Lane k takes every 32nd term of each strip, from the k-th. Then the lanes are merged."""
        variables, scalars = self.variables, self.scalars
        lanes = {state: variables.lanes("acc", node, state.dtype) for state in fold.state}
        saved = {name: variables.lanes("saved", node, s.dtype) for s, name in lanes.items()}
        pairs = zip(lanes.values(), fold.initial, strict=True)
        scope.lines += each_lane(
            [f"{name}[lane] = {scalars.text(scope, start)}" for name, start in pairs]
        )
        with (
            self._loops(scope, node.ranges[:-1]) as outer,
            self.strips(outer, node.ranges[-1], fold.step) as strip,
        ):
            inner = strip.scope
            self._poll(inner, node.ranges[-1], strip.count)
            inner.binds |= frozenset(lanes)
            inner.known |= {("lanes", state): f"{name}[lane]" for state, name in lanes.items()}
            inner.lines += each_lane(
                [f"{copy}[lane] = {name}[lane]" for name, copy in saved.items()]
            )
            pairs = zip(lanes.values(), fold.step, strict=True)
            strip.blocks(inner, [LaneValue(step, f"{name}[lane]") for name, step in pairs])
            is_real = f"lane < <int>{strip.count}"
            undone = [
                f"{name}[lane] = {self._select(s)}({is_real}, {name}[lane], {saved[name]}[lane])"
                for s, name in lanes.items()
            ]
            inner.lines += [
                f"if {strip.count} < LANES:",
                *("    " + line for line in each_lane(undone)),
            ]
        known = self._frontier(scope, fold.merge)
        for state, other in zip(fold.state, fold.other, strict=True):
            known |= {state: f"{lanes[state]}[lane]", other: f"{lanes[state]}[lane + WIDTH]"}
        targets = [
            (known[state], merged) for state, merged in zip(fold.state, fold.merge, strict=True)
        ]
        lines = assignments(targets, known, variables, self.externs)
        for width in FOLD_WIDTHS:
            scope.lines += each_lane(
                [line.replace("+ WIDTH]", f"+ {width}]") for line in lines], str(width)
            )
        return {state: f"{name}[0]" for state, name in lanes.items()}

    def _select(self, node: Node) -> str:
        own = c_type(node.dtype)
        return self.externs.use(f"og_select_{node.dtype}", own, ["boolean", own, own])

    def across(
        self, strip: Strip, scope: CodeBlock, node: Reduced, watch: Watcher | None = None
    ) -> None:
        """Each lane takes its own terms, in order."""
        fold, result = _RangeFolds(self.graph, node.ranges[-1]).of(node)
        arrays = {state: strip.array(node, state.dtype) for state in fold.state}
        held = {("lanes", state): f"{name}[block + lane]" for state, name in arrays.items()}

        def update(block: CodeBlock, values: Sequence[Node]) -> None:
            pairs = zip(arrays.values(), values, strict=True)
            strip.blocks(block, [strip.into(name, value) for name, value in pairs])

        update(scope, fold.initial)
        with self._loops(scope, node.ranges) as inner:
            inner.binds |= frozenset(arrays)
            inner.known |= held
            update(inner, fold.step)
            if watch:
                watch(inner, result)
        name = arrays.get(result) or next((a for s, a in arrays.items() if s.dtype is node.dtype))
        if result not in arrays and not watch:
            after = CodeBlock(scope, frozenset(arrays), known=dict[Any, str](held))
            strip.blocks(after, [strip.into(name, result)])
            scope.lines += after.lines
        scope.known["lanes", node] = f"{name}[block + lane]"

    def _hold(self, strip: Strip, scope: CodeBlock, node: Reduced) -> None:
        if node in strip.steps.across:
            self.across(strip, scope, node)
            return
        # All in one loop, so that what they read is still in the cache for the next.
        together = [
            own
            for own in dict.fromkeys([node, *strip.steps.one_by_one])
            if own.varies <= scope.bound
            and strip.home(scope, own) is scope
            and not strip.held(scope, own)
        ]
        first = strip.scope.known[strip.index]
        with self.loop(scope, strip.index, (first, f"{first} + {strip.count}")) as inner:
            inner.binds |= {own for own in scope.bound if strip.index in own.varies}
            inner.known |= {
                own: self.scalars.text(scope, own) for own in inner.binds - {strip.index}
            }
            for own in together:
                name, value = strip.array(own, own.dtype), self.scalars.text(inner, own)
                inner.lines.append(f"{name}[{inner.known[strip.index]} - {first}] = {value}")
                scope.known["lanes", own] = f"{name}[block + lane]"
