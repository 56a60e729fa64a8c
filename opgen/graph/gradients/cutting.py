"""Cuts the gradients of a row body into steps, each of which is itself a row body.

One step runs in one direction, and a sum over broadcast axes has other rows than the op. What a
step cannot compute for those reasons, an earlier one keeps for it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields

from opgen.dtypes import FLOAT64, INT64, DType
from opgen.graph.check import check
from opgen.graph.gradients.marks import replaced
from opgen.graph.gradients.rows import FinalBack, RunningBack, ScanBack
from opgen.graph.graph import Graph
from opgen.graph.nodes import (
    Argument,
    Final,
    Folded,
    Index,
    Load,
    Node,
    Reduce,
    Running,
    Scan,
    Store,
    reachable,
)
from opgen.graph.rewrite import rewrite
from opgen.graph.versions import BackwardStep, Formula
from opgen.signature.steps import KEPT, POSITION, ROW_LENGTH, Sums

_FORWARD: dict[type[Node], type[Node]] = {ScanBack: Scan, RunningBack: Running, FinalBack: Final}


def _is_back(node: Node) -> bool:
    return type(node) in _FORWARD


def _is_ordered(node: Node) -> bool:
    is_in_order = isinstance(node, Folded) and node.fold.is_ordered
    return is_in_order or isinstance(node, Scan) or getattr(node, "kind", "") == "argmax"


class Cutter:
    def __init__(self, graph: Graph, element: Index) -> None:
        assert element.stop is not None
        self.graph, self.element, self.length = graph, element, element.stop
        self.steps: list[BackwardStep] = []
        self._names: dict[Node, str] = {}
        self._given: set[Node] = set()

    def load(self, name: str, dtype: DType, shown: str = "") -> Node:
        subscripts = *self.element.args, self.element
        return self.graph.add(Load(dtype.compute, subscripts, name, dtype), shown or name)

    def by_row(self, node: Node) -> Node:
        """The value of a stream that is the same all along each row."""
        return self.graph.add(Reduce(node.dtype, (node,), self.element, "max"), node.name)

    def name(self, node: Node) -> str:
        return self._names.setdefault(node, f"{KEPT}{len(self._names) + 1}")

    def _frontier(self, roots: Sequence[Node], is_cut: Collection[Node]) -> list[Node]:
        found = reachable(roots, lambda node: () if node in is_cut else node.operands)
        return [node for node in found if node in is_cut]

    def keep(self, wanted: Sequence[Node]) -> None:
        """Adds the steps that give these to later ones."""
        for is_back in (False, True):
            own = [n for n in wanted if n not in self._given and self._turns([n]) == is_back]
            self._given.update(own)
            if own:
                self.along_rows({self.name(node): node for node in own})

    def _turns(self, roots: Sequence[Node]) -> bool:
        ordered = {node for node in reachable(roots) if _is_ordered(node)}
        return any(map(_is_back, self._frontier(roots, ordered)))

    def along_rows(self, outputs: Mapping[str, Node], by_element: Collection[str] = ()) -> None:
        """Adds a step on the op's own rows."""
        graph, roots = self.graph, list(outputs.values())
        is_back = self._turns(roots)
        contrary = {n for n in reachable(roots) if _is_ordered(n) and _is_back(n) != is_back}
        self.keep(self._frontier(roots, contrary))

        def new(node: Node) -> Node | None:
            if node in contrary:
                kept = self.load(self.name(node), node.dtype, node.name or "kept")
                return kept if self.element in node.varies else self.by_row(kept)
            if node is self.element and is_back:
                return graph.apply("subtract", graph.apply("subtract", self.length, 1), node)
            return node if isinstance(node, Load) else None

        def turned(_: Node, node: Node) -> Node | None:
            parts = (getattr(node, own.name) for own in fields(node) if own.init)
            return graph.add(_FORWARD[type(node)](*parts)) if _is_back(node) else None

        values = rewrite(graph, replaced(graph, roots, new), turned)
        self._add(dict(zip(outputs, values, strict=True)), by_element, "", is_back)

    def statistics(self, terms: Sequence[Node]) -> list[Node]:
        """What a sum of these over other axes needs from the op's own rows."""
        along = {
            node
            for node in reachable(terms)
            if (node.varies and self.element not in node.varies and not isinstance(node, Index))
            or isinstance(node, Scan | Folded)
        }
        return self._frontier(terms, along)

    def summed(self, terms: Mapping[str, Node], sums: Sums, compensated: bool) -> None:
        """Adds a step whose rows run along the axes on which its inputs are broadcast."""
        graph, roots = self.graph, list(terms.values())
        kept = roots if sums == "rows" else self.statistics(roots)

        def new(node: Node) -> Node | None:
            if node in kept:
                return self.load(self.name(node), node.dtype, node.name or "kept")
            if node is self.element:
                return self.load(POSITION, INT64, "position")
            if node is self.length:
                return graph.add(Argument(INT64, (), ROW_LENGTH), "length")
            return node if isinstance(node, Load) else None

        wide = [graph.cast(term, FLOAT64) for term in replaced(graph, roots, new)]
        totals = [graph.add(Reduce(FLOAT64, (t,), self.element, "sum", compensated)) for t in wide]
        self._add(dict(zip(terms, totals, strict=True)), (), sums, False)

    def _add(
        self, outputs: Mapping[str, Node], by_element: Collection[str], sums: Sums, is_back: bool
    ) -> None:
        element, stores = self.element, []
        for name, value in outputs.items():
            own = (element,) * (name in by_element or element in value.varies)
            stores.append(self.graph.add(Store(value.dtype, (value, *element.args, *own), name)))
        check(stores)
        formula = Formula(self.graph, tuple(stores), element, element, self.length)
        self.steps.append(BackwardStep(formula, sums, is_back))
