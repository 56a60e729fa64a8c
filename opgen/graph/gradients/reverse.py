"""Passes gradients from results to operands. A subclass says how its indices are summed over."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from opgen.dtypes import FLOAT64, INT64
from opgen.graph import nodes
from opgen.graph.gradients import rules
from opgen.graph.gradients.marks import NoDerivative, OwnDerivative, Surrogate, replaced
from opgen.graph.gradients.rules import Adjoint
from opgen.graph.graph import Graph
from opgen.graph.indexed import Fetch, Reduced
from opgen.graph.nodes import Node, Reduction, is_primitive, reachable

Scope = frozenset[Node]  # the indices for each of whose values a gradient counts once

GIVE_ONE = "define {0}_backward(grad, ...) beside it, or put its result in stop_gradient()"


def masked(graph: Graph, adjoint: Adjoint) -> Node:
    value = adjoint.value
    for test in reversed(adjoint.guard):
        is_inverted = is_primitive(test, "invert")
        arms: tuple[Node | float, ...] = (0, value) if is_inverted else (value, 0)
        value = graph.select(test.args[0] if is_inverted else test, *arms)
    return value


def all_of(graph: Graph, tests: Sequence[Node]) -> Node:
    return functools.reduce(functools.partial(graph.apply, "bit_and"), tests)


def merged(graph: Graph, terms: Sequence[Adjoint]) -> Adjoint:
    """Their sum. It is guarded wherever they all are."""
    common = tuple(test for test in terms[0].guard if all(test in own.guard for own in terms))
    # A value for a whole row does not widen the work on each element.
    dtype = max((own.value for own in terms), key=lambda v: (len(v.varies), v.dtype.bits)).dtype
    sums: dict[tuple[Node, ...], Node] = {}
    for value, guard in terms:
        rest, value = tuple(t for t in guard if t not in common), graph.cast(value, dtype)
        sums[rest] = graph.apply("add", sums[rest], value) if rest in sums else value
    parts = [masked(graph, Adjoint(value, rest)) for rest, value in sums.items()]
    total = functools.reduce(functools.partial(graph.apply, "add"), parts)
    tests = [all_of(graph, rest) for rest in sums if rest]
    if () in sums or any(is_primitive(t, "invert") and t.args[0] in tests for t in tests):
        return Adjoint(total, common)
    either = functools.reduce(functools.partial(graph.apply, "bit_or"), tests)
    return Adjoint(total, (*common, either))


def carriers(node: Node) -> tuple[Node, ...]:
    """The operands that a small change can come from."""
    match node:
        case Surrogate():
            return node.args[1:]
        case OwnDerivative():
            return tuple(argument for argument, _ in node.pairs)
        case nodes.Primitive() if node.dtype.is_float:
            return tuple(node.args[place] for place in rules.sloped(node))
        case nodes.Load() | Fetch():
            return ()
        case nodes.Bitcast():
            return node.args
    return node.operands if node.dtype.is_float else ()


def active(roots: Iterable[Node], is_source: Callable[[Node], bool]) -> set[Node]:
    """What changes with the sources. A float's bits do too, so that their use is noticed."""
    found: set[Node] = set()
    for node in reachable(roots):
        is_bits = node.dtype.is_integer and isinstance(node, nodes.Primitive | nodes.Cast)
        own = [arg for arg in node.args if arg.dtype.is_integer] if is_bits else carriers(node)
        if is_source(node) or not found.isdisjoint(own):
            found.add(node)
    return found


class Reverse(ABC):
    def __init__(
        self, graph: Graph, roots: Iterable[Node], is_source: Callable[[Node], bool]
    ) -> None:
        self.graph, self.is_source, self.active = graph, is_source, active(roots, is_source)
        self.waiting: dict[Node, dict[Scope, list[Adjoint]]] = defaultdict(dict)

    @abstractmethod
    def scope(self, node: Node) -> Scope: ...

    @abstractmethod
    def reduced(self, kind: Reduction, term: Node, over: Scope, compensated: bool = False) -> Node:
        """A reduction over these indices."""

    @abstractmethod
    def through_other(self, node: Node, adjoint: Adjoint) -> None:
        """For reductions and scans."""

    def give(self, node: Node, adjoint: Adjoint, scope: Scope) -> None:
        if node in self.active:
            self.waiting[node].setdefault(scope | self.scope(node), []).append(adjoint)

    def summed(self, adjoint: Adjoint, over: Scope) -> Adjoint:
        """In float64. Where no term counts, nor does the sum."""
        if not over:
            return adjoint
        graph = self.graph
        inner = tuple(test for test in adjoint.guard if not over.isdisjoint(test.varies))
        term = graph.cast(masked(graph, Adjoint(adjoint.value, inner)), FLOAT64)
        total = self.reduced("sum", term, over, adjoint.value.dtype is FLOAT64 and self.is_double)
        guard = [test for test in adjoint.guard if test not in inner]
        guard += [self.reduced("any", all_of(graph, inner), over)] if inner else []
        return Adjoint(total, tuple(guard))

    @functools.cached_property
    def is_double(self) -> bool:
        """Whether some gradient will be kept in float64, so that sums need compensating."""
        return any(node.dtype is FLOAT64 and self.is_source(node) for node in self.active)

    def taken(self, node: Node) -> Adjoint | None:
        """All that has been given to a node, as a value of its own indices."""
        parts = [
            self.summed(merged(self.graph, terms), scope - self.scope(node))
            for scope, terms in self.waiting.pop(node, {}).items()
        ]
        return merged(self.graph, parts) if parts else None

    def run(self) -> dict[Node, Adjoint]:
        """The gradient of each source that gets one, perhaps in a wider type than its own."""
        found = {}
        while self.waiting:
            node = max(self.waiting, key=lambda own: own.number)
            adjoint = self.taken(node)
            assert adjoint is not None
            if self.is_source(node):
                found[node] = adjoint
                continue
            value = self.graph.cast(adjoint.value, node.dtype.compute)
            if node.name and not value.name:
                value.name = f"grad_{node.name}"
            self.through(node, Adjoint(value, adjoint.guard))
        return found

    def through(self, node: Node, adjoint: Adjoint) -> None:
        scope = self.scope(node)
        match node:
            case nodes.Primitive():
                for place in rules.sloped(node):
                    if node.args[place] in self.active:
                        own = rules.passed_on(self.graph, node, place, adjoint)
                        self.give(node.args[place], own, scope)
            case nodes.Cast() | nodes.Decode() if node.args[0].dtype.is_float:
                self.give(node.args[0], adjoint, scope)
            case Surrogate():
                self.give(node.args[1], adjoint, scope)
            case OwnDerivative():
                self.through_own(node, adjoint)
            case nodes.HelperCall():
                cause = f"{node.function} is inline Cython, which has no derivative"
                raise NoDerivative(cause, GIVE_ONE.format(node.function), node)
            case nodes.Bitcast() | nodes.Cast():
                cause = "a float is made from another's bits here, which has no derivative"
                hint = "write computed_as(plain, this), or stop_gradient(this) for a slope of 0"
                raise NoDerivative(cause, hint, node)
            case _:
                self.through_other(node, adjoint)

    def through_own(self, node: OwnDerivative, adjoint: Adjoint) -> None:
        """Where its gradients are reduced, each element's guard has to be applied beforehand."""
        graph, scope = self.graph, self.scope(node)
        for argument, gradient in node.pairs:
            is_local = _is_pointwise(gradient, node.args[1]) and argument.varies <= node.varies
            kept = adjoint.guard if is_local else self.outer(node, adjoint)
            inner = tuple(test for test in adjoint.guard if test not in kept)
            value = masked(graph, Adjoint(adjoint.value, inner))
            (own,) = replaced(graph, [gradient], {node.args[1]: value}.get)
            self.give(argument, Adjoint(own, kept), scope & self.scope(gradient))

    @abstractmethod
    def outer(self, node: Node, adjoint: Adjoint) -> tuple[Node, ...]:
        """The part of its guard that is the same throughout a row."""

    def through_reduction(self, node: Node, kind: Reduction, over: Scope, adjoint: Adjoint) -> None:
        graph, apply, term = self.graph, self.graph.apply, node.args[0]
        value, guard = adjoint
        if kind in ("max", "min"):
            is_chosen = apply("bit_or", apply("eq", term, node), apply("isnan", term))
            ties = self.reduced("sum", graph.cast(is_chosen, INT64), over)
            value = apply("divide", value, graph.cast(ties, value.dtype))
            guard = (*guard, is_chosen)
        elif kind == "product":
            is_zero = apply("eq", term, 0)
            zeros = self.reduced("sum", graph.cast(is_zero, INT64), over)
            factor = graph.select(is_zero, 1, term)
            others = apply("divide", self.reduced("product", factor, over), factor)
            value = apply("multiply", value, others)
            guard = (*guard, apply("eq", zeros, graph.cast(is_zero, INT64)))
        self.give(term, Adjoint(value, guard), self.scope(node) | over)


def _is_pointwise(gradient: Node, cotangent: Node) -> bool:
    """Whether an element of the gradient owes nothing to the other elements of the cotangent."""
    mixing = (nodes.Reduce, nodes.Scan, nodes.Folded, Reduced)
    return cotangent not in reachable(n for n in reachable([gradient]) if isinstance(n, mixing))
