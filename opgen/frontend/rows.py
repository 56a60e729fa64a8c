"""The indices of a body that works along rows. `block` and `split` end here, as arithmetic."""

from __future__ import annotations

from opgen.dtypes import INT64
from opgen.graph.graph import Graph
from opgen.graph.indexed import Range, Total
from opgen.graph.nodes import Argument, Index, Node, Store
from opgen.graph.substitute import Substitution


class Rows:
    """`row` stands for all axes but the op's own. Along that one, an element is at `position`."""

    def __init__(self, graph: Graph, block: int | str) -> None:
        self.graph, apply = graph, graph.apply
        self.row = graph.add(Index(INT64, (), "row"))
        self.length = graph.add(Argument(INT64, (), "length()"))
        self.outer: tuple[Node, ...] = (self.row,)
        self.count: Node = self.length
        if block:
            size = (
                graph.add(Argument(INT64, (), block))
                if isinstance(block, str)
                else graph.constant(min(block, INT64.largest), INT64)
            )
            blocks = apply("add", apply("quotient", apply("subtract", self.length, 1), size), 1)
            self.outer += (graph.add(Index(INT64, (), "b", blocks)),)
            first = apply("multiply", size, self.outer[1])
            self.count = apply("min", size, apply("subtract", self.length, first))
        self.element = graph.add(Index(INT64, self.outer, "i", self.count))
        self.position = apply("add", first, self.element) if block else self.element
        self.position.name = "position" * bool(block)
        self.index: Node = self.element  # what `index()` gives

    def is_per_element(self, node: Node) -> bool:
        return self.element in node.varies

    def subscripts(self, part: int = 0) -> tuple[Node, Node]:
        """Those of an input's element. The parts of a split input follow one another."""
        shift = self.graph.apply("multiply", part, self.length) if part > 1 else self.length
        return self.row, self.graph.apply("add", self.position, shift) if part else self.position

    def store(self, output: str, value: Node, is_per_row: bool) -> Store:
        subscripts = self.outer if is_per_row else self.subscripts()
        return self.graph.add(Store(value.dtype, (value, *subscripts), output))


class Ranges(Rows):
    """A row inside an indexed body: the values of some ranges, for which `kept` holds."""

    def __init__(
        self, substitute: Substitution, ranges: tuple[Range, ...], kept: Node | None = None
    ) -> None:
        graph = substitute.graph
        self.graph, self.substitute, self.ranges, self.kept = graph, substitute, ranges, kept
        self.is_reduced = False  # whether anything has been reduced over it
        self.index, self.count = ranges[0], ranges[0].count
        for own in ranges[1:]:
            self.index = graph.apply("add", graph.apply("multiply", self.index, own.count), own)
            self.count = graph.apply("multiply", self.count, own.count)
        if kept or self.is_per_element(self.count):
            one = graph.cast(kept or graph.constant(1, INT64), INT64)
            self.count = substitute.rebound(graph.add(Total(INT64, (one, *ranges), "sum")), {})

    def is_per_element(self, node: Node) -> bool:
        return not node.varies.isdisjoint(self.ranges)
