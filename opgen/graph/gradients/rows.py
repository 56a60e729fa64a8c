"""The gradients of a body that works along rows, before any sum over a broadcast axis."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from opgen.dtypes import FLOAT64, INT64
from opgen.graph.gradients.marks import replaced
from opgen.graph.gradients.reverse import Reverse, Scope, all_of, masked
from opgen.graph.gradients.rules import Adjoint
from opgen.graph.graph import Graph
from opgen.graph.nodes import (
    Final,
    Fold,
    Folded,
    Index,
    Node,
    Reduce,
    Reduction,
    Running,
    Scan,
)


@dataclass(eq=False)
class ScanBack(Scan):
    """These three run from the row's end to its start."""


@dataclass(eq=False)
class RunningBack(Running):
    pass


@dataclass(eq=False)
class FinalBack(Final):
    pass


class AlongRows(Reverse):
    """Only the element is ever summed over: a value for the whole call has a gradient by row."""

    def __init__(
        self, graph: Graph, element: Index, roots: Iterable[Node], is_source: Callable[[Node], bool]
    ) -> None:
        super().__init__(graph, roots, is_source)
        self.element = element
        self.before: dict[Node, Node] = {}  # what each fold's state is, as an element meets it

    def scope(self, node: Node) -> Scope:
        return frozenset([self.element] * (self.element in node.varies or node.is_carried))

    def reduced(self, kind: Reduction, term: Node, over: Scope, compensated: bool = False) -> Node:
        return self.graph.add(Reduce(term.dtype, (term,), self.element, kind, compensated))

    def outer(self, node: Node, adjoint: Adjoint) -> tuple[Node, ...]:
        return tuple(test for test in adjoint.guard if not self.scope(test))

    def unfolded(self, roots: Sequence[Node]) -> list[Node]:
        return replaced(self.graph, roots, lambda n: self.before.get(n) if n.is_carried else n)

    def give(self, node: Node, adjoint: Adjoint, scope: Scope) -> None:
        value, *guard = self.unfolded([adjoint.value, *adjoint.guard])
        super().give(node, Adjoint(value, tuple(guard)), scope)

    def through_other(self, node: Node, adjoint: Adjoint) -> None:
        if isinstance(node, Reduce):
            self.through_reduction(node, node.kind, frozenset([self.element]), adjoint)
        elif isinstance(node, Scan):
            self._through_scan(node, adjoint)
        else:
            assert isinstance(node, Folded)
            self._through_fold(node, adjoint)

    def _through_scan(self, node: Scan, adjoint: Adjoint) -> None:
        graph, guard = self.graph, self.outer(node, adjoint)
        inner = tuple(test for test in adjoint.guard if test not in guard)
        term = graph.cast(masked(graph, Adjoint(adjoint.value, inner)), FLOAT64)
        value = graph.add(ScanBack(FLOAT64, (term,), self.element, node.is_compensated))
        if inner:
            counted = graph.cast(all_of(graph, inner), INT64)
            guard += (graph.apply("gt", graph.add(ScanBack(INT64, (counted,), self.element)), 0),)
        self.give(node.args[0], Adjoint(value, guard), self.scope(node))

    def _through_fold(self, node: Folded, adjoint: Adjoint) -> None:
        """A second fold carries the state's gradient back. A body reads only the first field."""
        graph, fold, element = self.graph, node.fold, self.element
        state, step, count = fold.state[0], fold.step[0], len(fold.state)
        # It may run beside the first fold, so it has states of its own.
        now, kept = ([graph.state(own.dtype) for own in fold.state] for _ in range(2))
        steps = replaced(graph, fold.step, dict(zip(fold.state, now, strict=True)).get)
        delayed = Fold("before", element, (*now, *kept), fold.initial * 2, (*steps, *now))
        for field, own in enumerate(fold.state, count):
            self.before[own] = graph.add(Running(own.dtype, (), delayed, field), "before")
        guard, zero = self.outer(node, adjoint), graph.constant(0, state.dtype)
        given = masked(
            graph, Adjoint(adjoint.value, (*(t for t in adjoint.guard if t not in guard),))
        )
        carry, is_final = graph.state(state.dtype), isinstance(node, Final)
        whole = carry if is_final else graph.apply("add", carry, given)
        inside = AlongRows(graph, element, [step], lambda own: own is state)
        inside.give(step, Adjoint(whole), self.scope(step))
        passed = inside.run().get(state, Adjoint(zero))
        (onward,) = self.unfolded([graph.cast(masked(graph, passed), state.dtype)])
        fields = (carry, graph.state(state.dtype))
        back = Fold(
            "carried", element, fields, (given if is_final else zero, zero), (onward, whole)
        )
        each = graph.add(RunningBack(state.dtype, (), back, 1))
        self.give(step, Adjoint(each, guard), frozenset([element]))
        first = graph.add(FinalBack(state.dtype, (), back, 0))
        self.give(fold.initial[0], Adjoint(first, guard), frozenset())
