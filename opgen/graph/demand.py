"""Finds where a value is needed: an arm counts only if it is taken, and a name only where used."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from opgen.dtypes import BOOL
from opgen.graph.graph import Graph
from opgen.graph.indexed import Context, For, Range, Reduced, Statement, When, values_of
from opgen.graph.nodes import ComputedAs, Index, Node, is_constant, is_primitive, reachable
from opgen.graph.substitute import Substitution, free_range

MAX_CONTEXTS = 256


class TooManyContexts(Exception):
    """A value is needed under more than MAX_CONTEXTS different conditions."""


def conditions(graph: Graph, test: Node, holds: bool = True) -> Context:
    """Conditions that together say that the test holds, or that it does not."""
    if is_primitive(test, "invert"):
        return conditions(graph, test.args[0], not holds)
    parts: tuple[Node, ...] = ()
    if is_primitive(test, "bit_and" if holds else "bit_or"):
        parts = test.args
    elif is_primitive(test, "select") and is_constant(test.args[1 + holds], not holds):
        parts = test.args[0], test.args[2 - holds]
    if parts and test.dtype is BOOL:
        return tuple(own for part in parts for own in conditions(graph, part, holds))
    return (test if holds else graph.apply("invert", test),)


def _uses(graph: Graph, node: Node) -> Iterator[tuple[Node, Context]]:
    """Each operand that it needs, with what more must hold for that."""
    if is_primitive(node, "select"):
        test, first, second = node.args
        yield test, ()
        yield first, conditions(graph, test)
        yield second, conditions(graph, test, holds=False)
    elif isinstance(node, Reduced):
        yield from ((index.count, node.ranges[:n]) for n, index in enumerate(node.ranges))
        yield from ((term, ()) for term in node.terms[:-2])
        yield node.terms[len(node.terms) // 2], node.ranges
    elif isinstance(node, ComputedAs):
        yield node.args[1], ()
    elif not isinstance(node, Index):
        yield from ((operand, ()) for operand in node.operands)


def _relabelled(graph: Graph, context: Context, more: Context) -> Context:
    """A reduction may use the range of a loop that it does not vary with. That one steps aside."""
    taken = {*context, *more}
    moved: dict[Node, Node] = {}
    for index in context:
        if isinstance(index, Range) and (index in more or not index.varies.isdisjoint(moved)):
            (count,) = Substitution(graph)([index.count], moved)
            moved[index] = free_range(graph, count, taken, index.name)
            taken.add(moved[index])
    return tuple(Substitution(graph)(context, moved)) if moved else context


def needed_by(graph: Graph, statements: Sequence[Statement]) -> Iterator[tuple[Node, Context]]:
    """The values that the statements use, each with the loops and conditions round it."""

    def walk(statement: Statement, context: Context) -> Iterator[tuple[Node, Context]]:
        if isinstance(statement, For):
            yield statement.index.count, context
            context += (statement.index,)
        elif isinstance(statement, When):
            yield statement.condition, context
            context += conditions(graph, statement.condition)
        else:
            yield from ((node, context) for node in values_of(statement))
        for inner in getattr(statement, "body", ()):
            yield from walk(inner, context)

    return (pair for statement in statements for pair in walk(statement, ()))


def demands(
    graph: Graph, needed: Iterable[tuple[Node, Context]], wanted: Callable[[Node], bool]
) -> list[tuple[Node, Context]]:
    """Each wanted node, with each context in which the `needed` ones need it."""
    needed = list(needed)
    nodes, matter = reachable(node for node, _ in needed), set[Node]()
    for node in nodes:
        if wanted(node) or not matter.isdisjoint(node.operands):
            matter.add(node)
    contexts: dict[Node, list[Context]] = {node: [] for node in matter}

    def note(node: Node, context: Context) -> None:
        known, own = contexts[node], set(context)
        if not any(own.issuperset(other) for other in known):
            known[:] = [*(other for other in known if not own.issubset(other)), context]
        if len(known) > MAX_CONTEXTS:
            raise TooManyContexts

    for node, context in needed:
        if node in matter:
            note(node, context)
    for node in reversed(nodes):
        for operand, more in _uses(graph, node) if contexts.get(node) else ():
            for context in contexts[node] if operand in matter else ():
                note(operand, tuple(dict.fromkeys(_relabelled(graph, context, more) + more)))
    return [(node, own) for node in nodes if wanted(node) for own in contexts[node]]
