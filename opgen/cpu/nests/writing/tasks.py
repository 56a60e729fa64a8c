"""One nest, as the function that runs one task of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from opgen.cpu.expressions import assignments, c_type
from opgen.cpu.nests.lanes import LaneSteps
from opgen.cpu.nests.model import Nests, Owning, Record, Refuse, Trail, elements
from opgen.cpu.nests.planning.owners import is_independent
from opgen.cpu.nests.planning.scatters import added
from opgen.cpu.nests.writing.loops import per_block, shared_loops
from opgen.cpu.nests.writing.pairs import write_in_pairs
from opgen.cpu.nests.writing.pieces import pieces
from opgen.cpu.nests.writing.scopes import CodeBlock, Shared, indented
from opgen.cpu.nests.writing.strips import STRIP, LaneValue, Strip, each_lane
from opgen.cpu.nests.writing.totals import Totals
from opgen.cpu.steps import StepFunction
from opgen.dtypes import FLOAT64
from opgen.graph.indexed import (
    Context,
    Fetch,
    For,
    Leaf,
    Range,
    Reduced,
    Statement,
    Total,
    When,
    Write,
    leaves,
    roots,
    writes,
)
from opgen.graph.nodes import Node, reachable

_TILE = 16  # rounds
_LONGEST_STRIP, _STACK_LANES = 1024, 32768  # a lane has 8 bytes


def _is_data(node: Node) -> bool:
    return any(isinstance(own, Fetch) for own in reachable([node]))


class Task(Totals):
    def __init__(
        self, plan: Nests, shared: Shared, nest: Statement, fault: Callable[[Refuse], int]
    ) -> None:
        super().__init__(plan.graph, shared)
        self.plan, self.nest, self.fault = plan, nest, fault
        self.loops = shared_loops(nest)
        self.reductions = [node for node in reachable(roots([nest])) if type(node) is Total]
        self.is_last_a_strip = False
        tallied = (w.array for w, _ in writes(nest) if w.adds and w.value.dtype.is_float)
        self.tallies = {
            name: self.variables.new("tally", name, "og_tally", " = og_tally(NULL, 0, 0)")
            for name in dict.fromkeys(tallied)
        }
        self.ending: list[str] = []
        self.fences: dict[str, None] = {}
        # The caller's arrays that it fills, and does not read.
        filled = [
            w.array for w, own in writes(nest) if not any(map(_is_data, (*w.subscripts, *own)))
        ]
        read = {own.array for own in elements(nest)}
        self.results = {n for n in filled if not plan.arrays[n].is_temporary} - read

    def function(self, name: str) -> StepFunction:
        root = self.root
        if self.loops:
            self.variables.declarations += [
                f"int64 {own}[{len(self.loops)}]" for own in ("first", "stop")
            ]
            root.lines.append("og_box(frame, task, first, stop)")
        if any(isinstance(leaf, Refuse) for leaf, _ in leaves([self.nest])) and self.loops:
            root.lines += ["if og_is_refused(frame, task):", "    return"]
        self._block(root, [self.nest])
        for array, tally in self.tallies.items():
            self._settle(array, tally)
        lines = [*root.lines, *self.ending, *self.fences]
        if self.tallies or self.ending:  # what they hold must be given back
            lines = [re.sub(r"^( +)return$", r"\1break", line) for line in lines]
        return finished("task", name, self, lines)

    def _bounds(self, index: Range) -> tuple[str, str] | None:
        if index not in self.loops:
            return None
        key = "box", index
        if key not in self.root.known:
            self.root.known[key] = self.variables.new("stop", index, "int64")
            self.root.lines.append(f"{self.root.known[key]} = stop[{self.loops.index(index)}]")
        return f"first[{self.loops.index(index)}]", self.root.known[key]

    def _block(self, scope: CodeBlock, body: Sequence[Statement]) -> None:
        for position, statement in enumerate(body):
            match statement:
                case For():
                    self._loop(scope, statement)
                case When():
                    with scope.block(
                        f"if {self.scalars.text(scope, statement.condition)}:"
                    ) as inner:
                        self._block(inner, statement.body)
                case Write():
                    for later in body[position:]:  # it may read what this one replaces
                        if isinstance(later, Write):
                            self.scalars.variable(scope, later.value)
                    self._write(scope, statement)
                case _:
                    self._leaf(scope, statement)

    def _loop(self, scope: CodeBlock, loop: For) -> None:
        index, inside = loop.index, list(leaves(loop.body))
        values, made = roots(loop.body), [leaf for leaf, _ in inside if isinstance(leaf, Write)]
        is_innermost = not any(isinstance(own, Range) for _, context in inside for own in context)
        bounds, leaf = self._bounds(index), inside[0][0]
        if (
            is_innermost
            and isinstance(leaf, Refuse)
            and self._is_piecewise(scope, index, inside[0][1])
        ):
            bounds = bounds or ("0", self.scalars.variable(scope, index.count))
            with pieces(self.scalars, self.graph, scope, index, bounds, inside[0][1]) as (
                inner,
                _,
                _,
            ):
                self._block(inner, loop.body)
        elif is_innermost and isinstance(leaf, Trail) and leaf.place < len(leaf.values) - 1:
            with self.strips(scope, index, values, bounds) as strip:
                self._scan(strip.scope, leaf, strip)
        elif is_innermost and made and self._is_vector(scope, loop, made):
            self.is_last_a_strip |= self.loops[-1:] == [index]
            with self.strips(scope, index, values, bounds, [w.array for w in made]) as strip:
                self._write_strip(strip, inside)
        elif row := self._cut_row(scope, loop):
            self._tiles(scope, loop, row)
        elif not self.tallies and (early := per_block(loop, scope.bound)):
            self._in_two(scope, loop, early)
        else:
            with self.loop(scope, index, bounds) as inner:
                if index not in self.loops:
                    self._poll(inner, index)
                self._block(inner, loop.body)

    def _cut_row(self, scope: CodeBlock, loop: For) -> For | None:
        """The one loop inside, if it is cut at the same places in every round of this one."""
        row, values = loop.body[0], roots(loop.body)
        if not (len(loop.body) == 1 and isinstance(row, Owning) and loop.index in self.loops):
            return None
        inside = list(leaves(row.body))
        is_flat = not any(isinstance(own, Range) for _, context in inside for own in context)
        made = [leaf for leaf, _ in inside if isinstance(leaf, Write)]
        if not (is_flat and len(made) == len(inside) and self._is_vector(scope, row, made)):
            return None
        if row.index.is_leading or any(isinstance(own, Reduced) for own in reachable(values)):
            return None
        cuts = LaneSteps(self.graph, row.index, {*scope.bound, loop.index}, values).cuts
        is_even = all(loop.index not in own.varies for own in (*cuts, row.index))
        return row if cuts and is_even else None

    def _tiles(self, scope: CodeBlock, loop: For, row: For) -> None:
        """Finds each strip once for some rounds of the outer loop, which then runs inside it."""
        start, stop = self._bounds(loop.index) or ("", "")
        first = self.variables.new("first", loop.index, "int64")
        self.is_last_a_strip |= self.loops[-1:] == [row.index]
        with (
            scope.block(f"for {first} in range({start}, {stop}, {_TILE}):", {}) as tile,
            self.strips(tile, row.index, roots(row.body), self._bounds(row.index)) as strip,
            self.loop(strip.scope, loop.index, (first, f"min({first} + {_TILE}, {stop})")) as inner,
        ):
            self._write_strip(strip, list(leaves(row.body)), inner)

    def _in_two(self, scope: CodeBlock, loop: For, early: Sequence[Node]) -> None:
        """Those values come first for a whole strip, so that no block waits for its own."""
        with self.strips(scope, loop.index, early, self._bounds(loop.index)) as strip:
            arrays = {node: strip.array(node, node.dtype) for node in early}
            strip.blocks(strip.scope, [strip.into(name, node) for node, name in arrays.items()])
            first = strip.scope.known[loop.index]
            with self.loop(strip.scope, loop.index, (first, f"{first} + {strip.count}")) as inner:
                place = f"{inner.known[loop.index]} - {first}"
                inner.known |= {node: f"{name}[{place}]" for node, name in arrays.items()}
                self._block(inner, loop.body)

    def _is_piecewise(self, scope: CodeBlock, index: Range, tests: Context) -> bool:
        steps = LaneSteps(self.graph, index, scope.bound - {index}, tests)
        return all(map(steps.is_uniform, tests))

    def _is_vector(self, scope: CodeBlock, loop: For, made: Sequence[Write]) -> bool:
        """One write to an array lands in the order of its lanes. Several must not meet."""
        if self.tallies or any(write.adds for write in made):
            return False
        several = [w for w in made if sum(other.array == w.array for other in made) > 1]
        return isinstance(loop, Owning) or is_independent(loop.index, several, ())

    def _write(self, scope: CodeBlock, write: Write) -> None:
        scalars, dtype = self.scalars, self.plan.arrays[write.array].dtype
        place, value = (
            scalars.place(scope, write.array, write.subscripts),
            scalars.text(scope, write.value),
        )
        element, tally = f"(<{c_type(dtype)}*>{place})[0]", self.tallies.get(write.array)
        if write.adds and tally:
            scope.lines.append(
                f"og_add_to(frame, &{tally}, {place}, {dtype.itemsize}, <float64>{value})"
            )
            return
        lines = self._added(element, write, value) if write.adds else [f"{element} = {value}"]
        lines += [f"og_forget(&{tally}, {place}, {dtype.itemsize})"] * bool(tally)
        scope.lines += [f"if {place}:", *indented(lines)]

    def _added(self, element: str, write: Write, value: str) -> list[str]:
        before, total = map(
            self.graph.state, (self.plan.arrays[write.array].dtype, write.value.dtype)
        )
        result = added(self.plan, before, total)
        return assignments(
            [(element, result)], {before: element, total: value}, self.variables, self.externs
        )

    def _settle(self, array: str, tally: str) -> None:
        entry, slot = (
            self.variables.new("entry", array, "og_entry*"),
            self.variables.new("slot", array, "int64"),
        )
        element = f"(<{c_type(self.plan.arrays[array].dtype)}*>{entry}.place)[0]"
        wide = Write(array, (), self.graph.constant(0, FLOAT64))
        lines = [
            f"if og_is_owed({entry}):",
            *indented(self._added(element, wide, f"og_tallied({entry})")),
        ]
        self.ending += [
            f"for {slot} in range({tally}.room):",
            *indented([f"{entry} = {tally}.entries + {slot}", *lines]),
            f"og_give({tally}.entries)",
        ]

    def _leaf(self, scope: CodeBlock, leaf: Leaf) -> None:
        if isinstance(leaf, Trail):
            self._scan(scope, leaf, None)
            return
        first, *others = (self.scalars.text(scope, node) for node in leaf.values)
        if isinstance(leaf, Refuse):
            scope.lines += [
                f"og_refuse(frame, task, {self.fault(leaf)}, {first}, {others[0]})",
                "return",
            ]
            return
        assert isinstance(leaf, Record)
        rounds = self.variables.new(
            "rounds", leaf.arrays[0], "og_rounds", " = og_rounds(NULL, NULL, 0, 0)"
        )
        record = self.variables.new("record", leaf.arrays[0], "int64*")
        scope.lines += [
            f"{record} = og_record(frame, &{rounds}, {first}, {len(others)})",
            f"if {record}:",
        ]
        scope.lines += indented(
            [f"{record}[{n}] = {own}" for n, own in enumerate(others)] or ["pass"]
        )
        views = ", ".join(str(self.scalars.shared.view(name)) for name in leaf.arrays)
        self.ending.append(f"og_group(frame, &{rounds}, {len(others)}, {views})")

    def _scan(self, scope: CodeBlock, leaf: Trail, strip: Strip | None) -> None:
        node, *outer = leaf.values
        assert isinstance(node, Reduced)
        subscripts = *outer[: leaf.place], *node.ranges, *outer[leaf.place :]

        def store(inner: CodeBlock, result: Node) -> None:
            write = Write(leaf.array, subscripts, result)
            self._write_strip(strip, [(write, ())], inner) if strip else self._write(inner, write)

        if strip and node in strip.steps.across:
            self.across(strip, scope, node, store)
        elif strip:
            first = scope.known[strip.index]
            with self.loop(scope, strip.index, (first, f"{first} + {strip.count}")) as inner:
                self._scan(inner, leaf, None)
        else:
            self.single(scope, node, store)

    def _write_strip(
        self,
        strip: Strip,
        made: Sequence[tuple[Write | Leaf, Context]],
        scope: CodeBlock | None = None,
    ) -> None:
        """Writes under the same conditions share a loop over the blocks."""
        scope, groups = scope or strip.scope, dict[Context, list[Write]]()
        if write_in_pairs(strip, scope, made, self._fenced):
            return
        for write, context in made:
            assert isinstance(write, Write)
            groups.setdefault(context, []).append(write)
        is_ordered = [w for own in groups.values() for w in own] == [write for write, _ in made]
        for context, own in groups.items() if is_ordered else [(c, [w]) for w, c in made]:
            tests = [
                self.scalars.text(scope, test) for test in context if strip.steps.is_uniform(test)
            ]
            masks = [test for test in context if not strip.steps.is_uniform(test)]
            if not tests:
                self._write_blocks(strip, scope, own, masks)  # type: ignore[arg-type]
                continue
            with scope.block(f"if {' and '.join(f'({test})' for test in tests)}:") as inner:
                self._write_blocks(strip, inner, own, masks)  # type: ignore[arg-type]

    def _fenced(self, name: str) -> str:
        """The view of an array whose stores may go past the cache; for any other, NULL."""
        if name not in self.results:
            return "NULL"
        view = self.scalars.view(name)
        self.fences[f"og_fence({view})"] = None
        return view

    def _write_blocks(
        self, strip: Strip, scope: CodeBlock, made: Sequence[Write], masks: Sequence[Node]
    ) -> None:
        outputs, scattered, drains = list[LaneValue](), list[str](), list[str]()

        def lane(node: Node) -> str:
            outputs.append(
                LaneValue(node, self.variables.lanes("out", node, node.dtype) + "[lane]")
            )
            return outputs[-1].target

        is_direct = not masks and all(strip.axes(w.array, w.subscripts) for w in made)
        for write in made:
            pointer = f"{c_type(write.value.dtype)}*"
            if is_direct:
                ending, route = strip.route(scope, write.array, write.subscripts, strip.lanes)
                buffer = strip.buffer(write.array)
                name = self.variables.new("to", write.array, pointer)
                scope.lines.append(f"{name} = <{pointer}>og_outlet{ending}({buffer}, {route})")
                uncached = ""
                # A lone block may share its cache lines with stores of the other kind.
                if write.array in self.results and not strip.count.isdigit():
                    uncached = self.variables.new("far", write.array, "bint")
                    view = self._fenced(write.array)
                    scope.lines.append(f"{uncached} = og_is_uncached({view}, {name}, {buffer})")
                outputs.append(strip.into(name, write.value, uncached))
                drains += [
                    f"if {name} == <{pointer}>{buffer}:",
                    f"    og_drain{ending}({buffer}, {route})",
                ]
            else:
                place = self.variables.new("at", write.array, "char*")
                tests = " and ".join([place, *map(lane, masks)])
                scattered += [
                    f"{place} = {strip.lane_place(scope, write.array, write.subscripts, lane)}"
                ]
                scattered += [f"if {tests}:", f"    (<{pointer}>{place})[0] = {lane(write.value)}"]
        strip.blocks(scope, outputs, each_lane(scattered, f"min({strip.count}, LANES)"))
        scope.lines += drains


def finished(kind: str, name: str, writer: Totals, lines: Sequence[str]) -> StepFunction:
    """The more strips a function holds, the shorter they are, so that they fit on the stack."""
    declarations = writer.variables.declarations
    held = max(1, sum(STRIP in line for line in declarations))
    longest = str(max(32, min(_LONGEST_STRIP, _STACK_LANES // held) // 32 * 32))
    words = set(re.findall(r"\w+", " ".join([*lines, *declarations])))
    common = {"block": "int64 block", "lane": "int lane"}
    common |= {"views": "og_view* views = frame.views"} if kind == "task" else {}
    declarations[:0] = [line for word, line in common.items() if word in words]
    declarations[:] = [
        line.replace(f"{STRIP} // LANES", str(int(longest) // 32)) for line in declarations
    ]
    return StepFunction(
        kind, name, writer.variables, [line.replace(STRIP, longest) for line in lines]
    )
