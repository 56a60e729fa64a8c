"""The indices of a body that works along rows. `block` and `split` end here, as arithmetic."""

from __future__ import annotations

from opgen.dtypes import INT64
from opgen.graph.graph import Graph
from opgen.graph.nodes import Argument, Index, Node, Store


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

    def subscripts(self, part: int = 0) -> tuple[Node, Node]:
        """Those of an input's element. The parts of a split input follow one another."""
        shift = self.graph.apply("multiply", part, self.length) if part > 1 else self.length
        return self.row, self.graph.apply("add", self.position, shift) if part else self.position

    def store(self, output: str, value: Node, is_per_row: bool) -> Store:
        subscripts = self.outer if is_per_row else self.subscripts()
        return self.graph.add(Store(value.dtype, (value, *subscripts), output))
