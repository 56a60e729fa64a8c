"""The loops of reductions: in order, along the lanes, or one in each lane."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from opgen.cpu.costs import LIGHT, cost, is_blockwise
from opgen.cpu.expressions import assignments, c_type
from opgen.cpu.folds import Folds
from opgen.cpu.nests.lanes import LaneSteps, is_along
from opgen.cpu.nests.simplify import number
from opgen.cpu.nests.writing.pieces import pieces
from opgen.cpu.nests.writing.scopes import CodeBlock, Scalars, Shared, indented
from opgen.cpu.nests.writing.spans import BLOCKS_IN_SPAN, spans
from opgen.cpu.nests.writing.strips import STRIP, LaneValue, Strip, each_lane
from opgen.cpu.steps import FOLD_WIDTHS, halving
from opgen.dtypes import FLOAT32, INT64
from opgen.graph.graph import Fields, Graph
from opgen.graph.indexed import Fetch, Range, Reduced, Total
from opgen.graph.nodes import Argument, Fold, HelperCall, Node, Reduce, is_primitive, reachable
from opgen.graph.operations import Operation
from opgen.graph.substitute import Substitution

_PLUS_PRODUCT = Operation("plus_product", 3, "real")
_GROUP = 4  # rounds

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

    def _fused(self, value: Node) -> Operation | None:
        """A row's folds cannot do this, since they add up a short row's products afterwards."""
        is_quick = value.dtype is FLOAT32 and is_primitive(value, "multiply")
        return _PLUS_PRODUCT if is_quick else super()._fused(value)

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
        row = Reduce(node.dtype, node.terms[:1], self.over, node.kind, node.is_compensated)
        (result,) = self._reduce(row)
        return _Fold(replace(self.made, initial=node.terms[1:] or self.made.initial), result)


class Totals:
    def __init__(self, graph: Graph, shared: Shared) -> None:
        self.graph = graph
        self.reductions: Sequence[Reduced] = ()  # all that the function computes
        self._turns: dict[Node, int] = {}  # of those that are rounds of one, done together
        self.scalars = scalars = Scalars(shared, self.single)
        self.variables, self.externs, self.root = scalars.variables, scalars.externs, scalars.root

    def _poll(self, scope: CodeBlock, index: Range, count: str = "1", first: str = "") -> None:
        """Lets Ctrl-C end a loop, unless an array's size shows that it cannot run long."""
        sizes = {size for array in self.scalars.shared.arrays.values() for size in array.sizes}
        parts = reachable([index.count], lambda node: () if node in sizes else node.args)
        if (
            any(isinstance(own, Argument | Fetch) and own not in sizes for own in parts)
            and not index.is_leading
        ):
            test = f"og_is_cancelled(frame, worker, {first or scope.known[index]}, {count})"
            scope.lines += [f"if {test}:", "    return"]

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
            inner.lines += [f"{count} = og_whole_blocks({count})"] * (not count.isdigit())
            yield Strip(scalars, inner, steps, count, self._hold)

    @contextlib.contextmanager
    def _last_strips(
        self, scope: CodeBlock, ranges: Sequence[Range], roots: Sequence[Node]
    ) -> Iterator[Strip]:
        """Those of the last range, inside the loops of the others."""
        *others, lane = ranges
        found = spans(self.graph, others[-1], lane, roots) if others else []
        if not found or LaneSteps(self.graph, lane, {*scope.bound, *others}, roots).cuts:
            with self._loops(scope, others) as outer, self.strips(outer, lane, roots) as strip:
                yield strip
            return
        block = others.pop()
        first, count = (self.variables.new(own, block, "int64") for own in ("first", "count"))
        with self._loops(scope, others) as outer:
            stop = self.scalars.variable(outer, block.count)
            with outer.block(f"for {first} in range(0, {stop}, {BLOCKS_IN_SPAN}):", {}) as run:
                run.lines.append(f"{count} = min({stop} - {first}, {BLOCKS_IN_SPAN})")
                self._poll(run, block, count, first)
                for span in found:
                    span.open(self.scalars, run, first, count)
                with self.loop(run, block, (first, f"{first} + {count}")) as each:
                    with self.strips(each, lane, roots) as strip:
                        for span in found:
                            span.serve(each, strip.scope, lane)
                        yield strip
                    each.lines += [span.advance for span in found]

    def _frontier(self, scope: CodeBlock, roots: Iterable[Node]) -> dict[Node, str]:
        """What a step needs that does not depend on its state."""
        nodes = reachable(roots, lambda node: node.args if node.is_carried else ())
        return {node: self.scalars.text(scope, node) for node in nodes if not node.is_carried}

    def _result(self, scope: CodeBlock, node: Node, result: Node, states: dict[Node, str]) -> str:
        name = self.variables.new("v", node, c_type(node.dtype))
        known = self._frontier(scope, [result]) | states
        scope.lines += assignments([(name, result)], known, self.variables, self.externs)
        return name

    def single(self, scope: CodeBlock, node: Reduced, watch: Watcher | None = None) -> str:
        """Computes one reduction, and gives the variable that holds it."""
        if watch or not is_along(node):
            return self._in_order(scope, node, watch)
        together = [node, *self._siblings(scope, node)]
        folds = [_RangeFolds(self.graph, node.ranges[-1]).of(own) for own in together]
        fields = ("state", "initial", "step", "other", "merge")
        joined = {f: tuple(n for own in folds for n in getattr(own.fold, f)) for f in fields}
        names = {s: own for own, (fold, _) in zip(together, folds, strict=True) for s in fold.state}
        states = self._along(scope, node.ranges, replace(folds[0].fold, **joined), names)  # type: ignore[arg-type]
        for own, (_, result) in zip(together, folds, strict=True):
            scope.known[own] = self._result(scope, own, result, states)
        return scope.known[node]

    def _siblings(self, scope: CodeBlock, node: Reduced) -> list[Reduced]:
        """Those that can share its loops. Cuts settle the bits of a sum, so none may have any."""

        def needs(own: Reduced) -> set[Node]:
            return {part for part in reachable(own.args) if isinstance(part, Reduced)}

        def has_cuts(own: Reduced) -> bool:
            return bool(
                LaneSteps(self.graph, own.ranges[-1], {*own.varies, *own.ranges}, own.terms).cuts
            )

        alike = (
            own for own in self.reductions if (own.ranges, own.varies) == (node.ranges, node.varies)
        )
        fresh = [own for own in alike if own is not node and own not in scope.known]
        ready = [own for own in fresh if is_along(own) and needs(own) <= needs(node) - {own}]
        kept = [own for own in ready if own not in needs(node) and not has_cuts(own)]
        return kept if kept and not has_cuts(node) else []

    def _in_order(self, scope: CodeBlock, node: Reduced, watch: Watcher | None) -> str:
        fold, result = _RangeFolds(self.graph, node.ranges[-1]).of(node)
        states = {own: self.variables.new("acc", node, c_type(own.dtype)) for own in fold.state}
        starts = [self.scalars.text(scope, own) for own in fold.initial]
        with self._loops(scope, node.ranges) as inner:
            inner.binds |= frozenset(states)
            inner.known |= states
            steps = [self.scalars.variable(inner, step) for step in fold.step]
            inner.lines.append(f"{', '.join(states.values())} = {', '.join(steps)}")
            if watch:
                fresh = (own for own in inner.known.items() if not getattr(own[0], "is_carried", 0))
                inner.known = dict(fresh) | states
                watch(inner, result)
            scope.lines += map("{} = {}".format, states.values(), starts)
        return self._result(scope, node, result, states)

    def _along(
        self, scope: CodeBlock, ranges: Sequence[Range], fold: Fold, names: Mapping[Node, Node]
    ) -> dict[Node, str]:
        """Lane k takes every 32nd term of each strip, from the k-th. Then the lanes are merged."""
        variables, scalars = self.variables, self.scalars
        lanes = {state: variables.lanes("acc", names[state], state.dtype) for state in fold.state}
        starts = [scalars.text(scope, start) for start in fold.initial]
        scope.lines += each_lane(list(map("{}[lane] = {}".format, lanes.values(), starts)))
        with self._last_strips(scope, ranges, fold.step) as strip:
            inner, count = strip.scope, strip.count
            self._poll(inner, ranges[-1], count)
            inner.binds |= frozenset(lanes)
            inner.known |= {("lanes", state): f"{name}[lane]" for state, name in lanes.items()}
            saves, undone = list[str](), list[str]()
            for state, name in () if count.isdigit() else lanes.items():
                saved = variables.lanes("saved", names[state], state.dtype) + "[lane]"
                saves.append(f"{saved} = {name}[lane]")
                choice = f"(lane < <int>{count}, {name}[lane], {saved})"
                undone.append(f"{name}[lane] = {self._select(state)}{choice}")
            inner.lines += [f"if {count} < LANES:", *indented(each_lane(saves))] * bool(saves)
            outputs = [
                LaneValue(step, f"{lanes[state]}[lane]", turn=self._turns.get(names[state], 0))
                for state, step in zip(fold.state, fold.step, strict=True)
            ]
            strip.blocks(inner, outputs)
            inner.lines += [f"if {count} < LANES:", *indented(each_lane(undone))] * bool(undone)
        return self._merged(scope, fold, lanes)

    def _merged(self, scope: CodeBlock, fold: Fold, lanes: Mapping[Node, str]) -> dict[Node, str]:
        known, targets, found = self._frontier(scope, fold.merge), [], {}
        for n, (state, other) in enumerate(zip(fold.state, fold.other, strict=True)):
            known |= {state: f"{lanes[state]}[lane]", other: f"{lanes[state]}[lane + WIDTH]"}
            if whole := halving(fold, n, self.externs):
                found[state] = f"{whole}({lanes[state]})"
            else:
                targets.append((known[state], fold.merge[n]))
                found[state] = f"{lanes[state]}[0]"
        lines = assignments(targets, known, self.variables, self.externs)
        for width in FOLD_WIDTHS:
            halved = [line.replace("+ WIDTH]", f"+ {width}]") for line in lines]
            scope.lines += each_lane(halved, str(width))
        return found

    def _is_light(self, node: Reduced, index: Range) -> bool:
        """Whether its step is so short that several rounds of `index` are better done at once.

        That reads several streams together, and shares the loop's own work among them.
        """
        moving = [own for own in reachable(node.terms) if index in own.varies]
        is_simple = not any(
            isinstance(own, Reduced | HelperCall) or (is_blockwise(own) and own.dtype.is_float)
            for own in moving
        )
        is_plain = isinstance(node, Total) and node.kind == "sum" and not node.is_compensated
        return (
            is_plain
            and is_simple
            and sum(cost(own) for own in moving if own.dtype.is_float) <= LIGHT
        )

    @contextlib.contextmanager
    def _in_groups(
        self, scope: CodeBlock, index: Range, bounds: tuple[str, str], size: int
    ) -> Iterator[tuple[CodeBlock, list[Node]]]:
        """A loop over all the whole groups of rounds. It gives each round's index."""
        name = self.variables.new("v", index, "int64")
        header = f"for {name} in range({bounds[0]}, {bounds[1]} - {size - 1}, {size}):"
        with scope.block(header, {index: name}) as inner:
            yield inner, [self.graph.apply("add", index, n) if n else index for n in range(size)]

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

        def update(block: CodeBlock, values: Sequence[Node], is_step: bool = False) -> None:
            if is_step:
                block.binds |= frozenset(arrays)
                block.known |= held
            pairs = zip(arrays.values(), values, strict=True)
            strip.blocks(block, [strip.into(name, value) for name, value in pairs])

        update(scope, fold.initial)
        with self._loops(scope, node.ranges[:-1]) as outer:
            index = node.ranges[-1]
            start, stop = "0", self.scalars.variable(outer, index.count)
            if (
                not watch
                and self._is_light(node, index)
                and (number(index.count) or _GROUP) >= _GROUP
            ):
                with self._in_groups(outer, index, (start, stop), _GROUP) as (inner, rounds):
                    self._poll(inner, index, str(_GROUP))
                    values: Sequence[Node] = fold.state
                    for own in rounds:
                        before = dict(zip(fold.state, values, strict=True))
                        values = Substitution(self.graph)(fold.step, before | {index: own})
                    update(inner, values, True)
                start = f"{stop} & -{_GROUP} if {stop} > 0 else 0"
            with self.loop(outer, index, (start, stop)) as inner:
                if start == "0":
                    self._poll(inner, index)
                update(inner, fold.step, True)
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
        index, first = strip.index, strip.scope.known[strip.index]
        start, stop = first, f"{first} + {strip.count}"
        arrays = {own: strip.array(own, own.dtype) for own in together}

        def compute(inner: CodeBlock, rounds: Sequence[Node]) -> None:
            inner.binds |= {own for own in scope.bound if index in own.varies}
            inner.known |= {own: self.scalars.text(scope, own) for own in inner.binds - {index}}
            for own, name in arrays.items():
                each = [Substitution(self.graph)([own], {index: n})[0] for n in rounds]
                self.reductions = [*dict.fromkeys([*self.reductions, *each])]  # type: ignore[list-item]
                self._turns = {value: turn for turn, value in enumerate(each)}
                for n, value in zip(rounds, each, strict=True):
                    place = f"{self.scalars.text(inner, n)} - {first}"
                    inner.lines.append(f"{name}[{place}] = {self.scalars.text(inner, value)}")
                self.reductions = [r for r in self.reductions if r not in each[1:]]

        is_even = all(index not in own.count.varies for own in node.ranges)
        if together == [node] and is_even and is_along(node) and self._is_light(node, index):
            size = _GROUP * 32 // max(node.dtype.bits, 32)
            # Each takes a part of the strip for itself, since memory is quicker in long runs.
            part = self.graph.add(Argument(INT64, (), f"#part{len(self.graph.nodes)}"), "part")
            scope.known[part] = length = self.variables.new("v", part, "int64")
            scope.lines.append(f"{length} = {strip.count} // {size}")
            with self.loop(scope, index, (start, f"{first} + {length}")) as inner:
                apply = self.graph.apply
                later = [apply("add", index, apply("multiply", n, part)) for n in range(1, size)]
                compute(inner, [index, *later])
            start = f"{first} + ({strip.count} & -{size})"
        with self.loop(scope, index, (start, stop)) as inner:
            compute(inner, [index])
        scope.known |= {("lanes", own): f"{name}[block + lane]" for own, name in arrays.items()}
