"""How each value changes from one lane to the next, when the lanes are rounds of one loop."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable

from opgen.cpu.nests.model import ResumedTotal
from opgen.cpu.nests.simplify import number
from opgen.dtypes import INT64
from opgen.graph.graph import Graph
from opgen.graph.indexed import Fetch, Range, Recurrence, Reduced
from opgen.graph.linear import linear
from opgen.graph.nodes import Node, Primitive, is_constant, is_primitive, reachable

# A loop is cut wherever `index // divisor` changes, unless the divisor is a number below this.
SHORTEST_CUT = 16
_LONGEST_IN_ORDER = 4
_LONGEST_WINDOW_STEP = 8
_PIECEWISE = ("min", "max", "abs", "modulo", "select", "quotient", "inner_part")
_TESTS = ("eq", "ne", "lt", "le", "gt", "ge")


def _walks(subscript: Node, index: Range, own: Range) -> bool:
    """Whether neighbouring rounds of `index` read near one another. `own` is the reduction's."""
    for term, factor in linear(subscript).terms.items():
        if term is index:
            return abs(factor) <= _LONGEST_WINDOW_STEP
        if is_primitive(term, "multiply") and index in term.args:  # a stride, or a block's length
            return not any(arg in reachable([own.count]) for arg in term.args if arg is not index)
        if is_primitive(term, *_PIECEWISE) and index in term.varies:
            return not any(isinstance(n, Fetch) and index in n.varies for n in reachable([term]))
    return False


@functools.lru_cache(maxsize=1024)
def is_along(node: Reduced) -> bool:
    """Whether the lanes share out its last range. Otherwise it takes its terms strictly in order.

    That settles the bits of a sum, so it depends on the formula alone. It goes by the reads that
    vary with the most indices, since those are the large arrays.
    """
    own = node.ranges[-1]
    if isinstance(node, Recurrence | ResumedTotal) or own.is_leading:
        return False
    if (number(own.count) or _LONGEST_IN_ORDER + 1) <= _LONGEST_IN_ORDER:
        return False
    nodes = reachable(
        node.terms, lambda part: () if isinstance(part, Reduced | Range) else part.args
    )
    along = across = 0
    for read in nodes:
        if isinstance(read, Fetch) and own in read.varies:
            last = read.args[-1]
            others = [
                i for i in last.varies & node.varies if isinstance(i, Range) and not i.is_leading
            ]
            along = max(along, len(read.varies) * _walks(last, own, own))
            across = max(across, len(read.varies) * any(_walks(last, i, own) for i in others))
    return along > across or not across


class LaneSteps:
    """`steps[node]` is what it gains from lane to lane, or None if that is not constant.

    Where a comparison or a quotient of such values changes, the strip is cut short. So within a
    strip, `j < half` and `j // size` are one value, and `j % size` counts up.
    """

    def __init__(
        self, graph: Graph, index: Range, outside: Collection[Node], roots: Iterable[Node]
    ) -> None:
        self.graph, self.index, self.bound = graph, index, {index, *outside}
        self.zero = graph.constant(0, INT64)
        self.cuts: list[Primitive] = []
        self.reads: list[Fetch] = []
        self.across: set[Node] = set()  # reductions that the lanes do side by side
        self.one_by_one: list[Reduced] = []
        self._steps: dict[Node, Node | None] = {index: graph.constant(1, INT64)}
        self._visit(roots)

    def __getitem__(self, node: Node) -> Node | None:
        if node.is_carried:
            return None
        if self.index in node.varies and node not in self._steps:
            self._visit([node], may_cut=False)
        return self._steps.get(node, self.zero)

    def is_uniform(self, node: Node) -> bool:
        return self[node] is self.zero

    def _visit(self, roots: Iterable[Node], may_cut: bool = True) -> None:
        def follow(node: Node) -> tuple[Node, ...]:
            is_open = self.index in node.varies and node not in self._steps
            return node.args if is_open and not isinstance(node, Reduced | Range) else ()

        for node in reachable(roots, follow):
            if self.index not in node.varies or node in self._steps:
                continue
            if isinstance(node, Reduced):
                self._steps[node] = None
                self._reduction(node, may_cut)
            elif isinstance(node, Range):  # an inner one, whose length is the same in all lanes
                self._steps[node] = self.zero
            else:
                self._steps[node] = self._step(node, may_cut and node.varies <= self.bound)
                self.reads += [node] if isinstance(node, Fetch) else []

    def _reduction(self, node: Reduced, may_cut: bool) -> None:
        if not is_along(node):
            self._visit([index.count for index in node.ranges], may_cut)
            if all(self.is_uniform(index.count) for index in node.ranges):
                self.across.add(node)
                self._visit(node.terms, may_cut)
                return
        self.one_by_one.append(node)

    def _linear(self, name: str, *operands: Node) -> Node:
        return linear(self.graph.apply(name, *operands)).node(self.graph)

    def _step(self, node: Node, may_cut: bool) -> Node | None:
        found = [self[arg] for arg in node.args]
        steps = [step for step in found if step is not None]
        if len(steps) < len(found):
            return None
        if all(step is self.zero for step in steps):
            return self.zero
        if not isinstance(node, Primitive) or node.args[-1].dtype is not INT64:
            return None
        graph, name, args = self.graph, node.operation.name, node.args
        if name in ("add", "subtract", "negate"):
            return self._linear(name, *steps)
        if name == "multiply" and self.zero in steps:
            fixed = steps.index(self.zero)
            return self._linear(name, args[fixed], steps[1 - fixed])
        if name == "select":
            return steps[1] if steps[1] is steps[2] else graph.select(args[0], *steps[1:])
        if name in _TESTS and steps[0] is steps[1]:
            return self._cut(node, self.zero) if may_cut else None
        if not may_cut:
            return None
        if name in _TESTS:
            return self._cut(node, self.zero)
        if name in ("min", "max"):
            is_first = graph.apply("le" if name == "min" else "ge", *args)
            self._steps[is_first] = self.zero
            return self._cut(node, graph.select(is_first, *steps))
        if name == "abs":
            self._steps[is_negative := graph.apply("lt", args[0], 0)] = self.zero
            return self._cut(
                node, graph.select(is_negative, self._linear("negate", *steps), *steps)
            )
        is_unit = is_constant(steps[0], 1) or is_constant(steps[0], -1)
        if name in ("quotient", "modulo") and is_unit and steps[1] is self.zero:
            divisor = number(args[1])
            if divisor is None:
                is_zero = graph.apply("eq", args[1], 0)
                return self._cut(
                    node, self.zero if name == "quotient" else graph.select(is_zero, 0, steps[0])
                )
            if abs(divisor) >= SHORTEST_CUT:
                return self._cut(node, self.zero if name == "quotient" else steps[0])
        return None

    def _cut(self, node: Primitive, step: Node) -> Node:
        self.cuts.append(node)
        return step
